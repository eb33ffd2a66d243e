"""An element at an index that only the running wave knows. The hardware can add such an index to a VGPR's number."""

from typing import Final

from lanemask.amdgpu.isa.registers import WIDTHS
from lanemask.amdgpu.select import booleans
from lanemask.amdgpu.select.emitter import UNDEFINED, in_vgpr, parts_of, word
from lanemask.amdgpu.select.selector import Selector
from lanemask.ir import types
from lanemask.ir.model import Instruction
from lanemask.ir.opcodes import Predicate
from lanemask.mir.model import Operand, immediate

_FIRST_WORD: Final = 3  # LLVM's number for `sub0`


def tuple_width(count: int) -> int:
    """Of the narrowest tuple that holds so many words."""
    return min([width for width in WIDTHS if width >= count])


def select_indexed_read(select: Selector, extraction: Instruction) -> None:
    parts, index = _operands(select, extraction)
    if not in_vgpr(index):
        select.define(extraction, [_access(select, "READ", parts, index, UNDEFINED)])
        return
    chosen = parts[:1]
    for position in range(1, len(parts)):
        chosen = booleans.choose_by_mask(select, _is_at(select, index, position), [parts[position]], chosen)
    select.define(extraction, chosen)


def select_indexed_write(select: Selector, insertion: Instruction) -> None:
    parts, index = _operands(select, insertion)
    element = select.to_vgpr(select.part(insertion.operands[1]))
    if not in_vgpr(index):
        select.define(insertion, parts_of(_access(select, "WRITE", parts, index, element))[: len(parts)])
        return
    changed: list[Operand] = []
    for position, part in enumerate(parts):
        changed += booleans.choose_by_mask(select, _is_at(select, index, position), [element], [part])
    select.define(insertion, changed)


def _operands(select: Selector, instruction: Instruction) -> tuple[list[Operand], Operand]:
    vector, index = instruction.operands[0], instruction.operands[-1]
    if vector.type.element.bits != 32 or vector.type.count > WIDTHS[-1] or index.type not in (types.I32, types.I64):
        raise instruction.error("this vector's variable index must be legalised before selection")
    part = select.part(index)
    return select.parts(vector), part if select.is_divergent(index) else select.to_scalar(part)


def _is_at(select: Selector, index: Operand, position: int) -> Operand:
    return booleans.compare(select, Predicate.EQ, [index], [word(position)])


def _access(select: Selector, verb: str, parts: list[Operand], index: Operand, element: Operand) -> Operand:
    """An index beyond the vector gives poison, but must not reach another value's register."""
    width = tuple_width(len(parts))
    operands = {
        "vsrc": select.vgprs(parts + [UNDEFINED] * (width - len(parts))),
        "val": element,
        "idx": select.scalar("S_MIN_U32", [index, word(len(parts) - 1)]),
        "subreg": immediate(_FIRST_WORD),
    }
    return select.by_name(f"V_INDIRECT_REG_{verb}_GPR_IDX_B32_V{width}", operands).result.use()
