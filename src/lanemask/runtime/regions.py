"""Shared and private memory, which start uninitialised. Accesses are as `memory.py` describes them."""

from enum import Enum, auto
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lanemask.runtime.faults import Cause, Facts, LaneFault, first_lane
from lanemask.runtime.memory import WORD, ByteArray, Bytes, Indices, Integers, Update, as_rows, bounds

_FIRST_STRIDE: Final = 256  # of private memory, since most stacks stay far below their limit
_WIDEST_ACCESS: Final = 16
_NOBODY: Final = 0
_SEVERAL: Final = 255
_MOST_UNTAGGED_LANES: Final = 1 << 23
_LANES_FOR_UPKEEP: Final = 1 << 14  # added for each load, so that the list of small ones stays short too


class Atomic(Enum):
    """What an update does with the value that it finds."""

    COMBINES = auto()
    COMPARES = auto()
    REPLACES = auto()


class _Regions:
    """`count` regions of `size` bytes, uninitialised at first. Only `stride` bytes of each are stored."""

    def __init__(self, what: str, count: int, size: int, stride: int) -> None:
        self.size = size
        self.stride = stride
        self._what = what
        self._count = count
        self._values = self._zeros()
        self._defined = self._zeros()

    def _zeros(self) -> ByteArray:
        return ByteArray(np.zeros(self._count * self.stride, np.uint8))

    def _locate(
        self, region: Integers, address: Integers, size: int, verb: str, slack: int = 0
    ) -> tuple[Indices, range]:
        """The offset of each access, and the span of their addresses. They may pass the end by `slack` bytes."""
        address = address.astype(np.intp, copy=False)
        lowest, highest = bounds(address)
        if lowest < 0 or highest + size > self.size + slack:
            lane = first_lane((address < 0) | (address > self.size + slack - size))
            raise LaneFault(lane, self._outside(int(address[lane]), size, verb))
        if highest + size > self.stride:
            self._widen(min(max(highest + size, 2 * self.stride), self.size))
        return region.astype(np.intp, copy=False) * self.stride + address, range(lowest, highest + size)

    def _outside(self, address: int, size: int, verb: str) -> Cause:
        cause = f"{size}-byte {verb} at offset {address} is outside the {self.size} bytes of {self._what}"
        return Cause(cause, Facts(offset=address, size=size, room=self.size))

    def _widen(self, stride: int) -> None:
        narrow, self.stride = (self._values, self._defined), stride + -stride % _WIDEST_ACCESS
        self._values, self._defined = self._zeros(), self._zeros()
        for old, new in zip(narrow, (self._values, self._defined), strict=True):
            rows = old.data.reshape(self._count, -1)
            new.data.reshape(self._count, -1)[:, : rows.shape[1]] = rows

    def _read(self, offset: Indices, size: int) -> tuple[Bytes, Bytes | None]:
        return self._values.gather(offset, size), self._undefined(offset, size)

    def _undefined(self, offset: Indices, size: int) -> Bytes | None:
        defined = self._defined.gather(offset, size)
        return None if defined.item(defined.argmin()) == 0xFF else ~defined

    def _write(self, offset: Indices, data: Bytes, undefined: Bytes | None) -> None:
        self._values.scatter(offset, data)
        self._defined.scatter(offset, np.full_like(data, 0xFF) if undefined is None else ~undefined)


class PrivateMemory(_Regions):
    """`size` bytes for each of `lanes` work-items. An access has at least one lane."""

    def __init__(self, lanes: int, size: int) -> None:
        super().__init__("private memory", lanes, size, min(size, _FIRST_STRIDE))

    def load(self, lane: Integers, address: Integers, size: int) -> tuple[Bytes, Bytes | None]:
        return self._read(self._locate(lane, address, size, "load")[0], size)

    def store(self, lane: Integers, address: Integers, data: Bytes, undefined: Bytes | None = None) -> None:
        self._write(self._locate(lane, address, data.shape[1], "store")[0], data, undefined)

    def forget(self, lane: Integers, address: Integers, size: int) -> None:
        """Mark bytes as uninitialised again."""
        offset, _ = self._locate(lane, address, size, "allocation")
        self._defined.scatter(offset, np.zeros((len(lane), size), np.uint8))


class _Load(NamedTuple):
    kind: str
    offset: Indices
    wave: Integers
    size: int
    span: range  # of its addresses


class SharedMemory(_Regions):
    """`size` bytes for each of `groups` workgroups, watched for races. An access has at least one lane.

    Two waves race when they touch a byte between barriers and one of them writes, unless both accesses are atomic
    or both store the same value. So for each kind of access, every byte has a tag: nobody has made one since the
    last barrier, one wave has (its number plus one), or several have. `wave` counts within the workgroup.

    Most loads meet no write before the next barrier, so they leave their tags only when one comes near their addresses.

    An atomic on less than a word is compiled to a first guess of the word around it, and updates of that word. So those
    may cover bytes that are uninitialised or past the end, if they leave them alone.
    """

    def __init__(self, groups: int, size: int) -> None:
        super().__init__("shared memory", groups, size, size + -size % WORD)
        self._tags: dict[str, ByteArray] = {}
        self._untagged: list[_Load] = []
        self._untagged_lanes = 0
        self._written = range(0)  # covers the addresses of all writes that have tags

    def load(
        self,
        group: Integers,
        wave: Integers,
        address: Integers,
        size: int,
        *,
        atomic: bool = False,
        is_guess: bool = False,
    ) -> tuple[Bytes, Bytes | None]:
        """A guess is what a compare-and-swap will expect, which itself tells whether that may be uninitialised."""
        is_guess = is_guess and size == WORD
        offset, span = self._locate(group, address, size, "load", (self.stride - self.size) * is_guess)
        if _overlap(span, self._written):
            self._check("load", offset, _tag_rows(wave, size), ("store",) if atomic else ("store", "atomic write"))
        self._untagged.append(_Load("atomic load" if atomic else "load", offset, wave, size, span))
        self._untagged_lanes += len(offset) + _LANES_FOR_UPKEEP
        if self._untagged_lanes > _MOST_UNTAGGED_LANES:
            self._tag_loads(range(self.size))
        data, undefined = self._read(offset, size)
        if is_guess and undefined is not None:
            undefined = undefined * undefined.all(axis=1, keepdims=True)
        return data, undefined

    def store(
        self,
        group: Integers,
        wave: Integers,
        address: Integers,
        data: Bytes,
        undefined: Bytes | None = None,
        *,
        atomic: bool = False,
    ) -> None:
        size = data.shape[1]
        (offset, span), tag = self._locate(group, address, size, "store"), _tag_rows(wave, size)
        self._before_write(span)
        self._check("store", offset, tag, ("load",) if atomic else ("load", "atomic load", "atomic write"))
        if "store" in self._tags:
            self._check("store", offset, tag, ("store",), self._values.gather(offset, size) != data)
        self._write(offset, data, undefined)
        if self._record("atomic write" if atomic else "store", offset, tag) and not atomic:
            self._check("store", offset, tag, ("store",), self._values.gather(offset, size) != data)

    def atomic(
        self,
        group: Integers,
        wave: Integers,
        address: Integers,
        dtype: DTypeLike,
        update: Update,
        kind: Atomic = Atomic.COMBINES,
    ) -> tuple[NDArray[Any], Bytes | None]:
        """Apply `update` in lane order, and return the value that each lane found, with its undefined bits."""
        size = np.dtype(dtype).itemsize
        slack = self.stride - self.size if size == WORD and kind is not Atomic.REPLACES else 0
        (offset, span), tag = self._locate(group, address, size, "atomic update", slack), _tag_rows(wave, size)
        self._before_write(span)
        self._check("atomic update", offset, tag, ("load", "store"))
        self._record("atomic write", offset, tag)
        found, undefined = self._values.update(offset, dtype, update), self._undefined(offset, size)
        if undefined is None:
            return found, None
        if kind is Atomic.REPLACES:
            all_defined = np.full(size, 0xFF, np.uint8).view(dtype)
            return found, ~as_rows(self._defined.update(offset, dtype, lambda old, _: all_defined.repeat(len(old))))
        if (spoiled := _spoiled(found, undefined, update, kind)).any():
            lane = first_lane(spoiled)
            if address[lane] + size > self.size:
                raise LaneFault(lane, self._outside(int(address[lane]), size, "atomic update"))
            raise LaneFault(lane, "atomic update of uninitialised shared memory")
        return found, None if kind is Atomic.COMPARES else undefined  # its loop compares whole words

    def mark_stored(self, group: Integers, wave: Integers, address: Integers, size: int) -> None:
        """Count these bytes as stored since the last barrier, for stores that were still in flight at it."""
        offset, span = self._locate(group, address, size, "store")
        self._before_write(span)
        self._record("store", offset, _tag_rows(wave, size))

    def barrier(self, groups: Integers) -> None:
        """These workgroups have passed a barrier."""
        if len(groups) == self._count:
            self._tags.clear()
            self._untagged, self._untagged_lanes, self._written = [], 0, range(0)
        self._tag_loads(range(self.size))
        for tags in self._tags.values():
            tags.data.reshape(self._count, self.stride)[groups] = _NOBODY

    def _before_write(self, span: range) -> None:
        written = self._written
        self._written = range(min(span.start, written.start), max(span.stop, written.stop)) if written else span
        self._tag_loads(span)

    def _tag_loads(self, span: range) -> None:
        loads, self._untagged = self._untagged, []
        for load in loads:
            if _overlap(load.span, span):
                self._record(load.kind, load.offset, _tag_rows(load.wave, load.size))
                self._untagged_lanes -= len(load.offset) + _LANES_FOR_UPKEEP
            else:
                self._untagged.append(load)

    def _check(
        self, verb: str, offset: Indices, tag: Bytes, rivals: tuple[str, ...], matters: NDArray[np.bool_] | bool = True
    ) -> None:
        for rival in rivals:
            if rival not in self._tags:
                continue
            earlier = self._tags[rival].gather(offset, tag.shape[1])
            races = (earlier != _NOBODY) & (earlier != tag) & matters
            if np.count_nonzero(races):
                lane, byte = np.argwhere(races)[0].tolist()
                who = "another wave" if earlier[lane, byte] == _SEVERAL else f"wave {earlier[lane, byte] - 1}"
                at = int(offset[lane] % self.stride + byte)
                cause = (
                    f"race at byte {at} of shared memory: no barrier separates this {verb} from the {rival} by {who}"
                )
                raise LaneFault(lane, Cause(cause, Facts(offset=at, size=tag.shape[1], rival=rival)))

    def _record(self, kind: str, offset: Indices, tag: Bytes) -> bool:
        """Tag the bytes, and say whether any of them now belongs to several waves."""
        if kind not in self._tags:
            self._tags[kind] = self._zeros()
        tags, size = self._tags[kind], tag.shape[1]
        earlier = tags.gather(offset, size)
        merged = tag | _several_where((earlier != _NOBODY) & (earlier != tag))
        tags.scatter(offset, merged)
        met = tags.gather(offset, size) != merged
        if np.count_nonzero(met):
            lanes = met.any(axis=1)
            tags.scatter(offset[lanes], (merged | _several_where(met))[lanes])
            return True
        return bool(np.count_nonzero(merged == _SEVERAL))


def _spoiled(found: NDArray[Any], undefined: Bytes, update: Update, kind: Atomic) -> NDArray[np.bool_]:
    """The lanes whose update does more with undefined bits than to leave them in a word that has other bytes."""
    if found.itemsize != WORD:
        return np.asarray(undefined.any(axis=1))

    def change(rows: Bytes) -> Bytes:
        return rows ^ as_rows(np.asarray(update(rows.view(found.dtype)[:, 0], np.arange(len(found))), found.dtype))

    changed = change(as_rows(found))
    spoiled = (changed & undefined).any(axis=1) | undefined.all(axis=1)
    if kind is Atomic.COMBINES:
        spoiled |= (changed != change(as_rows(found) ^ undefined)).any(axis=1)
    return np.asarray(spoiled)


def _overlap(first: range, second: range) -> bool:
    return first.start < second.stop and second.start < first.stop


def _tag_rows(wave: Integers, size: int) -> Bytes:
    return np.repeat(wave.astype(np.uint8) + np.uint8(1), size).reshape(-1, size)


def _several_where(condition: NDArray[np.bool_]) -> Bytes:
    return condition.view(np.uint8) * np.uint8(_SEVERAL)
