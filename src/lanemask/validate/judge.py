"""Runs the input once for each launch, then judges other forms of the program by the results that it gave."""

import re
from collections.abc import Callable
from typing import Final

import numpy as np
from numpy.typing import NDArray

from lanemask.amdgpu.target import Subtarget
from lanemask.core.errors import Error, Location, internal_error
from lanemask.runtime.dispatch import coordinates
from lanemask.runtime.faults import Fault
from lanemask.runtime.programs import LoadedProgram
from lanemask.runtime.request import Misfit
from lanemask.runtime.verdicts import Tolerance
from lanemask.validate.invention import invent
from lanemask.validate.latitude import Latitude
from lanemask.validate.launches import Array, Launch, Results, differing
from lanemask.validate.listing import list_module
from lanemask.validate.report import INPUT, Difference, Element, Language, Report, Stage, Status, Writer
from lanemask.validate.subject import Subject, load
from lanemask.validate.writers import find_writers

Progress = Callable[[Report, Stage], None]

_ELEMENTS_SHOWN: Final = 6
_WARP_SIZE: Final = 32
_UNMODELLED: Final = re.compile("does not model|not modelled")


class Judge:
    """Keeps the report, whose first stage is the input. Without a launch, it invents one for each kernel.

    A launch that does not fit its kernel raises `Misfit`. `progress` sees each stage as it is recorded.
    """

    def __init__(self, subject: Subject, launch: Launch | None, progress: Progress | None, is_llvm: bool = False):
        module = subject.input
        wave_size = module.target.wave_size if isinstance(module.target, Subtarget) else _WARP_SIZE
        self.report = Report(subject.compilation.name, module.target, wave_size, is_llvm)
        self._progress = progress
        self._references: list[_Reference] = []
        differences = []
        try:
            program = load(module)
            launches = [launch] if launch else self._invent(subject, program)
            self._references = [_Reference(subject, each, program, self.report) for each in launches]
            differences = [found for reference in self._references for found in reference.unmet_expectations()]
            status = Status.WRONG if differences else Status.RIGHT
            problem = "its results are not those that the launch expects" if differences else ""
        except Misfit:
            raise
        except Error as error:
            status, problem = _status_of(error), str(error)
        except MemoryError:
            raise
        except Exception as cause:
            raise internal_error("the emulator", cause, Location(self.report.name)) from cause
        self.record(Stage(INPUT, status, *list_module(module), problem, differences))

    @property
    def input(self) -> Stage:
        return self.report.stages[0]

    def record(self, stage: Stage) -> None:
        self.report.stages.append(stage)
        if self._progress is not None:
            self._progress(self.report, stage)

    def judge(self, name: str, code: str, language: Language, loader: Callable[[], LoadedProgram]) -> Stage:
        if not self._references:
            return Stage(name, Status.NOT_CHECKED, code, language, "there are no results to compare with")
        try:
            program = loader()
            differences = [found for reference in self._references for found in reference.compare(program)]
        except Error as error:
            return Stage(name, _status_of(error), code, language, str(error))
        except Exception as error:
            self.report.note_crash(f"after {name}, the emulator", error)
            return Stage(name, Status.NOT_CHECKED, code, language, f"the emulator crashed: {error!r}")
        if differences:
            return Stage(name, Status.WRONG, code, language, "its results are not those of the input", differences)
        return Stage(name, Status.RIGHT, code, language)

    def _invent(self, subject: Subject, program: LoadedProgram) -> list[Launch]:
        kernels = [function for function in subject.read().source.functions() if function.name in program.signatures]
        if not kernels:
            raise Error("there is no kernel to run")
        launches = [invent(kernel, program).limited(subject.max_steps) for kernel in kernels]
        self.report.invented = {launch.request.kernel: launch.description for launch in launches}
        return launches


def _status_of(error: Error) -> Status:
    is_broken_rule = isinstance(error, Fault) and not _UNMODELLED.search(error.cause)
    return Status.WRONG if is_broken_rule else Status.NOT_CHECKED


class _Reference:
    """The input's results for one launch."""

    def __init__(self, subject: Subject, launch: Launch, program: LoadedProgram, report: Report) -> None:
        if launch.known_results is None:
            launch = launch.after_input(program)
        self._launch = launch
        self._program = program
        self._report = report
        self._results = launch.known_results or {}
        self._latitude = Latitude(subject, launch)
        initial = {buffer.name: buffer.data for buffer in launch.request.buffers}
        if all(array.tobytes() == initial[name].tobytes() for name, array in self._results.items()):
            self._note(f"@{launch.request.kernel} changes no buffer that is compared, so only a fault could show")
        for name, flags in launch.padding.items():
            self._note(f"{flags.sum()} bytes of {name} are not compared: the input stores them as padding or poison")

    def unmet_expectations(self) -> list[Difference]:
        outputs = self._launch.outputs.items()
        expected = {name: output.expected for name, output in outputs if output.expected is not None}
        return self._differences(self._program, self._results, expected)

    def compare(self, program: LoadedProgram) -> list[Difference]:
        return self._differences(program, self._launch.run(program), self._results)

    def _differences(self, program: LoadedProgram, found: Results, wanted: Results) -> list[Difference]:
        wrong = {name: np.flatnonzero(self._wrong(name, found[name], array)) for name, array in wanted.items()}
        return [
            self._describe(program, name, found[name], wanted[name], indices.tolist())
            for name, indices in wrong.items()
            if len(indices)
        ]

    def _wrong(self, name: str, found: Array, wanted: Array) -> NDArray[np.bool_]:
        output = self._launch.outputs[name]
        wrong = _outside(found, wanted, output.tolerance)
        if wrong.any() and output.expected is not None:
            wrong &= _outside(found, output.expected, output.tolerance)
        for allows, reason in (
            (self._latitude.allows_rounding, "as far as the IR leaves float results open"),
            (self._latitude.allows_nans, "because the IR leaves the sign and the payload of a NaN open"),
            (self._latitude.allows_order, "because it depends on the order of atomics or of racing stores"),
        ):
            if wrong.any():
                allowed = wrong & allows(name, found, wanted)
                if allowed.any():
                    self._note(f"{name} may differ {reason}")
                wrong &= ~allowed
        return wrong

    def _note(self, note: str) -> None:
        if note not in self._report.notes:
            self._report.notes.append(note)

    def _describe(self, program: LoadedProgram, name: str, found: Array, wanted: Array, wrong: list[int]) -> Difference:
        shown = wrong[:_ELEMENTS_SHOWN]
        offsets = [index * found.itemsize + _first_differing_byte(found, wanted, index) for index in shown]
        writers = find_writers(program, self._launch, name, offsets)
        unwritten = [offset for offset in offsets if offset not in writers]
        missing = find_writers(self._program, self._launch, name, unwritten) if unwritten else {}
        elements = []
        for index, offset in zip(shown, offsets, strict=True):
            place = ", ".join(str(part) for part in np.unravel_index(index, self._launch.outputs[name].shape))
            writer = self._writer(writers.get(offset) or missing.get(offset), offset in missing)
            elements.append(Element(f"{name}[{place}]", str(found[index]), str(wanted[index]), writer))
        return Difference(self._launch.request.kernel, name, len(found), wrong, elements)

    def _writer(self, fault: Fault | None, is_missing: bool) -> Writer | None:
        if fault is None or fault.lane is None:
            return None
        work_item = coordinates(fault.wave * self._report.wave_size + fault.lane, self._launch.request.block)
        return Writer(fault.workgroup, work_item, fault.wave, fault.lane, fault.excerpt, is_missing)


def _outside(found: Array, wanted: Array, tolerance: Tolerance | None) -> NDArray[np.bool_]:
    differ = differing(found, wanted)
    if tolerance is not None and differ.any():
        with np.errstate(all="ignore"):
            differ &= ~np.isclose(found.astype(np.float64), wanted.astype(np.float64), tolerance.rtol, tolerance.atol)
    return differ


def _first_differing_byte(found: Array, wanted: Array, index: int) -> int:
    part = slice(index, index + 1)
    return int(np.flatnonzero(found[part].view(np.uint8) != wanted[part].view(np.uint8))[0])
