"""The process of the `lanemask` command, which `python -m lanemask` starts too."""

import gc
import os
import sys


def start() -> int:
    """A compilation is so short that collecting garbage while importing, and taking Python apart, would double it."""
    only_compiles = sys.argv[1:2] == ["compile"]
    if only_compiles:
        gc.disable()
    from lanemask.cli.main import main

    status = main()
    if only_compiles:
        os._exit(status)
    return status


if __name__ == "__main__":
    sys.exit(start())
