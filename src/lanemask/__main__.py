"""Sets up the process of each command. `python -m lanemask` is `lanemask`.

A compilation is so short that collecting garbage while importing, and taking Python apart at the end, would double it.
"""

import _signal  # type: ignore[import-not-found]  # `signal` imports `enum`, which takes as long as a small compilation
import gc
import io
import os
import sys


def start() -> int:
    _prepare()
    only_compiles = sys.argv[1:2] == ["compile"]
    if only_compiles:
        gc.disable()
    from lanemask.cli.main import main
    from lanemask.cli.status import interrupt

    if only_compiles:
        os._exit(main())
    _on_ctrl_c(interrupt)  # the other commands tidy up, or save what they have gained
    try:
        return main()
    finally:
        _on_ctrl_c(_signal.SIG_DFL)


def start_llc() -> int:
    _prepare()
    gc.disable()
    from lanemask.cli.llc import main

    os._exit(main())


def start_opt() -> int:
    _prepare()
    gc.disable()
    from lanemask.cli.opt import main

    os._exit(main())


def _prepare() -> None:
    # Python's own handler would show a traceback during an import, and wait for compiled code to return.
    _on_ctrl_c(_signal.SIG_DFL)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the caller has closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as on standard error, any name prints in any locale


def _on_ctrl_c(handler: object) -> None:
    if _signal.getsignal(_signal.SIGINT) != _signal.SIG_IGN:  # as it is for a script's background jobs
        _signal.signal(_signal.SIGINT, handler)


if __name__ == "__main__":
    sys.exit(start())
