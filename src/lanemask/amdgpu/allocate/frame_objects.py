"""`localstackalloc`: gives each stack object its offset, and replaces frame indices by addresses.

Needs SSA, so that an address that takes instructions can have registers of its own. Leaves no frame index, and
`frame.size` past the last object; spill slots come after. Linear, and free for a function without objects.

    %1 = V_MOV_B32_e32 %stack.1            %2 = V_LSHRREV_B32_e64 5, $sgpr33
                                           %1 = V_ADD_U32_e32 16, %2
"""

from typing import Final

from lanemask.amdgpu.allocate.control_flow import body_start
from lanemask.amdgpu.allocate.cursor import Cursor
from lanemask.amdgpu.allocate.scratch import scratch_of
from lanemask.amdgpu.convention import (
    BASE_POINTER,
    FRAME_POINTER,
    SCRATCH_DESCRIPTOR,
    STACK_POINTER,
    frame_base,
    grows_stack,
    is_realigned,
)
from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.opcodes import gcn_opcode
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import Bank, sgpr_class, vgpr_class
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.operands import fits_slot, is_legal
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.ir.layout import align_up
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import NO_REGISTER, Function, Instruction, Kind, Operand, Register, immediate


def _lay_out(function: Function) -> None:
    """Incoming arguments come first. Small objects are next, to be within reach of an immediate offset."""
    frame = function.frame
    size = max([info_of(function).stack_argument_bytes] + [fixed.offset + fixed.size for fixed in frame.fixed_objects])
    for stack_object in sorted(frame.objects, key=lambda stack_object: stack_object.size):
        if stack_object.kind != "dead" and stack_object.kind != "variable-sized":
            stack_object.offset = align_up(size, stack_object.align)
            size = stack_object.offset + stack_object.size
    frame.size = align_up(size, 4)


class _Elimination:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.scratch = scratch_of(function)
        self.shift = immediate(self.scratch.scale.bit_length() - 1)
        self.base = frame_base(function)
        self.argument_base = BASE_POINTER if is_realigned(function) else self.base

    def replace(self, instruction: Instruction, index: int) -> None:
        number = instruction.operands[index].value
        offset = self.function.frame.at(number).offset
        base = self.base if number >= 0 else self.argument_base
        if self.scratch.address_object(instruction, index, base, offset):
            return
        if base is NO_REGISTER:
            self._substitute(instruction, index, immediate(offset))
        elif instruction.opcode is opcode("V_MOV_B32_e32"):
            self._compute_in_vector(instruction, instruction.result, base, offset)
            instruction.erase()
        elif _takes_vector(instruction, index):
            address = self.function.new_register(vgpr_class(1))
            self._compute_in_vector(instruction, address, base, offset)
            instruction.set_operand(index, address.use())
        else:
            self._substitute(instruction, index, self._compute_in_scalar(instruction, base, offset).use())

    def _substitute(self, user: Instruction, index: int, address: Operand) -> None:
        """Through a register of its own, if the instruction has no room for another literal or scalar."""
        user.set_operand(index, address)
        kind = gcn_opcode(user)
        target = self.scratch.target
        if kind is None or (fits_slot(target, kind, index, address) and is_legal(target, kind, user.operands)):
            return
        is_vector = _takes_vector(user, index)
        register = self.function.new_register(vgpr_class(1) if is_vector else sgpr_class(1))
        Cursor(user.block, user).assign("V_MOV_B32_e32" if is_vector else "S_MOV_B32", register, [address])
        user.set_operand(index, register.use())

    def _compute_in_vector(self, user: Instruction, result: Register, base: Register, offset: int) -> None:
        at = Cursor(user.block, user)
        start = self.function.new_register(vgpr_class(1)) if offset else result
        if self.shift.value:
            at.assign("V_LSHRREV_B32_e64", start, [self.shift, base.use()])
        else:
            at.assign("V_MOV_B32_e32", start, [base.use()])
        if offset:
            at.assign("V_ADD_U32_e32", result, [immediate(offset), start.use()])

    def _compute_in_scalar(self, user: Instruction, base: Register, offset: int) -> Register:
        """At the start of the block, where SCC is free."""
        at = Cursor(user.block, body_start(user.block))
        start = base
        if self.shift.value:
            start = self.function.new_register(sgpr_class(1))
            at.assign("S_LSHR_B32", start, [base.use(), self.shift])
        if offset == 0:
            return start
        address = self.function.new_register(sgpr_class(1))
        at.assign("S_ADD_I32", address, [start.use(), immediate(offset)])
        return address


def _takes_vector(instruction: Instruction, index: int) -> bool:
    slots = instruction.opcode.slots
    return index < len(slots) and slots[index].banks & Bank.VGPR != 0


def place_objects(function: Function) -> None:
    frame = function.frame
    info = info_of(function)
    if not info.builds_descriptor and not subtarget_of(function).has(Feature.FLAT_SCRATCH):
        info.scratch_descriptor = SCRATCH_DESCRIPTOR
    if not info.is_entry:
        info.frame_pointer = FRAME_POINTER
    if not info.is_entry or grows_stack(function):
        info.stack_pointer = STACK_POINTER
    _lay_out(function)
    if not frame.objects and not frame.fixed_objects:
        return
    elimination = _Elimination(function)
    if frame.size > elimination.scratch.limit:
        raise function.source.error(
            f"@{function.name} needs a stack frame of {frame.size} bytes, and the limit is {elimination.scratch.limit}"
        )
    for instruction in function.instructions():
        index = 0
        while index < len(instruction.operands):
            if instruction.operands[index].kind == Kind.FRAME_INDEX:
                elimination.replace(instruction, index)
            index += 1


PLACE_STACK_OBJECTS: Final = MachinePass("localstackalloc", place_objects, needs=Form.SSA)
