"""Does an integer operation in a wider type, and casts between integers whose types are not legal."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.constants import Constant, is_constant
from lanemask.ir.legal_types import is_legal_scalar, next_legal_width
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Flag, Op, Predicate
from lanemask.ir.passes.legalize.bundles import Slicer, Span
from lanemask.ir.passes.legalize.emitter import Emitter
from lanemask.ir.passes.legalize.rules import arguments_of, operation_name
from lanemask.ir.types import Type

_ANY: Final = 0
_ZERO: Final = 1
_SIGN: Final = 2

# What the upper bits of each operand must be, for the low bits of the wider result to be right.
_EXTENSIONS: Final = {
    "add": (_ANY, _ANY),
    "sub": (_ANY, _ANY),
    "mul": (_ANY, _ANY),
    "and": (_ANY, _ANY),
    "or": (_ANY, _ANY),
    "xor": (_ANY, _ANY),
    "freeze": (_ANY, _ANY),
    "shl": (_ANY, _ZERO),
    "lshr": (_ZERO, _ZERO),
    "ashr": (_SIGN, _ZERO),
    "udiv": (_ZERO, _ZERO),
    "urem": (_ZERO, _ZERO),
    "sdiv": (_SIGN, _SIGN),
    "srem": (_SIGN, _SIGN),
    "llvm.umin": (_ZERO, _ZERO),
    "llvm.umax": (_ZERO, _ZERO),
    "llvm.smin": (_SIGN, _SIGN),
    "llvm.smax": (_SIGN, _SIGN),
    "llvm.ctpop": (_ZERO, _ZERO),
    "llvm.usub.sat": (_ZERO, _ZERO),
}


def promoted_type(type: Type) -> Type:
    return types.integer(max(32, next_legal_width(type.bits)))


def promote(emit: Emitter, slicer: Slicer, instruction: Instruction) -> Value | None:
    """None if the operation has no wider form."""
    arguments = arguments_of(instruction)
    if instruction.opcode == Op.ICMP:
        wide = promoted_type(arguments[0].type)
        is_signed = instruction.variant & Predicate.SIGNED != 0
        left, right = emit.resize(arguments[0], wide, is_signed), emit.resize(arguments[1], wide, is_signed)
        return emit.compare(instruction.variant, left, right)
    if not instruction.type.is_integer:
        return None
    result = _wider_result(emit, slicer, instruction, promoted_type(instruction.type))
    return None if result is None else emit.resize(result, instruction.type)


def _wider_result(emit: Emitter, slicer: Slicer, instruction: Instruction, wide: Type) -> Value | None:
    name, arguments = operation_name(instruction), arguments_of(instruction)
    if name == "select":
        return emit.select(arguments[0], slicer.slice(arguments[1], 0, wide), slicer.slice(arguments[2], 0, wide))
    if name in _EXTENSIONS:
        first, second = _EXTENSIONS[name]
        extended = [
            _extend(emit, slicer, value, wide, second if index else first) for index, value in enumerate(arguments)
        ]
        result = emit.repeat(wide, extended)
        result.flags &= Flag.EXACT
        return result
    value = arguments[0]
    bits = instruction.type.bits
    if name == "llvm.abs":
        return emit.apply(name, [emit.resize(value, wide, is_signed=True), Constant(types.I1, 0)])
    if name == "llvm.ctlz":
        return emit.subtract(emit.apply(name, [emit.resize(value, wide), arguments[1]]), wide.bits - bits)
    if name == "llvm.cttz":
        value = slicer.slice(value, 0, wide)
        value = value if is_constant(arguments[1], 1) else emit.or_(value, 1 << bits)
        return emit.apply(name, [value, Constant(types.I1, 1)])
    if name == "llvm.bitreverse" or name == "llvm.bswap":
        return emit.lshr(emit.apply(name, [slicer.slice(value, 0, wide)]), wide.bits - bits)
    if name == "llvm.uadd.sat":
        total = emit.add(emit.resize(value, wide), emit.resize(arguments[1], wide))
        return emit.apply("llvm.umin", [total, Constant(wide, (1 << bits) - 1)])
    if name == "llvm.sadd.sat" or name == "llvm.ssub.sat":
        left, right = emit.resize(value, wide, is_signed=True), emit.resize(arguments[1], wide, is_signed=True)
        exact = emit.add(left, right) if name == "llvm.sadd.sat" else emit.subtract(left, right)
        limit = 1 << bits - 1
        capped = emit.apply("llvm.smin", [exact, Constant(wide, limit - 1)])
        return emit.apply("llvm.smax", [capped, Constant(wide, -limit)])
    return None


def _extend(emit: Emitter, slicer: Slicer, value: Value, wide: Type, extension: int) -> Value:
    return slicer.slice(value, 0, wide) if extension == _ANY else emit.resize(value, wide, extension == _SIGN)


def resize(slicer: Slicer, opcode: int, value: Value, type: Type) -> Value:
    """A trunc, a zext or a sext."""
    if opcode == Op.TRUNC:
        return slicer.slice(value, 0, type)
    bits = value.type.bits
    if opcode == Op.ZEXT:
        zeros = Span(Constant(type, 0), 0, type.bits - bits)
        return slicer.from_spans(type, [*slicer.spans(value, 0, bits), zeros])
    build = slicer.build
    unchanged = (bits - 1) // 64 * 64
    top_type = types.integer(bits - unchanged)
    top = slicer.slice(value, unchanged, top_type if is_legal_scalar(top_type) else promoted_type(top_type))
    spare = top.type.bits - top_type.bits
    if spare:
        top = build.with_constant(Op.ASHR, build.with_constant(Op.SHL, top, spare), spare)
    width = min(64, type.bits - unchanged)
    top = build.resize(top, promoted_type(types.integer(width)), is_signed=True)
    spans = [*slicer.spans(value, 0, unchanged), Span(top, 0, width)]
    if unchanged + 64 < type.bits:
        sign = build.with_constant(Op.ASHR, top, 63)
        spans += [Span(sign, 0, min(64, type.bits - start)) for start in range(unchanged + 64, type.bits, 64)]
    return slicer.from_spans(type, spans)
