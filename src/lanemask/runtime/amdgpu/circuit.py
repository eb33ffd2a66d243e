"""Runs an operation: reads its sources, computes, follows undefined bits, and writes its results."""

from typing import Final, NamedTuple

from lanemask.runtime.amdgpu.lanes import Lanes
from lanemask.runtime.amdgpu.operands import (
    PLAIN_WORDS,
    Reader,
    Shadowed,
    Writer,
)
from lanemask.runtime.amdgpu.operations.model import Compute, Spread, undefined_results
from lanemask.runtime.amdgpu.site import Action
from lanemask.runtime.amdgpu.waves import Cohort

_NO_UNIT: Final = -2


class Circuit(NamedTuple):
    """From registers to results."""

    readers: list[Reader]
    compute: Compute
    spread: Spread

    def evaluate(self, cohort: Cohort, lanes: Lanes) -> list[Shadowed]:
        readers, compute, spread = self
        sources, shadows, is_defined = [], [], True
        for read in readers:
            bits, undefined = read(cohort, lanes)
            sources.append(bits)
            shadows.append(undefined)
            is_defined = is_defined and undefined is None
        results = compute(sources, cohort.mode)
        if is_defined:
            return [(bits, None) for bits in results]
        return list(
            zip(results, undefined_results(spread, compute, sources, shadows, cohort.mode, results), strict=True)
        )

    def action(self, writers: list[Writer], is_scalar: bool = False) -> Action:
        """All that is not the arithmetic itself is done in one call, as long as no source has an undefined bit."""
        compute, evaluate = self.compute, self.evaluate
        inputs = [(PLAIN_WORDS.get(read, _NO_UNIT), read) for read in self.readers]
        outputs = [(index, PLAIN_WORDS.get(write), write) for index, write in enumerate(writers)]

        def run(cohort: Cohort) -> None:
            whole, known, sources = cohort.whole, cohort.known, []
            lanes = whole if is_scalar else cohort.enabled or cohort.lanes()
            for unit, read in inputs:
                layer = known.get(unit)
                if layer is not None and (layer.clean == lanes.members or layer.clean == whole.members):
                    sources.append(layer.bits)
                    continue
                bits, undefined = read(cohort, lanes)
                if undefined is not None:
                    for write, result in zip(writers, evaluate(cohort, lanes), strict=True):
                        write(cohort, lanes, *result)
                    return
                sources.append(bits)
            results = compute(sources, cohort.mode)
            for index, target, write in outputs:
                if target is None:
                    write(cohort, lanes, results[index], None)
                else:
                    cohort.put_lanes(target, lanes, results[index], None)

        return run
