"""Sets of the values that live across blocks, by their bits."""

from __future__ import annotations

from typing import Final

from lanemask.amdgpu.bit_sets import members

_SHIFT: Final = 10
_LAST: Final = 1023  # bit of a chunk


class LiveSet:
    """Immutable. Sets share the chunks in which they agree, so each of many blocks can have thousands of values."""

    def __init__(self, chunks: list[int]) -> None:
        self._chunks = chunks

    def has(self, bit: int) -> bool:
        index = bit >> _SHIFT
        return index < len(self._chunks) and self._chunks[index] >> (bit & _LAST) & 1 != 0

    def count(self) -> int:
        return sum([chunk.bit_count() for chunk in self._chunks])

    def intersection(self, other: LiveSet) -> LiveSet:
        return LiveSet([own & theirs for own, theirs in zip(self._chunks, other._chunks, strict=False)])

    def difference(self, other: LiveSet) -> LiveSet:
        chunks = self._chunks.copy()
        for index in range(min(len(chunks), len(other._chunks))):
            if chunks[index]:
                chunks[index] &= ~other._chunks[index]
        return LiveSet(chunks)

    def changed(self, removed: list[int], added: list[int]) -> LiveSet:
        if not removed and not added:
            return self
        chunks = self._chunks.copy()
        for bit in removed:
            if bit >> _SHIFT < len(chunks):
                chunks[bit >> _SHIFT] &= ~(1 << (bit & _LAST))
        for bit in added:
            while bit >> _SHIFT >= len(chunks):
                chunks.append(0)
            chunks[bit >> _SHIFT] |= 1 << (bit & _LAST)
        return LiveSet(chunks)

    def union(self, other: LiveSet) -> LiveSet:
        """This very set if `other` adds nothing, though NOTHING_LIVE gives way to any other."""
        own = chunks = self._chunks
        if self is NOTHING_LIVE or self is other:
            return other
        for index, chunk in enumerate(other._chunks):
            known = own[index] if index < len(own) else 0
            if chunk and chunk != known and chunk & ~known:
                if chunks is own:
                    chunks = own + [0] * (len(other._chunks) - len(own))
                chunks[index] = known | chunk if known else chunk
        return self if chunks is own else LiveSet(chunks)

    def without(self, other: LiveSet) -> list[int]:
        """The bits that `other` lacks, in rising order."""
        bits = []
        for index, chunk in enumerate(self._chunks):
            excluded = other._chunks[index] if index < len(other._chunks) else 0
            if chunk and chunk != excluded:
                for bit in members(chunk & ~excluded):
                    bits.append(index << _SHIFT | bit)
        return bits


NOTHING_LIVE: Final = LiveSet([])
