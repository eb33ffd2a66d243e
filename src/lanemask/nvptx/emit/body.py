"""Prints one function's registers and instructions. Most instructions only fill in their row's template."""

from typing import Final

from lanemask.core.directives import Line, line_directive
from lanemask.core.patterns import DIGITS, is_made_of
from lanemask.ir.lines import Lines
from lanemask.mir.edges import layout_successor
from lanemask.mir.inline_assembly import Group, Use, groups_of
from lanemask.mir.model import Block, Function, Instruction, Kind, Operand
from lanemask.mir.opcodes import COPY, INLINEASM, Trait
from lanemask.nvptx import abi
from lanemask.nvptx.emit.names import Names, identifier
from lanemask.nvptx.isa import table
from lanemask.nvptx.isa.modifiers import SCOPES, SPELLINGS, Scope, atomic_order
from lanemask.nvptx.isa.opcodes import PtxOpcode
from lanemask.nvptx.isa.registers import B1, B16, B32, B64, B128, FRAME_POINTERS
from lanemask.nvptx.isa.requirements import requirement_of
from lanemask.nvptx.target import ptx_target

# By the bank of a register class: its type, and the prefix of its registers' names.
_BANKS: Final = {
    B1.bank: (".pred", "%p"),
    B16.bank: (".b16", "%rs"),
    B32.bank: (".b32", "%r"),
    B64.bank: (".b64", "%rd"),
    B128.bank: (".b128", "%rq"),
}
_FLOAT_FORMATS: Final = {"half": "0x%04X", "bfloat": "0x%04X", "float": "0f%08X", "double": "0d%016X"}
_WIDE_REGISTER_VERSION: Final = 83
_FIXED_PLACEHOLDERS: Final = {"$$": "$", "${:comment}": "//", "${:private}": "$L__"}


class _Part:
    """Some text of an inline assembly template, and the placeholder after it. `number` is -1 if that is no operand."""

    def __init__(self, text: str, placeholder: str) -> None:
        digits, _, modifier = placeholder[1:].strip("{}").partition(":")
        self.text = text
        self.placeholder = placeholder
        self.number = int(digits) if is_made_of(digits, DIGITS) and len(digits) <= 9 else -1
        self.is_negated = modifier == "n"


def _split_template(template: str) -> list[_Part]:
    parts = []
    end = 0
    while (start := template.find("$", end)) >= 0:
        text, end = template[end:start], _placeholder_end(template, start)
        parts.append(_Part(text, template[start:end]))
    return [*parts, _Part(template[end:], "")]


def _placeholder_end(template: str, start: int) -> int:
    """Inline assembly has `$12`, `${12:modifier}`, `${:name}` and `$$`."""
    end = start + 1
    if template.startswith("{", end):
        return max(template.find("}", end), end) + 1
    while end < len(template) and template[end] in DIGITS:
        end += 1
    return max(end, start + 2)


class BodyPrinter:
    def __init__(self, function: Function, number: int, names: Names, lines: Lines | None) -> None:
        self.function = function
        self.number = number  # of the function in its module
        self.names = names
        self.lines = lines
        self.target = ptx_target(function.source.module)
        self.version = 0  # the least PTX version that the text needs
        self.pieces: list[str] = []
        self._register_names = [""] * len(function.registers)
        self._register_counts = [0] * (B128.bank + 1)
        self._frame_pointers: dict[str, None] = {}
        self._statement_count = 0
        self._templates: dict[str, list[_Part]] = {}

    def print(self) -> str:
        if self.lines is not None:
            self._print_line(self.lines.start(self.function.source))
        for block in self.function.blocks:
            self._print_block(block)
        return "{\n" + self._declarations() + "\n" + "".join(self.pieces) + "}\n"

    def _declarations(self) -> str:
        frame = self.function.frame
        lines = [f"\t.reg .b64 %{name};\n" for name in self._frame_pointers]
        if frame.size:
            align = max([1] + [stack_object.align for stack_object in frame.objects])
            lines.append(f"\t.local .align {align} .b8 __local_depot[{frame.size}];\n")
        for bank, (type, prefix) in _BANKS.items():
            if self._register_counts[bank]:
                lines.append(f"\t.reg {type} {prefix}<{self._register_counts[bank] + 1}>;\n")
        if self._register_counts[B128.bank]:
            self.version = max(self.version, _WIDE_REGISTER_VERSION)
        return "".join(lines)

    def _label(self, block: Block) -> str:
        return f"$L__BB{self.number}_{block.number}"

    def _print_block(self, block: Block) -> None:
        if block.predecessors:
            self.pieces.append(self._label(block) + ":\n")
        instruction = block.first
        while instruction is not None:
            opcode = instruction.opcode
            if self.lines is not None and not opcode.traits & Trait.META:
                self._print_line(self.lines.advance(instruction.position))
            if isinstance(opcode, PtxOpcode):
                if opcode.traits & Trait.BRANCH and self._print_shorter_branch(instruction):
                    return
                self._print_instruction(instruction, opcode)
            elif opcode is COPY:
                self._print_move(instruction.operands[0], instruction.operands[1])
            elif opcode is INLINEASM:
                self._print_assembly(instruction)
            elif not opcode.traits & Trait.META:
                raise instruction.error(f"{opcode.name} cannot be printed as PTX")
            instruction = instruction.next

    def _print_line(self, line: Line | None) -> None:
        if line is not None:
            self.pieces.append(f"\t{line_directive(line)}\n")

    def _print_shorter_branch(self, branch: Instruction) -> bool:
        """Ends the block without a jump to the next one, if the branch allows it."""
        following, jump = layout_successor(branch.block), branch.next
        if branch.operands[-1].block is not following:
            return False
        if branch.opcode is table.opcode("CBranch") and jump is not None:
            self.pieces.append(f"\t@!{self._text(branch.operands[0])} bra {self._text(jump.operands[0])};\n")
            return True
        return branch.opcode is table.opcode("GOTO")

    def _print_instruction(self, instruction: Instruction, opcode: PtxOpcode) -> None:
        family = opcode.family
        if family.version > self.version:
            self.version = family.version
        if family.architecture and not self.target.supports(family):
            raise instruction.error(f"{opcode.name} is not an instruction of {self.target.processor}")
        if opcode.traits & Trait.CALL:
            self._print_call(instruction)
            return
        pieces, operands, texts = self.pieces, instruction.operands, family.texts
        pieces.append(self._with_ordering(texts[0], instruction) if family.is_atomic else texts[0])
        for position, index in enumerate(family.printed):
            slot, operand = opcode.ptx_slots[index], operands[index]
            if slot.is_modifier:
                pieces.append(slot.spellings[operand.value])
            elif slot.is_verbatim:
                pieces.append(operand.text)
            else:
                pieces.append(self._text(operand))
                if slot.is_address and operands[index + 1].value:
                    pieces.append("+" + str(operands[index + 1].value))
            pieces.append(texts[position + 1])

    def _with_ordering(self, mnemonic: str, atomic: Instruction) -> str:
        if not atomic.accesses:
            return mnemonic
        access = atomic.accesses[0]
        order = SPELLINGS["order"][atomic_order(access.ordering, access.failure_ordering)]
        scope = max(self.target.nearest_scope(SCOPES.get(access.scope, Scope.SYSTEM)), Scope.BLOCK)
        return mnemonic.replace("atom", "atom" + order + SPELLINGS["scope"][scope])

    def _print_move(self, result: Operand, source: Operand) -> None:
        type = _BANKS[result.register.register_class.bank][0]
        self.pieces.append(f"\tmov{type} {self._text(result)}, {self._text(source)};\n")

    def _print_call(self, call: Instruction) -> None:
        operands = call.operands
        result = f"({abi.CALLER_RESULT}), " if operands[1].value else ""
        parameters = ", ".join([f"param{index}" for index in range(operands[2].value)])
        is_direct = len(operands) == 3
        prototype = "" if is_direct else f", prototype_{operands[3].value}"
        head = "call.uni" if is_direct else "call"
        self.pieces.append(f"\t{head} {result}{self._text(operands[0])}, ({parameters}){prototype};\n")

    def _text(self, operand: Operand) -> str:
        kind = operand.kind
        if kind == Kind.REGISTER:
            register = operand.register
            if not register.is_virtual:
                if register.name in FRAME_POINTERS:
                    self._frame_pointers[register.name] = None
                return "%" + register.name
            name = self._register_names[register.number]
            if not name:
                bank = register.register_class.bank
                self._register_counts[bank] += 1
                name = self._register_names[register.number] = _BANKS[bank][1] + str(self._register_counts[bank])
            return name
        if kind == Kind.IMMEDIATE:
            return str(operand.value)
        if kind == Kind.FLOAT:
            return _FLOAT_FORMATS[operand.text] % operand.value
        if kind == Kind.BLOCK:
            return self._label(operand.target)
        if kind == Kind.GLOBAL:
            name = self.names.mention(self.names.module.globals[operand.text])
            return f"{name}+{operand.value}" if operand.value else name
        if kind != Kind.EXTERNAL:
            raise self.function.source.error(f"@{self.function.name} has an operand that PTX cannot express")
        owner, _, index = operand.text.rpartition("_param_")
        if owner == self.function.name and index.isdecimal():
            return abi.parameter_name(self.names.of(self.function.source), int(index))
        return identifier(operand.text)

    def _print_assembly(self, instruction: Instruction) -> None:
        operands = instruction.operands
        groups = groups_of(instruction)
        for group in groups:
            if group.tied_to >= 0:
                output, start = operands[groups[group.tied_to].first], operands[group.first]
                if output.register is not start.register:
                    self._print_move(output, start)
        self._statement_count += 1
        text = operands[0].text
        parts = self._templates.get(text)
        if parts is None:
            parts = self._templates[text] = _split_template(text)
            self.version = max(self.version, requirement_of(text).version)
        self.pieces.append("\t")
        for part in parts:
            self.pieces.append(part.text)
            if part.placeholder:
                self.pieces.append(self._substitute(instruction, groups, part))
        self.pieces.append("\n")

    def _substitute(self, instruction: Instruction, groups: list[Group], part: _Part) -> str:
        if part.number < 0 and part.placeholder == "${:uid}":
            return f"{self.number}_{self._statement_count}"
        if part.number < 0 and part.placeholder in _FIXED_PLACEHOLDERS:
            return _FIXED_PLACEHOLDERS[part.placeholder]
        if not 0 <= part.number < len(groups):
            raise instruction.error(f"'{part.placeholder}' names no operand of this inline assembly")
        group = groups[part.number]
        group = group if group.tied_to < 0 else groups[group.tied_to]
        operand = instruction.operands[group.first]
        if group.use == Use.MEMORY:
            return f"[{self._text(operand)}+{instruction.operands[group.first + 1].value}]"
        return str(-operand.value) if part.is_negated and operand.is_immediate else self._text(operand)
