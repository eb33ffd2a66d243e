"""A launch that can be run many times, each time on fresh copies of its buffers."""

import zipfile
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanemask.runtime.archives import as_archive
from lanemask.runtime.floats import BFLOAT16
from lanemask.runtime.launch_file import LaunchFile
from lanemask.runtime.launch_writer import launch_text
from lanemask.runtime.memory import Excuse, GlobalMemory
from lanemask.runtime.programs import LoadedProgram
from lanemask.runtime.request import Request
from lanemask.runtime.verdicts import Tolerance
from lanemask.validate.padding import Padding, allow, gather

Array = NDArray[Any]
Results = dict[str, Array]


@dataclass(frozen=True)
class Output:
    """How to read a buffer that is compared, and what the launch knows about its result."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    expected: Array | None = None
    tolerance: Tolerance | None = None


@dataclass(frozen=True)
class Launch:
    """`outputs` leaves out the ignored buffers. An invented launch has a `description`."""

    request: Request
    outputs: dict[str, Output] = field(default_factory=dict)
    description: str = ""
    known_results: Results | None = None  # of the program that is to be checked, if it has been run already
    padding: Padding = field(default_factory=dict)

    def run(self, program: LoadedProgram, memory: GlobalMemory | None = None) -> Results:
        """The outputs, as flat arrays. Padding reads as it is expected to be, or else as it was."""
        return self._run(program, memory or GlobalMemory(), partial(allow, self.padding))

    def after_input(self, program: LoadedProgram) -> "Launch":
        """Knowing the results of the program that is to be checked, and where it stores padding."""
        launch = replace(self, padding={})
        return launch.knowing(launch._run(program, GlobalMemory(), partial(gather, launch.padding)))

    def _run(self, program: LoadedProgram, memory: GlobalMemory, excuse: Excuse) -> Results:
        request = self.request.on_copies()
        memory.excuse = excuse
        program.run(request, memory=memory)
        data = {buffer.name: buffer.data for buffer in request.buffers}
        for buffer in self.request.buffers:
            if buffer.name in self.padding and buffer.name in self.outputs:
                expected = self.outputs[buffer.name].expected
                filler = buffer.data if expected is None else expected.view(np.uint8)
                np.copyto(data[buffer.name], filler, where=self.padding[buffer.name])
        return {name: data[name].view(output.dtype) for name, output in self.outputs.items()}

    def limited(self, max_steps: int) -> "Launch":
        return replace(self, request=replace(self.request, max_steps=max_steps))

    def knowing(self, results: Results) -> "Launch":
        return replace(self, known_results=results)

    def without_expectations(self) -> "Launch":
        return replace(
            self, outputs={name: Output(output.dtype, output.shape) for name, output in self.outputs.items()}
        )


def from_file(file: LaunchFile) -> Launch:
    outputs = {}
    for name, rule in file.expectations.items():
        if rule is None:
            continue
        array = rule.array.view(BFLOAT16) if rule.is_bfloat else rule.array
        if array.dtype.kind not in "iu" and not is_float(array):
            array = array.reshape(-1).view(array.real.dtype if array.dtype.kind == "c" else np.uint8)
        expected = None if rule.name is None else array.reshape(-1)
        outputs[name] = Output(array.dtype, array.shape or (1,), expected, rule.tolerance)
    return Launch(file.request, outputs)


def as_files(launch: Launch, cpu: str, features: str, data_name: str) -> tuple[bytes, bytes]:
    """A launch file that expects nothing, and the arrays that it looks for under `data_name`."""
    request = launch.request
    arrays = {buffer.name: buffer.data for buffer in request.buffers}
    for name, output in launch.outputs.items():
        arrays[name] = arrays[name].view(np.uint16 if output.dtype == BFLOAT16 else output.dtype).reshape(output.shape)
    ignored = [name for name in arrays if name not in launch.outputs]
    text = launch_text(request, data_name, ignored, {"cpu": cpu, "features": features})
    return text, as_archive(arrays, zipfile.ZIP_DEFLATED)


def is_float(array: Array) -> bool:
    return array.dtype.kind == "f" or array.dtype == BFLOAT16


def differing(first: Array, second: Array) -> NDArray[np.bool_]:
    """Which elements differ in their bits. The IR leaves a NaN's sign and payload open, so all NaNs are alike."""
    raw = f"V{first.itemsize}"
    differ = np.asarray(first.view(raw) != second.view(raw))
    if is_float(first) and differ.any():
        with np.errstate(all="ignore"):
            differ &= ~(np.isnan(first) & np.isnan(second))
    return differ


def distance(first: Array, second: Array) -> NDArray[np.float64]:
    """Between floats. It is infinite where they differ and one is not finite."""
    with np.errstate(all="ignore"):
        gap = np.abs(first.astype(np.float64) - second.astype(np.float64))
    return np.where(differing(first, second), np.where(np.isnan(gap), np.inf, gap), 0.0)
