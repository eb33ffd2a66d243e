"""`amdgpu-late-codegenprepare`: packs small vectors between blocks, widens small loads and bypasses long divisions.

Needs nothing, and runs before legalisation, which would give each element of a `<4 x i8>` phi a register of its own.
Phis that feed each other form a web. A web is collected whole, and only then converted, whole or not at all: half a web
would have phis of two types on one edge. A value that feeds a converted web, or that another block uses whole, is
packed where it is defined and unpacked in each block that uses it. Linear in the phis' operands and the values' uses.

    %v = load <4 x i8>, ptr %p                  %v = load <4 x i8>, ptr %p
    ...                                         %v.bc = bitcast <4 x i8> %v to i32
    %m = phi <4 x i8> [%v, %a], [%w, %b]   =>   %m.tc = phi i32 [%v.bc, %a], [%w.bc, %b]
                                                %m.tc.bc = bitcast i32 %m.tc to <4 x i8>

Before gfx12 the scalar unit loads only whole aligned words. So a uniform load of a byte or a half from constant memory
reads the word around it, where its place in that word is known.

    load i8, ptr addrspace(4) %aligned + 6   =>   trunc (lshr (load i32, ptr addrspace(4) %aligned + 4), 16)
"""

from typing import Final

from lanemask.amdgpu.abi import CONSTANT_SPACES
from lanemask.amdgpu.passes.bypass_division import bypass_divisions
from lanemask.amdgpu.target import Subtarget
from lanemask.ir import types
from lanemask.ir.addresses import offset_type, split_offset
from lanemask.ir.analysis.uniformity import Uniformity
from lanemask.ir.builder import Builder, before
from lanemask.ir.constants import Aggregate, Constant, Expression, Undefined, is_constant, zero
from lanemask.ir.layout import DataLayout
from lanemask.ir.model import Argument, Block, Function, Global, Instruction, Value
from lanemask.ir.opcodes import Flag, Op, Ordering
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.types import Type

_WHOLE_USES: Final = (Op.STORE, Op.BITCAST, Op.CALL, Op.RET)


def prepare_late(function: Function) -> None:
    vectors, loads, divisions = [], [], []
    for block in function.blocks:
        instruction = block.first
        while instruction is not None:
            if instruction.opcode == Op.LOAD and instruction.align < 4:
                loads.append(instruction)
            elif Op.UDIV <= instruction.opcode <= Op.SREM and instruction.type is types.I64:
                divisions.append(instruction)
            if _is_small_vector(instruction.type):
                vectors.append(instruction)
            instruction = instruction.next
    if vectors:
        _Packer(function).pack_all(vectors)
    if loads:
        _widen_loads(function, loads)
    if divisions:
        bypass_divisions(function, divisions)


def _is_small_vector(type: Type) -> bool:
    """Pairs of i16 and of half are packed anyway."""
    return type.is_vector and type.count > 1 and (type.element is types.I8 or type.element is types.BFLOAT)


def _packed_type(type: Type) -> Type:
    words = (type.count * type.element.bits + 31) // 32
    return types.I32 if words == 1 else types.vector(types.I32, words)


def _collect_web(phi: Instruction, seen: set[Instruction]) -> list[Instruction]:
    web = [phi]
    seen.add(phi)
    for member in web:
        for neighbour in [*member.operands, *member.users()]:
            if isinstance(neighbour, Instruction) and neighbour.opcode == Op.PHI and neighbour not in seen:
                seen.add(neighbour)
                web.append(neighbour)
    return web


def _can_pack(value: Value) -> bool:
    """Other constants stay apart, where their elements can fold into the instructions that use them."""
    if isinstance(value, Aggregate):
        return all(is_constant(member, 0) for member in value.members)
    return isinstance(value, (Instruction, Argument, Undefined))


class _Packer:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.packed: dict[Value, Value] = {}

    def pack_all(self, vectors: list[Instruction]) -> None:
        phis: list[Instruction] = []
        seen: set[Instruction] = set()
        for phi in vectors:
            if phi.opcode == Op.PHI and phi not in seen:
                web = _collect_web(phi, seen)
                if all(_can_pack(value) for member in web for value in member.operands):
                    phis += web
        self._convert(phis)
        for value in vectors:
            if value in self.packed or (value.opcode != Op.PHI and _is_used_whole_elsewhere(value)):
                self._unpack_for_users(value)
        for phi in phis:
            phi.erase()

    def _convert(self, phis: list[Instruction]) -> None:
        converted = [_named(before(phi).phi(_packed_type(phi.type)), phi, ".tc") for phi in phis]
        for phi, new in zip(phis, converted, strict=True):
            self.packed[phi] = new
        for phi, new in zip(phis, converted, strict=True):
            new.set_incoming([self._pack(value) for value in phi.operands], phi.targets.copy())

    def _pack(self, value: Value) -> Value:
        if value in self.packed:
            return self.packed[value]
        type, packed_type = value.type, _packed_type(value.type)
        if isinstance(value, Instruction):
            build = Builder(value.block, value.next)
        elif isinstance(value, Argument):
            build = _after_phis(self.function.blocks[0])
        else:
            return Undefined(packed_type, value.is_poison) if isinstance(value, Undefined) else zero(packed_type)
        padded = _resize_vector(build, value, _padded_count(type))
        self.packed[value] = _named(build.emit(Op.BITCAST, packed_type, [padded]), value, ".bc")
        return self.packed[value]

    def _unpack_for_users(self, value: Instruction) -> None:
        packed = self._pack(value)
        unpacked: dict[int, Value] = {}
        for user in value.users().copy():
            if user.opcode == Op.PHI or (user.block is value.block and value.opcode != Op.PHI):
                continue
            if user.block.number not in unpacked:
                unpacked[user.block.number] = _unpack(_after_phis(user.block), packed, value.type)
            user.set_operand(user.operands.index(value), unpacked[user.block.number])


def _is_used_whole_elsewhere(value: Instruction) -> bool:
    return any(user.block is not value.block and user.opcode in _WHOLE_USES for user in value.users())


def _after_phis(block: Block) -> Builder:
    return Builder(block, block.first_non_phi())


def _named(new: Instruction, old: Value, suffix: str) -> Instruction:
    new.name = old.name + suffix if old.name else ""
    return new


def _padded_count(type: Type) -> int:
    return type.count + -type.count % (32 // type.element.bits)


def _resize_vector(build: Builder, vector: Value, count: int) -> Value:
    type = vector.type
    if count == type.count:
        return vector
    shuffle = build.emit(Op.SHUFFLEVECTOR, types.vector(type.element, count), [vector, Undefined(type)])
    shuffle.indices = [min(index, type.count) for index in range(count)]
    return shuffle


def _unpack(build: Builder, packed: Value, type: Type) -> Value:
    if _padded_count(type) == type.count:
        return _named(build.emit(Op.BITCAST, type, [packed]), packed, ".bc")
    if packed.type is types.I32:
        return build.cast(Op.BITCAST, build.resize(packed, types.integer(type.count * type.element.bits)), type)
    padded = build.cast(Op.BITCAST, packed, types.vector(type.element, _padded_count(type)))
    return _resize_vector(build, padded, type.count)


def _widen_loads(function: Function, loads: list[Instruction]) -> None:
    target, layout = function.module.target, function.module.layout
    if isinstance(target, Subtarget) and target.generation >= 12:
        return
    loads = [load for load in loads if _is_sub_word_constant(layout, load)]
    if loads:
        uniformity = Uniformity(function)
        for load in [load for load in loads if not uniformity.is_divergent(load)]:
            _widen(layout, load)


def _is_sub_word_constant(layout: DataLayout, load: Instruction) -> bool:
    if load.pointer.type.address_space not in CONSTANT_SPACES or load.type.is_aggregate:
        return False
    is_plain = load.ordering == Ordering.NONE and not load.flags & Flag.VOLATILE
    return is_plain and layout.store_size(load.type) < 4


def _widen(layout: DataLayout, load: Instruction) -> None:
    base, offset = load.pointer, 0
    step = _definition(base)
    while step is not None and step.opcode == Op.GEP and all(isinstance(i, Constant) for i in step.operands[1:]):
        base, offset = step.operands[0], offset + split_offset(layout, step).constant
        step = _definition(base)
    within = offset % 4
    if not _is_word_aligned(layout, base) or within + layout.store_size(load.type) > 4:
        return
    if within == 0:
        load.align = 4
        return
    build = before(load)
    pointer = build.offset(base, Constant(offset_type(layout, base.type), offset - within))
    is_constant_address = isinstance(load.pointer, Expression)  # never in the pipeline, which has expanded them
    if is_constant_address:
        pointer.detach()
    word = build.load(types.I32, Expression(pointer) if is_constant_address else pointer, 4)
    word.metadata = {kind: node for kind, node in load.metadata.items() if kind == "invariant.load"}
    bits = build.resize(build.with_constant(Op.LSHR, word, 8 * within), types.integer(layout.bits(load.type)))
    load.replace_with(build.cast(Op.BITCAST, bits, load.type))


def _definition(value: Value) -> Instruction | None:
    if isinstance(value, Expression):
        return value.instruction
    return value if isinstance(value, Instruction) else None


def _is_word_aligned(layout: DataLayout, pointer: Value) -> bool:
    step = _definition(pointer)
    while step is not None and step.opcode in (Op.GEP, Op.ADDRSPACECAST, Op.INTTOPTR):
        if step.opcode == Op.GEP:
            parts = split_offset(layout, step)
            if parts.constant % 4 or any(stride % 4 for _, stride in parts.terms):
                return False
        pointer = step.operands[0]
        step = _definition(pointer)
    if step is not None:
        return step.intrinsic == "llvm.amdgcn.kernarg.segment.ptr" or step.call.result.number("align") >= 4
    if isinstance(pointer, Argument):
        return pointer.attributes.number("align") >= 4
    if isinstance(pointer, Global):
        return pointer.align >= 4
    return isinstance(pointer, Constant) and pointer.bits % 4 == 0


LATE_PREPARE: Final = FunctionPass("amdgpu-late-codegenprepare", prepare_late, optional=True)
