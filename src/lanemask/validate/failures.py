"""Tells how a compiler fails on a kernel, in words that stay the same when the kernel changes."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final

from lanemask.driver import Compilation
from lanemask.ir.target import Options
from lanemask.runtime.dispatch import DEFAULT_MAX_STEPS
from lanemask.validate.launches import Launch
from lanemask.validate.llc import LlcFailure, Pipeline
from lanemask.validate.llvm import check_llvm, check_llvm_stages
from lanemask.validate.passes import check_passes
from lanemask.validate.report import EMISSION, Report, Status, numbered
from lanemask.validate.subject import Subject
from lanemask.validate.text import closing_lines, stage_lines

LLC: Final = "llc"  # stands for the pass, when llc itself fails
_PLACE: Final = re.compile(r"^.*?error: (after [\w-]+, )?(in .*?: )?|,? (@\S+, bb\.|0x\w+ <).*")
_PARTICULARS: Final = re.compile(r"[%@$][\w.]+|0x[0-9a-f]+|(?<![\w-])-?\d+|(?<=\b[sv])\d+")
_FAILING: Final = (Status.WRONG, Status.REFUSED, Status.NOT_CHECKED)


@dataclass(frozen=True)
class Failure:
    """Two are equal if their pass and symptom are. `last_right` is the latest stage before it that was executed."""

    culprit: str
    symptom: str
    is_wrong: bool = True  # or else the pass refuses the kernel, or what it leaves cannot be executed
    last_right: str = field(default="", compare=False)
    account: str = field(default="", compare=False)


@dataclass(frozen=True)
class Compiler:
    """lanemask, or else `llc`, with the settings that a failure may depend on."""

    target: str
    features: str = ""
    optimize: bool = True
    llc: str = ""
    max_steps: int = DEFAULT_MAX_STEPS

    def subject(self, text: str, name: str, link: Sequence[str] = ()) -> Subject:
        compilation = Compilation(name, self.target, self.features, Options(self.optimize), link)
        return Subject(compilation, text, max_steps=self.max_steps)

    @property
    def flags(self) -> str:
        """For `check` and `reduce`, which take the features from the launch file."""
        words = ["--target", self.target]
        words += [] if self.optimize else ["-O0"]
        words += ["--llc", self.llc] if self.llc else []
        words += [] if self.max_steps == DEFAULT_MAX_STEPS else ["--max-steps", str(self.max_steps)]
        return shlex.join(words)

    def failure(self, subject: Subject, launch: Launch | None, like: Failure | None = None) -> Failure | None:
        """With `like`, only the stages on either side of its pass are executed, which is many times faster."""
        try:
            return _failure(self._check_llvm(subject, launch, like) if self.llc else _check(subject, launch, like))
        except LlcFailure as error:
            return Failure(LLC, _symptom(f"{error.message}: {error.excerpt}"), account=str(error))

    def _check_llvm(self, subject: Subject, launch: Launch | None, like: Failure | None) -> Report:
        if like is None:
            return check_llvm(subject, launch, self.llc, self.features)
        places = [like.last_right] * bool(like.last_right) + [EMISSION if like.culprit == LLC else like.culprit]
        return check_llvm_stages(Pipeline(subject, self.llc, self.features), launch, places)


def _check(subject: Subject, launch: Launch | None, like: Failure | None) -> Report:
    passes = subject.passes
    if like is None:
        return check_passes(subject, launch, passes)
    index = [*numbered([step.name for step in passes]), EMISSION].index(like.culprit)
    return check_passes(subject, launch, passes[: index + 1], emits=like.culprit == EMISSION, trusted=index - 1)


def _failure(report: Report) -> Failure | None:
    if report.has_passed:
        return None
    failing = [stage for stage in report.stages if stage.status in _FAILING]
    stage = report.culprit or failing[-1 if report.is_llvm else 0]
    right = [each.name for each in report.stages[1:] if each.status in (Status.RIGHT, Status.UNCHANGED)]
    account = "\n".join([*stage_lines(report, stage), *closing_lines(report)])
    return Failure(stage.name, _symptom(stage.problem), stage.status is Status.WRONG, "".join(right[-1:]), account)


def _symptom(problem: str) -> str:
    """Without places, names, numbers and other instructions. A crash keeps the line at which it happened."""
    line, separator, source = problem.partition("\n")[0].partition(".py:")
    return _PARTICULARS.sub("_", _PLACE.sub("", line)) + separator + source
