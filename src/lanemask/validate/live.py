"""Checks every pass on a launch that a user's program is about to make, for the plug-ins' `check=True`."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from lanemask.core.errors import Error, Location
from lanemask.runtime.request import Pointer, Request
from lanemask.validate.launches import Launch, Output
from lanemask.validate.passes import check_passes
from lanemask.validate.report import Status
from lanemask.validate.subject import Subject
from lanemask.validate.text import closing_lines, stage_lines


def check_launch(subject: Subject, request: Request, types: Sequence[DTypeLike]) -> None:
    """Raise an error that names the first bad pass. The buffers stay as they are.

    `types` has one for each argument, and then for each of the request's other buffers.
    If the IR itself cannot be run on these arguments, no pass can be judged, and a warning says why.
    """
    report = check_passes(subject, Launch(request, _outputs(request, types)), subject.passes)
    if report.has_passed:
        return
    if report.stages[0].status is not Status.RIGHT and report.culprit is None:
        problem = report.stages[0].problem
        warnings.warn(f"no pass is checked on this launch, since the IR itself fails: {problem}", stacklevel=1)
        return
    details = [*stage_lines(report, report.stages[-1]), *closing_lines(report)[:-1]]
    verdict = report.verdict.removeprefix("FAILED: ")
    raise Error("\n".join([f"in {request.kernel}, {verdict}", *details]), Location(report.name))


def _outputs(request: Request, types: Sequence[DTypeLike]) -> dict[str, Output]:
    """A buffer has the type of the first argument that fits it, or else is compared as bytes."""
    outputs = {buffer.name: Output(np.dtype(np.uint8), buffer.data.shape) for buffer in request.buffers}
    arguments = [*request.arguments, *map(Pointer, request.other_buffers)]
    for argument, dtype in reversed(list(zip(arguments, [np.dtype(each) for each in types], strict=True))):
        if isinstance(argument, Pointer) and argument.buffer is not None:
            count, rest = divmod(len(argument.buffer.data), dtype.itemsize)
            if rest == argument.offset % dtype.itemsize == 0:
                outputs[argument.buffer.name] = Output(dtype, (count,))
    return outputs
