"""`amdgpu-serialize-lanes`: where the hardware takes one operand for a whole wave, each distinct value gets a turn.

Such operands are a callee's address, and a buffer access's descriptor and scalar offset.

    %r = call %f()    =>    turn:  %g = readfirstlane(%f)
                                   br (%g == %f), %call, %latch
                            call:  %x = call %g()
                            latch: %r = phi [%x, %call], [poison, %turn]
                                   br (%g == %f), %done, %turn

The call must stay inside the loop, where %g is uniform, so no pass that simplifies branches may follow this one.
Needs legal IR, and leaves loops for the structurizer. One walk, and uniformity in a function that accesses a buffer.
"""

from typing import Final

from lanemask.amdgpu.abi import BUFFER_RESOURCE
from lanemask.ir import types
from lanemask.ir.analysis.uniformity import Uniformity
from lanemask.ir.builder import Builder
from lanemask.ir.constants import Undefined
from lanemask.ir.model import Argument, Function, Instruction, Value
from lanemask.ir.opcodes import Op, Predicate
from lanemask.ir.passes.kinds import FunctionPass

_BUFFER_PREFIXES: Final = ("llvm.amdgcn.raw.", "llvm.amdgcn.struct.")


def serialize_lanes(function: Function) -> None:
    uniformity: Uniformity | None = None
    turns: list[tuple[Instruction, list[int]]] = []
    for call in function.instructions():
        if call.opcode != Op.CALL:
            continue
        positions = _scalar_buffer_operands(call)
        if positions:
            uniformity = uniformity or Uniformity(function)
            positions = [position for position in positions if uniformity.is_divergent(call.operands[position])]
        elif isinstance(call.operands[-1], Instruction | Argument):
            positions = [len(call.operands) - 1]
        if positions:
            turns.append((call, positions))
    for call, positions in reversed(turns):
        _take_turns(function, call, positions)


def _scalar_buffer_operands(call: Instruction) -> list[int]:
    name = call.intrinsic
    if name == "llvm.amdgcn.s.buffer.load":
        return [0]
    if not name.startswith(_BUFFER_PREFIXES) or ".tbuffer." in name or len(call.operands) < 5:
        return []
    if name.endswith(".lds"):
        return [0, len(call.operands) - 4]
    scalar_offset = len(call.operands) - 3
    return [scalar_offset - (3 if ".struct." in name else 2), scalar_offset]


def _take_turns(function: Function, call: Instruction, positions: list[int]) -> None:
    block = call.block
    done = block.split_before(call, "turn.done")
    turn, body, latch = function.add_block("turn"), function.add_block("turn.body"), function.add_block("turn.latch")
    builder = Builder(block)
    builder.position = call.position
    builder.jump(turn)
    builder.move_to_end(turn)
    is_chosen = _choose(builder, call, positions[0])
    for position in positions[1:]:
        is_chosen = builder.binary(Op.AND, is_chosen, _choose(builder, call, position))
    builder.branch(is_chosen, body, latch)
    call.detach()
    body.insert(call)
    Builder(body).jump(latch)
    builder.move_to_end(latch)
    if call.use_count:
        phi = builder.phi(call.type)
        call.replace_uses(phi)
        phi.set_incoming([call, Undefined(call.type)], [body, turn])
    builder.branch(is_chosen, done, turn)


def _choose(builder: Builder, call: Instruction, position: int) -> Value:
    """Give the call the first lane's operand, and return whether a lane has the same."""
    own = call.operands[position]
    chosen = builder.intrinsic("llvm.amdgcn.readfirstlane", own.type, [own])
    call.set_operand(position, chosen)
    return builder.compare(Predicate.EQ, _comparable(builder, chosen), _comparable(builder, own))


def _comparable(builder: Builder, value: Value) -> Value:
    if not value.type.is_vector:
        return value
    bits = builder.cast(Op.BITCAST, value, types.integer(128))
    return builder.cast(Op.INTTOPTR, bits, types.pointer(BUFFER_RESOURCE))


SERIALIZE_LANES: Final = FunctionPass("amdgpu-serialize-lanes", serialize_lanes)
