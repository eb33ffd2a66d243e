"""The registers of all waves. A register is a stack of layers, one for each write, and a lane holds what the last
write to it brought.

So a write never copies the lanes that it leaves alone, and nothing moves when waves part or meet. Layers are painted
over each other only when an instruction reads lanes that different writes brought, and most read the last one's.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any, Final

import numpy as np

from lanemask.runtime.amdgpu.lanes import Lanes, Rows
from lanemask.runtime.floats import Array

Pair = tuple[Array, Array]  # a high word, and the 64 bits that it makes with a low one

ALL_BITS: Final = 0xFFFFFFFF
_LANES_IN_LAYERS: Final = 1 << 13  # a stack may grow to about so many, within these bounds
_FEWEST_LAYERS, _MOST_LAYERS = 4, 64
_SETS_FOR_EACH_LAYER: Final = 8  # that are remembered, since a loop meets the same ones again and again


def word(value: int) -> Array:
    return np.array([[value & ALL_BITS]], np.uint32)


def if_any(undefined: Array) -> Array | None:
    return undefined if np.count_nonzero(undefined) else None


class Value:
    """32 bits, of which the set bits of `undefined` were never initialised. Neither array is ever changed.

    They broadcast to waves by lanes, so a scalar register has one column and a constant has one element.
    """

    __slots__ = ("bits", "undefined")

    def __init__(self, bits: Array, undefined: Array | None = None) -> None:
        self.bits = bits
        self.undefined = undefined

    @property
    def undefined_bits(self) -> Array:
        return ZERO.bits if self.undefined is None else self.undefined


ZERO: Final = Value(word(0))
UNDEFINED: Final = Value(word(0xBAADF00D), word(ALL_BITS))


class Layer:
    """A value in `lanes`, with anything in the others. The set `void` has lanes that are undefined as a whole."""

    __slots__ = ("bits", "clean", "lanes", "pair", "undefined", "value", "void")

    def __init__(
        self, lanes: Lanes, bits: Array, undefined: Array | None, void: int = 0, pair: Pair | None = None
    ) -> None:
        self.lanes = lanes
        self.bits = bits
        self.undefined = undefined
        self.void = void
        # The lanes that are known to have no undefined bit.
        self.clean = 0 if undefined is not None else lanes.members & ~void if void else lanes.members
        self.value: Value | None = None
        self.pair = pair

    def undefined_in(self, lanes: Lanes) -> Array | None:
        if self.clean == self.lanes.members or lanes.members & self.clean == lanes.members:
            return None
        undefined = self.undefined
        if void := self.void & lanes.members:
            shadow = self._shadow_of(void)
            undefined = shadow if undefined is None else undefined | shadow
        if undefined is not None:
            undefined = if_any(undefined if lanes.are_all else undefined * lanes.active)
        if undefined is None:
            self.clean = self.lanes.members if lanes.are_all else self.clean | lanes.members
        return undefined

    def _shadow_of(self, void: int) -> Array:
        rows = self.lanes.rows
        if void & rows.lane_set == rows.lane_set:
            return UNDEFINED.undefined_bits
        flags = rows.flags(void)
        if self.bits.shape[1] == 1 and not np.count_nonzero(flags != flags[:, :1]):
            flags = flags[:, :1]
        return flags * UNDEFINED.undefined_bits


class RegisterFile:
    def __init__(self, wave_count: int, wave_size: int) -> None:
        self.wave_size = wave_size
        self.stacks: defaultdict[int, list[Layer]] = defaultdict(list)  # by unit, with the last write last
        self._tallest = min(max(_LANES_IN_LAYERS // (wave_count * wave_size), _FEWEST_LAYERS), _MOST_LAYERS)
        self._waves: dict[int, Lanes] = {}
        self._masks: dict[tuple[int, bytes, bytes], Lanes] = {}
        self._overlaps: dict[tuple[int, int], tuple[Array, Array, Array]] = {}
        self.everything = self.whole((1 << wave_count) - 1)

    def whole(self, waves: int) -> Lanes:
        """All the lanes of a set of waves."""
        if (lanes := self._waves.get(waves)) is None:
            self._make_room(self._waves)
            rows = Rows(waves, self.wave_size)
            lanes = self._waves[waves] = Lanes(rows, rows.lane_set)
        return lanes

    def masked(self, whole: Lanes, mask: list[Array]) -> Lanes:
        """The lanes that a mask of one or two words enables."""
        key = whole.rows.members, mask[0].tobytes(), mask[-1].tobytes()
        if (lanes := self._masks.get(key)) is None:
            self._make_room(self._masks)
            members = whole.rows.lanes_in(mask)
            lanes = self._masks[key] = whole if members == whole.members else Lanes(whole.rows, members)
        return lanes

    def write(self, unit: int, layer: Layer) -> None:
        stack, members = self.stacks[unit], layer.lanes.members
        while stack and ((hidden := stack[-1].lanes.members) == members or hidden & members == hidden):
            stack.pop()
        stack.append(layer)
        if len(stack) > self._tallest:
            self._shorten(stack)

    def read(self, unit: int, lanes: Lanes, whole: Lanes) -> Layer:
        """One layer for at least `lanes`, which are some of `whole`."""
        stack = self.stacks[unit]
        if not stack:
            return Layer(whole, UNDEFINED.bits, None, whole.members)
        top = stack[-1]
        if top.lanes.members & whole.members == whole.members:
            return top if top.lanes.rows is whole.rows else self._narrowed(top, whole)
        if top.lanes.are_all and top.bits.shape[1] == 1:  # a scalar register is read whole
            lanes = whole
        shown, void, passed = _visible(stack, lanes.members)
        if len(shown) > 1:
            self.write(unit, layer := self._painted(shown, lanes, void))
            return layer
        if shown and not void and not passed & whole.members:
            only = shown[0]
            if only.lanes.rows is whole.rows:
                return only
            if only.lanes.members & whole.members == whole.members and not only.void:
                lanes = whole
        return self._painted(shown, lanes, void)

    def _narrowed(self, layer: Layer, whole: Lanes) -> Layer:
        bits = layer.bits
        undefined = layer.undefined
        rows = self._overlap(layer.lanes.rows, whole.rows)[0]
        if undefined is not None and len(undefined) > 1:
            undefined = undefined.take(rows, axis=0)
        return Layer(whole, bits if len(bits) == 1 else bits.take(rows, axis=0), undefined, layer.void)

    def _shorten(self, stack: list[Layer]) -> None:
        remaining, kept = self.everything.members, []
        for layer in reversed(stack):
            if seen := layer.lanes.members & remaining:
                remaining ^= seen
                kept.append(layer)
        if 2 * len(kept) > self._tallest:
            shown, void, _ = _visible(kept[:0:-1], self.everything.members)
            kept[1:] = [self._painted(shown, self.everything, void)]
        stack[:] = reversed(kept)

    def _painted(self, shown: list[Layer], lanes: Lanes, void: int) -> Layer:
        if not shown:
            return Layer(lanes, UNDEFINED.bits, None, void)
        undefined = None
        for layer in shown:
            if layer.undefined is not None:
                shadows = [ZERO.bits if each.undefined is None else each.undefined for each in shown]
                undefined = if_any(self._paint(shown, shadows, lanes.rows))
                break
        return Layer(lanes, self._paint(shown, [layer.bits for layer in shown], lanes.rows), undefined, void)

    def _paint(self, layers: list[Layer], arrays: list[Array], rows: Rows) -> Array:
        """The first layer is on top."""
        canvas, below, is_own = arrays[-1], layers[-1].lanes.rows, False
        if len(canvas) > 1 and below is not rows:
            canvas = canvas.take(self._overlap(below, rows)[0], axis=0)
        for layer, array in zip(layers[-2::-1], arrays[-2::-1], strict=True):
            lanes = layer.lanes
            if array is canvas and (len(array) == 1 or lanes.rows is rows):
                continue
            if lanes.rows is rows:
                canvas, is_own = np.where(lanes.active, array, canvas), True
                continue
            width = max(canvas.shape[1], array.shape[1]) if lanes.are_all else self.wave_size
            if not is_own or canvas.shape[1] != width:
                canvas, old, is_own = np.empty((len(rows.waves), width), np.uint32), canvas, True
                canvas[...] = old
            _, sources, targets = self._overlap(lanes.rows, rows)
            is_inside = len(sources) == len(lanes.rows.waves)
            if len(array) > 1 and not is_inside:
                array = array.take(sources, axis=0)
            if not lanes.are_all:
                active = lanes.active if is_inside else lanes.active.take(sources, axis=0)
                array = np.where(active, array, canvas.take(targets, axis=0))
            canvas[targets] = array
        return canvas

    def _overlap(self, source: Rows, target: Rows) -> tuple[Array, Array, Array]:
        """For each of the target's rows one of the source's, and the rows in each of the waves that both have."""
        key = source.members, target.members
        if (overlap := self._overlaps.get(key)) is None:
            self._make_room(self._overlaps)
            nearest = np.minimum(source.waves.searchsorted(target.waves), len(source.waves) - 1)
            shared = (source.waves[nearest] == target.waves).nonzero()[0]
            overlap = self._overlaps[key] = nearest, nearest[shared], shared
        return overlap

    def _make_room(self, remembered: dict[Any, Any]) -> None:
        if len(remembered) >= _SETS_FOR_EACH_LAYER * self._tallest:
            remembered.clear()


def _visible(stack: list[Layer], wanted: int) -> tuple[list[Layer], int, int]:
    """The layers that give these lanes something, from the top; the lanes that get nothing; and those of the other
    layers that were met on the way."""
    shown, void, passed = [], 0, 0
    for layer in reversed(stack):
        members = layer.lanes.members
        seen = members & wanted
        empty = seen & layer.void
        if seen == empty:
            passed |= members
        else:
            shown.append(layer)
        if seen:
            void |= empty
            wanted ^= seen
            if not wanted:
                break
    return shown, void | wanted, passed
