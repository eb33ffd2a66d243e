"""`si-fold-operands`: puts the source of each move or copy straight into its users, and simplifies them.

Needs SSA form, and keeps it and the CFG. A move whose last use is folded goes; a computation whose own result is
unused stays, with its operands, for `dead-mi-elimination`.

    %1:sreg_32 = S_MOV_B32 7
    %2:vgpr_32 = COPY %1                          =>    %3:vgpr_32 = V_ADD_U32_e32 7, %0
    %3:vgpr_32 = V_ADD_U32_e32 %0, %2

The worklist is the instructions in reverse postorder, so whatever a fold turns into a move is met afterwards and is
folded in its turn. It never holds an operand's position: each fold looks at its user afresh, and is decided and
applied in one step. Linear.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Fact, GcnOpcode
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import M0, VREG_1, Bank, sgpr_class
from lanemask.amdgpu.passes.fold_operands import accumulators
from lanemask.amdgpu.passes.fold_operands.frame_indices import move_frame_arithmetic
from lanemask.amdgpu.passes.fold_operands.moves import (
    become_move,
    constant_of,
    erase_unused_moves,
    is_move,
    runs_under_same_exec,
    word_of,
)
from lanemask.amdgpu.passes.fold_operands.output_modifiers import fold_clamp, fold_scaling
from lanemask.amdgpu.passes.fold_operands.simplify import simplify
from lanemask.amdgpu.passes.fold_operands.substitute import substitute
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.mobility import Mobility
from lanemask.mir.model import Block, Function, Instruction, Kind, Operand, Register, Role, immediate
from lanemask.mir.opcodes import COPY, PHI, REG_SEQUENCE, Accepts, Trait
from lanemask.mir.registers import HIGH_HALF, LOW_HALF, RegisterClass, compose

_LANE_READS: Final = frozenset(["V_READFIRSTLANE_B32", "V_READLANE_B32"])
_NOT_FOLDED: Final = Role.DEF | Role.IMPLICIT | Role.UNDEF | Role.DEBUG


def fold_operands(function: Function) -> None:
    if function.blocks:
        _Folder(function).run()


class _Folder:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._target = subtarget_of(function)
        self._mobility = Mobility(function)
        self._blocks_setting_m0: dict[Block, None] = {}

    def run(self) -> None:
        for register in self._function.registers:
            if register.use_count == 0:
                erase_unused_moves(register)
        has_accumulators = self._target.has(Feature.AGPRS)
        for number in self._function.graph().order:
            block = self._function.blocks[number]
            for instruction in block.instructions():
                if has_accumulators and not instruction.is_erased:
                    self._keep_in_accumulators(instruction)
                if not instruction.is_erased:
                    self._visit(instruction)
            if has_accumulators:
                accumulators.share_reads_for_phis(self._target, block)
        for block in self._blocks_setting_m0:
            _erase_repeated_m0_moves(block)

    def _keep_in_accumulators(self, instruction: Instruction) -> None:
        if instruction.opcode is PHI:
            accumulators.move_phi_to_accumulators(self._target, instruction)
        elif instruction.opcode is REG_SEQUENCE:
            accumulators.store_from_accumulators(self._target, instruction)
        elif instruction.opcode is COPY and instruction.operands[1].register.register_class.bank == Bank.AGPR:
            erase_unused_moves(instruction.result)  # a phi above may have taken its last use
        elif instruction.opcode is COPY:
            accumulators.gather_in_accumulators(self._target, instruction)
        elif instruction.has(Trait.LOADS):
            accumulators.load_to_accumulators(self._target, instruction)

    def _visit(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        if isinstance(opcode, GcnOpcode):
            if opcode.facts & Fact.FLOAT_RESULT:
                fold_clamp(instruction, opcode)
                fold_scaling(instruction, opcode)
                return
            simplify(self._target, instruction, opcode)
        if instruction.is_erased:
            return
        if instruction.opcode is REG_SEQUENCE:
            if _has_constant_part(instruction):
                self._fold_into_users(instruction)
        elif is_move(instruction):
            self._visit_move(instruction)

    def _visit_move(self, move: Instruction) -> None:
        result, source = move.result, move.operands[1]
        if result is M0:
            self._blocks_setting_m0[move.block] = None
        if result.use_count == 0 or result.register_class is VREG_1:
            return
        if move.opcode is COPY:
            constant = None if _keeps_its_source(move) else constant_of(source)
            if constant is not None and source.width == result.width and become_move(self._target, move, constant):
                erase_unused_moves(source.register)
            elif move_frame_arithmetic(self._target, move):
                return
        if _is_foldable(move):
            self._fold_into_users(move)
            erase_unused_moves(result)

    def _fold_into_users(self, definition: Instruction) -> None:
        result = definition.result
        for user in dict.fromkeys(result.users()):
            if user.opcode is PHI or user.opcode is REG_SEQUENCE:
                continue
            index = 0
            while index < len(user.operands):
                operand = user.operands[index]
                is_candidate = operand.register is result and not operand.flags & _NOT_FOLDED
                index = 0 if is_candidate and self._fold(definition, user, index) else index + 1
            if definition.is_erased:
                return

    def _fold(self, definition: Instruction, user: Instruction, index: int) -> bool:
        use = user.operands[index]
        value = self._value_for(definition, user, use)
        opcode = user.opcode
        if value is None:
            return False
        if opcode is COPY:
            is_masked_move = value.is_register and definition.opcode is not COPY and len(definition.operands) > 2
            return not is_masked_move and self._fold_into_copy(user, value)
        if not isinstance(opcode, GcnOpcode) or index >= len(opcode.slots):
            return False
        if opcode.base in _LANE_READS and index == 1 and value.register.register_class.bank & ~Bank.SGPR == 0:
            return runs_under_same_exec(definition, user) and become_move(self._target, user, value)
        if value.is_immediate and opcode.base == "V_CNDMASK_B32" and simplify(self._target, user, opcode):
            return False
        needs_class = value.is_register and opcode.slots[index].accepts == Accepts.REGISTER
        if not substitute(self._target, user, opcode, index, value):
            return False
        value.register.clear_kill_flags()
        if needs_class:
            _narrow(value.register, use.register.register_class)
        return True

    def _fold_into_copy(self, copy: Instruction, value: Operand) -> bool:
        result, use = copy.operands[0], copy.operands[1]
        if result.width != use.width or result.register.register_class is VREG_1 or not is_move(copy):
            return False
        if not value.is_register:
            # A copy to a physical register of the same bank costs nothing once its source is allocated there.
            is_free = (
                not result.register.is_virtual
                and result.register.register_class.bank == use.register.register_class.bank
            )
            return not is_free and not _keeps_its_source(copy) and become_move(self._target, copy, value)
        is_from_accumulator = value.register.register_class.bank == Bank.AGPR
        if not result.register.is_virtual or (is_from_accumulator and result.register.register_class.bank == Bank.SGPR):
            return False
        value.register.clear_kill_flags()
        copy.set_operand(1, value)
        if result.register.register_class.bank == Bank.AGPR:
            accumulators.gather_in_accumulators(self._target, copy)
        return True

    def _value_for(self, definition: Instruction, user: Instruction, use: Operand) -> Operand | None:
        """What the user may read in place of `use`."""
        source = definition.operands[1]
        if definition.opcode is REG_SEQUENCE or source.is_immediate:
            return constant_of(use) if use.width <= 2 else _splat_of(use)
        if not source.is_register:
            return None if use.sub else source
        if len(definition.operands) > 2 and not runs_under_same_exec(definition, user):
            return None
        register = source.register
        is_broadcast = register.register_class.bank == Bank.SGPR and use.register.register_class.bank != Bank.SGPR
        if is_broadcast and self._leaves_loop(register, user):
            return None
        sub = compose(source.sub, use.sub)
        flags = source.flags & Role.UNDEF
        return register.operand(flags, sub) if sub or flags else register.use()

    def _leaves_loop(self, scalar: Register, user: Instruction) -> bool:
        """Whether lanes that read it here may have left a loop in which the others went on to overwrite it."""
        definition = scalar.definition
        if definition is None or definition.block is user.block:
            return False
        return self._mobility.leaves_divergent_cycle(definition.block, user.block)


def _is_foldable(move: Instruction) -> bool:
    result, source = move.operands[0], move.operands[1]
    if not source.is_register:
        is_absolute = source.kind == Kind.GLOBAL and "abs32" in source.target_flag
        return source.kind == Kind.IMMEDIATE or source.kind == Kind.FRAME_INDEX or is_absolute
    source_class = source.register.register_class
    if not source.register.is_virtual or source.register is result.register:
        return False
    if source.width != result.width or source_class is VREG_1 or source.sub & (LOW_HALF | HIGH_HALF):
        return False
    result_class = result.register.register_class
    if source_class.name.endswith("16") or result_class.name.endswith("16"):
        return False
    return source_class.bank == Bank.SGPR or result_class.bank != Bank.SGPR


def _keeps_its_source(copy: Instruction) -> bool:
    """A constant that was put in an AGPR, or gathered into a tuple, has other uses there."""
    source = copy.operands[1]
    definition = source.register.definition
    if definition is not None and definition.opcode is REG_SEQUENCE and not source.sub:
        return True
    return source.register.register_class.bank == Bank.AGPR and copy.result.register_class.bank != Bank.AGPR


def _has_constant_part(sequence: Instruction) -> bool:
    for operand in sequence.operands:
        if operand.is_use and word_of(operand, 0) is not None:
            return sequence.result.is_virtual
    return False


def _splat_of(use: Operand) -> Operand | None:
    """A matrix instruction repeats an inline constant over a whole tuple."""
    first = word_of(use, 0)
    if first is None or any(word_of(use, word) != first for word in range(1, use.width)):
        return None
    return immediate(first)


def _narrow(register: Register, wanted: RegisterClass) -> None:
    if not _is_within(register.register_class, wanted):
        is_enough = wanted.width == register.width and _is_within(wanted, register.register_class)
        register.register_class = wanted if is_enough else sgpr_class(register.width)


def _is_within(inner: RegisterClass, outer: RegisterClass) -> bool:
    """Scalar classes of one width differ in the special registers that their names exclude, as `_xm0` does."""
    if inner.bank != Bank.SGPR or outer.bank != Bank.SGPR or inner.name.startswith("sgpr") or inner is outer:
        return True
    return not outer.name.startswith("sgpr") and set(outer.name.split("_")[2:]) <= set(inner.name.split("_")[2:])


def _erase_repeated_m0_moves(block: Block) -> None:
    held: Operand | None = None
    for instruction in block.instructions():
        if is_move(instruction) and instruction.result is M0:
            source = instruction.operands[1]
            if held is not None and held.same_as(source):
                instruction.erase()
            else:
                held = source if source.register.is_virtual or not source.is_register else None
        elif instruction.writes(M0) or instruction.has(Trait.CALL):
            held = None


FOLD_OPERANDS: Final = MachinePass("si-fold-operands", fold_operands, needs=Form.SSA, optional=True)
