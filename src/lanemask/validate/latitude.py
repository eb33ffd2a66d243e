"""How far a correct compiler may move each element of a kernel's results, measured by running variants of its IR.

It is measured only once some stage differs from the input, so a kernel with exact results never pays for it.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Final

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from lanemask.core.errors import Error
from lanemask.ir.model import Module
from lanemask.runtime.programs import load_ir
from lanemask.validate import variants
from lanemask.validate.launches import Array, Launch, Results, differing, distance, is_float
from lanemask.validate.subject import Subject

Rewrite = Callable[[Module, int, bool], bool]
Spreads = dict[str, NDArray[np.float64]]

_PAIRS: Final = 3
_MARGIN: Final = 4  # a few samples underestimate a spread


class Latitude:
    """Each method says which elements of `found` are as good as those of `reference`."""

    def __init__(self, subject: Subject, launch: Launch) -> None:
        self._subject = subject
        self._launch = launch

    def allows_rounding(self, name: str, found: Array, reference: Array) -> NDArray[np.bool_]:
        allowed = _within(found, reference, self._rounding[name])
        if is_float(found) and self._tiny_floats_are_open:
            smallest = float(ml_dtypes.finfo(found.dtype).smallest_normal)  # type: ignore[no-untyped-call]
            with np.errstate(all="ignore"):
                allowed |= (np.abs(found) < smallest) & (np.abs(reference) < smallest)
        return allowed

    def allows_nans(self, name: str, found: Array, reference: Array) -> NDArray[np.bool_]:
        return _within(found, reference, self._nans[name])

    def allows_order(self, name: str, found: Array, reference: Array) -> NDArray[np.bool_]:
        """Another order could move any element as far as the sampled orders moved one."""
        return _within(found, reference, self._order[name].max(initial=0))

    @cached_property
    def _rounding(self) -> Spreads:
        return self._spreads(variants.add_noise)

    @cached_property
    def _nans(self) -> Spreads:
        return self._spreads(variants.vary_nans)

    @cached_property
    def _order(self) -> Spreads:
        return self._spreads(variants.shuffle_accesses)

    @cached_property
    def _tiny_floats_are_open(self) -> bool:
        return variants.tiny_floats_are_open(self._subject.input.source)

    @cached_property
    def _plain(self) -> Results | None:
        """The IR inside a MIR file need not run."""
        return self._run(self._subject.input.source)

    def _spreads(self, rewrite: Rewrite) -> Spreads:
        """How far the variants move each element. An integer that moves at all is free."""
        spreads = {name: np.zeros(int(np.prod(output.shape))) for name, output in self._launch.outputs.items()}
        for plain, results in self._samples(rewrite):
            for name, array in results.items():
                if is_float(array):
                    np.maximum(spreads[name], distance(array, plain[name]), out=spreads[name])
                else:
                    spreads[name][differing(array, plain[name])] = np.inf
        return spreads

    def _samples(self, rewrite: Rewrite) -> Iterator[tuple[Results, Results]]:
        for seed in range(_PAIRS):
            for is_mirrored in (False, True):
                module = self._subject.read().source
                if not rewrite(module, seed, is_mirrored) or self._plain is None:
                    return
                if (results := self._run(module)) is not None:
                    yield self._plain, results

    def _run(self, module: Module) -> Results | None:
        try:
            return self._launch.run(load_ir(module))
        except Error:
            return None


def _within(found: Array, reference: Array, spread: NDArray[np.float64] | np.float64) -> NDArray[np.bool_]:
    if not is_float(found):
        return np.broadcast_to(spread > 0, found.shape).copy()
    with np.errstate(all="ignore"):
        return np.asarray((spread > 0) & (distance(found, reference) <= _MARGIN * spread))
