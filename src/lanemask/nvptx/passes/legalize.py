"""What the NVPTX selector takes, and the passes that rewrite everything else.

`ir.passes.legalize.driver` and `ir.passes.expand_atomics` say what the passes need and leave. An operation is kept
exactly when the table of opcodes has an instruction for it on this processor.

    %s = fadd bfloat %a, %b    =>    on sm_80, an fadd of floats between an fpext and an fptrunc
"""

import math
from typing import Final

from lanemask.core.passes import Form
from lanemask.ir import types
from lanemask.ir.constants import Constant
from lanemask.ir.floats import encode
from lanemask.ir.model import Function, Instruction, Value
from lanemask.ir.opcodes import Flag, Op, Rmw, is_float_conversion, is_fusable
from lanemask.ir.passes.expand_atomics import expand_atomics
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.passes.legalize.driver import legalize
from lanemask.ir.passes.legalize.emitter import Emitter
from lanemask.ir.passes.legalize.rules import Rules
from lanemask.ir.target import Space
from lanemask.ir.types import Type
from lanemask.nvptx.select.atomics import update_name
from lanemask.nvptx.select.floats import arithmetic_name, conversion_name, float_name
from lanemask.nvptx.select.intrinsics import recipe_for
from lanemask.nvptx.target import ptx_target

# The instructions for these are too coarse for anything but `afn`.
_APPROXIMATED: Final = ("llvm.sin", "llvm.cos", "llvm.log2", "llvm.tanh")
_BITWISE: Final = (Op.PHI, Op.SELECT, Op.AND, Op.OR, Op.XOR)
_EXPONENTIAL_FACTORS: Final = {"llvm.exp": math.log2(math.e), "llvm.exp10": math.log2(10)}
_LOGARITHM_FACTORS: Final = {"llvm.log": math.log(2), "llvm.log10": math.log10(2)}


class PtxRules(Rules):
    def __init__(self, function: Function) -> None:
        self.target = ptx_target(function.module)

    def keeps(self, instruction: Instruction) -> bool:
        opcode, source = instruction.opcode, instruction.operands[0].type
        if is_float_conversion(opcode):
            return self.target.has(conversion_name(instruction))
        if opcode == Op.CALL:
            return self._has_intrinsic(instruction, source)
        if source.bits >= 32:
            return opcode != Op.FREM
        if opcode == Op.FCMP:
            return self.target.has("SETP_" + float_name(source))
        return self._has_arithmetic(opcode, source)

    def piece_length(self, instruction: Instruction) -> int:
        opcode, element = instruction.opcode, instruction.type.element
        if opcode in _BITWISE and (element.bits == 8 or element.bits == 16):
            return 32 // element.bits
        if element.bits != 16:
            return 1
        pair = types.vector(element, 2)
        if opcode == Op.CALL:
            return 2 if instruction.operands[0].type.scalar is element and self._has_intrinsic(instruction, pair) else 1
        is_packed = self.target.has("ADD16x2") if opcode == Op.ADD else self._has_arithmetic(opcode, pair)
        return 2 if is_packed else 1

    def expand(self, emit: Emitter, instruction: Instruction) -> Value | None:
        if instruction.opcode != Op.CALL:
            return None
        if instruction.flags & Flag.AFN and instruction.type is types.FLOAT:
            return _approximate(emit, instruction)
        if instruction.intrinsic == "llvm.cttz" and instruction.type.bits >= 32:
            reversed_bits = emit.apply("llvm.bitreverse", instruction.operands[:1])
            return emit.apply("llvm.ctlz", [reversed_bits, instruction.operands[1]])
        return None

    def multiply_high(self, emit: Emitter, left: Value, right: Value) -> Value:
        return emit.apply("llvm.nvvm.mulhi.ull", [left, right])

    def keeps_atomic(self, instruction: Instruction) -> bool:
        type = instruction.operands[1].type
        bits = instruction.block.function.module.layout.bits(type)
        if instruction.align * 8 < bits:
            return False
        if instruction.opcode == Op.CMPXCHG:
            return bits == 32 or bits == 64 or (bits == 128 and self.has_wide_swap())
        if instruction.variant == Rmw.XCHG and not type.is_integer:
            return False
        return self.target.has(update_name(instruction, bits, Space.FLAT))

    def has_wide_swap(self) -> bool:
        return self.target.has("ATOM_CAS_B128")

    def _has_arithmetic(self, opcode: int, type: Type) -> bool:
        return (is_fusable(opcode) or opcode == Op.FNEG) and self.target.has(arithmetic_name(opcode, type))

    def _has_intrinsic(self, call: Instruction, type: Type) -> bool:
        name = call.intrinsic
        if name in _APPROXIMATED and not call.flags & Flag.AFN:
            return False
        recipe = recipe_for(name, type)
        return recipe is not None and self.target.supports(recipe.needs)


def _approximate(emit: Emitter, call: Instruction) -> Value | None:
    """The other elementary functions, from those that the hardware approximates."""
    name, number, flags = call.intrinsic, call.operands[0], call.flags
    if name in _EXPONENTIAL_FACTORS:
        return emit.intrinsic("llvm.exp2", call.type, [_times(emit, number, _EXPONENTIAL_FACTORS[name])], flags)
    if name in _LOGARITHM_FACTORS:
        return _times(emit, emit.intrinsic("llvm.log2", call.type, [number], flags), _LOGARITHM_FACTORS[name])
    if name == "llvm.tan":
        sine, cosine = [emit.intrinsic(part, call.type, [number], flags) for part in ("llvm.sin", "llvm.cos")]
        return emit.binary(Op.FDIV, sine, cosine, flags)
    return None


def _times(emit: Emitter, number: Value, factor: float) -> Value:
    return emit.fmul(number, Constant(number.type, encode(number.type, factor)))


def _expand_atomics(function: Function) -> None:
    expand_atomics(function, PtxRules(function))


def _legalize(function: Function) -> None:
    legalize(function, PtxRules(function))


EXPAND_ATOMICS: Final = FunctionPass("atomic-expand", _expand_atomics)
LEGALIZE: Final = FunctionPass("nvptx-legalize", _legalize, gives=Form.LEGAL)
