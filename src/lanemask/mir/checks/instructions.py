"""One instruction's operands against its opcode. Each function returns the rule that is broken, or ""."""

from lanemask.core.passes import Form
from lanemask.mir.model import NO_REGISTER, Function, Instruction, Kind, MachineTarget, Operand, Role
from lanemask.mir.opcodes import COPY, PHI, REG_SEQUENCE, Accepts, Slot, Trait
from lanemask.mir.registers import NO_CLASS, sub_name, sub_offset, sub_width


def broken_rule(instruction: Instruction) -> str:
    function = instruction.block.function
    rule = _count_rule(instruction)
    for operand in instruction.operands:
        rule = rule or _operand_rule(function, operand) or _stated_tie_rule(instruction, operand)
    for index in range(len(instruction.opcode.slots)):
        rule = rule or _slot_rule(instruction, index) or _tie_rule(instruction, index)
    return rule or _implicit_rule(instruction) or _generic_rule(instruction)


def _count_rule(instruction: Instruction) -> str:
    opcode = instruction.opcode
    explicit = 0
    for operand in instruction.operands:
        explicit += not operand.flags & Role.IMPLICIT and operand.kind != Kind.REGISTER_MASK
    if explicit < len(opcode.slots) or (explicit > len(opcode.slots) and not instruction.has(Trait.VARIADIC)):
        return f"{opcode.name} takes {len(opcode.slots)} explicit operands, found {explicit}"
    return ""


def _operand_rule(function: Function, operand: Operand) -> str:
    register = operand.register
    if register.is_virtual:
        if function.form & Form.ALLOCATED:
            return f"the virtual register {register!r} is left after register allocation"
        if register.register_class is NO_CLASS:
            return f"{register!r} has no register class"
        if sub_offset(operand.sub) + sub_width(operand.sub) > register.width:
            return f"{register!r}, a {register.register_class.name}, has no part {sub_name(operand.sub)}"
    elif operand.is_register and operand.sub:
        return f"the physical register {register!r} cannot have a sub-register index"
    frame = function.frame
    if operand.kind == Kind.FRAME_INDEX and not -len(frame.fixed_objects) <= operand.value < len(frame.objects):
        return "the frame index names no stack object"
    return ""


def _slot_rule(instruction: Instruction, index: int) -> str:
    slot = instruction.opcode.slots[index]
    operand = instruction.operands[index]
    if operand.flags & Role.IMPLICIT:
        return f"{slot.name} must be explicit"
    if operand.is_def != (index < instruction.opcode.def_count):
        return f"{slot.name} must {'not ' if operand.is_def else ''}be a definition"
    if operand.is_register and not slot.accepts & Accepts.REGISTER:
        return f"{slot.name} cannot be a register"
    if operand.kind == Kind.BLOCK and not slot.accepts & Accepts.BLOCK:
        return f"{slot.name} cannot be a block"
    if operand.kind == Kind.FRAME_INDEX:  # it becomes a register or an immediate, as its slot needs
        return ""
    if not operand.is_register and operand.kind != Kind.BLOCK and not slot.accepts & Accepts.IMMEDIATE:
        return f"{slot.name} must be a {'register' if slot.accepts & Accepts.REGISTER else 'block'}"
    if operand.register is not NO_REGISTER:
        return _class_rule(instruction.block.function.target, slot, operand)
    return ""


def _class_rule(target: MachineTarget, slot: Slot, operand: Operand) -> str:
    register_class = operand.register.register_class
    if slot.banks and register_class.bank & ~slot.banks:
        return f"{slot.name} cannot be {operand.register!r}, which is a {register_class.name}"
    width = target.slot_width(slot)
    if width and operand.width != width:
        return f"{slot.name} takes {32 * width} bits, found {32 * operand.width}"
    return ""


def _tie_rule(instruction: Instruction, index: int) -> str:
    slots = instruction.opcode.slots
    tied_to = slots[index].tied_to
    if tied_to < 0:
        return ""
    use, definition = instruction.operands[index], instruction.operands[tied_to]
    is_settled = not use.register.is_virtual and not definition.register.is_virtual
    if not use.is_register or (is_settled and use.register is not definition.register):
        return f"{slots[index].name} must be the same register as {slots[tied_to].name}"
    return ""


def _stated_tie_rule(instruction: Instruction, operand: Operand) -> str:
    index = operand.flags // Role.TIED - 1
    if index >= 0 and not (operand.is_use and index < len(instruction.operands) and instruction.operands[index].is_def):
        return f"tied-def {index} must be on a use, and must name a definition"
    return ""


def _implicit_rule(instruction: Instruction) -> str:
    if instruction.has(Trait.CALL):
        return ""
    for expected in instruction.block.function.target.implicit_operands(instruction.opcode):
        register = expected.register
        if not (instruction.writes(register) if expected.is_def else instruction.reads(register)):
            return f"the operand 'implicit{'-def' if expected.is_def else ''} {register!r}' is missing"
    return ""


def _generic_rule(instruction: Instruction) -> str:
    operands = instruction.operands
    if instruction.opcode is COPY and not operands[1].is_register:
        return "a copy's source must be a register"
    if instruction.opcode is PHI:
        if not _are_pairs(operands, [Kind.BLOCK]):
            return "a phi takes pairs of a register and a block"
        if not all(operand.register.is_virtual for operand in operands[:1] + operands[1::2]):
            return "a phi takes only virtual registers"
    if instruction.opcode is REG_SEQUENCE:
        if not _are_pairs(operands, [Kind.SUB_INDEX, Kind.IMMEDIATE]):  # old files give an index by LLVM's number
            return "REG_SEQUENCE takes pairs of a register and a sub-register index"
        for part in operands[2::2]:
            if sub_offset(part.sub) + sub_width(part.sub) > operands[0].width:
                return f"{instruction.result!r} has no part {sub_name(part.sub)}"
    return ""


def _are_pairs(operands: list[Operand], kinds: list[int]) -> bool:
    for index in range(1, len(operands), 2):
        if not operands[index].is_use or index + 1 == len(operands) or operands[index + 1].kind not in kinds:
            return False
    return True
