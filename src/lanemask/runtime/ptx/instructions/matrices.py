"""A warp's matrix instructions: `mma.sync`, and the loads, stores and transposition of tiles of 8 by 8."""

from collections.abc import Callable
from functools import partial
from typing import Final

import numpy as np

from lanemask.runtime.floats import Array
from lanemask.runtime.memory import Bytes, Indices
from lanemask.runtime.ptx import fragments
from lanemask.runtime.ptx.decoder import Decode, Decoder
from lanemask.runtime.ptx.fragments import ELEMENTS, Element, Fragment, Layout, Matrix
from lanemask.runtime.ptx.instructions.addresses import address_reader, shared_address, state_space
from lanemask.runtime.ptx.instructions.floating import ROUNDINGS
from lanemask.runtime.ptx.operands import gather_bytes, scatter_bytes
from lanemask.runtime.ptx.syntax import Operand
from lanemask.runtime.ptx.types import TYPES
from lanemask.runtime.threads import spaces
from lanemask.runtime.threads.state import WARP_SIZE, Lanes, blaming
from lanemask.runtime.threads.steps import Aligned

# The factors' types, which may be mixed; the types of their sums; and their shapes.
_FORMS: Final = (
    ("f16", "f16 f32", "m8n8k4 m16n8k8 m16n8k16"),
    ("bf16", "f32", "m16n8k8 m16n8k16"),
    ("tf32", "f32", "m16n8k4 m16n8k8"),
    ("f64", "f64", "m8n8k4 m16n8k4 m16n8k8 m16n8k16"),
    ("e4m3 e5m2", "f16 f32", "m16n8k16 m16n8k32"),
    ("s8 u8", "s32", "m8n8k16 m16n8k16 m16n8k32"),
    ("s4 u4", "s32", "m8n8k32 m16n8k32 m16n8k64"),
    ("b1", "s32", "m8n8k128 m16n8k128 m16n8k256"),
)
_ROW_BYTES: Final = 16
_B32: Final = TYPES["b32"]


def take_alignment(decoder: Decoder) -> None:
    decoder.choice("sync")
    decoder.choice("aligned")


def _arithmetic(decoder: Decoder, factor: Element) -> Callable[[Array, Array, Array], Array]:
    if factor.name == "f64":
        return partial(fragments.fused_product, rounding=ROUNDINGS[decoder.option(*ROUNDINGS) or "rn"])
    if factor.name == "b1" and decoder.choice("popc") and decoder.choice("and", "xor") == "xor":
        return fragments.differing_bits
    return fragments.product


def _multiply(decoder: Decoder) -> Aligned:
    take_alignment(decoder)
    elements = d, a, b, c = [ELEMENTS[decoder.choice(*ELEMENTS)] for _ in range(4)]
    shapes = [
        shape
        for factors, sums, shapes in _FORMS
        if {a.name, b.name} <= set(factors.split()) and {c.name, d.name} <= set(sums.split())
        for shape in shapes.split()
    ]
    rows, depth = map(int, decoder.choice(*shapes)[1:].split("n8k"))
    if a.name == "f16" and rows == 8:
        orders = ["along" if decoder.choice("row", "col") == usual else "across" for usual in ("row", "col")]
        layouts = [fragments.quad_pairs(kind) for kind in (d.name, *orders, c.name)]
    elif (decoder.choice("row", "col"), decoder.choice("row", "col")) == ("row", "col"):
        sums = fragments.tiled(rows, 8, 2)
        layouts = [sums, fragments.factor_layout(rows, depth, a), fragments.factor_layout(8, depth, b), sums]
    else:
        raise decoder.not_modelled()
    return multiply_fragments(decoder, elements, layouts)


def multiply_fragments(decoder: Decoder, elements: list[Element], layouts: list[Layout]) -> Aligned:
    """Both lists are for D, A, the transpose of B, and C."""
    result, *sources = map(partial(Fragment, decoder), decoder.operands(4), elements, layouts, "wrrr")
    arithmetic = _arithmetic(decoder, elements[1])
    saturates = not elements[1].is_float and decoder.flag("satfinite")

    def run(lanes: Lanes) -> None:
        x, y, z = (source.read(lanes) for source in sources)
        total = arithmetic(x.values, y.values, z.values)
        result.write(lanes, Matrix(total, fragments.unknown_sums(x, y, z)), saturates)

    return Aligned(run)


class _Tiles:
    """Lane 8t + r gives the address of row r of tile t. In register t, a lane has two neighbours of that tile."""

    def __init__(self, decoder: Decoder, place: Operand) -> None:
        take_alignment(decoder)
        decoder.choice("m8n8")
        decoder.type("b16")
        self.count = int(decoder.choice("x1", "x2", "x4")[1])
        self.space = state_space(decoder, "generic", "shared")
        decoder.space = "shared"
        self._is_transposed = decoder.flag("trans")
        self._address = address_reader(decoder, place, self.space)

    def rows(self, lanes: Lanes) -> tuple[Indices, Array]:
        """The threads that give an address, as positions in `lanes`, and their addresses in shared memory."""
        positions = np.flatnonzero(np.arange(lanes.count) % WARP_SIZE < 8 * self.count)
        with blaming(positions):
            return positions, shared_address(self.space, self._address(lanes.pick(positions)), _ROW_BYTES)

    def to_registers(self, rows: Bytes) -> Bytes:
        tiles = rows.view(np.uint16).reshape(-1, self.count, 8, 8)
        pairs = np.ascontiguousarray(tiles.mT if self._is_transposed else tiles).view(np.uint32)
        by_lane = np.ascontiguousarray(pairs.reshape(-1, self.count, WARP_SIZE).mT)
        return by_lane.view(np.uint8).reshape(-1, 4 * self.count)

    def to_rows(self, registers: Bytes) -> Bytes:
        pairs = np.ascontiguousarray(registers.view(np.uint32).reshape(-1, WARP_SIZE, self.count).mT)
        tiles = pairs.view(np.uint16).reshape(-1, 8, 8)
        return np.ascontiguousarray(tiles.mT if self._is_transposed else tiles).view(np.uint8).reshape(-1, _ROW_BYTES)


def _load_tiles(decoder: Decoder) -> Aligned:
    destination, place = decoder.operands(2)
    tiles = _Tiles(decoder, place)
    outputs = [decoder.output(item, _B32) for item in decoder.elements(destination, tiles.count)]

    def run(lanes: Lanes) -> None:
        positions, address = tiles.rows(lanes)
        with blaming(positions):
            data, mask = spaces.load(lanes.pick(positions), "shared", address, _ROW_BYTES, False)
        scatter_bytes(lanes, outputs, tiles.to_registers(data), None if mask is None else tiles.to_registers(mask))

    return Aligned(run)


def _store_tiles(decoder: Decoder) -> Aligned:
    place, source = decoder.operands(2)
    tiles = _Tiles(decoder, place)
    inputs = [decoder.input(item, _B32) for item in decoder.elements(source, tiles.count)]

    def run(lanes: Lanes) -> None:
        (positions, address), (data, mask) = tiles.rows(lanes), gather_bytes(lanes, inputs)
        rows, undefined = tiles.to_rows(data), None if mask is None else tiles.to_rows(mask)
        with blaming(positions):
            spaces.store(lanes.pick(positions), "shared", address, rows, undefined, False)

    return Aligned(run)


def _transpose(decoder: Decoder) -> Aligned:
    take_alignment(decoder)
    for modifier in ("m8n8", "trans", "b16"):
        decoder.choice(modifier)
    [source] = decoder.inputs([_B32])
    output = decoder.output(decoder.statement.operands[0], _B32)

    def transposed(data: Bytes) -> Bytes:
        return np.ascontiguousarray(data.view(np.uint16).reshape(-1, 8, 8).mT).view(np.uint8).reshape(data.shape)

    def run(lanes: Lanes) -> None:
        data, mask = source.read_bytes(lanes)
        output.write_bytes(lanes, transposed(data), None if mask is None else transposed(mask))

    return Aligned(run)


DECODERS: Final[dict[str, Decode]] = {
    "mma": _multiply,
    "ldmatrix": _load_tiles,
    "stmatrix": _store_tiles,
    "movmatrix": _transpose,
}
