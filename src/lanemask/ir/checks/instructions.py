"""The rules that an instruction's operands, types and fields must obey, wherever it stands."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.checks.calls import call_problem
from lanemask.ir.constants import Aggregate, Constant, same_value
from lanemask.ir.layout import DataLayout
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import FLAG_NAMES, OPCODE_NAMES, RMW_NAMES, Flag, Op, Ordering, Rmw
from lanemask.ir.types import Kind, Type

_WRAPS: Final = Flag.NUW | Flag.NSW
_FLAGS_OF: Final = (
    dict.fromkeys((Op.ADD, Op.SUB, Op.MUL, Op.SHL, Op.TRUNC), _WRAPS)
    | dict.fromkeys((Op.UDIV, Op.SDIV, Op.LSHR, Op.ASHR), Flag.EXACT)
    | dict.fromkeys((Op.FADD, Op.FSUB, Op.FMUL, Op.FDIV, Op.FREM, Op.FNEG, Op.FCMP), Flag.FAST)
    | dict.fromkeys((Op.FPTRUNC, Op.FPEXT, Op.SELECT, Op.PHI, Op.CALL, Op.SITOFP), Flag.FAST)
    | dict.fromkeys((Op.LOAD, Op.STORE, Op.ATOMICRMW), Flag.VOLATILE)
    | {Op.OR: Flag.DISJOINT, Op.ZEXT: Flag.NNEG, Op.UITOFP: Flag.NNEG | Flag.FAST, Op.ICMP: Flag.SAMESIGN}
    | {Op.GEP: Flag.INBOUNDS | Flag.NUSW | Flag.NUW, Op.CMPXCHG: Flag.VOLATILE | Flag.WEAK}
)
_ALLOWED_FLAGS: Final = [_FLAGS_OF.get(opcode, 0) for opcode in range(len(OPCODE_NAMES))]
# For each cast from Op.TRUNC on: the kinds that it takes and gives, and the sign of the change in width, or 0 for any.
_CASTS: Final = [
    (Kind.INTEGER, Kind.INTEGER, -1),
    (Kind.INTEGER, Kind.INTEGER, 1),
    (Kind.INTEGER, Kind.INTEGER, 1),
    (Kind.FLOAT, Kind.FLOAT, -1),
    (Kind.FLOAT, Kind.FLOAT, 1),
    (Kind.FLOAT, Kind.INTEGER, 0),
    (Kind.FLOAT, Kind.INTEGER, 0),
    (Kind.INTEGER, Kind.FLOAT, 0),
    (Kind.INTEGER, Kind.FLOAT, 0),
    (Kind.POINTER, Kind.INTEGER, 0),
    (Kind.INTEGER, Kind.POINTER, 0),
]


def broken_rule(instruction: Instruction, layout: DataLayout) -> str:
    """What is wrong with an instruction that is no terminator, or with a constant expression; "" if nothing is."""
    opcode = instruction.opcode
    operands = instruction.operands
    type = instruction.type
    if instruction.flags & ~_ALLOWED_FLAGS[opcode]:
        return _stray_flag(opcode, instruction.flags & ~_ALLOWED_FLAGS[opcode])
    if opcode <= Op.FREM or opcode == Op.FNEG:
        if operands[0].type is not type or operands[-1].type is not type:
            return f"the operands of {OPCODE_NAMES[opcode]} must have its type, {type}"
        if type.scalar.kind != (Kind.INTEGER if opcode <= Op.XOR else Kind.FLOAT):
            return f"{OPCODE_NAMES[opcode]} takes {'integers' if opcode <= Op.XOR else 'floats'}, not {type}"
        return ""
    if opcode <= Op.ADDRSPACECAST:
        source = operands[0].type
        return "" if _can_cast(opcode, source, type) else f"{OPCODE_NAMES[opcode]} cannot turn {source} into {type}"
    if opcode == Op.GEP:
        return _address_rule(instruction)
    if instruction.flags & Flag.FAST and opcode != Op.FCMP and not type.holds_floats:
        return f"fast-math flags are for a result of floats, not {type}"
    if opcode == Op.CALL:
        return call_problem(instruction)
    if Op.LOAD <= opcode <= Op.CMPXCHG:
        if not instruction.pointer.type.is_pointer:
            return f"the address of {OPCODE_NAMES[opcode]} must be a pointer, not {instruction.pointer.type}"
        if instruction.align <= 0 or instruction.align & instruction.align - 1:
            return "an alignment is a power of two"
        return _atomic_rule(instruction, layout) if instruction.ordering else ""
    return _rarer_rule(instruction)


def _stray_flag(opcode: int, stray: int) -> str:
    name = next(name for name, bits in FLAG_NAMES.items() if stray & bits == bits or stray == Flag.INBOUNDS)
    return f"{OPCODE_NAMES[opcode]} cannot have the flag {name}"


def _rarer_rule(instruction: Instruction) -> str:
    opcode = instruction.opcode
    operands = instruction.operands
    type = instruction.type
    if opcode == Op.FENCE:
        return "" if instruction.ordering >= Ordering.ACQUIRE else "a fence must acquire or release"
    if type is types.TOKEN or type is types.METADATA:
        return f"{OPCODE_NAMES[opcode]} cannot give a {type}"
    if opcode == Op.PHI:
        for operand in operands:
            if operand.type is not type:
                return f"the values of this phi must have its type, {type}"
        return ""
    first = operands[0].type
    if opcode == Op.ICMP or opcode == Op.FCMP:
        if operands[1].type is not first or type is not first.with_scalar(types.I1):
            return "a comparison takes two operands of one type, and gives i1 for each element"
        is_valid = first.scalar.is_float if opcode == Op.FCMP else first.scalar.is_integer or first.scalar.is_pointer
        return "" if is_valid else f"{OPCODE_NAMES[opcode]} cannot compare {first}"
    if opcode == Op.SELECT:
        if first is not types.I1 and first is not type.with_scalar(types.I1):
            return f"the condition of a select of {type} cannot be {first}"
        return "" if operands[1].type is type and operands[2].type is type else "a select's choices must have one type"
    if opcode == Op.ALLOCA:
        return "" if first.is_integer else f"the count of an alloca must be an integer, not {first}"
    if opcode == Op.VA_ARG:
        return "" if first.is_pointer else f"va_arg takes a pointer, not {first}"
    if Op.EXTRACTELEMENT <= opcode <= Op.INSERTVALUE:
        return _member_rule(instruction)
    return "" if opcode != Op.FREEZE or first is type else "freeze keeps its operand's type"


def _member_rule(instruction: Instruction) -> str:
    opcode = instruction.opcode
    operands = instruction.operands
    whole = operands[0].type
    if opcode == Op.SHUFFLEVECTOR:
        if operands[1].type is not whole:
            return "the vectors of a shufflevector must have one type"
        return "" if max(instruction.indices) < 2 * whole.count else "the mask names an element that neither vector has"
    if opcode <= Op.INSERTELEMENT and not (whole.is_vector and operands[-1].type.is_integer):
        return f"{OPCODE_NAMES[opcode]} takes a vector and an integer index"
    member = whole.scalar if opcode <= Op.INSERTELEMENT else whole
    for index in instruction.indices:
        member = member.member(index)
    actual = operands[1].type if opcode == Op.INSERTELEMENT or opcode == Op.INSERTVALUE else instruction.type
    return "" if actual is member else f"this member of {whole} has the type {member}, not {actual}"


def _can_cast(opcode: int, source: Type, result: Type) -> bool:
    if source.is_aggregate or result.is_aggregate:
        return False
    given, wanted = source.scalar, result.scalar
    if opcode == Op.BITCAST:
        if given.is_pointer or wanted.is_pointer:
            return given is wanted and max(source.count, 1) == max(result.count, 1)
        return given.bits * max(source.count, 1) == wanted.bits * max(result.count, 1) != 0
    if source.count != result.count:
        return False
    if opcode == Op.ADDRSPACECAST:
        return given.is_pointer and wanted.is_pointer and given is not wanted
    takes, gives, growth = _CASTS[opcode - Op.TRUNC]
    return given.kind == takes and wanted.kind == gives and (growth == 0 or (wanted.bits - given.bits) * growth > 0)


def _address_rule(address: Instruction) -> str:
    operands = address.operands
    if not operands[0].type.scalar.is_pointer or operands[0].type.scalar is not address.type.scalar:
        return f"the base of getelementptr must be a pointer, not {operands[0].type}"
    indexed = address.subject_type
    for position in range(1, len(operands)):
        index = operands[position]
        if not index.type.scalar.is_integer:
            return f"an index must be an integer, not {index.type}"
        if index.type.is_vector and index.type.count != address.type.count:
            return "the vectors of a getelementptr must have one length"
        if position == 1:
            continue
        if indexed.kind == Kind.STRUCT:
            field = _common_member(index) if isinstance(index, Aggregate) else index
            if not isinstance(field, Constant) or field.type is not types.I32 or field.bits >= len(indexed.fields):
                return f"an index into {indexed} must be an i32 constant that names a field"
            indexed = indexed.fields[field.bits]
        elif indexed.is_aggregate or indexed.is_vector:
            indexed = indexed.element
        else:
            return f"{indexed} has no members to index"
    return ""


def _common_member(vector: Aggregate) -> Value | None:
    for member in vector.members:
        if not same_value(member, vector.members[0]):
            return None
    return vector.members[0]


def _atomic_rule(access: Instruction, layout: DataLayout) -> str:
    opcode = access.opcode
    type = access.access_type
    ordering = access.ordering
    if opcode <= Op.STORE:
        if ordering == Ordering.ACQ_REL or ordering == (Ordering.RELEASE if opcode == Op.LOAD else Ordering.ACQUIRE):
            return "a load cannot release, and a store cannot acquire"
    elif ordering == Ordering.UNORDERED:
        return f"{OPCODE_NAMES[opcode]} cannot be unordered"
    if opcode == Op.CMPXCHG:
        if access.variant not in (Ordering.MONOTONIC, Ordering.ACQUIRE, Ordering.SEQ_CST):
            return "a cmpxchg that fails is monotonic, acquire or seq_cst"
        if access.operands[2].type is not type or not (type.is_integer or type.is_pointer):
            return "cmpxchg takes two integers or two pointers of one type"
    elif opcode == Op.ATOMICRMW and access.variant != Rmw.XCHG:
        is_valid = type.scalar.is_float if Rmw.FADD <= access.variant <= Rmw.FMINIMUM else type.is_integer
        if not is_valid:
            return f"atomicrmw {RMW_NAMES[access.variant]} cannot take {type}"
    bits = layout.bits(type)
    if type.is_aggregate or bits < 8 or bits & bits - 1:
        return f"an atomic access moves a scalar or a vector whose size in bytes is a power of two, not {type}"
    return ""
