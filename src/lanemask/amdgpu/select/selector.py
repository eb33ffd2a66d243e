"""What the selection rules share: the parts of every IR value, and the facts known about it."""

from typing import Final

from lanemask.amdgpu.abi import CONSTANT_32_BIT, is_global_space, part_count
from lanemask.amdgpu.call_graph import CallGraph
from lanemask.amdgpu.isa.constants import signed
from lanemask.amdgpu.isa.registers import sgpr_class
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.lds_layout import LdsLayout
from lanemask.amdgpu.select import words
from lanemask.amdgpu.select.emitter import ALL_ONES, UNDEFINED, ZERO, Emitter, parts_of, word
from lanemask.amdgpu.target import Subtarget
from lanemask.ir import types
from lanemask.ir.analysis.known_bits import KnownBits
from lanemask.ir.analysis.uniformity import Uniformity
from lanemask.ir.constants import Constant, Undefined, member_of
from lanemask.ir.model import Global, Instruction, Value
from lanemask.ir.opcodes import Flag, Op
from lanemask.ir.target import Space
from lanemask.ir.types import Type
from lanemask.mir import model as mir
from lanemask.mir.frame import Access, MemoryAccess
from lanemask.mir.model import Operand, frame_index, symbolic

_UNSELECTED: Final[list[Operand]] = []


class Upper:
    """What the bits above an integer narrower than 32 hold."""

    ANYTHING: Final = 0
    ZEROS: Final = 1
    SIGN: Final = 2


class Comparison:
    """A scalar comparison, which is cheaper to repeat where SCC is needed than to recover from its lane mask."""

    def __init__(self, name: str, left: Operand, right: Operand) -> None:
        self.name = name
        self.left = left
        self.right = right


class Selector(Emitter):
    def __init__(self, function: mir.Function, target: Subtarget, calls: CallGraph, lds: LdsLayout) -> None:
        super().__init__(function, target)
        source = function.source
        self.source = source
        self.layout = source.module.layout
        self.calls = calls
        self.lds = lds
        self.uniformity = Uniformity(source)
        self.known = KnownBits(source)
        self.inputs: dict[str, list[Operand]] = {}
        self.implicit_argument_offset = 0  # in a kernel's kernarg segment
        self.comparisons: dict[Value, Comparison] = {}
        self.shifted_bases: dict[tuple[Value, int], list[Operand]] = {}  # pointers plus constants, in this block
        self.stack_objects: dict[Value, int] = {}
        self.memory_is_pristine = False  # whether global memory is still as the kernel found it
        self._origins: dict[Value, Value] = {}
        self._parts = [_UNSELECTED] * self.uniformity.value_count
        self._upper = [Upper.ANYTHING] * self.uniformity.value_count

    def define(self, value: Value, parts: list[Operand]) -> None:
        self._parts[value.number] = parts

    def define_word(self, value: Value, part: Operand, upper: int = Upper.ANYTHING) -> None:
        self._parts[value.number] = [part]
        self._upper[value.number] = upper

    def parts(self, value: Value) -> list[Operand]:
        """The list is shared."""
        if value.number >= 0:
            parts = self._parts[value.number]
            if parts is not _UNSELECTED:
                return parts
            return [self.compute(opcode("S_MOV_B32"), sgpr_class(1), [frame_index(self.stack_objects[value])])]
        if isinstance(value, Constant):
            return self._constant_parts(value)
        if isinstance(value, Undefined):
            return [UNDEFINED] * self.part_count(value.type)
        if isinstance(value, Global):
            return self._address_of(value)
        return self._member_parts(value)

    def defined_parts(self, value: Value) -> list[Operand]:
        """With 0 for each part that is undefined, so that every reader gets the same bits."""
        return [ZERO if part is UNDEFINED else part for part in self.parts(value)]

    def part(self, value: Value) -> Operand:
        """The lowest part."""
        return self.parts(value)[0]

    def operand(self, value: Value) -> Operand:
        """A value of up to 64 bits as one operand."""
        return self.whole(self.parts(value))

    def upper(self, value: Value) -> int:
        return self._upper[value.number] if value.number >= 0 else Upper.ANYTHING

    def extended(self, value: Value, is_signed: bool) -> Operand:
        """The lowest part, with a narrower integer extended to 32 bits."""
        bits = value.type.bits
        if not 0 < bits < 32 or self.upper(value) == (Upper.SIGN if is_signed else Upper.ZEROS):
            return self.part(value)
        return words.extract_bits(self, self.part(value), 0, bits, is_signed)

    def part_count(self, type: Type) -> int:
        return part_count(self.layout, type)

    def is_divergent(self, value: Value) -> bool:
        return self.uniformity.is_divergent(value)

    def origin(self, pointer: Value) -> Value:
        """What offsets and casts derive a pointer from. Each link of a chain is followed once."""
        chain: list[Value] = []
        while isinstance(pointer, Instruction) and (pointer.opcode == Op.GEP or pointer.opcode == Op.ADDRSPACECAST):
            chain.append(pointer)
            pointer = self._origins.get(pointer, pointer.operands[0])
        for link in chain:
            self._origins[link] = pointer
        return pointer

    def access(self, instruction: Instruction, flags: int, size: int) -> list[MemoryAccess]:
        """The memory operand of a load, a store or an atomic."""
        pointer = instruction.pointer
        if instruction.flags & Flag.VOLATILE:
            flags |= Access.VOLATILE
        if "nontemporal" in instruction.metadata:
            flags |= Access.NON_TEMPORAL
        access = MemoryAccess(flags, size, instruction.align, pointer.type.address_space)
        access.ordering = instruction.ordering
        access.scope = instruction.scope
        access.pointer = pointer
        return [access]

    def _constant_parts(self, constant: Constant) -> list[Operand]:
        type = constant.type
        if type is types.I1:
            return [ALL_ONES if constant.bits else ZERO]
        if 0 < type.bits <= 32:
            return [word(signed(constant.bits, type.bits))]
        return [word(constant.bits >> 32 * index) for index in range(self.part_count(type))]

    def _member_parts(self, constant: Value) -> list[Operand]:
        type = constant.type
        if not type.is_vector and not type.is_aggregate:
            raise self.refuse(f"this constant of type {type} is not supported")
        size = type.element.bits // 8 if type.is_vector and type.element.bits in (8, 16) else 0
        parts: list[Operand] = []
        for index in range(type.member_count):
            member = member_of(constant, index)
            if member is None:
                raise self.refuse(f"this constant of type {type} is not supported")
            if not size:
                parts += self.parts(member)
            elif index * size % 4:
                parts[-1] = words.insert_bytes(self, parts[-1], self.part(member), index * size % 4, size)
            else:
                parts.append(self.part(member))
        return parts

    def _address_of(self, symbol: Global) -> list[Operand]:
        space = symbol.type.address_space
        if space == Space.SHARED:
            return [word(self.lds.address(symbol, self.source))]
        if space != Space.FLAT and space != CONSTANT_32_BIT and not is_global_space(space):
            raise symbol.error(f"a global in address space {space} is not supported")
        return self._symbol_address(symbol)[: self.part_count(symbol.type)]

    def _symbol_address(self, symbol: Global) -> list[Operand]:
        if self.target.is_pal:  # whose loader fills in absolute addresses, and has no table of them
            return [self.compute(opcode("S_MOV_B32"), sgpr_class(1), [half]) for half in _halves(symbol, "abs32")]
        # A linker lets another module's definition take the place of one with default visibility.
        is_direct = symbol.is_local or symbol.visibility in ("hidden", "protected")
        halves = _halves(symbol, "rel32" if is_direct else "gotprel32")
        address = self.compute(opcode("SI_PC_ADD_REL_OFFSET"), sgpr_class(2), halves)
        if is_direct:
            return parts_of(address)
        load = self.by_name("S_LOAD_DWORDX2_IMM", {"sbase": address})
        load.accesses = [MemoryAccess(Access.LOAD | Access.INVARIANT | Access.DEREFERENCEABLE, 8, 8, Space.CONSTANT)]
        return parts_of(load.result.use())


def _halves(symbol: Global, relocation: str) -> list[Operand]:
    return [symbolic(mir.Kind.GLOBAL, symbol.name, 0, f"amdgpu-{relocation}-{half}") for half in ("lo", "hi")]


def produced_by(value: Value, opcode: int) -> Instruction | None:
    return value if isinstance(value, Instruction) and value.opcode == opcode else None
