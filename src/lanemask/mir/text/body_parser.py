"""The `body` of a MIR function: blocks and their instructions, one to a line."""

import re
from typing import Final

from lanemask.ir.lines import with_location
from lanemask.ir.text.parse_metadata import add_location
from lanemask.mir.edges import implied_successors
from lanemask.mir.model import Block, Instruction, Kind, Mark, Operand, Role, symbolic
from lanemask.mir.opcodes import CFI_INSTRUCTION, DEBUG_OPCODES, GENERIC_OPCODES, Opcode, Trait
from lanemask.mir.text.access_parser import parse_access
from lanemask.mir.text.operand_parser import parse_operand, parse_register_operand
from lanemask.mir.text.pieces import NAME, NUMBER, Piece
from lanemask.mir.text.scope import Scope
from lanemask.mir.text.words import INSTRUCTION_FLAGS

_LABEL: Final = re.compile(rf"bb\.({NUMBER})(?:\.([^(:]*+))?\s*+(?:\((.*)\)\s*+)?:")
_ALIGNMENT: Final = re.compile(rf"align\s+({NUMBER})")
_LIST: Final = re.compile(r"(successors|liveins)\s*:")
_SUCCESSOR: Final = re.compile(rf"%bb\.({NUMBER})(?:\.{NAME})?(?:\s*\(\s*(0x[0-9a-fA-F]{{1,8}}|{NUMBER})\s*\))?")
_LIVE_IN: Final = re.compile(r"(\$\w+)(?:\s*:\s*(0x[0-9a-fA-F]+|[0-9]+))?")
_RESULTS: Final = re.compile(r"[-\w\s%$.:,()<>]*=")
_WORD: Final = re.compile(r"\s*([-\w]+)")
_TRAILER: Final = re.compile(
    r"(?:debug-location|debug-instr-number|p(?:re|ost)-instr-symbol|heap-alloc-marker|pcsections|mmra|cfi-type)\s"
)
_CODE_ALIGNMENT_BITS: Final = 24


class BodyParser:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._function = scope.function
        self._operands: dict[str, Operand] = {}  # by their text, since operands are immutable
        self._locations: dict[str, int] = {}
        self._has_listed_successors: set[Block] = set()
        self._bundle_start = -1

    def parse(self, start: int, end: int, keep_labels: bool) -> None:
        """Without `keep_labels`, blocks are numbered afresh in their order, as LLVM does."""
        lines = self._lines(start, end)
        for line in lines:
            if line.text.startswith("bb."):
                self._add_block(line, keep_labels)
        blocks = iter(self._function.blocks)
        block = None
        for line in lines:
            if line.text.startswith("bb."):
                self._require_closed_bundle()
                block = next(blocks)
            elif block is None:
                raise self._scope.error(line.position, "expected a block label, such as 'bb.0:'")
            else:
                self._read_line(block, line)
        self._require_closed_bundle()
        for block in self._function.blocks:
            if block not in self._has_listed_successors:
                for successor in implied_successors(block):
                    block.add_successor(successor)

    def _lines(self, position: int, end: int) -> list[Piece]:
        """Those that hold code, without their comments. What follows a label is a line of its own."""
        lines = []
        for text in self._scope.source.text[position:end].split("\n"):
            for code in Piece(text, position).split(";")[:1]:
                label = _LABEL.match(code.text)
                lines += [code] if label is None else [code.part(0, label.end()), code.part(label.end())]
            position += len(text) + 1
        return [line for line in lines if line.text and not line.text.startswith("#")]

    def _add_block(self, line: Piece, keep_label: bool) -> None:
        match = _LABEL.fullmatch(line.text)
        if match is None:
            raise self._scope.error(line.position, "expected a block label, such as 'bb.0:'")
        label = self._scope.bounded(int(match[1]), line.position)
        if label in self._scope.blocks:
            raise self._scope.error(line.position, f"redefinition of block 'bb.{label}'")
        block = self._function.add_block((match[2] or "").rstrip())
        properties = Piece(match[3] or "", line.position + match.start(3))
        block.properties = [self._property(piece) for piece in properties.split(",")]
        self._scope.blocks[label] = block
        if keep_label:
            self._function.label_count = max(block.label, label + 1)
            block.label = label

    def _property(self, piece: Piece) -> str:
        if not piece.text.startswith("align"):
            return piece.text
        match = _ALIGNMENT.fullmatch(piece.text)
        if match is None:
            raise self._scope.error(piece.position, "expected an alignment, such as 'align 16'")
        return f"align {self._scope.alignment(int(match[1]), piece.position, _CODE_ALIGNMENT_BITS)}"

    def _require_closed_bundle(self) -> None:
        if self._bundle_start >= 0:
            raise self._scope.error(self._bundle_start, "this bundle has no closing '}'")

    def _read_line(self, block: Block, line: Piece) -> None:
        listing = _LIST.match(line.text)
        if listing is None:
            self._read_code(block, line)
        elif listing[1] == "successors":
            self._read_successors(block, line.part(listing.end()).split(","))
        else:
            self._read_live_ins(block, line.part(listing.end()).split(","))

    def _read_successors(self, block: Block, entries: list[Piece]) -> None:
        self._has_listed_successors.add(block)
        weights = {}
        for entry in entries:
            match = _SUCCESSOR.fullmatch(entry.text)
            if match is None:
                raise self._scope.error(entry.position, "expected a successor, such as '%bb.1(0x80000000)'")
            successor = self._scope.block(int(match[1]), entry.position)
            block.add_successor(successor)
            weight = match[2] or "0"
            weights[successor] = int(weight, 16 if weight.startswith("0x") else 10)
            if weights[successor] >> 32:
                raise self._scope.error(entry.position, "the weight of a successor must fit in 32 bits")
        if len(set(weights.values())) > 1:
            block.probabilities.update(weights)

    def _read_live_ins(self, block: Block, entries: list[Piece]) -> None:
        for entry in entries:
            match = _LIVE_IN.fullmatch(entry.text)
            if match is None:
                raise self._scope.error(entry.position, "expected a physical register")
            register = self._scope.register(match[1], entry.position)
            block.live_ins.append(register)
            if match[2]:
                self._scope.note(register).live_lanes[block] = match[2]

    def _read_code(self, block: Block, line: Piece) -> None:
        is_bundled = self._bundle_start >= 0
        if line.text.endswith("{" if not is_bundled else "}"):
            self._bundle_start = -1 if is_bundled else line.position
            line = line.part(0, -1)
        if line.text:
            instruction = block.insert(self._instruction(line))
            instruction.flags |= Mark.BUNDLED if is_bundled else 0

    def _instruction(self, line: Piece) -> Instruction:
        scope = self._scope
        if "/*" in line.text and "INLINEASM" not in line.text:  # there they explain the operands, and are kept
            line = line.without_comments()
        results = _RESULTS.match(line.text)
        start = 0 if results is None else results.end()
        defined = line.part(0, max(start - 1, 0)).split(",")
        operands = [parse_register_operand(piece, scope, Role.DEF) for piece in defined]
        flags = 0
        while (word := _WORD.match(line.text, start)) and word[1] in INSTRUCTION_FLAGS:
            flags |= INSTRUCTION_FLAGS[word[1]]
            start = word.end()
        if word is None:
            raise scope.error(line.part(start).position, "expected a machine instruction")
        instruction = Instruction(self._opcode(word[1], line.position + word.start(1)), operands)
        instruction.flags = flags
        instruction.position = line.position
        halves = line.part(word.end()).split("::")
        if halves:
            self._read_operands(instruction, halves[0])
        if not instruction.has(Trait.VARIADIC) and not instruction.has(Trait.CALL):
            operands.sort(key=lambda operand: operand.flags & Role.IMPLICIT)
        if len(halves) > 1:
            accesses = line.part(halves[1].position - line.position).split(",") or [halves[1]]
            instruction.accesses = [parse_access(piece, scope) for piece in accesses]
        return instruction

    def _opcode(self, name: str, position: int) -> Opcode:
        opcode = GENERIC_OPCODES.get(name) or self._function.target.find_opcode(name)
        if opcode is None:
            raise self._scope.error(position, f"machine instruction '{name}' is unknown or not supported")
        return opcode

    def _locate(self, instruction: Instruction) -> None:
        spelled = instruction.trailer.partition("debug-location")[2]
        if spelled:
            number = self._locations.get(spelled)
            if number is None:
                number = self._locations[spelled] = add_location(self._function.source.module, spelled)
            instruction.position = with_location(instruction.position, number)

    def _read_operands(self, instruction: Instruction, text: Piece) -> None:
        if instruction.opcode is CFI_INSTRUCTION:
            instruction.operands.append(symbolic(Kind.OTHER, text.text))
            return
        is_debug = instruction.opcode in DEBUG_OPCODES
        pieces = text.split(",")
        if pieces and not pieces[-1].text:
            pieces.pop()
        for piece in pieces:
            if _TRAILER.match(piece.text):
                instruction.trailer = text.part(piece.position - text.position).text
                self._locate(instruction)
                return
            operand = self._operands.get(piece.text)
            if operand is None:
                operand = self._operands[piece.text] = parse_operand(piece, self._scope)
            if is_debug and operand.is_register:
                operand = operand.register.operand(operand.flags | Role.DEBUG, operand.sub)
            instruction.operands.append(operand)
