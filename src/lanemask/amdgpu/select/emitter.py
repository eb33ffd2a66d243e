"""Appends machine instructions to a block, and moves each operand to where its instruction can read it.

A value is a list of *parts*: operands of 32 bits each, which are constants, SGPRs or VGPRs, in any mix. A boolean is
one part, a lane mask. An operation whose parts are all constants or SGPRs is the same in every lane.
"""

from typing import Final

from lanemask.amdgpu.isa.constants import signed
from lanemask.amdgpu.isa.opcodes import GcnOpcode, GcnSlot, ValueType
from lanemask.amdgpu.isa.registers import SCC, WIDTHS, Bank, sgpr_class, vgpr_class
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.target import Subtarget
from lanemask.core.errors import NO_POSITION, Error
from lanemask.mir.model import NO_REGISTER, Function, Instruction, Kind, Operand, Register, Role, immediate, sub_index
from lanemask.mir.opcodes import COPY, IMPLICIT_DEF, REG_SEQUENCE, Accepts, Opcode
from lanemask.mir.registers import WHOLE, RegisterClass, sub_offset, sub_register, sub_width

ZERO: Final = immediate(0)
ONE: Final = immediate(1)
ALL_ONES: Final = immediate(-1)
UNDEFINED: Final = Operand(Kind.IMMEDIATE, NO_REGISTER, WHOLE, 0, 0)  # reads as 0, but need not be made
_DEAD_SCC: Final = SCC.operand(Role.DEF | Role.IMPLICIT | Role.DEAD)
_NO_MODIFIERS: Final[list[int]] = []
_ZEROS: Final = [[ZERO] * count for count in range(24)]  # for any number of slots
_PART_INDICES: Final = [sub_index(sub_register(index)) for index in range(WIDTHS[-1])]


def word(value: int) -> Operand:
    """The constant with the low 32 bits of `value`."""
    return immediate(value if -0x80000000 <= value < 0x80000000 else signed(value, 32))


def is_word(part: Operand, value: int) -> bool:
    return part.kind == Kind.IMMEDIATE and part.value == value


def in_vgpr(part: Operand) -> bool:
    return part.register.register_class.bank == Bank.VGPR


def any_in_vgpr(parts: list[Operand]) -> bool:
    for part in parts:
        if part.register.register_class.bank == Bank.VGPR:
            return True
    return False


def parts_of(whole: Operand) -> list[Operand]:
    register = whole.register
    width = register.register_class.width
    if width == 1:
        return [whole]
    return [register.operand(0, sub_register(index)) for index in range(width)]


class Emitter:
    def __init__(self, function: Function, target: Subtarget) -> None:
        self.function = function
        self.target = target
        self.block = function.blocks[0]
        self.position = NO_POSITION
        self.intrinsic = ""  # the one that is being selected

    def refuse(self, message: str) -> Error:
        source = self.function.source
        return source.module.source.error(self.position if self.position >= 0 else source.position, message)

    def unsupported(self, needed: str = "") -> Error:
        subject = f"the intrinsic {self.intrinsic}" if self.intrinsic else f"this operation, which needs {needed},"
        return self.refuse(f"{subject} is not supported on {self.target.processor}")

    def operation(self, name: str) -> GcnOpcode:
        """The processor's form of an opcode. What it lacks is refused here, whichever rule asked."""
        found = self.target.own_opcode(name)
        if found is None:
            raise self.unsupported(name)
        return found

    def emit(self, opcode: Opcode, explicit: list[Operand]) -> Instruction:
        """The SCC that it writes is flagged dead."""
        implicit = self.target.implicit_operands(opcode)
        return self._append(opcode, explicit + _with_dead_scc(implicit) if implicit else explicit)

    def compute(self, opcode: Opcode, result_class: RegisterClass, sources: list[Operand]) -> Operand:
        """An instruction with one result, whose sources are legal as they are."""
        result = self.function.new_register(result_class)
        self.emit(opcode, [result.operand(Role.DEF), *sources])
        return result.use()

    def copy_to(self, register: Register, source: Operand) -> None:
        self.emit(COPY, [register.operand(Role.DEF), source])

    def scalar(self, name: str, sources: list[Operand], keeps_scc: bool = False) -> Operand:
        """A scalar instruction on constants and SGPRs. One without a result gives UNDEFINED."""
        operation = self.operation(name)
        operands = self._blank(operation, keeps_scc)
        literal: Operand | None = None
        index = operation.def_count
        for source in sources:
            slot = operation.gcn_slots[index]
            if source.kind == Kind.IMMEDIATE and not self.target.is_inline_constant(source.value, slot.type):
                fits = self.target.allows_immediate(operation, slot, source.value)
                if fits and (literal is None or literal.value == source.value):
                    literal = source
                else:
                    source = self._load_constant(source.value, self.target.slot_width(slot), False)
            operands[index] = source
            index += 1
        self._append(operation, operands)
        return operands[0].register.use() if operation.def_count else UNDEFINED

    def vector(self, name: str, sources: list[Operand], modifiers: list[int] = _NO_MODIFIERS) -> Operand:
        return self.vector_instruction(name, sources, modifiers).result.use()

    def vector_instruction(
        self, name: str, sources: list[Operand], modifiers: list[int] = _NO_MODIFIERS, clamp: bool = False
    ) -> Instruction:
        """A vector instruction on any sources. Those that the constant bus has no room for go through VGPRs."""
        operation = self.operation(name)
        slots = operation.gcn_slots
        operands = self._blank(operation, False)
        on_bus: list[Operand] = []
        for number in range(len(sources) - 1, -1, -1):  # a lane mask comes last, and has no other way in
            index = operation.sources[number]
            source = sources[number]
            if not in_vgpr(source):
                source = self._through_bus(operation, slots[index], source, on_bus)
            operands[index] = source
            if number < len(modifiers) and modifiers[number]:
                operands[slots[index].modifiers] = immediate(modifiers[number])
        if clamp:
            operands[operation.indices["clamp"]] = ONE
        return self._append(operation, operands)

    def by_name(self, name: str, named: dict[str, Operand]) -> Instruction:
        """An instruction with new registers for its results, the named operands, and 0 in every other field."""
        operation = self.operation(name)
        operands = self._blank(operation, False)
        for index in range(operation.def_count, len(operation.slots)):
            operands[index] = named.get(operation.slots[index].name, ZERO)
        return self._append(operation, operands)

    def undefined(self, is_vector: bool) -> Operand:
        return self.compute(IMPLICIT_DEF, self.register_class(1, is_vector), [])

    def to_vgpr(self, part: Operand) -> Operand:
        if in_vgpr(part):
            return part
        return self.compute(opcode("V_MOV_B32_e32"), vgpr_class(1), [part])

    def kept_vgpr(self, old: Operand) -> Operand:
        """For an instruction that leaves some lanes or bytes of its result as they were."""
        return self.undefined(True) if old is UNDEFINED else self.to_vgpr(old)

    def to_scalar(self, part: Operand) -> Operand:
        """A constant or an SGPR for a part that is the same in all active lanes."""
        return self.compute(opcode("V_READFIRSTLANE_B32"), sgpr_class(1), [part]) if in_vgpr(part) else part

    def to_sgpr(self, part: Operand) -> Operand:
        return self._load_constant(part.value, 1, False) if part.is_immediate else self.to_scalar(part)

    def to_mask_register(self, mask: Operand) -> Operand:
        return self._load_constant(mask.value, self.target.mask_width, False) if mask.is_immediate else mask

    def vgprs(self, parts: list[Operand]) -> Operand:
        """The parts in consecutive VGPRs."""
        return self.to_vgpr(parts[0]) if len(parts) == 1 else self._tuple(parts, True)

    def sgprs(self, parts: list[Operand]) -> Operand:
        """The parts, which are uniform, in consecutive SGPRs."""
        return self.to_sgpr(parts[0]) if len(parts) == 1 else self._tuple(parts, False)

    def whole(self, parts: list[Operand]) -> Operand:
        """One operand of 32 or 64 bits, moving as little as it can."""
        if len(parts) == 1:
            return parts[0]
        if parts[0].is_immediate and parts[1].is_immediate:
            return immediate(parts[1].value << 32 | parts[0].value & 0xFFFFFFFF)
        return self._tuple(parts, any_in_vgpr(parts))

    def register_class(self, width: int, is_vector: bool) -> RegisterClass:
        return self.target.vector_class(width) if is_vector else sgpr_class(width)

    def is_one_operand(self, parts: list[Operand]) -> bool:
        """Whether the parts already lie in one register as a tuple would."""
        return _is_run(parts, self.register_class(len(parts), in_vgpr(parts[0])))

    def _blank(self, operation: GcnOpcode, keeps_scc: bool) -> list[Operand]:
        """All its operands, with new registers for the results and 0 in the other slots."""
        implicit = self.target.implicit_operands(operation)
        operands = _ZEROS[len(operation.slots)] + (implicit if keeps_scc else _with_dead_scc(implicit))
        for index in range(operation.def_count):
            slot = operation.gcn_slots[index]
            width = self.target.slot_width(slot)
            register = self.function.new_register(self.register_class(width, slot.banks & Bank.VGPR != 0))
            operands[index] = register.operand(Role.DEF | Role.EARLY_CLOBBER if slot.is_early_clobber else Role.DEF)
        return operands

    def _append(self, opcode: Opcode, operands: list[Operand]) -> Instruction:
        instruction = Instruction(opcode, operands)
        instruction.position = self.position
        return self.block.insert(instruction)

    def _through_bus(self, operation: GcnOpcode, slot: GcnSlot, source: Operand, on_bus: list[Operand]) -> Operand:
        target = self.target
        is_constant = source.kind == Kind.IMMEDIATE
        takes_constant = is_constant and slot.accepts & Accepts.IMMEDIATE != 0 and slot.type != ValueType.MASK
        if takes_constant and target.is_inline_constant(source.value, slot.type):
            return source
        width = target.slot_width(slot)
        has_literal = False
        for other in on_bus:
            if other.same_as(source) and slot.banks & Bank.SGPR and (takes_constant or not is_constant):
                return source
            has_literal = has_literal or other.is_immediate
        if slot.banks & Bank.SGPR and len(on_bus) < target.constant_bus_limit(operation):
            is_literal = takes_constant and not has_literal and target.allows_immediate(operation, slot, source.value)
            if is_constant and not is_literal:
                source = self._load_constant(source.value, width, False)
            on_bus.append(source)
            return source
        if is_constant:
            return self._load_constant(source.value, width, True)
        first = sub_offset(source.sub)
        if width == 1:
            return self.to_vgpr(source)
        return self._tuple([source.register.operand(0, sub_register(first + index)) for index in range(width)], True)

    def _load_constant(self, value: int, width: int, is_vector: bool) -> Operand:
        if width == 1:
            move = opcode("V_MOV_B32_e32" if is_vector else "S_MOV_B32")
            return self.compute(move, self.register_class(1, is_vector), [immediate(value)])
        return self._tuple([word(value), word(value >> 32)], is_vector)

    def _tuple(self, parts: list[Operand], is_vector: bool) -> Operand:
        width = len(parts)
        tuple_class = self.register_class(width, is_vector)
        if _is_run(parts, tuple_class):
            register = parts[0].register
            offset = sub_offset(parts[0].sub)
            return register.use() if register.width == width else register.operand(0, sub_register(offset, width))
        if width == 2 and not is_vector and parts[0].is_immediate and parts[1].is_immediate:
            constant = self.whole(parts)
            if self.target.is_inline_constant(constant.value, ValueType.I64):
                return self.compute(opcode("S_MOV_B64"), tuple_class, [constant])
        pieces = []
        for index, part in enumerate(parts):
            if part is UNDEFINED:
                pieces.append(self.undefined(is_vector))
            else:
                pieces.append(self.to_vgpr(part) if is_vector else self.to_sgpr(part))
            pieces.append(_PART_INDICES[index])
        return self.compute(REG_SEQUENCE, tuple_class, pieces)


def _with_dead_scc(implicit: list[Operand]) -> list[Operand]:
    for operand in implicit:
        if operand.register is SCC and operand.is_def:
            return [_DEAD_SCC if each is operand else each for each in implicit]
    return implicit


def _is_run(parts: list[Operand], tuple_class: RegisterClass) -> bool:
    """Whether the parts already lie in one register as a tuple of this class would."""
    first = parts[0]
    offset = sub_offset(first.sub)
    if first.register.register_class.bank != tuple_class.bank or offset % tuple_class.alignment:
        return False
    for index, part in enumerate(parts):
        if part.register is not first.register or sub_width(part.sub) != 1 or sub_offset(part.sub) != offset + index:
            return False
    return True
