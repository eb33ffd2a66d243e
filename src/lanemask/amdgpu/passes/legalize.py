"""What the AMDGPU selector takes, and the passes that rewrite everything else.

`ir.passes.legalize.driver` and `ir.passes.expand_atomics` say what the passes need and leave. Beyond their generic
expansions, divisions and elementary functions are built on the hardware's approximations, and the intrinsics that move
a value between lanes are split into 32-bit ones.

    %r = readlane(i64 %v, i32 %lane)   =>   %r.low = readlane(i32 %v.low, i32 %lane)
                                            %r.high = readlane(i32 %v.high, i32 %lane)
"""

from typing import Final

from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import WIDTHS
from lanemask.amdgpu.occupancy import vector_register_limit
from lanemask.amdgpu.passes.expand_division import expand_division
from lanemask.amdgpu.passes.expand_math import expand_fdiv, expand_function, split_exponent
from lanemask.amdgpu.select.atomics import has_instruction
from lanemask.amdgpu.select.indexing import tuple_width
from lanemask.amdgpu.target import REGION, subtarget_of_ir
from lanemask.core.passes import Form
from lanemask.ir import types
from lanemask.ir.analysis.seems_uniform import seems_uniform
from lanemask.ir.constants import Aggregate, Constant, Undefined
from lanemask.ir.layout import align_up
from lanemask.ir.model import Function, Instruction, Value
from lanemask.ir.opcodes import Flag, Op, Rmw
from lanemask.ir.passes.expand_atomics import expand_atomics
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.passes.legalize.driver import legalize
from lanemask.ir.passes.legalize.emitter import Emitter
from lanemask.ir.passes.legalize.floats import pass_on_nan
from lanemask.ir.passes.legalize.rules import Rules, arguments_of, operation_name
from lanemask.ir.target import Space
from lanemask.ir.types import Type


def _names(opcodes: str, intrinsics: str) -> frozenset[str]:
    return frozenset(opcodes.split() + ["llvm." + name for name in intrinsics.split()])


_EXTREMES_AND_SATURATION: Final = "smin smax umin umax uadd.sat usub.sat sadd.sat ssub.sat"
_ON_I32: Final = _names(
    "",
    f"{_EXTREMES_AND_SATURATION} abs ctlz cttz ctpop bitreverse bswap fshl fshr uadd.with.overflow usub.with.overflow",
)
_ON_FLOATS: Final = _names(
    "fadd fsub fmul fneg fcmp", "fabs fma fmuladd minnum maxnum floor ceil trunc rint canonicalize copysign"
)
_ON_HALF_PAIRS: Final = _names("phi select fadd fsub fmul fneg", "fabs fma fmuladd minnum maxnum")
_ON_FLOAT_PAIRS: Final = _names("fadd fsub fmul fneg", "fma fmuladd")
_PROPAGATING_EXTREMES: Final = _names("", "minimum maximum")
_ON_I16_PAIRS: Final = _names("phi select add sub mul shl lshr ashr and or xor", _EXTREMES_AND_SATURATION)

# The intrinsics that only move bits between lanes, and the positions of the operands that hold those bits.
_LANE_MOVES: Final = {
    "llvm.amdgcn.readfirstlane": [0],
    "llvm.amdgcn.readlane": [0],
    "llvm.amdgcn.writelane": [0, 2],
    "llvm.amdgcn.mov.dpp": [0],
    "llvm.amdgcn.mov.dpp8": [0],
    "llvm.amdgcn.update.dpp": [0, 1],
    "llvm.amdgcn.permlane16": [0, 1],
    "llvm.amdgcn.permlanex16": [0, 1],
    "llvm.amdgcn.permlane64": [0],
    "llvm.amdgcn.set.inactive": [0, 1],
}
_FEWEST_INDEXED: Final = 6
_NOT_REMOTE: Final = "amdgpu.no.remote.memory"
_NOT_FINE_GRAINED: Final = "amdgpu.no.fine.grained.memory"
_FLOAT_ATOMICS: Final = (Rmw.FADD, Rmw.FMIN, Rmw.FMAX)
_PCIE_ATOMICS: Final = (Rmw.XCHG, Rmw.ADD)  # with compare-and-swap, all that the bus to a host or a peer carries
_OTHER_INTEGER_ATOMICS: Final = (
    Rmw.SUB,
    Rmw.AND,
    Rmw.OR,
    Rmw.XOR,
    Rmw.MAX,
    Rmw.MIN,
    Rmw.UMAX,
    Rmw.UMIN,
    Rmw.UINC_WRAP,
    Rmw.UDEC_WRAP,
)


def _is_native_float(type: Type) -> bool:
    return type is types.FLOAT or type is types.DOUBLE or type is types.HALF


class GcnRules(Rules):
    def __init__(self, function: Function) -> None:
        self.target = subtarget_of_ir(function.module)
        self._has_minimum = self.target.has_opcode("V_MINIMUM_F32_e64")

    def keeps(self, instruction: Instruction) -> bool:
        opcode, source, result = instruction.opcode, instruction.operands[0].type, instruction.type
        if opcode == Op.FPEXT or opcode == Op.FPTRUNC:
            return _is_native_float(source) and _is_native_float(result) and types.FLOAT in (source, result)
        if opcode == Op.FPTOSI or opcode == Op.FPTOUI:
            return result is types.I32 and source.bits >= 32
        if opcode == Op.SITOFP or opcode == Op.UITOFP:
            return source is types.I32 and result.bits >= 32
        name = operation_name(instruction)
        if name in _PROPAGATING_EXTREMES:
            return self._has_minimum and _is_native_float(source)
        if _is_native_float(source):
            return name in _ON_FLOATS or (name == "llvm.ldexp" and instruction.operands[1].type is types.I32)
        return source is types.I32 and name in _ON_I32

    def piece_length(self, instruction: Instruction) -> int:
        element, name = instruction.type.element, operation_name(instruction)
        if element is types.HALF:
            is_packed = name in _ON_HALF_PAIRS or (self._has_minimum and name in _PROPAGATING_EXTREMES)
        elif element is types.FLOAT:
            is_packed = name in _ON_FLOAT_PAIRS and self.target.has_opcode("V_PK_FMA_F32")
        else:
            is_packed = element is types.I16 and name in _ON_I16_PAIRS
        return 2 if is_packed else 1

    def keeps_index(self, instruction: Instruction) -> bool:
        """An indexed move needs one index for the wave. Few elements, or constant ones, do better with selects."""
        vector, index = instruction.operands[0], instruction.operands[-1]
        if vector.type.element.bits != 32 or not _FEWEST_INDEXED <= vector.type.count <= WIDTHS[-1]:
            return False
        if 2 * tuple_width(vector.type.count) > vector_register_limit(self.target, instruction.block.function, True):
            return False  # the whole vector must be in registers at once, where selects can spill it
        is_table = instruction.opcode == Op.EXTRACTELEMENT and isinstance(vector, Aggregate)
        return not is_table and (index.type is types.I32 or index.type is types.I64) and seems_uniform(index)

    def expand(self, emit: Emitter, instruction: Instruction) -> Value | None:
        opcode, name = instruction.opcode, instruction.intrinsic
        if Op.UDIV <= opcode <= Op.SREM:
            return expand_division(emit, self, instruction) if instruction.type.bits >= 32 else None
        if opcode == Op.FDIV:
            return expand_fdiv(emit, instruction)
        if name in _LANE_MOVES:
            return None if instruction.type is types.I32 else _move_by_words(emit, instruction)
        if opcode != Op.CALL or len(instruction.operands) < 2 or not _is_native_float(instruction.operands[0].type):
            return None
        return _float_intrinsic(emit, instruction, self._has_minimum) or expand_function(
            emit, instruction, self.target.generation
        )

    def keeps_atomic(self, instruction: Instruction) -> bool:
        type, operation = instruction.operands[1].type, instruction.variant
        is_word = (type is types.I32 or type is types.I64) and instruction.align * 8 >= type.bits
        if instruction.opcode == Op.CMPXCHG or operation in _PCIE_ATOMICS:
            return is_word
        if operation in _OTHER_INTEGER_ATOMICS:
            return is_word and (_NOT_REMOTE in instruction.metadata or self._reaches_its_memory(instruction))
        size = instruction.block.function.module.layout.store_size(type)
        if operation not in _FLOAT_ATOMICS or instruction.align < size or not has_instruction(self.target, instruction):
            return False
        return self._reaches_its_memory(instruction)

    def _reaches_its_memory(self, atomic: Instruction) -> bool:
        """It may do nothing on fine-grained memory. On gfx942 and gfx12 that holds only of remote, system-wide ones."""
        if atomic.pointer.type.address_space in (Space.SHARED, REGION) or _NOT_FINE_GRAINED in atomic.metadata:
            return True
        is_on_device = atomic.scope not in ("", "one-as") or _NOT_REMOTE in atomic.metadata
        return is_on_device and (self.target.generation >= 12 or self.target.has(Feature.GFX940_INSTRUCTIONS))

    def private_test(self, emit: Emitter, atomic: Instruction) -> Value | None:
        """The hardware drops a flat atomic of 64 bits whose address is in scratch."""
        if atomic.pointer.type is not types.PTR or _excludes_private(atomic):
            return None
        is_wide = atomic.block.function.module.layout.bits(atomic.operands[1].type) == 64
        return emit.intrinsic("llvm.amdgcn.is.private", types.I1, [atomic.pointer]) if is_wide else None


def _excludes_private(access: Instruction) -> bool:
    excluded = access.metadata.get("noalias.addrspace")
    bounds = [] if excluded is None else [bound.bits for bound in excluded.operands if isinstance(bound, Constant)]
    return any(bounds[index] <= Space.PRIVATE < bounds[index + 1] for index in range(0, len(bounds) - 1, 2))


def _float_intrinsic(emit: Emitter, call: Instruction, avoids_any_nan: bool) -> Value | None:
    """Those that the hardware nearly has. Its minimum and maximum already put -0 below +0."""
    name, arguments = call.intrinsic, arguments_of(call)
    if name == "llvm.frexp":
        significand, exponent = split_exponent(emit, arguments[0])
        return emit.pair(significand, emit.resize(exponent, call.type.fields[1], is_signed=True))
    if name == "llvm.is.fpclass":
        return emit.intrinsic("llvm.amdgcn.class", types.I1, arguments)
    if name in ("llvm.minimum", "llvm.maximum", "llvm.minimumnum", "llvm.maximumnum"):
        if name.endswith("num") and not call.flags & Flag.NNAN and not avoids_any_nan:
            arguments = [emit.apply("llvm.canonicalize", [argument]) for argument in arguments]
        extreme = emit.intrinsic("llvm.minnum" if "min" in name else "llvm.maxnum", call.type, arguments, call.flags)
        is_done = name.endswith("num") or call.flags & Flag.NNAN
        return extreme if is_done else pass_on_nan(emit, arguments[0], arguments[1], extreme)
    return None


def _move_by_words(emit: Emitter, call: Instruction) -> Value | None:
    type, layout = call.type, call.block.function.module.layout
    if type.is_aggregate:
        return None
    exact = types.integer(layout.bits(type))
    padded = types.integer(align_up(exact.bits, 32))
    words = types.vector(types.I32, padded.bits // 32)
    addresses = type.with_scalar(types.integer(layout.bits(type.scalar))) if type.scalar.is_pointer else type
    positions = _LANE_MOVES[call.intrinsic]
    arguments = arguments_of(call)
    for position in positions:
        bits = emit.cast(Op.BITCAST, emit.cast(Op.PTRTOINT, arguments[position], addresses), exact)
        arguments[position] = emit.cast(Op.BITCAST, emit.resize(bits, padded), words)
    result: Value = Undefined(words)
    for index in range(words.count):
        operands = [emit.extract_element(v, index) if i in positions else v for i, v in enumerate(arguments)]
        result = emit.insert_element(result, emit.repeat(types.I32, operands), index)
    bits = emit.resize(emit.cast(Op.BITCAST, result, padded), exact)
    return emit.cast(Op.INTTOPTR, emit.cast(Op.BITCAST, bits, addresses), type)


def _expand_atomics(function: Function) -> None:
    expand_atomics(function, GcnRules(function))


def _legalize(function: Function) -> None:
    legalize(function, GcnRules(function))


EXPAND_ATOMICS: Final = FunctionPass("atomic-expand", _expand_atomics)
LEGALIZE: Final = FunctionPass("amdgpu-legalize", _legalize, gives=Form.LEGAL)
