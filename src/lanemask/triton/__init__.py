"""Compiles Triton's kernels with lanemask and, for a GPU that is not there, runs them in the emulator."""

from contextlib import ExitStack
from importlib.util import find_spec

from lanemask.core.errors import Error
from lanemask.runtime.dispatch import DEFAULT_MAX_STEPS

__all__ = ["activate"]


def activate(target: str | None = None, check: bool = False, *, max_steps: int = DEFAULT_MAX_STEPS) -> ExitStack:
    """From now on, lanemask generates the code of every Triton kernel.

    With a `target` such as "gfx942" or "sm_90", kernels run in the emulator, on CPU tensors and NumPy arrays, and a
    wave may issue `max_steps` instructions. Without one, they run on the machine's own GPU. With `check`, a launch
    first runs its kernel after every pass, and raises `lanemask.Error` if a pass changes the results.

    The end of a `with` block, or `close()` on the result, brings back what was active before.
    """
    if find_spec("triton") is None:
        raise Error("Triton is not installed: pip install 'lanemask[triton]'")
    try:
        from lanemask.triton import activation
    except ImportError as error:
        raise Error(f"this is not Triton 3.7 to 3.9 ({error}): pip install 'lanemask[triton]'") from error
    return activation.enter(target, check, max_steps)
