"""Addresses as a space, a base and a constant offset; the stack; and casts between address spaces."""

from typing import Final

from lanemask.ir.constants import Constant
from lanemask.ir.model import Instruction, Value, Variable
from lanemask.ir.opcodes import Op
from lanemask.ir.target import Space
from lanemask.mir.frame import StackObject
from lanemask.mir.model import Kind, Operand, frame_index, immediate, symbolic
from lanemask.nvptx.abi import storage_space
from lanemask.nvptx.isa.modifiers import PARAMETER_SPACE
from lanemask.nvptx.select.selector import Selector
from lanemask.nvptx.select.writer import ZERO

_OFFSET_LIMIT: Final = 1 << 30  # PTX takes 32 signed bits; this leaves room for the size of an access
_LEAST_DYNAMIC_ALIGN: Final = 8


class Address:
    def __init__(self, space: int, base: Operand, offset: int = 0) -> None:
        self.space = space
        self.base = base  # a register or a symbol
        self.offset = offset

    def plus(self, offset: int) -> "Address":
        return Address(self.space, self.base, self.offset + offset)


def address_of(select: Selector, pointer: Value, keeps_space: bool = False) -> Address:
    """A flat pointer that plainly points into one space gives an address in that space, unless `keeps_space`."""
    offset = 0
    while isinstance(pointer, Instruction):
        if pointer.opcode == Op.GEP:
            index = pointer.operands[1]
            if not isinstance(index, Constant) or abs(offset + index.signed) >= _OFFSET_LIMIT:
                break
            offset += index.signed
        elif pointer.opcode != Op.ADDRSPACECAST:
            break
        elif pointer.type.address_space == PARAMETER_SPACE and pointer.operands[0] in select.parameter_symbols:
            return Address(PARAMETER_SPACE, select.parameter_symbols[pointer.operands[0]], offset)
        elif keeps_space or pointer.type.address_space != Space.FLAT:
            break
        pointer = pointer.operands[0]
    space = pointer.type.address_space
    select.check_space(space)
    if isinstance(pointer, Variable) and not (keeps_space and space == Space.FLAT):
        return Address(storage_space(pointer), symbolic(Kind.GLOBAL, pointer.name), offset)
    return Address(space, select.register(pointer), offset)


def is_folded_everywhere(step: Instruction) -> bool:
    """Whether this `getelementptr` serves only as the address of loads and stores, which take its offset in."""
    index = step.operands[1]
    if not isinstance(index, Constant) or abs(index.signed) >= _OFFSET_LIMIT:
        return False
    for user in step.users():
        if user.opcode != Op.LOAD and (user.opcode != Op.STORE or user.operands[0] is step):
            return False
    return True


def select_space_cast(select: Selector, cast: Instruction) -> None:
    pointer = cast.operands[0]
    space = cast.type.address_space
    if space != PARAMETER_SPACE:
        select.define(cast, select.cast_pointer(select.operand(pointer), pointer.type.address_space, space))
    elif pointer in select.parameter_symbols:
        select.define(cast, select.parameter_symbols[pointer])
    else:
        raise cast.error(f"only a byval argument that is never written can be cast to address space {space}")


def select_alloca(select: Selector, alloca: Instruction) -> None:
    """A frame index stands for a flat address, and the `alloca` instruction gives a local one."""
    count = alloca.operands[0]
    size = select.layout.size(alloca.subject_type)
    align = alloca.align or select.layout.align(alloca.subject_type)
    if isinstance(count, Constant) and alloca.block.number == 0:
        index = select.function.frame.add(StackObject(max(size * count.bits, 1), align))
        address = select.compute("LEA_ADDRi64", [frame_index(index), ZERO])
    else:
        total = select.compute("MULT64", [select.resized(count, 64, False), immediate(size)])
        local = select.compute("DYNAMIC_STACKALLOC64", [total, immediate(max(align, _LEAST_DYNAMIC_ALIGN))])
        address = select.compute("cvta_local_64", [local])
    select.define(alloca, select.cast_pointer(address, Space.FLAT, alloca.type.address_space))
