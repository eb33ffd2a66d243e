"""What an access costs in LDS banks and in lines of global memory. docs/profiling.md states these models."""

from typing import Final

import numpy as np

from lanemask.runtime.memory import Indices
from lanemask.runtime.watcher import PTX, Access

_WORD: Final = 4
_BANKS: Final = 32
_SECTOR: Final = 32
_CACHE_LINE: Final = 128


class MemoryModel:
    def __init__(self, processor: str, wave_size: int) -> None:
        self._wave_size = wave_size
        self._transaction_bytes = _SECTOR if processor == PTX else _CACHE_LINE
        self._interleaves_wide_loads = False
        if processor != PTX:
            from lanemask.amdgpu.isa.processors import PROCESSORS

            self._interleaves_wide_loads = processor in PROCESSORS and PROCESSORS[processor].generation == 9

    def bank_conflicts(self, access: Access) -> int:
        """The cycles beyond one for each phase, summed over the waves."""
        rows, word = _units(access.address.astype(np.intp), access.size, _WORD)
        phase = (access.wave.astype(np.intp) * self._wave_size + self._phase(access))[rows]
        if access.verb != "atomic":  # lanes share a word for nothing, but update it one after another
            phase, word = _distinct(phase, word)
        banks, words = np.unique(phase * _BANKS + word % _BANKS, return_counts=True)
        cycles = np.maximum.reduceat(words, np.flatnonzero(np.diff(banks // _BANKS, prepend=-1)))
        return int(cycles.sum()) - len(cycles)

    def transactions(self, access: Access) -> int:
        """The lines or sectors that each wave touches, summed."""
        wave, address, size = access.wave.astype(np.intp), access.address.astype(np.intp), access.size
        if access.memory == "local":  # a wave's stacks are interleaved word by word
            rows, word = _units(address, size, _WORD)
            wave, address, size = wave[rows], (word * self._wave_size + access.lane[rows]) * _WORD, _WORD
        rows, line = _units(address, size, self._transaction_bytes)
        return len(_distinct(wave[rows], line)[0])

    def _phase(self, access: Access) -> Indices:
        """A phase has as many lanes as could use all the banks once."""
        lane = access.lane.astype(np.intp)
        if self._interleaves_wide_loads and access.verb == "load" and 8 < access.size <= 16:
            return np.asarray(lane // 32 * 4 + ((lane >> 2 & 3) ^ (lane >> 4 & 1)))
        words = 1 << (-(-access.size // _WORD) - 1).bit_length()
        return lane // max(_BANKS // words, 1)


def _units(address: Indices, size: int, unit: int) -> tuple[Indices, Indices]:
    """Each unit of memory that a lane's bytes touch: the lane's position in the access, and the unit's number."""
    first = address // unit
    counts = (address % unit + size - 1) // unit + 1
    rows, steps = np.nonzero(np.arange(counts.max()) < counts[:, None])
    return rows, first[rows] + steps


def _distinct(owner: Indices, value: Indices) -> tuple[Indices, Indices]:
    """The pairs, each once."""
    order = np.lexsort((value, owner))
    owner, value = owner[order], value[order]
    is_new = np.concatenate([[True], (owner[1:] != owner[:-1]) | (value[1:] != value[:-1])])
    return owner[is_new], value[is_new]
