"""`si-access-halves`: loads into the upper half of a register, and stores from it, with no shift or permutation.

    %1 = DS_READ_U16 %a                       %1 = DS_READ_U16 %a
    %2 = DS_READ_U16 %b                 =>    %3 = DS_READ_U16_D16_HI %b, %1
    %3 = V_PERM_B32 %2, %1, 0x05040100

The second load must wait for the first, which is worth it only in LDS. No access moves. Needs SSA. One walk.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import GcnOpcode
from lanemask.amdgpu.isa.registers import Bank
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.passes.peephole import joins_low_halves, replace_sources
from lanemask.amdgpu.target import Subtarget, subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Function, Instruction, Operand, Role
from lanemask.mir.opcodes import IMPLICIT_DEF, Trait

_LOAD: Final = opcode("DS_READ_U16_gfx9")
_LOW_LOAD: Final = opcode("DS_READ_U16_D16")
_HIGH_LOAD: Final = opcode("DS_READ_U16_D16_HI")
_PERMUTE: Final = opcode("V_PERM_B32_e64")
_SHIFT: Final = opcode("V_LSHRREV_B32_e64")


def access_halves(function: Function) -> None:
    target = subtarget_of(function)
    keeps_other_half = target.generation >= 10  # gfx9 may clear it, to compute its error-correcting code
    for number, instruction in enumerate(function.instructions()):
        instruction.number = number
        operation = instruction.opcode
        if operation is _PERMUTE and keeps_other_half:
            _join_loads(target, instruction)
        elif operation.traits & Trait.STORES and isinstance(operation, GcnOpcode) and 0 < operation.access_bytes <= 2:
            _store_high_half(target, instruction, operation)


def _join_loads(target: Subtarget, permute: Instruction) -> None:
    high, low = _own_load(permute, permute.named("src0")), _own_load(permute, permute.named("src1"))
    if high is None or low is None or not joins_low_halves(permute):
        return
    if low.number < high.number:
        _keep_half(target, high, _HIGH_LOAD, low.result.use())
    else:
        nothing = high.block.function.new_register(high.result.register_class)
        high.block.emit(high, IMPLICIT_DEF, [nothing.operand(Role.DEF)])
        _keep_half(target, high, _HIGH_LOAD, nothing.use())
        _keep_half(target, low, _LOW_LOAD, high.result.use())
    permute.result.replace_uses((high if low.number < high.number else low).result)
    permute.erase()


def _own_load(permute: Instruction, source: Operand) -> Instruction | None:
    load = source.register.definition
    is_own = source.register.use_count == 1 and permute.result.is_virtual
    return load if is_own and load is not None and load.opcode is _LOAD and load.block is permute.block else None


def _keep_half(target: Subtarget, load: Instruction, form: GcnOpcode, kept: Operand) -> None:
    load.rewrite(form, [*load.operands[: len(_LOAD.slots)], kept, *target.implicit_operands(form)])


def _store_high_half(target: Subtarget, store: Instruction, operation: GcnOpcode) -> None:
    index = operation.indices.get("vdata", operation.indices.get("data0", -1))
    shift = store.operands[index].register.definition if index >= 0 else None
    if shift is None or shift.opcode is not _SHIFT or shift.block is not store.block:
        return
    amount, source = shift.named("src0"), shift.named("src1")
    if not amount.is_immediate or amount.value != 16 or source.register.register_class.bank != Bank.VGPR:
        return
    form = target.own_opcode(operation.name.replace(operation.base, operation.base + "_D16_HI").removesuffix("_gfx9"))
    if form is not None and source.register.is_virtual:
        replace_sources(store, form, [source if at == index else each for at, each in enumerate(store.operands)])


ACCESS_HALVES: Final = MachinePass("si-access-halves", access_halves, needs=Form.SSA, optional=True)
