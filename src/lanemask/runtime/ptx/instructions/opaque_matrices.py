"""`wmma`. PTX does not say which lane has which element, so here they are in order: by rows, and for B by columns."""

import re
from typing import Final

import numpy as np

from lanemask.runtime.floats import Array
from lanemask.runtime.memory import Bytes
from lanemask.runtime.ptx import fragments
from lanemask.runtime.ptx.decoder import Decode, Decoder
from lanemask.runtime.ptx.fragments import ELEMENTS, Element, Layout
from lanemask.runtime.ptx.instructions.addresses import address_reader, state_space
from lanemask.runtime.ptx.instructions.matrices import multiply_fragments, take_alignment
from lanemask.runtime.ptx.operands import gather_bytes, scatter_bytes
from lanemask.runtime.ptx.syntax import Number
from lanemask.runtime.ptx.types import TYPES, U32
from lanemask.runtime.threads import spaces
from lanemask.runtime.threads.state import WARP_SIZE, Lanes
from lanemask.runtime.threads.steps import Aligned, decisive

_SHAPES: Final = ("m16n16k16", "m32n8k16", "m8n32k16", "m16n16k8", "m8n8k4", "m8n8k32", "m8n8k128")
_HALF_FACTOR_COUNT: Final = 16  # in each lane, whatever the shape


def _extents(decoder: Decoder) -> dict[str, tuple[int, int]]:
    m, n, k = map(int, re.findall(r"\d+", decoder.choice(*_SHAPES)))
    return {"a": (m, k), "b": (n, k), "c": (m, n), "d": (m, n)}


def _layout(matrix: str, extent: tuple[int, int], element: Element) -> Layout:
    is_padded = matrix in "ab" and element.name == "f16"
    return fragments.in_order(*extent, _HALF_FACTOR_COUNT if is_padded else extent[0] * extent[1] // WARP_SIZE)


def _multiply(decoder: Decoder) -> Aligned:
    extents = _extents(decoder)
    elements = [ELEMENTS[decoder.choice(*ELEMENTS)] for _ in range(2)]
    if ELEMENTS.keys().isdisjoint(decoder.modifiers):
        elements[1:1] = [ELEMENTS["f16"]] * 2
    else:
        elements += [ELEMENTS[decoder.choice(*ELEMENTS)] for _ in range(2)]
    decoder.ignore(("row", "col"))  # the loads have taken care of that
    layouts = [_layout(matrix, extents[matrix], element) for matrix, element in zip("dabc", elements, strict=True)]
    return multiply_fragments(decoder, elements, layouts)


def _access(decoder: Decoder, is_load: bool) -> Aligned:
    """Elements narrower than a byte move in whole bytes."""
    matrix = decoder.choice(*("abc" if is_load else "d"))
    element = ELEMENTS[decoder.choice(*ELEMENTS)]
    rows, columns = extent = _extents(decoder)[matrix]
    count = _layout(matrix, extent, element).count
    is_turned = (decoder.choice("row", "col") == "col") != (matrix == "b")  # B is held as its transpose
    if is_turned and element.bits < 8:
        raise decoder.not_modelled()
    space = decoder.space = state_space(decoder, "generic", "global", "shared")
    first, second, *rest = decoder.operands(2, 3)
    vector, place = (first, second) if is_load else (second, first)
    of_type, size = TYPES["b64" if element.bits == 64 else "b32"], max(1, element.bits // 8)
    items = decoder.elements(vector, count * element.bits // of_type.bits)
    start = address_reader(decoder, place, space)
    stride = decoder.input(rest[0] if rest else Number(0, rows if is_turned else columns), U32)

    def addresses(lanes: Lanes) -> list[Array]:
        base, pitch = start(lanes), decisive(stride, lanes, "an address")
        indices = lanes.batch.lane[lanes.index] * count + np.arange(0, count, 8 * size // element.bits)[:, None]
        row, column = np.divmod(indices % (rows * columns), columns)
        offsets = (column * pitch + row if is_turned else row * pitch + column) * element.bits // 8
        return list(base + offsets.astype(np.uint64))

    def load(lanes: Lanes) -> None:
        parts = [spaces.load(lanes, space, address, size, False) for address in addresses(lanes)]
        mask = np.hstack([np.zeros_like(data) if mask is None else mask for data, mask in parts])
        scatter_bytes(lanes, outputs, np.hstack([data for data, _ in parts]), mask)

    def store(lanes: Lanes) -> None:
        data, mask = gather_bytes(lanes, inputs)

        def piece(whole: Bytes, index: int) -> Bytes:
            return whole[:, index * size : (index + 1) * size].copy()

        for index, address in enumerate(addresses(lanes)):
            spaces.store(lanes, space, address, piece(data, index), None if mask is None else piece(mask, index), False)

    outputs = [decoder.output(item, of_type) for item in items if is_load]
    inputs = [decoder.input(item, of_type) for item in items if not is_load]
    return Aligned(load if is_load else store)


def _opaque(decoder: Decoder) -> Aligned:
    take_alignment(decoder)
    verb = decoder.choice("mma", "load", "store")
    return _multiply(decoder) if verb == "mma" else _access(decoder, verb == "load")


DECODERS: Final[dict[str, Decode]] = {"wmma": _opaque}
