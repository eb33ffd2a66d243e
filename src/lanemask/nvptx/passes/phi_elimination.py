"""`phi-node-elimination`: replaces the phis by copies, and then removes most of those.

    bb.1: %1 = PHI %0, %bb.0, %2, %bb.1          bb.1: %0 = ADD32ri %0, 1
          %2 = ADD32ri %1, 1               =>          CBranch ..., %bb.1
          CBranch ..., %bb.1

Needs SSA, and ends it. Each phi gets a register of its own, a carrier, which the predecessors write at their ends and
which is copied to the phi's result at once (Sreedhar's first method). Nothing else reads a carrier, so no edge needs
splitting, and neither the swap problem nor the lost-copy problem can arise. `coalescing.py` then joins the two sides
of every copy that it can. Linear.

An input of inline assembly that is tied to an output gets a copy too, for the same treatment. ptxas waits for a `wgmma`
wherever its accumulators are moved.
"""

from typing import Final

from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Block, Function, Instruction, Operand, Register, Role
from lanemask.mir.opcodes import COPY, IMPLICIT_DEF, INLINEASM, Trait
from lanemask.nvptx.assembly import is_loop_pragma
from lanemask.nvptx.passes.coalescing import Tie, coalesce


def eliminate_phis(function: Function) -> None:
    carriers: list[Register] = []
    constants: dict[Instruction, None] = {}
    for block in function.blocks:
        body = block.first_non_phi()
        for phi in block.phis():
            carriers.append(_lower(phi, constants))
        if body is not None and body is not block.first and is_loop_pragma(body):
            body.move(block, block.first)
    for constant in constants:
        if constant.result.use_count == 0:
            constant.erase()
    ties: list[Tie] = []
    for instruction in function.instructions():
        if instruction.opcode is INLINEASM:
            _copy_tied_inputs(instruction, ties)
    if carriers or ties:
        coalesce(function, carriers, ties)


def _copy_tied_inputs(assembly: Instruction, ties: list[Tie]) -> None:
    for index in range(len(assembly.operands)):
        operand = assembly.operands[index]
        if operand.flags >= Role.TIED:
            output = assembly.operands[operand.flags // Role.TIED - 1].register
            start = assembly.block.function.new_register(output.register_class)
            source = operand.register.operand(operand.flags & Role.UNDEF)
            copy = assembly.block.insert(assembly.derive(COPY, [start.operand(Role.DEF), source]), assembly)
            assembly.set_operand(index, start.operand(operand.flags - operand.flags % Role.TIED))
            ties.append(Tie(copy, output))


def _lower(phi: Instruction, constants: dict[Instruction, None]) -> Register:
    carrier = phi.block.function.new_register(phi.result.register_class)
    operands = phi.operands
    phi.rewrite(COPY, [operands[0], carrier.use()])
    for index in range(1, len(operands), 2):
        _write_carrier(carrier, operands[index], operands[index + 1].target, constants)
    return carrier


def _write_carrier(carrier: Register, source: Operand, predecessor: Block, constants: dict[Instruction, None]) -> None:
    """A constant is written afresh, not copied, and its definition is noted in `constants`."""
    result = carrier.operand(Role.DEF)
    definition = source.register.definition
    if source.flags & Role.UNDEF:
        write = Instruction(IMPLICIT_DEF, [result])
    elif definition is not None and _is_constant(definition):
        write = definition.derive(definition.opcode, [result, *definition.operands[1:]])
        constants[definition] = None
    else:
        write = Instruction(COPY, [result, source.register.use()])
    predecessor.insert(write, predecessor.first_terminator())


def _is_constant(definition: Instruction) -> bool:
    return definition.has(Trait.MOVES_IMMEDIATE) and not any(operand.is_use for operand in definition.operands)


PHI_ELIMINATION: Final = MachinePass("phi-node-elimination", eliminate_phis, needs=Form.SSA, ends=Form.SSA)
