"""`nvptx-prolog-epilog`: places the stack objects in the function's local depot, and replaces their frame indices.

    %1 = LEA_ADDRi64 %stack.1, 0              %0 = MOV_DEPOT_ADDR_64 0
    %2 = cvta_to_local_64 %1            =>    %2 = LEA_ADDRi64 %0, 16

Needs SSA. A frame index stands for a flat address. Where it is only cast to a local one, the flat address is never
made. The most aligned objects come first, and those that nothing names take no room. One walk, and none for a function
without stack objects.
"""

from typing import Final

from lanemask.core.passes import Form
from lanemask.ir.layout import align_up
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Function, Instruction, Kind, Operand, immediate
from lanemask.mir.opcodes import Trait
from lanemask.nvptx.isa import table
from lanemask.nvptx.select.writer import ZERO, Writer


def lay_out_frame(function: Function) -> None:
    frame = function.frame
    uses = _frame_uses(function) if frame.objects else []
    if not uses:
        return
    used = {instruction.operands[index].value for instruction, index in uses}
    for number in sorted(used, key=lambda number: (-frame.at(number).align, number)):
        stack_object = frame.at(number)
        stack_object.offset = align_up(frame.size, stack_object.align)
        frame.size = stack_object.offset + stack_object.size

    writer = Writer(function, function.blocks[0])
    writer.before = writer.block.first
    local = writer.compute("MOV_DEPOT_ADDR_64", [ZERO])
    flat = writer.compute("cvta_local_64", [local])
    for instruction, index in uses:
        offset = immediate(frame.at(instruction.operands[index].value).offset + instruction.operands[index + 1].value)
        instruction.set_operand(index, flat)
        instruction.set_operand(index + 1, offset)
        if instruction.opcode is table.opcode("LEA_ADDRi64"):
            _shorten_local_casts(instruction, local)
    if flat.register.use_count == 0:
        flat.register.definitions[0].erase()


def _frame_uses(function: Function) -> list[tuple[Instruction, int]]:
    """Each is followed by an offset. Lifetime markers are erased."""
    uses = []
    for instruction in function.instructions():
        for index, operand in enumerate(instruction.operands):
            if operand.kind != Kind.FRAME_INDEX:
                continue
            if instruction.has(Trait.META):
                instruction.erase()
                break
            if index + 1 == len(instruction.operands) or not instruction.operands[index + 1].is_immediate:
                raise instruction.error("a frame index must be the base of an address")
            uses.append((instruction, index))
    return uses


def _shorten_local_casts(address: Instruction, local: Operand) -> None:
    for user in address.result.users().copy():
        if user.opcode is table.opcode("cvta_to_local_64"):
            user.rewrite(address.opcode, [user.operands[0], local, address.operands[2]])
    if address.result.use_count == 0:
        address.erase()


LAY_OUT_FRAME: Final = MachinePass("nvptx-prolog-epilog", lay_out_frame, needs=Form.SSA)
