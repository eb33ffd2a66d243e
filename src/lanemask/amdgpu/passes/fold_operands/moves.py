"""Moves and copies: recognising them, reading the constants behind them, making them and erasing them."""

from typing import Final

from lanemask.amdgpu.isa.constants import signed
from lanemask.amdgpu.isa.opcodes import GcnOpcode, ValueType
from lanemask.amdgpu.isa.registers import EXEC, VREG_1, Bank
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.operands import fits_slot
from lanemask.amdgpu.target import Subtarget
from lanemask.mir.model import Instruction, Kind, Operand, Register, Role, immediate
from lanemask.mir.opcodes import COPY, REG_SEQUENCE, Trait
from lanemask.mir.registers import HIGH_HALF, LOW_HALF, sub_offset, sub_width

_SCAN_LIMIT: Final = 32  # instructions that a question about physical registers may look at
_NESTING_LIMIT: Final = 4
_DEBUG_USE_LIMIT: Final = 8


def is_move(instruction: Instruction) -> bool:
    """Whether its result is its second operand, and it does nothing else."""
    operation = instruction.opcode
    operands = instruction.operands
    if operation is COPY:
        return len(operands) == 2 or (len(operands) == 3 and operands[2].is_use and operands[2].register.overlaps(EXEC))
    if not operation.traits & Trait.MOVES_IMMEDIATE or not isinstance(operation, GcnOpcode):
        return False
    has_one_source = len(operation.slots) == 2 and len(operation.sources) == 1 and operation.sources[0] == 1
    return has_one_source and len(operands) == 2 + len(operation.implicit_wave64)


def constant_of(operand: Operand) -> Operand | None:
    """The immediate that an operand is or reads. A tuple of more than 64 bits has none."""
    if operand.kind == Kind.IMMEDIATE:
        return operand
    definition = operand.register.definition
    if definition is None or operand.sub & (LOW_HALF | HIGH_HALF):
        return None
    if not operand.sub and is_move(definition) and definition.operands[1].is_immediate:
        return definition.operands[1]
    low = word_of(operand, 0)
    if low is None or operand.width > 2:
        return None
    high = word_of(operand, 1) if operand.width == 2 else low >> 32
    return None if high is None else immediate(high << 32 | low & 0xFFFFFFFF)


def word_of(operand: Operand, word: int) -> int | None:
    """One constant 32-bit unit of what an operand reads, sign-extended."""
    for _ in range(_NESTING_LIMIT):
        definition = operand.register.definition
        if definition is None or operand.sub & (LOW_HALF | HIGH_HALF):
            return None
        word += sub_offset(operand.sub)
        if definition.opcode is REG_SEQUENCE:
            index = _part_holding(definition, word)
            if index < 0:
                return None
            operand = definition.operands[index]
            word -= sub_offset(definition.operands[index + 1].sub)
        elif is_move(definition) and definition.operands[1].is_immediate:
            return signed(definition.operands[1].value >> 32 * word, 32)
        else:
            return None
    return None


def _part_holding(sequence: Instruction, word: int) -> int:
    operands = sequence.operands
    for index in range(1, len(operands) - 1, 2):
        sub = operands[index + 1].sub
        if sub_offset(sub) <= word < sub_offset(sub) + sub_width(sub):
            return -1 if sub & (LOW_HALF | HIGH_HALF) or operands[index].width != sub_width(sub) else index
    return -1


def become_move(target: Subtarget, instruction: Instruction, source: Operand) -> bool:
    """Make it a copy of a register or a move of anything else, if its result's class has such a move."""
    result = instruction.operands[0]
    if source.is_register:
        instruction.rewrite(COPY, [result, source])
    else:
        move = _move_opcode(target, result, source)
        if move is None:
            return False
        instruction.rewrite(move, [result, source, *target.implicit_operands(move)])
    instruction.flags = 0
    return True


def _move_opcode(target: Subtarget, result: Operand, source: Operand) -> GcnOpcode | None:
    register_class = result.register.register_class
    if register_class is VREG_1 or register_class.name.endswith("16") or result.width > 2:
        return None
    if register_class.bank == Bank.SGPR and result.width == 1:
        return opcode("S_MOV_B32")
    if register_class.bank == Bank.VGPR and result.width == 1:
        return opcode("V_MOV_B32_e32")
    if not source.is_immediate:
        return None
    if register_class.bank == Bank.SGPR:
        return opcode("S_MOV_B64") if fits_slot(target, opcode("S_MOV_B64"), 1, source) else None
    if register_class.bank == Bank.VGPR:
        return opcode("V_MOV_B64_PSEUDO")
    if not register_class.bank & Bank.AGPR or not _has_inline_halves(target, source.value):
        return None
    if result.width == 2:
        return opcode("AV_MOV_B64_IMM_PSEUDO")
    return opcode("V_ACCVGPR_WRITE_B32_e64" if register_class.bank == Bank.AGPR else "AV_MOV_B32_IMM_PSEUDO")


def _has_inline_halves(target: Subtarget, value: int) -> bool:
    """An AGPR cannot be given a literal."""
    low, high = signed(value, 32), signed(value >> 32, 32)
    return target.is_inline_constant(low, ValueType.I32) and target.is_inline_constant(high, ValueType.I32)


def read_count(register: Register) -> int:
    """Its uses, without those of debug instructions. Only a count of a few is exact."""
    if register.use_count == 0 or register.use_count > _DEBUG_USE_LIMIT:
        return register.use_count
    return sum(not user.has(Trait.DEBUG) for user in register.users())


def erase_unused_moves(register: Register) -> None:
    """Erase the move that defines it if nothing reads it any more, and so on up a chain of them to its tuple."""
    move = register.definition
    while move is not None and read_count(move.result) == 0 and is_move(move):
        source = move.operands[1]
        if source.is_register and not source.register.is_virtual:
            return
        move.erase()
        move = source.register.definition
        if move is not None and move.opcode is REG_SEQUENCE and read_count(move.result) == 0:
            move.erase()
            return


def _next_real(instruction: Instruction) -> Instruction | None:
    """Debug instructions do not count toward a limit, so that they cannot change the code."""
    following = instruction.next
    while following is not None and following.has(Trait.DEBUG):
        following = following.next
    return following


def runs_under_same_exec(first: Instruction, second: Instruction) -> bool:
    """Whether `second` follows `first` closely in its block, with no change of `exec` between them."""
    between = _next_real(first)
    for _ in range(_SCAN_LIMIT):
        if between is second:
            return True
        if between is None or between.writes(EXEC) or between.has(Trait.CALL):
            return False
        between = _next_real(between)
    return False


def is_dead_after(instruction: Instruction, register: Register) -> bool:
    """Whether a physical register is known to hold nothing that is read later."""
    following = _next_real(instruction)
    for _ in range(_SCAN_LIMIT):
        if following is None:
            successors = instruction.block.successors
            return not any(live.overlaps(register) for block in successors for live in block.live_ins)
        if following.reads(register):
            return False
        if any(operand.flags & Role.DEF and operand.register is register for operand in following.operands):
            return True
        following = _next_real(following)
    return False


def has_live_side_results(instruction: Instruction) -> bool:
    """Whether it writes anything besides its first operand that may be read."""
    for operand in instruction.operands[1:]:
        if operand.flags & (Role.DEF | Role.DEAD) == Role.DEF:
            return True
    return False
