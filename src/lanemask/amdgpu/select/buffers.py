"""Accesses through a buffer descriptor: the `raw` and `struct` intrinsics, and `s.buffer.load`.

Their arguments are any data, the descriptor, an index if it is `struct`, a vector offset, a scalar one, and a policy.
"""

from typing import Final

from lanemask.amdgpu.abi import BUFFER_RESOURCE, is_global_space
from lanemask.amdgpu.isa.constants import signed
from lanemask.amdgpu.isa.opcodes import Cache, Unit, ValueType
from lanemask.amdgpu.isa.registers import M0, NULL
from lanemask.amdgpu.select import words
from lanemask.amdgpu.select.addresses import offset_global_address
from lanemask.amdgpu.select.arguments import constant_argument
from lanemask.amdgpu.select.atomics import sized_operation
from lanemask.amdgpu.select.emitter import ONE, ZERO, is_word, parts_of, word
from lanemask.amdgpu.select.memory import DWORDS, NARROW
from lanemask.amdgpu.select.selector import Selector, Upper, produced_by
from lanemask.ir import types
from lanemask.ir.constants import Constant
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Flag, Op
from lanemask.ir.target import Space
from lanemask.ir.types import Type
from lanemask.mir import model as mir
from lanemask.mir.frame import Access, MemoryAccess
from lanemask.mir.model import Operand, immediate

BUFFER_FAMILIES: Final = ("raw", "raw.ptr", "struct", "struct.ptr")
BUFFER_ATOMICS: Final = {
    **{name: name.upper() for name in "swap cmpswap add sub and or xor smin smax umin umax inc dec fmin fmax".split()},  # noqa: SIM905
    "fadd": "ADD_F32",
    "sub.clamp.u32": "CSUB",
    "cond.sub.u32": "COND_SUB_U32",
}
# By generation: the bits of the policy argument that are the instruction's cache policy, and the one for `swz`.
_POLICY_BITS: Final = {9: (0x13, 8), 10: (7, 8), 11: (7, 8), 12: (0x1F, 0x40)}
_VOLATILE: Final = 1 << 31
_CHANNELS: Final = "XYZW"
_SCALAR_SIZES: Final = (64, 32, 16, 8, 4)
_VECTOR_SIZES: Final = (16, 12, 8, 4, 2, 1)


class _Place:
    """Where an access goes. `index` is None for a raw buffer."""

    def __init__(self, descriptor: Value, index: Value | None, offset: Value, skip: Operand, policy: int) -> None:
        self.descriptor = descriptor
        self.index = index
        self.offset = offset
        self.skip = skip
        self.policy = policy
        self.fixed_offset = -1  # the offset field, where the intrinsic gives it


def select_make_descriptor(select: Selector, call: Instruction) -> None:
    base = select.parts(call.operands[0])
    if call.type.address_space != BUFFER_RESOURCE or len(base) != 2:
        raise call.error(f"{call.intrinsic} is not supported from {call.operands[0].type} to {call.type}")
    stride, size, flags = [select.part(call.operands[index]) for index in (1, 2, 3)]
    select.define(call, [base[0], words.insert_bytes(select, base[1], stride, 2, 2), size, flags])


def select_load(select: Selector, call: Instruction) -> None:
    _load(select, call, _place(select, call, 0))


def select_store(select: Selector, call: Instruction) -> None:
    place, value = _place(select, call, 1), call.operands[0]
    parts = select.defined_parts(value)
    start = 0
    for operation, size in _pieces(select, call, value.type, "STORE_"):
        data = select.vgprs(parts[start // 4 : (start + size + 3) // 4])
        _emit(select, call, place, operation, start, {"vdata": data}).accesses = _access(place, Access.STORE, size)
        start += size


def select_atomic(select: Selector, call: Instruction) -> None:
    operation = BUFFER_ATOMICS[call.intrinsic.partition(".atomic.")[2]]
    count = 2 if operation == "CMPSWAP" else 1
    place, size = _place(select, call, count), _size(select, call, call.type)
    name = sized_operation(operation, call.type, size)
    if not name or size not in (4, 8):
        raise _unsupported(call, call.type)
    data = select.vgprs([part for value in call.operands[:count] for part in select.parts(value)])
    returns = call.use_count > 0 or operation == "CSUB"  # which works only when it returns
    ignored = Cache.GLC if select.target.generation >= 12 else Cache.GLC | Cache.DLC
    policy = cache_policy(select, place.policy) & ~ignored
    fields = {"vdata": data, "vdata_in": data, "cpol": immediate(policy | Cache.GLC * returns)}
    emitted = _emit(select, call, place, "ATOMIC_" + name, 0, fields, "_RTN" if returns else "")
    emitted.accesses = _access(place, Access.LOAD | Access.STORE, size)
    if returns:
        select.define(call, parts_of(emitted.result.use())[: size // 4])


def select_load_to_lds(select: Selector, call: Instruction) -> None:
    """It takes the descriptor, the place in LDS, a size, any index, the two offsets, a constant one and a policy."""
    operands, last = call.operands, len(call.operands) - 2
    size, constant = constant_argument(call, 2), constant_argument(call, last - 1)
    if not select.target.fits_offset(Unit.MUBUF, constant):
        raise call.error(f"the offset {constant} of {call.intrinsic} does not fit the instruction")
    skip = _uniform_parts(select, call, operands[last - 2])[0]
    index = operands[3] if ".struct." in call.intrinsic else None
    place = _Place(operands[0], index, operands[last - 3], select.to_scalar(skip), constant_argument(call, last))
    place.fixed_offset = constant
    select.copy_to(M0, select.to_sgpr(select.part(operands[1])))
    load = _emit(select, call, place, f"LOAD_{_lds_operation(call, size)}_LDS", 0, {})
    load.accesses = [*_access(place, Access.LOAD, size), _lds_access(size)]


def select_global_load_to_lds(select: Selector, call: Instruction) -> None:
    """It takes the source, the place in LDS, a size, an offset that is added to both, and a policy."""
    source, size = call.operands[0], constant_argument(call, 2)
    if not is_global_space(source.type.address_space):
        raise _unsupported(call, source.type)
    address, rest = offset_global_address(select, source, signed(constant_argument(call, 3), 32))
    address.operands["cpol"] = immediate(cache_policy(select, constant_argument(call, 4)))
    select.copy_to(M0, select.to_sgpr(words.add(select, select.to_scalar(select.part(call.operands[1])), word(rest))))
    load = select.by_name(f"GLOBAL_LOAD_LDS_{_lds_operation(call, size)}{address.suffix}", address.operands)
    load.accesses = [MemoryAccess(Access.LOAD, size, 1, Space.GLOBAL), _lds_access(size)]


def _lds_operation(call: Instruction, size: int) -> str:
    if size not in _VECTOR_SIZES:
        raise call.error(f"{call.intrinsic} cannot load {size} bytes")
    return DWORDS.get(size) or "U" + NARROW[size]


def _lds_access(size: int) -> MemoryAccess:
    return MemoryAccess(Access.STORE, max(size, 4), 1, Space.SHARED)


def select_scalar_load(select: Selector, call: Instruction) -> None:
    """The vector unit takes an offset that differs between lanes, and what is not whole words."""
    descriptor, offset = call.operands[0], call.operands[1]
    policy, size = constant_argument(call, 2), _size(select, call, call.type)
    if select.is_divergent(offset) or size % 4:
        _load(select, call, _Place(descriptor, None, offset, ZERO, policy))
        return
    base = select.sgprs(_uniform_parts(select, call, descriptor))
    policy = cache_policy(select, policy) & (-1 if select.target.generation >= 12 else Cache.GLC | Cache.DLC)
    parts: list[Operand] = []
    for piece in _cut(size, _SCALAR_SIZES):
        skip, constant = _split_offset(select, offset, 4 * len(parts), Unit.SMEM)
        fields = {"sbase": base, "offset": immediate(constant), "cpol": immediate(policy)}
        if not is_word(skip, 0):
            fields["soffset"] = select.to_sgpr(skip)
        load = select.by_name(f"S_BUFFER_LOAD_{DWORDS[piece]}{'_SGPR' if 'soffset' in fields else ''}_IMM", fields)
        load.accesses = [MemoryAccess(Access.LOAD | Access.INVARIANT, piece, 4, BUFFER_RESOURCE)]
        parts += parts_of(load.result.use())
    select.define(call, parts)


def _load(select: Selector, call: Instruction, place: _Place) -> None:
    parts: list[Operand] = []
    for operation, size in _pieces(select, call, call.type, "LOAD_"):
        load = _emit(select, call, place, operation, 4 * len(parts), {})
        load.accesses = _access(place, Access.LOAD, size)
        parts += parts_of(load.result.use())
    if 1 < call.type.bits < 32 and not call.intrinsic.endswith(".format"):
        select.define_word(call, parts[0], Upper.ZEROS)
    else:
        select.define(call, parts)


def _place(select: Selector, call: Instruction, first: int) -> _Place:
    last = len(call.operands) - 2
    index = call.operands[first + 1] if ".struct." in call.intrinsic else None
    skip = select.to_scalar(_uniform_parts(select, call, call.operands[last - 1])[0])
    return _Place(call.operands[first], index, call.operands[last - 2], skip, constant_argument(call, last))


def _uniform_parts(select: Selector, call: Instruction, value: Value) -> list[Operand]:
    if select.is_divergent(value):
        raise call.error("this descriptor or scalar offset differs between lanes: run amdgpu-serialize-lanes first")
    return select.parts(value)


def _pieces(select: Selector, call: Instruction, type: Type, verb: str) -> list[tuple[str, int]]:
    """The operations that move a value, each with its size. A formatted access converts up to four channels."""
    size = _size(select, call, type)
    if not call.intrinsic.endswith(".format"):
        narrow = verb + "U" if verb == "LOAD_" else verb
        return [(verb + DWORDS[n] if n >= 4 else narrow + NARROW[n], n) for n in _cut(size, _VECTOR_SIZES)]
    count, bits = type.count or 1, select.layout.bits(type.scalar)
    if count > len(_CHANNELS) or bits not in (16, 32):
        raise _unsupported(call, type)
    return [(f"{verb}FORMAT_{'D16_' if bits == 16 else ''}{_CHANNELS[:count]}", size)]


def _size(select: Selector, call: Instruction, type: Type) -> int:
    """Of a type whose parts are its bytes in memory."""
    size, bits = select.layout.store_size(type), select.layout.bits(type.scalar)
    if type.is_aggregate or type.scalar is types.I1 or size % 4 == 3 or (bits % 32 and bits not in (8, 16)):
        raise _unsupported(call, type)
    return size


def _cut(size: int, sizes: tuple[int, ...]) -> list[int]:
    pieces = []
    for piece in sizes:
        pieces += [piece] * (size // piece)
        size %= piece
    return pieces


def _emit(
    select: Selector,
    call: Instruction,
    place: _Place,
    operation: str,
    start: int,
    fields: dict[str, Operand],
    suffix: str = "",
) -> mir.Instruction:
    if place.fixed_offset >= 0:
        offset, constant = select.part(place.offset), place.fixed_offset
    else:
        offset, constant = _split_offset(select, place.offset, start, Unit.MUBUF)
    address = [] if place.index is None else [select.part(place.index)]
    if is_word(offset, 0):
        mode = "IDXEN" if address else "OFFSET"
    else:
        mode = "BOTHEN" if address else "OFFEN"
        address.append(offset)
    common = {
        "vaddr": select.vgprs(address) if address else ZERO,
        "srsrc": select.sgprs(_uniform_parts(select, call, place.descriptor)),
        "soffset": _scalar_offset(select, place.skip),
        "offset": immediate(constant),
        "cpol": immediate(cache_policy(select, place.policy)),
        "swz": ONE if place.policy & _POLICY_BITS[select.target.generation][1] else ZERO,
    }
    return select.by_name(f"BUFFER_{operation}_{mode}{suffix}", common | fields)


def _scalar_offset(select: Selector, skip: Operand) -> Operand:
    """From gfx12 on, the field holds no constant."""
    if skip.is_immediate and select.target.generation >= 12:
        return select.to_sgpr(skip) if skip.value else NULL.use()
    return skip if select.target.is_inline_constant(skip.value, ValueType.I32) else select.to_sgpr(skip)


def cache_policy(select: Selector, policy: int) -> int:
    return policy & _POLICY_BITS[select.target.generation][0]


def _split_offset(select: Selector, offset: Value, start: int, unit: int) -> tuple[Operand, int]:
    """A register and the offset field. The range check sees their sum before it wraps around."""
    sum = produced_by(offset, Op.ADD)
    addend = None if sum is None else sum.operands[1]
    if sum is not None and isinstance(addend, Constant) and select.target.fits_offset(unit, addend.bits + start):
        base = sum.operands[0]
        loses_carry = unit == Unit.SMEM and addend.bits % 4 != 0  # see `scalar_address`
        if not loses_carry and (sum.flags & Flag.NUW or select.known.is_non_negative(base)):
            return select.part(base), addend.bits + start
    part = select.part(offset)
    if not part.is_immediate:
        return part, start
    total = part.value + start
    constant = total & select.target.offset_range(unit)[1]
    return word(total - constant), constant


def _access(place: _Place, flags: int, size: int) -> list[MemoryAccess]:
    return [MemoryAccess(flags | Access.VOLATILE if place.policy & _VOLATILE else flags, size, 1, BUFFER_RESOURCE)]


def _unsupported(call: Instruction, type: Type) -> Exception:
    return call.error(f"{call.intrinsic} is not supported on {type}")
