"""What phis and the control-flow pseudos mean. A block runs in this order:

    scalar phis, lanes switched on, vector phis, body, vector phis' inputs, lanes switched off, scalar phis' inputs

A phi has a carrier, which each predecessor writes. A scalar carrier therefore holds what came along the wave's edge,
and each lane of a vector one what came along that lane's own. SI_END_CF and SI_ELSE switch lanes on at the start of
their block, wherever in it they stand.
"""

from itertools import takewhile
from typing import Final

from lanemask.amdgpu.isa.registers import EXEC
from lanemask.mir.edges import falls_through, layout_successor
from lanemask.mir.model import Block, Function, Instruction, Operand
from lanemask.mir.opcodes import COPY, PHI, Trait
from lanemask.mir.registers import compose
from lanemask.runtime.amdgpu.operands import is_vector
from lanemask.runtime.amdgpu.stage.listing import Listing
from lanemask.runtime.amdgpu.stage.pseudos import Expander
from lanemask.runtime.amdgpu.stage.steps import UNREACHABLE
from lanemask.runtime.phis import phi_inputs

_MASK_OPERANDS: Final = {"SI_END_CF": 0, "SI_ELSE": 1}  # of the pseudos that switch lanes on
_BRANCHES: Final = {"SI_IF": "S_CBRANCH_EXECZ", "SI_ELSE": "S_CBRANCH_EXECZ", "SI_LOOP": "S_CBRANCH_EXECNZ"}


def list_function(listing: Listing, function: Function) -> None:
    listing.functions[function.name] = len(listing.lines)
    _Flow(listing, function).run()


class _Flow:
    def __init__(self, listing: Listing, function: Function) -> None:
        self._out = out = Expander(listing, function)
        self._exec = out.target.exec.use()
        self._inputs = phi_inputs(function)
        self._carriers = {
            phi: out.variable(phi.result.register_class) for block in function.blocks for phi in block.phis()
        }
        self._earlier_lanes: dict[Instruction, Operand] = {}  # what `exec` was before a pseudo switched lanes on

    def run(self) -> None:
        out = self._out
        out.activation.enter()
        for block in out.function.blocks:
            out.block = block
            out.listing.blocks[block] = len(out.listing.lines)
            self._list_block(block)
        out.activation.finish()

    def _list_block(self, block: Block) -> None:
        instructions = [instruction for instruction in block.instructions() if instruction.opcode is not PHI]
        body = list(takewhile(lambda instruction: not instruction.has(Trait.TERMINATOR), instructions))
        terminators = instructions[len(body) :]
        prologue = list(takewhile(lambda instruction: instruction.writes(EXEC), body))
        self._receive(block, vectors=False)
        for instruction in instructions:
            if instruction.opcode.name in _MASK_OPERANDS and (mask := _mask_on_entry(instruction)) is not None:
                self._switch_on(instruction, mask)
        self._expand(prologue)
        self._receive(block, vectors=True)
        self._expand(body[len(prologue) :])
        self._send(block, vectors=True)
        self._expand([terminator for terminator in terminators if not _is_jump(terminator)])
        self._send(block, vectors=False)
        for terminator in terminators:
            self._jump(terminator)
        if not falls_through(block) or layout_successor(block) not in block.successors:
            self._out.origin = None
            self._out.emit(UNREACHABLE)

    def _receive(self, block: Block, vectors: bool) -> None:
        phis = [phi for phi in block.phis() if is_vector(phi.operands[0]) == vectors]
        self._out.copy_all([(phi, self._out.operand(phi.operands[0]), self._carriers[phi]) for phi in phis])

    def _send(self, block: Block, vectors: bool) -> None:
        inputs = [(phi, source) for phi, source in self._inputs[block] if is_vector(phi.operands[0]) == vectors]
        self._out.copy_all([(phi, self._carriers[phi], self._out.operand(source)) for phi, source in inputs])

    def _switch_on(self, pseudo: Instruction, mask: Operand) -> None:
        out = self._out
        out.origin = pseudo
        self._earlier_lanes[pseudo] = out.variable(out.target.mask_class)
        out.emit_mask("S_OR_SAVEEXEC", self._earlier_lanes[pseudo], out.operand(mask))

    def _expand(self, instructions: list[Instruction]) -> None:
        for instruction in instructions:
            name = instruction.opcode.name
            if name in _MASK_OPERANDS and instruction not in self._earlier_lanes:
                self._switch_on(instruction, instruction.operands[_MASK_OPERANDS[name]])
            if name in _BRANCHES or name == "SI_IF_BREAK":
                self._change_masks(instruction)
            elif name != "SI_END_CF":
                self._out.expand(instruction)

    def _change_masks(self, pseudo: Instruction) -> None:
        out, lanes, name = self._out, self._exec, pseudo.opcode.name
        out.origin = pseudo
        first, second, *others = [out.operand(operand) for operand in pseudo.operands]
        if name == "SI_LOOP":
            out.emit_mask("S_ANDN2", lanes, lanes, first)
        elif name == "SI_IF_BREAK":
            leaving = out.temporary(out.target.mask_class)
            out.emit_mask("S_AND", leaving, lanes, second)
            out.emit_mask("S_OR", first, leaving, others[0])
        else:
            condition = second if name == "SI_IF" else self._earlier_lanes[pseudo]
            out.emit_mask("S_ANDN2" if name == "SI_IF" else "S_AND", first, lanes, condition)
            out.emit_mask("S_XOR", lanes, lanes, first)

    def _jump(self, terminator: Instruction) -> None:
        """A pseudo's jump comes after all other terminators' effects, one of which may copy its result."""
        if terminator.opcode.name in _BRANCHES:
            self._out.origin = terminator
            self._out.emit(_BRANCHES[terminator.opcode.name], terminator.named("target"))
        elif _is_jump(terminator):
            self._out.expand(terminator)


def _is_jump(terminator: Instruction) -> bool:
    is_transfer = terminator.has(Trait.BRANCH | Trait.RETURN | Trait.BARRIER | Trait.LEAVES_LANES)
    return is_transfer and terminator.opcode.name not in _BRANCHES


def _mask_on_entry(pseudo: Instruction) -> Operand | None:
    """Its mask under a name that the mask has at the start of the block, if there is one."""
    mask, instruction = pseudo.operands[_MASK_OPERANDS[pseudo.opcode.name]], pseudo.previous
    while instruction is not None and instruction.opcode is not PHI:
        if instruction.writes(mask.register):
            result = instruction.operands[0]
            if instruction.opcode is not COPY or result.register is not mask.register or result.sub:
                return None
            source = instruction.operands[1]
            mask = source.register.operand(0, compose(source.sub, mask.sub))
        instruction = instruction.previous
    return mask
