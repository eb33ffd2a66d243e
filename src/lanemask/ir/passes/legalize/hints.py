"""Intrinsics that only inform optimisers, or that are another spelling of a plain operation."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.addresses import offset_type
from lanemask.ir.constants import Constant, MetadataArgument, Undefined, is_constant, splat
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import FCMP_NAMES, OPCODE_NAMES, Flag, Op, Predicate
from lanemask.ir.passes.legalize.bundles import Bundle
from lanemask.ir.passes.legalize.emitter import Emitter
from lanemask.ir.passes.legalize.rules import arguments_of

_WITHOUT_EFFECT: Final = (
    "llvm.assume",
    "llvm.lifetime.",
    "llvm.dbg.",
    "llvm.invariant.",
    "llvm.donothing",
    "llvm.sideeffect",
    "llvm.pseudoprobe",
    "llvm.prefetch",
    "llvm.fake.use",
    "llvm.var.annotation",
    "llvm.codeview.annotation",
    "llvm.experimental.noalias.scope.decl",
    "llvm.experimental.convergence.",
)
_IDENTITIES: Final = (
    "llvm.expect",
    "llvm.annotation",
    "llvm.ptr.annotation",
    "llvm.ssa.copy",
    "llvm.launder.invariant.group",
    "llvm.strip.invariant.group",
    "llvm.threadlocal.address",
)
_CONSTRAINED: Final = "llvm.experimental.constrained."


def expand_hint(emit: Emitter, call: Instruction) -> Value | None:
    """None if it is no such intrinsic."""
    name, arguments = call.intrinsic, arguments_of(call)
    if name.startswith(_WITHOUT_EFFECT):
        return Undefined(call.type)
    if name.startswith(_IDENTITIES):
        return arguments[0]
    if name.startswith(_CONSTRAINED):
        return _unconstrain(emit, call)
    if name == "llvm.arithmetic.fence":
        _forbid_contraction(arguments[0])
        return arguments[0]
    if name == "llvm.is.constant":
        return Constant(types.I1, int(isinstance(arguments[0], Constant)))
    if name == "llvm.objectsize":  # unknown, as the smallest or the largest size
        return Constant(call.type, 0 if is_constant(arguments[1], 1) else -1)
    if name in ("llvm.allow.runtime.check", "llvm.allow.ubsan.check", "llvm.experimental.widenable.condition"):
        return Constant(types.I1, 1)
    if name == "llvm.fptrunc.round":
        return _truncate_towards(emit, call)
    if name == "llvm.convert.to.fp16":
        return emit.bits_of(emit.resize_float(arguments[0], types.HALF))
    if name == "llvm.convert.from.fp16":
        return emit.resize_float(emit.cast(Op.BITCAST, arguments[0], types.HALF), call.type)
    return _mask_pointer(emit, arguments[0], arguments[1]) if name == "llvm.ptrmask" else None


def _forbid_contraction(number: Value) -> None:
    """Fusing is the only rewrite that would reach across a fence."""
    for part in number.operands if isinstance(number, Bundle) else [number]:
        if isinstance(part, Instruction):
            part.flags &= ~Flag.CONTRACT


def _truncate_towards(emit: Emitter, call: Instruction) -> Value:
    """Round to nearest, and step to the neighbour if that went the wrong way."""
    number, mode = call.operands[0], call.operands[1]
    direction = mode.content if isinstance(mode, MetadataArgument) else None
    nearest = emit.cast(Op.FPTRUNC, number, call.type)
    if direction == "round.tonearest":
        return nearest
    rounded = emit.cast(Op.FPEXT, nearest, number.type)
    integer = call.type.with_scalar(types.integer(call.type.scalar.bits))
    bits = emit.cast(Op.BITCAST, nearest, integer)
    if direction == "round.towardzero":
        is_wrong, step = emit.compare(Predicate.OGT, emit.fabs(rounded), emit.fabs(number)), splat(integer, -1)
    elif direction == "round.upward" or direction == "round.downward":
        sign = 1 if direction == "round.upward" else -1
        is_wrong = emit.compare(Predicate.OLT if sign > 0 else Predicate.OGT, rounded, number)
        is_negative = emit.compare(Predicate.SLT, bits, splat(integer, 0))
        step = emit.select(is_negative, splat(integer, -sign), splat(integer, sign))
    else:
        raise call.error(f"the rounding mode {direction} is not supported")
    return emit.cast(Op.BITCAST, emit.select(is_wrong, emit.add(bits, step), bits), call.type)


def _mask_pointer(emit: Emitter, pointer: Value, mask: Value) -> Value:
    """Step back by the bits that the mask clears, so that the result still points into the same object."""
    type = pointer.type.with_scalar(offset_type(emit.block.function.module.layout, pointer.type.scalar))
    kept = emit.resize(mask, type)
    cleared = emit.and_(emit.cast(Op.PTRTOINT, pointer, type), emit.xor(kept, splat(type, -1)))
    return emit.offset(pointer, emit.binary(Op.SUB, splat(type, 0), cleared))


def _unconstrain(emit: Emitter, call: Instruction) -> Value:
    """Kernels run with rounding to nearest and without traps, which is what the plain operations assume."""
    name = call.intrinsic.removeprefix(_CONSTRAINED)
    values = [value for value in arguments_of(call) if not isinstance(value, MetadataArgument)]
    modes = [value.content for value in arguments_of(call) if isinstance(value, MetadataArgument)]
    for mode in modes:
        if isinstance(mode, str) and mode.startswith("round.") and mode not in ("round.dynamic", "round.tonearest"):
            raise call.error(f"the rounding mode {mode} is not supported")
    if name == "fcmp" or name == "fcmps":
        predicate = modes[0]
        if not isinstance(predicate, str) or predicate not in FCMP_NAMES:
            raise call.error("expected the name of a comparison")
        return emit.compare(FCMP_NAMES.index(predicate), values[0], values[1])
    if name in OPCODE_NAMES and name != "trunc":
        return emit.emit(OPCODE_NAMES.index(name), call.type, values)
    return emit.intrinsic(f"llvm.{name}", call.type, values)
