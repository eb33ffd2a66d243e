"""`amdgpu-lower-intrinsics`: rewrites the intrinsics that no single instruction serves into plainer IR.

    %r = wave.reduce.umax(%v)    =>    loop: %left = phi [ballot(true)], [%left & %left - 1]
                                             %r = umax(phi [0], [%r], readlane(%v, cttz(%left)))

Needs nothing, and writes any types, so it comes before legalisation. A wave has one stack pointer, so an alloca whose
size differs between lanes takes the largest; one in address space 0 moves to private memory. One walk, for the allocas;
intrinsics are found by their declarations.
"""

from collections.abc import Callable
from typing import Final

from lanemask.amdgpu.isa.constants import hardware_field
from lanemask.amdgpu.target import Subtarget, subtarget_of_ir
from lanemask.ir import floats, types
from lanemask.ir.analysis.uniformity import Uniformity
from lanemask.ir.builder import before
from lanemask.ir.constants import Constant, MetadataArgument, Undefined, float_constant, is_constant
from lanemask.ir.model import Function, Instruction, Metadata, Module, Value
from lanemask.ir.opcodes import OPCODE_NAMES, Flag, Op, Ordering, Predicate, Rmw
from lanemask.ir.passes.infer_address_spaces import make_private
from lanemask.ir.passes.kinds import ModulePass
from lanemask.ir.passes.legalize.emitter import Emitter
from lanemask.ir.passes.legalize.rules import arguments_of
from lanemask.ir.passes.remove_unreachable import remove_unreachable_blocks
from lanemask.ir.target import Space
from lanemask.ir.types import Type

Lowering = Callable[[Emitter, Instruction], Value | None]

_PREFIX: Final = "llvm.amdgcn."
_REDUCTION_PREFIX: Final = "llvm.amdgcn.wave.reduce."
_REDUCING_INTRINSICS: Final = {
    "umin": "llvm.umin",
    "umax": "llvm.umax",
    "min": "llvm.smin",
    "max": "llvm.smax",
    "fmin": "llvm.minnum",
    "fmax": "llvm.maxnum",
}
# What LLVM once spelled as intrinsics.
_ATOMICS: Final = {
    "atomic.inc": Rmw.UINC_WRAP,
    "atomic.dec": Rmw.UDEC_WRAP,
    "atomic.cond.sub.u32": Rmw.USUB_COND,
    "global.atomic.csub": Rmw.USUB_SAT,
    **{f"{memory}.fadd": Rmw.FADD for memory in ("ds", "global.atomic", "flat.atomic")},
    **{f"{memory}.fmin": Rmw.FMIN for memory in ("ds", "global.atomic", "flat.atomic")},
    **{f"{memory}.fmax": Rmw.FMAX for memory in ("ds", "global.atomic", "flat.atomic")},
    **{f"{memory}.atomic.fmin.num": Rmw.FMIN for memory in ("global", "flat")},
    **{f"{memory}.atomic.fmax.num": Rmw.FMAX for memory in ("global", "flat")},
}
_ORDERINGS: Final = {2: Ordering.MONOTONIC, 4: Ordering.ACQUIRE, 5: Ordering.RELEASE, 6: Ordering.ACQ_REL}
_ROUNDING: Final = hardware_field(1, 4)
_FLOAT_MODE: Final = hardware_field(1, 19)
_WHOLE_MODE: Final = hardware_field(1, 23)
_EXCEPTIONS: Final = hardware_field(3, 5)
_SHORT_CYCLES: Final = hardware_field(29, 20)
_LOW_CYCLES: Final = hardware_field(29, 32)
_HIGH_CYCLES: Final = hardware_field(30, 32)
_REAL_TIME_MESSAGE: Final = 131
# C's number for each value of the rounding field, whose low half serves float and whose high half the other formats.
# Where the halves differ, LLVM numbers the twelve cases from 8 on.
_ROUNDING_NUMBERS: Final = (1, 11, 14, 17, 8, 2, 15, 18, 9, 12, 3, 19, 10, 13, 16, 0)
_MODE_SETTERS: Final = ("llvm.set.rounding", "llvm.set.fpmode", "llvm.set.fpenv")


def lower_intrinsics(module: Module) -> None:
    for function in module.definitions():
        _lower_allocas(function)
    _refuse_dynamic_rounding(module)
    for declaration in module.functions():
        name = declaration.intrinsic
        lowering = _reduce_wave if name.startswith(_REDUCTION_PREFIX) else _LOWERINGS.get(name)
        if lowering is None:
            continue
        for call in declaration.users().copy():
            replacement = None if call.is_erased else lowering(Emitter(call), call)
            if replacement is not None:
                call.replace_with(replacement)
        if lowering is _end_program:
            for function in module.definitions():
                remove_unreachable_blocks(function)


def _lower_allocas(function: Function) -> None:
    allocas = [instruction for instruction in function.instructions() if instruction.opcode == Op.ALLOCA]
    for alloca in allocas:
        if alloca.type is types.PTR:
            make_private(alloca)
    dynamic = [alloca for alloca in allocas if not isinstance(alloca.operands[0], Constant)]
    if dynamic:
        _widen_divergent_allocas(function, dynamic)


def _widen_divergent_allocas(function: Function, allocas: list[Instruction]) -> None:
    uniformity = Uniformity(function)
    for alloca in [each for each in allocas if uniformity.is_divergent(each.operands[0])]:
        build = before(alloca)
        arguments = [build.resize(alloca.operands[0], types.I32), _word(0)]
        alloca.set_operand(0, build.intrinsic(_REDUCTION_PREFIX + "umax", types.I32, arguments))


def _refuse_dynamic_rounding(module: Module) -> None:
    """Constrained operations become plain ones, which may be folded, or moved across a change of mode."""
    called = [function for function in module.functions() if function.intrinsic and function.use_count]
    setters = [function for function in called if function.intrinsic in _MODE_SETTERS]
    if not setters:
        return
    for function in called:
        for call in function.users():
            if any(isinstance(each, MetadataArgument) and each.content == "round.dynamic" for each in call.operands):
                raise call.error(f"round.dynamic is not supported in a module that calls {setters[0].intrinsic}")


def _word(number: int) -> Constant:
    return Constant(types.I32, number)


def _target(emit: Emitter) -> Subtarget:
    return subtarget_of_ir(emit.block.function.module)


def _ballot(emit: Emitter, condition: Value) -> Value:
    return emit.intrinsic("llvm.amdgcn.ballot", types.integer(_target(emit).wave_size), [condition])


def _reduce_wave(emit: Emitter, call: Instruction) -> Value | None:
    """The active lanes are taken one at a time, in rising order."""
    operation, value = call.intrinsic.removeprefix(_REDUCTION_PREFIX), call.operands[0]
    is_float = operation.startswith("f")
    is_known = operation in _REDUCING_INTRINSICS or operation in OPCODE_NAMES
    if not is_known or not (value.type.is_float if is_float else value.type.is_integer):
        return None
    active = _ballot(emit, Constant(types.I1, 1))
    entry = emit.begin_loop("reduce")
    left, total = emit.loop_variable(active, entry), emit.loop_variable(_identity(operation, value.type), entry)
    lane = emit.resize(emit.apply("llvm.cttz", [left, Constant(types.I1, 1)]), types.I32)
    term = emit.apply("llvm.amdgcn.readlane", [value, lane])
    if operation in _REDUCING_INTRINSICS:
        result = emit.apply(_REDUCING_INTRINSICS[operation], [total, term])
    else:
        result = emit.binary(OPCODE_NAMES.index(operation), total, term)
    rest = emit.and_(left, emit.subtract(left, 1))
    left.add_incoming(rest, emit.block)
    total.add_incoming(result, emit.block)
    emit.end_loop(emit.test(Predicate.NE, rest, 0))
    return result


def _identity(operation: str, type: Type) -> Value:
    if type.is_float:
        return float_constant(type, {"fadd": -0.0, "fsub": 0.0}.get(operation, float("nan")))
    sign = 1 << type.bits - 1
    return Constant(type, {"and": -1, "umin": -1, "min": sign - 1, "max": sign}.get(operation, 0))


def _shuffle(emit: Emitter, call: Instruction) -> Value | None:
    """In a wave of 64, gfx10 and gfx11 permute only within each half."""
    target, (value, lane) = _target(emit), arguments_of(call)
    if value.type.bits != 32 or (target.wave_size == 64 and 10 <= target.generation < 12):
        return None
    moved = emit.apply("llvm.amdgcn.ds.bpermute", [emit.shl(lane, 2), emit.bits_of(value)])
    return emit.cast(Op.BITCAST, moved, call.type)


def _vote_in_quads(emit: Emitter, call: Instruction) -> Value:
    quads = emit.apply("llvm.amdgcn.s.wqm", [_ballot(emit, call.operands[0])])
    return emit.intrinsic("llvm.amdgcn.inverse.ballot", types.I1, [quads])


def _multiply_24(emit: Emitter, call: Instruction) -> Value | None:
    if call.type is not types.I64:
        return None
    factors = arguments_of(call)
    return emit.join(emit.repeat(types.I32, factors), emit.apply(call.intrinsic.replace("mul", "mulhi"), factors))


def _atomic(emit: Emitter, call: Instruction) -> Value | None:
    """The arguments are the address and the operand, and perhaps an ordering, a scope and whether it is volatile."""
    arguments = arguments_of(call)
    operation = _ATOMICS[call.intrinsic.removeprefix(_PREFIX)]
    if len(arguments) < 2 or not arguments[0].type.is_pointer or arguments[1].type is not call.type:
        return None
    is_float = Rmw.FADD <= operation <= Rmw.FMIN
    type = call.type.with_scalar(types.BFLOAT) if is_float and call.type.scalar is types.I16 else call.type
    if not (type.scalar.is_float if is_float else type.is_integer):
        return None
    atomic = emit.emit(Op.ATOMICRMW, type, [arguments[0], emit.cast(Op.BITCAST, arguments[1], type)])
    ordering = arguments[2] if len(arguments) > 2 else None
    atomic.ordering = _ORDERINGS.get(ordering.bits if isinstance(ordering, Constant) else 0, Ordering.SEQ_CST)
    atomic.variant, atomic.scope = operation, "agent"
    atomic.align = emit.block.function.module.layout.size(type)
    atomic.flags = Flag.VOLATILE if len(arguments) > 4 and not is_constant(arguments[4], 0) else 0
    if arguments[0].type.address_space != Space.SHARED:
        atomic.metadata = {**atomic.metadata, "amdgpu.no.fine.grained.memory": Metadata([])}
    return emit.cast(Op.BITCAST, atomic, call.type)


def _clamped_root(emit: Emitter, call: Instruction) -> Value | None:
    """The reciprocal square root, with the greatest finite numbers in place of infinities."""
    type = call.type
    if type.is_vector:
        return None
    greatest = Constant(type, floats.encode(type, float("inf")) - 1)
    below = emit.apply("llvm.minnum", [emit.apply("llvm.amdgcn.rsq", [call.operands[0]]), greatest])
    return emit.apply("llvm.maxnum", [below, emit.fneg(greatest)])


def _read_field(emit: Emitter, field: int) -> Value:
    return emit.intrinsic("llvm.amdgcn.s.getreg", types.I32, [_word(field)])


def _write_field(emit: Emitter, field: int, value: Value) -> Value:
    return emit.intrinsic("llvm.amdgcn.s.setreg", types.VOID, [_word(field), value])


def _look_up(emit: Emitter, nibbles: list[int], index: Value) -> Value:
    table = Constant(types.I64, sum([nibble << 4 * position for position, nibble in enumerate(nibbles)]))
    return emit.and_(emit.resize(emit.lshr(table, emit.resize(emit.shl(index, 2), types.I64)), types.I32), 15)


def _rounding_codes() -> list[int]:
    """The numbers without the gap from 4 to 7, so that each fits in four bits."""
    return [number if number < 4 else number - 4 for number in _ROUNDING_NUMBERS]


def _get_rounding(emit: Emitter, call: Instruction) -> Value:
    code = _look_up(emit, _rounding_codes(), _read_field(emit, _ROUNDING))
    return emit.select(emit.test(Predicate.ULT, code, 4), code, emit.add(code, 4))


def _set_rounding(emit: Emitter, call: Instruction) -> Value:
    number = call.operands[0]
    code = emit.and_(emit.apply("llvm.umin", [number, emit.subtract(number, 4)]), 15)
    fields = [_rounding_codes().index(each) for each in range(16)]
    return _write_field(emit, _ROUNDING, _look_up(emit, fields, code))


def _get_environment(emit: Emitter, call: Instruction) -> Value | None:
    if call.intrinsic == "llvm.get.fpmode":
        return _read_field(emit, _FLOAT_MODE) if call.type is types.I32 else None
    return emit.join(_read_field(emit, _WHOLE_MODE), _read_field(emit, _EXCEPTIONS)) if call.type is types.I64 else None


def _set_environment(emit: Emitter, call: Instruction) -> Value | None:
    state = call.operands[0]
    if call.intrinsic == "llvm.set.fpmode":
        return _write_field(emit, _FLOAT_MODE, state) if state.type is types.I32 else None
    if state.type is not types.I64:
        return None
    _write_field(emit, _WHOLE_MODE, emit.low_half(state))
    return _write_field(emit, _EXCEPTIONS, emit.high_half(state))


def _end_program(emit: Emitter, call: Instruction) -> Value | None:
    """Selection ends the wave at `unreachable`. Only HSA has a handler for traps."""
    if call.intrinsic != "llvm.amdgcn.endpgm" and _target(emit).is_hsa:
        return None
    if call.intrinsic == "llvm.debugtrap":
        return Undefined(types.VOID)
    block = call.block
    emit.intrinsic("llvm.amdgcn.endpgm", types.VOID, [])
    block.split_before(call, "ended")
    emit.move_to_end(block)
    emit.emit(Op.UNREACHABLE, types.VOID, [])
    return Undefined(types.VOID)


def _read_register(emit: Emitter, call: Instruction) -> Value:
    argument = call.operands[0]
    node = argument.content if isinstance(argument, MetadataArgument) else None
    name = node.operands[0] if isinstance(node, Metadata) and node.operands else None
    if name not in ("exec", "exec_lo", "exec_hi") or call.type is not (types.I64 if name == "exec" else types.I32):
        raise call.error(f"{call.intrinsic} is supported only for exec as an i64, and exec_lo or exec_hi as an i32")
    lanes = emit.resize(_ballot(emit, Constant(types.I1, 1)), types.I64)
    return emit.high_half(lanes) if name == "exec_hi" else emit.resize(lanes, call.type)


def _cast(emit: Emitter, call: Instruction) -> Value:
    return emit.cast(Op.ADDRSPACECAST, call.operands[0], call.type)


def _divide(emit: Emitter, call: Instruction) -> Value:
    return emit.binary(Op.FDIV, call.operands[0], call.operands[1], call.flags)


def _align_bits(emit: Emitter, call: Instruction) -> Value | None:
    arguments = arguments_of(call)
    return emit.apply("llvm.fshr", arguments) if [each.type for each in arguments] == [types.I32] * 3 else None


def _read_clock(emit: Emitter, call: Instruction) -> Value:
    is_steady, target = call.intrinsic == "llvm.readsteadycounter", _target(emit)
    if target.has_opcode("S_MEMTIME"):
        return emit.intrinsic(_PREFIX + ("s.memrealtime" if is_steady else "s.memtime"), types.I64, [])
    if is_steady:
        return emit.intrinsic(_PREFIX + "s.sendmsg.rtn", types.I64, [_word(_REAL_TIME_MESSAGE)])
    if target.generation < 12:
        return emit.resize(_read_field(emit, _SHORT_CYCLES), types.I64)
    # If the high word moved on between its two readings, the low one was 0 at some time between them.
    first, low, second = [_read_field(emit, field) for field in (_HIGH_CYCLES, _LOW_CYCLES, _HIGH_CYCLES)]
    return emit.join(emit.select(emit.compare(Predicate.EQ, first, second), low, _word(0)), second)


def _without_helper_lanes(emit: Emitter, call: Instruction) -> Value:
    """No lane ever runs only to complete its quad."""
    return call.operands[0] if call.intrinsic == "llvm.amdgcn.softwqm" else Constant(types.I1, 1)


def _dead(emit: Emitter, call: Instruction) -> Value:
    return Undefined(call.type, is_poison=False)


def _lowerings() -> dict[str, Lowering]:
    generic: list[tuple[str, Lowering]] = [
        ("get.rounding", _get_rounding),
        ("set.rounding", _set_rounding),
        ("get.fpmode get.fpenv", _get_environment),
        ("set.fpmode set.fpenv", _set_environment),
        ("trap debugtrap ubsantrap amdgcn.endpgm", _end_program),
        ("read_register read_volatile_register", _read_register),
        ("readcyclecounter readsteadycounter", _read_clock),
    ]
    own: list[tuple[str, Lowering]] = [
        (" ".join(_ATOMICS), _atomic),
        ("wave.shuffle", _shuffle),
        ("wqm.vote", _vote_in_quads),
        ("mul.u24 mul.i24", _multiply_24),
        ("rsq.clamp", _clamped_root),
        ("addrspacecast.nonnull", _cast),
        ("fdiv.fast", _divide),
        ("alignbit", _align_bits),
        ("softwqm ps.live live.mask", _without_helper_lanes),
        ("dead s.prefetch.data s.buffer.prefetch.data", _dead),
    ]
    lowerings = {f"llvm.{name}": lowering for names, lowering in generic for name in names.split()}
    return lowerings | {_PREFIX + name: lowering for names, lowering in own for name in names.split()}


_LOWERINGS: Final = _lowerings()

LOWER_INTRINSICS: Final = ModulePass("amdgpu-lower-intrinsics", lower_intrinsics)
