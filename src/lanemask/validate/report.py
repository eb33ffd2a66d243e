"""What a check found: a row for each stage of the compilation, and the verdict that follows from them."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Final, Literal

from lanemask.core.errors import InternalError, Location, internal_error
from lanemask.mir.model import MachineTarget
from lanemask.runtime.dispatch import Extent

INPUT: Final = "input"
EMISSION: Final = "emission"

Language = Literal["ir", "mir", "assembly"]


class Status(StrEnum):
    RIGHT = "ok"
    UNCHANGED = "unchanged"
    WRONG = "WRONG"  # it gives other results, faults, fails the verifier or crashes the compiler
    NOT_CHECKED = "not checked"  # it cannot be executed
    SKIPPED = "skipped"  # the search did not need it
    REFUSED = "refused"  # the pass rejects the program


@dataclass(frozen=True)
class Writer:
    workgroup: Extent
    work_item: Extent
    wave: int
    lane: int
    instruction: str
    is_missing: bool  # the stage makes no such write, and this is the input's

    def __str__(self) -> str:
        who = f"work-item {self.work_item} of workgroup {self.workgroup} (wave {self.wave}, lane {self.lane})"
        return f"never written; in the input {who} writes it" if self.is_missing else f"written by {who}"


@dataclass(frozen=True)
class Element:
    place: str  # such as "out[3, 4]"
    found: str
    wanted: str
    writer: Writer | None


@dataclass(frozen=True)
class Difference:
    """`wrong` has the flat indices of all the elements that differ, and `first` describes a few."""

    kernel: str
    buffer: str
    size: int
    wrong: list[int]
    first: list[Element]


@dataclass(frozen=True)
class Stage:
    """The program after the pass `name`. `problem` says why it is neither right nor unchanged, in one or more lines."""

    name: str
    status: Status
    code: str = ""
    language: Language = "ir"
    problem: str = ""
    differences: list[Difference] = field(default_factory=list)


@dataclass
class Report:
    """`stages` begins with the input, and ends at the first wrong or refused one."""

    name: str
    target: MachineTarget
    wave_size: int
    is_llvm: bool = False
    stages: list[Stage] = field(default_factory=list)
    invented: dict[str, str] = field(default_factory=dict)  # the launch of each kernel, in words
    notes: list[str] = field(default_factory=list)
    crash: InternalError | None = None  # the first

    def note_crash(self, place: str, cause: Exception) -> None:
        if self.crash is None and not isinstance(cause, MemoryError):
            self.crash = (
                cause if isinstance(cause, InternalError) else internal_error(place, cause, Location(self.name))
            )

    @property
    def culprit(self) -> Stage | None:
        """The first stage that a pass made wrong."""
        return next((stage for stage in self.stages[1:] if stage.status is Status.WRONG), None)

    @property
    def suspects(self) -> list[Stage]:
        """The culprit, after the passes since the last right stage whose work could not be executed."""
        suspects: list[Stage] = []
        for stage in self.stages[1:]:
            if stage.status is Status.RIGHT:
                suspects = []
            elif stage.status in (Status.NOT_CHECKED, Status.WRONG):
                suspects.append(stage)
        return suspects if self.culprit else []

    @property
    def has_passed(self) -> bool:
        """LLVM's inner stages need not all be executable, but its final code and all of ours must."""
        required = [self.stages[0], self.stages[-1]] if self.is_llvm else self.stages
        return all(stage.status in (Status.RIGHT, Status.UNCHANGED, Status.SKIPPED) for stage in required)

    def before(self, stage: Stage) -> Stage:
        """The last stage before this one whose code is known."""
        position = next(index for index, other in enumerate(self.stages) if other is stage)
        return next(other for other in reversed(self.stages[:position]) if other.code)

    @property
    def verdict(self) -> str:
        first, last = self.stages[0], self.stages[-1]
        whose = "LLVM's " if self.is_llvm else ""
        if first.status is Status.WRONG:
            if self.invented:
                return "FAILED: the input faults under every invented launch, so no pass is to blame; give --launch"
            return "FAILED: the input itself is at fault, and no pass is to blame"
        if first.status is Status.NOT_CHECKED and not self.culprit:
            return "FAILED: the input cannot be executed, so no result was compared"
        if len(self.suspects) > 1:
            span = f"{self.suspects[0].name} to {last.name}"
            return f"FAILED: {whose}first bad pass is one of the {len(self.suspects)} from {span}"
        if self.culprit:
            return f"FAILED: {whose or 'the '}first bad pass is {last.name}"
        if last.status is Status.REFUSED:
            return f"FAILED: the input cannot be compiled, because {last.name} refuses it"
        counts = Counter(stage.status for stage in self.stages[1:])
        if not self.has_passed:
            unchecked = [stage.name for stage in self.stages if stage.status is Status.NOT_CHECKED]
            more = f" and {len(unchecked) - 1} more" if len(unchecked) > 1 and not self.is_llvm else ""
            return f"FAILED: the program after {whose}{unchecked[-1 if self.is_llvm else 0]}{more} cannot be executed"
        others = (Status.UNCHANGED, Status.NOT_CHECKED, Status.SKIPPED)
        tally = [
            f"{counts[Status.RIGHT]} right",
            *(f"{counts[status]} {status}" for status in others if counts[status]),
        ]
        return f"ok: no bad pass {'in LLVM ' * self.is_llvm}for {self.target.processor} (stages: {', '.join(tally)})"


def numbered(names: list[str]) -> list[str]:
    """As `-stop-after` tells instances apart: `name`, then `name,1`."""
    return [f"{name},{count}" if (count := names[:index].count(name)) else name for index, name in enumerate(names)]
