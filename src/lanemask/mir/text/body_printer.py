"""Blocks, instructions and operands as MIR text."""

import re
from typing import Final

from lanemask.ir import model as ir
from lanemask.ir.lines import location_at
from lanemask.ir.opcodes import ORDERING_NAMES, Op
from lanemask.ir.text.print_values import Names, float_text, local_names
from lanemask.ir.text.spelling import quoted, spelled_name
from lanemask.mir.edges import edge_probabilities, implied_successors
from lanemask.mir.frame import Access, MemoryAccess
from lanemask.mir.model import NO_REGISTER, Block, Function, Instruction, Kind, Mark, Operand, Register, Role, symbolic
from lanemask.mir.opcodes import DEBUG_OPCODES, INLINEASM
from lanemask.mir.registers import sub_name
from lanemask.mir.text.words import (
    ACCESS_FLAGS,
    ASSEMBLY_EFFECTS,
    FLOAT_TYPES,
    INSTRUCTION_FLAGS,
    INTEL_DIALECT,
    REGISTER_FLAGS,
    flag_words,
)

_BARE_NAME: Final = re.compile(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*")


def print_instruction(instruction: Instruction) -> str:
    return BodyPrinter(instruction.block.function).instruction(instruction)


class BodyPrinter:
    """Names a piece of IR only while the IR still has it, because LLVM looks each one up."""

    def __init__(self, function: Function, nodes: Names | None = None) -> None:
        self._function = function
        self._nodes = nodes or Names()
        self._shown: dict[Operand, str] = {}  # instructions share most of their operands
        self._names = local_names(function.source)
        self._block_names = {self._names[block] for block in function.source.blocks}
        self._alloca_names = {
            self._names[instruction]
            for instruction in function.source.instructions()
            if instruction.opcode == Op.ALLOCA
        }

    def lines(self, simplify: bool) -> list[str]:
        lines: list[str] = []
        for block in self._function.blocks:
            if lines:
                lines.append("")
            lines.append(self._label(block))
            lists = self._successors(block, simplify) + self._live_ins(block)
            lines += lists
            if lists and block.first is not None:
                lines.append("")
            self._add_instructions(block, lines)
        return lines

    def object_name(self, index: int) -> str:
        name = self._function.frame.at(index).name
        return name if name in self._alloca_names and _BARE_NAME.fullmatch(name) else ""

    def instruction(self, instruction: Instruction) -> str:
        operands = _as_llvm_shows(instruction)
        leading = 0
        while leading < len(operands) and operands[leading].flags & (Role.DEF | Role.IMPLICIT) == Role.DEF:
            leading += 1
        hidden = Role.DEBUG if instruction.opcode in DEBUG_OPCODES else 0
        results = [self._register_operand(operand, True, hidden) for operand in operands[:leading]]
        rest = []
        for operand in operands[leading:]:
            shown = None if hidden else self._shown.get(operand)
            if shown is None:
                shown = self._operand(operand, hidden)
                if not hidden:
                    self._shown[operand] = shown
            rest.append(shown)
        location = location_at(self._function.source.module, instruction.position)
        if instruction.trailer:
            rest.append(instruction.trailer)
        elif location is not None and self._nodes.has_number(location):
            rest.append(f"debug-location {self._nodes.node(location)}")
        text = f"{', '.join(results)} = " if results else ""
        text += flag_words(instruction.flags, INSTRUCTION_FLAGS) + instruction.opcode.name
        if rest:
            text += " " + ", ".join(rest)
        if instruction.accesses:
            text += " :: " + ", ".join([self._access(access) for access in instruction.accesses])
        return text

    def _label(self, block: Block) -> str:
        label = f"bb.{block.label}"
        if block.name in self._block_names and _BARE_NAME.fullmatch(block.name):
            label += f".{block.name}"
        return f"{label} ({', '.join(block.properties)}):" if block.properties else f"{label}:"

    def _successors(self, block: Block, simplify: bool) -> list[str]:
        probabilities = edge_probabilities(block)
        is_plain = simplify and len(set(probabilities)) <= 1
        if (is_plain or not block.successors) and block.successors == implied_successors(block):
            return []
        edges = [
            f"%bb.{successor.label}" if is_plain else f"%bb.{successor.label}({probabilities[index]:#010x})"
            for index, successor in enumerate(block.successors)
        ]
        return [f"  successors: {', '.join(edges)}".rstrip()]

    def _live_ins(self, block: Block) -> list[str]:
        entries = []
        for register in block.live_ins:
            note = self._function.notes.get(register)
            lanes = "" if note is None else note.live_lanes.get(block, "")
            entries.append(f"{register!r}:{lanes}" if lanes else repr(register))
        return [f"  liveins: {', '.join(entries)}"] if entries else []

    def _add_instructions(self, block: Block, lines: list[str]) -> None:
        for instruction in block.instructions():
            is_inside = instruction.flags & Mark.BUNDLED != 0 and instruction.previous is not None
            goes_on = instruction.next is not None and instruction.next.flags & Mark.BUNDLED != 0
            text = self.instruction(instruction)
            lines.append(f"    {text}" if is_inside else f"  {text} {{" if goes_on else f"  {text}")
            if is_inside and not goes_on:
                lines.append("  }")

    def _operand(self, operand: Operand, hidden: int) -> str:
        kind = operand.kind
        if kind == Kind.REGISTER:
            text = self._register_operand(operand, False, hidden)
        elif kind == Kind.IMMEDIATE:
            text = f"{operand.value} {operand.text}" if operand.text else str(operand.value)
        elif kind == Kind.BLOCK:
            text = f"%bb.{operand.target.label}"
        elif kind == Kind.FRAME_INDEX:
            text = self._frame_index(operand.value)
        elif kind == Kind.GLOBAL or kind == Kind.EXTERNAL:
            text = ("@" if kind == Kind.GLOBAL else "&") + spelled_name(operand.text) + _offset(operand.value)
        elif kind == Kind.SUB_INDEX:
            text = f"%subreg.{sub_name(operand.sub)}"
        elif kind == Kind.FLOAT:
            text = f"{operand.text} {float_text(FLOAT_TYPES[operand.text], operand.value)}"
        else:
            text = operand.text
        return f"target-flags({operand.target_flag}) {text}" if operand.target_flag else text

    def _register_operand(self, operand: Operand, is_result: bool, hidden: int) -> str:
        register = operand.register
        flags = operand.flags & ~hidden & ~(Role.RENAMABLE if register.is_virtual else 0)
        if flags & Role.IMPLICIT:
            text = "implicit-def " if flags & Role.DEF else "implicit "
        else:
            text = "def " if flags & Role.DEF and not is_result else ""
        text += flag_words(flags, REGISTER_FLAGS) + repr(register)
        if operand.sub:
            text += f".{sub_name(operand.sub)}"
        if register.is_virtual and (is_result or not register.definitions or (register.name and operand.is_def)):
            text += f":{register.register_class.name}"
        if flags >= Role.TIED:
            text += f"(tied-def {flags // Role.TIED - 1})"
        return text + self._register_type(register)

    def _register_type(self, register: Register) -> str:
        note = self._function.notes.get(register)
        return f"({note.type})" if note is not None and note.type else ""

    def _frame_index(self, index: int) -> str:
        if index < 0:
            return f"%fixed-stack.{~index}"
        name = self.object_name(index) if index < len(self._function.frame.objects) else ""
        return f"%stack.{index}.{name}" if name else f"%stack.{index}"

    def _access(self, access: MemoryAccess) -> str:
        text = flag_words(access.flags, ACCESS_FLAGS)
        if access.scope:
            text += f"syncscope({quoted(access.scope)}) "
        for ordering in (access.ordering, access.failure_ordering):
            if ordering:
                text += f"{ORDERING_NAMES[ordering]} "
        text += f"({access.type or f's{access.size * 8}'})" if access.size else "unknown-size"
        base = self._base(access)
        if base:
            direction = access.flags & (Access.LOAD | Access.STORE)
            word = "from" if direction == Access.LOAD else "into" if direction == Access.STORE else "on"
            text += f" {word} {base}{_offset(access.offset)}"
        if access.align != access.size:
            text += f", align {access.align}"
        if access.trailer:
            text += f", {access.trailer}"
        if access.address_space:
            text += f", addrspace {access.address_space}"
        return f"({text})"

    def _base(self, access: MemoryAccess) -> str:
        pointer = access.pointer
        if access.offset % access.align:  # LLVM derives the alignment from the base's and the offset
            return ""
        if access.frame_index is not None:
            is_gone = self._function.frame.at(access.frame_index).kind == "dead"
            return "" if is_gone else self._frame_index(access.frame_index)
        if pointer is None or not pointer.type.is_pointer:
            return access.place
        if isinstance(pointer, ir.Global):
            return f"@{spelled_name(pointer.name)}" if pointer.name in pointer.module.globals else ""
        return f"%ir.{self._names[pointer]}" if pointer in self._names else ""


def _as_llvm_shows(instruction: Instruction) -> list[Operand]:
    """With the early clobbers that the opcode implies, and the comment that explains inline assembly's effects."""
    operands = instruction.operands.copy()
    for index, slot in enumerate(instruction.opcode.slots[: len(operands)]):
        operand = operands[index]
        if slot.is_early_clobber and operand.is_register:
            operands[index] = operand.register.operand(operand.flags | Role.EARLY_CLOBBER, operand.sub)
        elif instruction.opcode is INLINEASM and index == 1 and operand.is_immediate:
            dialect = "inteldialect" if operand.value & INTEL_DIALECT else "attdialect"
            comment = f"/* {flag_words(operand.value, ASSEMBLY_EFFECTS)}{dialect} */"
            operands[index] = symbolic(Kind.IMMEDIATE, comment, operand.value)
    return operands


def register_field(register: Register) -> str:
    """A register as a YAML value, where none is the empty string."""
    return "" if register is NO_REGISTER else repr(register)


def _offset(offset: int) -> str:
    return f" + {offset}" if offset > 0 else f" - {-offset}" if offset else ""
