"""Compiles tinygrad's kernels with lanemask and, for an AMD GPU that is not there, runs them in the emulator."""

from contextlib import ExitStack
from importlib.util import find_spec

from lanemask.core.errors import Error

__all__ = ["activate"]


def activate(target: str | None = None, check: bool = False) -> ExitStack:
    """From now on, lanemask compiles tinygrad's AMD kernels.

    With a `target` such as "gfx1100", the default device is the emulator of that GPU. Without one, only the compiler
    of the machine's own AMD devices is replaced. With `check`, a launch first runs its kernel after every pass, and
    raises `lanemask.Error` if a pass changes the results.

    The end of a `with` block, or `close()` on the result, brings back what was active before.
    """
    if find_spec("tinygrad") is None:
        raise Error("tinygrad is not installed: pip install 'lanemask[tinygrad]'")
    try:
        from lanemask.tinygrad import activation
    except ImportError as error:
        raise Error(f"this is not tinygrad 0.14 ({error}): pip install 'lanemask[tinygrad]'") from error
    return activation.enter(target, check)
