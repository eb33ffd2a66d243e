"""`amdgpu-expand-inline-asm`: reads the text of inline assembly into instructions, once its registers are known.

    INLINEASM &"v_not_b32 $0, $1", def $vgpr0, $vgpr1    =>    INLINEASM &"", def $vgpr0, $vgpr1
                                                               $vgpr0 = V_NOT_B32_e32 undef $vgpr1

The emptied INLINEASM makes no code, and still says what is read and written. Needs physical registers; only waits may
be added afterwards. Labels, directives and branches are refused. One walk.
"""

from typing import Final

from lanemask.amdgpu.convention import grows_stack
from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.inline_assembly import groups_of
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import NO_REGISTER, Function, Instruction, Kind, Role, symbolic
from lanemask.mir.opcodes import INLINEASM


def expand_inline_assembly(function: Function) -> None:
    for instruction in function.instructions():
        if instruction.opcode is INLINEASM:
            following = instruction.next
            statements = _statements(instruction)
            _spare_descriptor(instruction, statements)
            for parsed in statements:
                # It may read any register, whether or not the compiler knows of a value there.
                operands = [
                    each.register.operand(each.flags | Role.UNDEF) if each.is_use else each for each in parsed.operands
                ]
                instruction.block.insert(instruction.derive(parsed.opcode, operands), following)
            instruction.set_operand(0, symbolic(Kind.EXTERNAL, ""))


def _spare_descriptor(assembly: Instruction, statements: list[Instruction]) -> None:
    """A function shares its scratch descriptor with its caller. An input that is pinned there overwrites it too."""
    function = assembly.block.function
    info = info_of(function)
    descriptor = info.scratch_descriptor
    if descriptor is NO_REGISTER or (info.is_entry and not function.frame.size and not grows_stack(function)):
        return
    if assembly.reads(descriptor) or any(statement.writes(descriptor) for statement in statements):
        registers = f"s{descriptor.number} to s{descriptor.number + descriptor.width - 1}"
        raise assembly.error(f"inline assembly cannot change {registers} here: they hold the scratch descriptor")


def _statements(assembly: Instruction) -> list[Instruction]:
    from lanemask.amdgpu.isa.inline_text import read_inline  # few modules have inline assembly

    operands = [assembly.operands[group.first] for group in groups_of(assembly)]
    try:
        return read_inline(assembly.operands[0].text, operands, subtarget_of(assembly.block.function))
    except ValueError as error:
        raise assembly.error(str(error)) from None


EXPAND_INLINE_ASSEMBLY: Final = MachinePass(
    "amdgpu-expand-inline-asm", expand_inline_assembly, needs=Form.ALLOCATED | Form.MOVABLE
)
