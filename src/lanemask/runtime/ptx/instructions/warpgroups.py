"""`wgmma`. Each of a warpgroup's four warps computes its own 16 rows, from registers or from shared memory."""

import math
import re
from collections.abc import Callable
from typing import Final

import numpy as np

from lanemask.runtime.faults import forbid
from lanemask.runtime.floats import Array
from lanemask.runtime.memory import Bytes
from lanemask.runtime.ptx import fragments
from lanemask.runtime.ptx.decoder import Decode, Decoder
from lanemask.runtime.ptx.fragments import ELEMENTS, Element, Fragment, Matrix
from lanemask.runtime.ptx.instructions.copies import commit_or_wait
from lanemask.runtime.ptx.instructions.matrices import take_alignment
from lanemask.runtime.ptx.syntax import Group, Operand
from lanemask.runtime.ptx.tensor_maps import swizzled
from lanemask.runtime.ptx.types import PRED, U64
from lanemask.runtime.threads.in_flight import READING
from lanemask.runtime.threads.state import WARP_SIZE, Lanes, blaming
from lanemask.runtime.threads.steps import Aligned, Operation, decisive

# The factors' types, which may be mixed, and the types of their sums.
_FORMS: Final = {"f16": "f16 f32", "bf16": "f32", "tf32": "f32", "e4m3 e5m2": "f16 f32", "s8 u8": "s32", "b1": "s32"}
_SHAPE: Final = re.compile(r"m64n(\d{1,3})k(\d{1,3})")
_MAIN_OPERANDS: Final = 4  # the sums, A, B, and whether to keep the sums
_WARPS: Final = 4
_WARP_ROWS: Final = 16
_DEPTH_BYTES: Final = 32
_PIECE: Final = 16  # the bytes that a swizzle moves together, and the unit of a descriptor's fields
_SWIZZLE_WIDTHS: Final = np.array([_PIECE, 128, 64, 32])  # the bytes in a row of the pattern, by a descriptor's mode


def _pieces(descriptor: Array, first_row: Array, rows: int, is_transposed: bool) -> Array:
    """For each warp, the addresses of a factor's pieces: by row and depth, or if transposed by depth and row."""
    fields = descriptor.astype(np.int64)[:, None, None]
    start, leading, stride = ((fields >> shift & 0x3FFF) * _PIECE for shift in (0, 16, 32))
    width, phase = _SWIZZLE_WIDTHS[fields >> 62 & 3], fields >> 49 & 7
    is_plain = width == _PIECE
    if is_transposed:
        depth = np.arange(_DEPTH_BYTES // 2)[:, None]
        byte = 2 * (first_row[:, None, None] + np.arange(0, rows, 8))
        along, across = np.where(is_plain, stride, leading), np.where(is_plain, leading, stride)
        address = start + byte // width * along + byte % width + depth // 8 * across + depth % 8 * width
    else:
        row = first_row[:, None, None] + np.arange(rows)[:, None]
        half = np.arange(_DEPTH_BYTES // _PIECE)
        address = start + row // 8 * stride + row % 8 * width + half * np.where(is_plain, leading, _PIECE)
    return swizzled(address, width, phase)


def _described(
    decoder: Decoder, operand: Operand, element: Element, rows: int, is_transposed: bool, is_split: bool
) -> Callable[[Lanes], Matrix]:
    """Reads a factor in shared memory. If it `is_split`, each warp has `rows` rows of its own."""
    source = decoder.input(operand, U64)

    def by_rows(data: Bytes, convert: Callable[[Bytes], Array]) -> Array:
        if is_transposed:
            return convert(data).reshape(-1, _DEPTH_BYTES // 2, rows).mT
        return convert(data).reshape(-1, rows, 8 * _DEPTH_BYTES // element.bits)

    def read(lanes: Lanes) -> Matrix:
        descriptors = decisive(source, lanes, "a matrix descriptor").reshape(-1, WARP_SIZE)
        batch = lanes.batch
        forbid((descriptors != descriptors[:, :1]).ravel(), "the threads of a warp have different matrix descriptors")
        leaders = np.arange(0, lanes.count, WARP_SIZE)
        first_row = batch.warp_in_group[lanes.threads[leaders]] % _WARPS * rows * is_split
        address = _pieces(descriptors[:, 0], first_row, rows, is_transposed).ravel()
        positions = leaders.repeat(len(address) // len(leaders))
        with blaming(positions):
            data, mask = batch.in_flight.load(lanes.threads[positions], address, _PIECE)
        batch.in_flight.enqueue("wgmma", READING, lanes.threads[positions], address, _PIECE)
        return Matrix(by_rows(data, element.numbers), None if mask is None else by_rows(mask, element.unknown))

    return read


def _types_and_width(decoder: Decoder) -> tuple[Element, Element, Element, int]:
    d, a, b = (ELEMENTS[decoder.choice(*ELEMENTS)] for _ in range(3))
    shape = _SHAPE.fullmatch(decoder.choice(*filter(_SHAPE.fullmatch, decoder.modifiers)))
    assert shape is not None
    is_known = any({a.name, b.name} <= set(names.split()) and d.name in _FORMS[names].split() for names in _FORMS)
    if not is_known or int(shape[1]) not in range(8, 257, 8) or int(shape[2]) * a.bits != 8 * _DEPTH_BYTES:
        raise decoder.not_modelled()
    if a.name == "b1":
        decoder.choice("and")
        decoder.choice("popc")
    return d, a, b, int(shape[1])


def _setting(decoder: Decoder, operand: Operand, *allowed: int) -> int:
    if (value := decoder.constant(operand)) not in allowed:
        raise decoder.error(f"expected {' or '.join(map(str, allowed))}", operand)
    return value


def _settings(decoder: Decoder, factor: Element, is_a_in_registers: bool) -> tuple[int, bool, bool]:
    """The product's sign, and whether A and B are transposed. Floats have two scales, and those of 16 bits a flag
    for each factor in shared memory."""
    scales = 2 if factor.is_float else 0
    flags = 0 if factor.bits != 16 else 1 if is_a_in_registers else 2
    settings = decoder.operands(_MAIN_OPERANDS + scales + flags)[_MAIN_OPERANDS:]
    sign = math.prod(_setting(decoder, scale, 1, -1) for scale in settings[:scales])
    turns = [_setting(decoder, flag, 0, 1) == 1 for flag in settings[scales:]]
    return sign, flags == 2 and turns[0], flags > 0 and turns[-1]


def _multiply(decoder: Decoder) -> Operation:
    d, a, b, width = _types_and_width(decoder)
    saturates = not a.is_float and decoder.flag("satfinite")
    is_in_registers = any(isinstance(operand, Group) for operand in decoder.statement.operands[1:2])
    sign, turns_a, turns_b = _settings(decoder, a, is_in_registers)
    sums, left, right, keeps = decoder.statement.operands[:_MAIN_OPERANDS]
    accumulator = Fragment(decoder, sums, d, fragments.tiled(_WARP_ROWS, width, 2), "rw")
    keeps_sums = decoder.input(keeps, PRED)
    if is_in_registers:
        layout = fragments.factor_layout(_WARP_ROWS, 8 * _DEPTH_BYTES // a.bits, a)
        read_a: Callable[[Lanes], Matrix] = Fragment(decoder, left, a, layout, "r").read
    else:
        read_a = _described(decoder, left, a, _WARP_ROWS, turns_a, is_split=True)
    read_b = _described(decoder, right, b, width, turns_b, is_split=False)

    def run(lanes: Lanes) -> None:
        batch = lanes.batch
        whole_warps = batch.dispatch.block_size // (_WARPS * WARP_SIZE) * _WARPS
        forbid(batch.warp_in_group[lanes.index] >= whole_warps, "this warp is not part of a warpgroup of four")
        forbid(~batch.in_flight.is_fenced[lanes.index], "no wgmma.fence comes before this instruction")
        x, y, z = read_a(lanes), read_b(lanes), accumulator.read(lanes)
        kept = decisive(keeps_sums, lanes, "whether to accumulate")[::WARP_SIZE, None, None]
        z = Matrix(np.where(kept, z.values, 0.0), None if z.unknown is None else z.unknown & kept)
        total = fragments.product(sign * x.values, y.values, z.values)
        accumulator.write(lanes, Matrix(total, fragments.unknown_sums(x, y, z)), saturates)

    return run


def _fence(lanes: Lanes) -> None:
    lanes.batch.in_flight.is_fenced[lanes.index] = True


def _warpgroup(decoder: Decoder) -> Aligned:
    take_alignment(decoder)
    if decoder.flag("fence"):
        decoder.operands(0)
        return Aligned(_fence)
    return Aligned(_multiply(decoder) if decoder.flag("mma_async") else commit_or_wait(decoder, "wgmma"))


def _set_register_count(decoder: Decoder) -> Operation:
    take_alignment(decoder)
    decoder.choice("inc", "dec")
    decoder.type("u32")
    decoder.constant(decoder.operands(1)[0])
    return lambda _: None


DECODERS: Final[dict[str, Decode]] = {"wgmma": _warpgroup, "setmaxnreg": _set_register_count}
