"""What an instruction does besides computing its result, and so how freely it may be moved or removed."""

from typing import Final

from lanemask.ir.attributes import Attributes
from lanemask.ir.constants import Constant, InlineAssembly, is_constant
from lanemask.ir.model import Function, Instruction
from lanemask.ir.opcodes import Effect, Flag, Op, Ordering, is_division, is_terminator, may_have_effects
from lanemask.ir.target import Space

_ACCESSES: Final = {"none": 0, "read": Effect.READS, "write": Effect.WRITES, "readwrite": Effect.READS | Effect.WRITES}
_PLACES: Final = {"argmem": Effect.ARGUMENT_MEMORY, "inaccessiblemem": 0}
_RULED_OUT: Final = {
    "readnone": Effect.MEMORY,
    "readonly": Effect.WRITES,
    "writeonly": Effect.READS,
    "argmemonly": Effect.OTHER_MEMORY,
    "inaccessiblemem_or_argmemonly": Effect.OTHER_MEMORY,
    "inaccessiblememonly": Effect.ARGUMENT_MEMORY | Effect.OTHER_MEMORY,
    "willreturn": Effect.MAY_NOT_RETURN,
    "speculatable": Effect.TRAPS | Effect.MAY_NOT_RETURN,
}
_SYNCHRONIZES: Final = Effect.MEMORY | Effect.TRAPS


def effects_of(instruction: Instruction) -> int:
    """`Effect` bits. A volatile or ordered access counts as reading and writing all memory."""
    opcode = instruction.opcode
    if not may_have_effects(opcode):
        return Effect.TRAPS if is_division(opcode) and _division_may_trap(instruction) else 0
    if opcode == Op.CALL:
        return _call_effects(instruction)
    if (opcode == Op.LOAD or opcode == Op.STORE) and is_plain_access(instruction):
        return (Effect.READS if opcode == Op.LOAD else Effect.WRITES) | Effect.ARGUMENT_MEMORY | Effect.TRAPS
    return _SYNCHRONIZES


def is_plain_access(access: Instruction) -> bool:
    """Whether a load or a store is neither volatile nor atomic."""
    return not access.flags & Flag.VOLATILE and access.ordering == Ordering.NONE


def is_invariant_load(load: Instruction) -> bool:
    """Whether it reads memory that nothing changes while the kernel runs."""
    return load.pointer.type.address_space == Space.CONSTANT or "invariant.load" in load.metadata


def has_side_effects(instruction: Instruction) -> bool:
    """Whether it must stay even if nothing uses it. Terminators must."""
    return is_terminator(instruction.opcode) or effects_of(instruction) & (Effect.WRITES | Effect.MAY_NOT_RETURN) != 0


def writes_memory(instruction: Instruction) -> bool:
    return effects_of(instruction) & Effect.WRITES != 0


def is_convergent(instruction: Instruction) -> bool:
    """Whether it depends on which lanes run it together."""
    return instruction.opcode == Op.CALL and _call_effects(instruction) & Effect.CONVERGENT != 0


def is_speculatable(instruction: Instruction) -> bool:
    """Whether it may run where the program would not have run it."""
    opcode = instruction.opcode
    return not is_terminator(opcode) and opcode != Op.PHI and opcode != Op.ALLOCA and effects_of(instruction) == 0


def _division_may_trap(division: Instruction) -> bool:
    divisor = division.operands[1]
    if not isinstance(divisor, Constant) or divisor.bits == 0:
        return True
    return (division.opcode == Op.SDIV or division.opcode == Op.SREM) and is_constant(divisor, -1)


def _call_effects(call: Instruction) -> int:
    callee = call.operands[-1]
    site = call.call.function
    effects = Effect.UNKNOWN
    if isinstance(callee, Function):
        if callee.effects != Effect.UNKNOWN:
            return callee.effects
        effects = _allowed_by(callee.attributes)
        if callee.attributes.has("convergent") or (callee.intrinsic and effects & Effect.WRITES):
            return effects & _allowed_by(site)
    elif isinstance(callee, InlineAssembly):
        if "sideeffect" in callee.qualifiers:
            return Effect.UNKNOWN
        effects &= ~Effect.MAY_NOT_RETURN
    effects &= _allowed_by(site)
    return effects if site.has("convergent") else effects & ~Effect.CONVERGENT


def _allowed_by(attributes: Attributes) -> int:
    effects = Effect.UNKNOWN
    for keyword, argument in attributes.keywords.items():
        if keyword == "memory":
            effects &= _memory_effects(argument) | ~Effect.MEMORY
        else:
            effects &= ~_RULED_OUT.get(keyword, 0)
    return effects


def _memory_effects(argument: str) -> int:
    effects = 0
    for entry in argument.split(", "):
        place, _, access = entry.rpartition(": ")
        accesses = _ACCESSES.get(access, Effect.MEMORY)
        if accesses:
            effects |= accesses | _PLACES.get(place, Effect.ARGUMENT_MEMORY | Effect.OTHER_MEMORY)
    return effects
