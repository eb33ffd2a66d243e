"""`infer-address-spaces`: gives a flat pointer the address space that it must point into, where accesses are cheaper.

Needs reachable blocks and plain operands. The facts come from casts to flat, from a kernel's pointer arguments, which
are global, and from allocas, which are private. They spread through address arithmetic, phis and selects to an
optimistic fixed point, in which each pointer changes at most twice; linear. Only then is the web retyped, in place,
and what needs a flat pointer gets a cast.

    %f = addrspacecast ptr addrspace(3) @tile to ptr
    %p = getelementptr float, ptr %f, i32 %i       =>   %p = getelementptr float, ptr addrspace(3) @tile, i32 %i
    load float, ptr %p                                  load float, ptr addrspace(3) %p
"""

from typing import Final

from lanemask.core.passes import Form
from lanemask.ir import types
from lanemask.ir.addresses import assume_space, cast_for_users
from lanemask.ir.builder import after, at_start
from lanemask.ir.constants import Constant, Undefined
from lanemask.ir.intrinsics import declare_intrinsic
from lanemask.ir.model import Function, Instruction, Value
from lanemask.ir.opcodes import Op, is_access
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.target import Space

_UNDECIDED: Final = -1
_RETYPABLE_CALLS: Final = ("llvm.memcpy", "llvm.memmove", "llvm.memset", "llvm.lifetime.")


def infer_address_spaces(function: Function) -> None:
    _state_assumptions(function)
    roots = [
        cast
        for cast in function.instructions_with(Op.ADDRSPACECAST)
        if cast.type is types.PTR and _is_specific(cast.operands[0].type.address_space)
    ]
    if roots:
        _retype(_solve(roots))


def _is_specific(space: int) -> bool:
    return space == Space.GLOBAL or Space.SHARED <= space <= Space.PRIVATE


def _state_assumptions(function: Function) -> None:
    """Spell what is known of arguments and allocas as casts."""
    if function.is_kernel:
        for argument in function.arguments:
            is_copy = argument.attributes.has("byval") or argument.attributes.has("byref")
            if argument.type is types.PTR and argument.use_count and not is_copy:
                assume_space(at_start(function.blocks[0]), argument, Space.GLOBAL)
    for alloca in function.instructions_with(Op.ALLOCA):
        if alloca.type is types.PTR:
            make_private(alloca)
    if function.module.target.constants_are_global:
        # A pointer in constant memory points to global or to constant memory, which are then the same thing.
        for load in function.instructions_with(Op.LOAD):
            if load.type is types.PTR and load.pointer.type.address_space == Space.CONSTANT:
                assume_space(after(load), load, Space.GLOBAL)


def make_private(alloca: Instruction) -> None:
    """A flat alloca becomes a private one, and a cast for its users."""
    cast_for_users(after(alloca), alloca, types.PTR)
    alloca.type = types.pointer(Space.PRIVATE)


def _derives_pointer(instruction: Instruction) -> bool:
    opcode = instruction.opcode
    is_derivation = opcode == Op.GEP or opcode == Op.PHI or opcode == Op.SELECT or opcode == Op.BITCAST
    return (is_derivation or opcode == Op.FREEZE) and instruction.type is types.PTR


def _solve(roots: list[Instruction]) -> dict[Instruction, int]:
    """The flat pointers that lie in one specific space, with that space."""
    spaces = {root: root.operands[0].type.address_space for root in roots}
    web = roots.copy()
    for pointer in web:
        for user in pointer.users():
            if user not in spaces and _derives_pointer(user):
                spaces[user] = _UNDECIDED
                web.append(user)
    for pointer in web[len(roots) :]:
        spaces[pointer] = _joined_space(pointer, spaces)
    work = web[len(roots) :][::-1]
    while work:
        pointer = work.pop()
        space = spaces[pointer]
        for user in pointer.users():
            if _derives_pointer(user) and spaces[user] != _join(spaces[user], space):
                spaces[user] = _join(spaces[user], space)
                work.append(user)
    return {pointer: space for pointer, space in spaces.items() if space > Space.FLAT}


def _joined_space(pointer: Instruction, spaces: dict[Instruction, int]) -> int:
    joined = _UNDECIDED
    for operand in pointer.operands:
        if operand.type is not types.PTR or isinstance(operand, Undefined):
            continue
        if isinstance(operand, Instruction):
            space = spaces.get(operand, Space.FLAT)
        else:  # only the global null has the bits of the flat one
            space = Space.GLOBAL if isinstance(operand, Constant) else Space.FLAT
        joined = _join(joined, space)
    return joined


def _join(first: int, second: int) -> int:
    if second == _UNDECIDED or first == second:
        return first
    return second if first == _UNDECIDED else Space.FLAT


def _retype(spaces: dict[Instruction, int]) -> None:
    outsiders: dict[Instruction, None] = {}
    for pointer in spaces:
        for user in pointer.users():
            if user not in spaces:
                outsiders[user] = None
    for pointer, space in spaces.items():
        pointer.type = types.pointer(space)
        _retype_constants(pointer, pointer.type)
    flats: dict[Instruction, Value] = {}
    for user in outsiders:
        if _adapt(user):
            continue
        for index, operand in enumerate(user.operands):
            if isinstance(operand, Instruction) and operand in spaces and not _takes_any_space(user, index):
                if operand not in flats:
                    flats[operand] = after(operand).cast(Op.ADDRSPACECAST, operand, types.PTR)
                user.set_operand(index, flats[operand])
    for user in outsiders:
        if user.opcode == Op.ADDRSPACECAST and user.type is user.operands[0].type:
            user.replace_with(user.operands[0])
    for pointer in spaces:
        if pointer.opcode == Op.ADDRSPACECAST or pointer.opcode == Op.BITCAST:
            pointer.replace_with(pointer.operands[0])


def _retype_constants(user: Instruction, type: types.Type) -> None:
    for index, operand in enumerate(user.operands):
        if operand.type is types.PTR and isinstance(operand, Constant | Undefined):
            retyped = Undefined(type, operand.is_poison) if isinstance(operand, Undefined) else Constant(type, 0)
            user.set_operand(index, retyped)


def _takes_any_space(user: Instruction, index: int) -> bool:
    if not is_access(user.opcode) or index != (1 if user.opcode == Op.STORE else 0):
        return False
    return user.opcode == Op.LOAD or user.operands[index].type.address_space != Space.CONSTANT


def _adapt(user: Instruction) -> bool:
    """Make a cast, a comparison or a call take the retyped pointers as they are, if it can."""
    operands = user.operands
    if user.opcode == Op.ADDRSPACECAST:
        return user.type is operands[0].type
    if user.opcode == Op.ICMP:
        for operand in operands:
            if operand.type.address_space == Space.GLOBAL:
                _retype_constants(user, operand.type)
        return operands[0].type is operands[1].type
    if user.intrinsic.startswith(_RETYPABLE_CALLS):
        user.subject_type = types.function(user.type, [operand.type for operand in operands[:-1]])
        callee = declare_intrinsic(user.block.function.module, user.intrinsic, user.subject_type)
        user.set_operand(len(operands) - 1, callee)
        return True
    return False


INFER_ADDRESS_SPACES: Final = FunctionPass(
    "infer-address-spaces", infer_address_spaces, needs=Form.REACHABLE | Form.PLAIN_OPERANDS, optional=True
)
