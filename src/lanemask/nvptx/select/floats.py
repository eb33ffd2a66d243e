"""Floating-point arithmetic, comparisons and conversions.

ptxas may fuse a `mul` and an `add` that have no rounding suffix, so only operations that may contract go without `.rn`.
"""

from typing import Final

from lanemask.ir import types
from lanemask.ir.constants import float_constant, same_value
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Flag, Op, Predicate
from lanemask.ir.types import Type
from lanemask.mir.model import Operand, immediate
from lanemask.nvptx.isa import table
from lanemask.nvptx.isa.modifiers import Comparison, Mode
from lanemask.nvptx.select.integers import COMPARISONS, foldable
from lanemask.nvptx.select.selector import Selector
from lanemask.nvptx.select.writer import ZERO

_SCALAR_NAMES: Final = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
_KEEPING_DENORMALS: Final = ("CVT_f64_f32", "CVT_f32_f64")  # unless they are told to flush those of `float`
_FAMILIES: Final = {Op.FADD: "FADD", Op.FSUB: "FSUB", Op.FMUL: "FMUL"}
_FUSED: Final = {name + pair: f"FMA_{name.upper()}{pair}" for name in _SCALAR_NAMES.values() for pair in ("", "x2")}


def float_name(type: Type) -> str:
    """Such as "f32" or "bf16x2"; "" for a type that PTX lacks."""
    if type.is_vector:
        return _SCALAR_NAMES.get(type.element.text, "") + "x2"
    return _SCALAR_NAMES.get(type.text, "")


def arithmetic_name(opcode: int, type: Type, may_contract: bool = True) -> str:
    """The family of an fadd, an fsub, an fmul or an fneg."""
    if opcode == Op.FNEG:
        return ("FNEG" if type.bits >= 32 else "FNEG_H") + float_name(type)
    return _FAMILIES[opcode] + ("" if may_contract else "_rn") + float_name(type)


def conversion_name(cast: Instruction) -> str:
    source, result = cast.operands[0].type, cast.type
    sign = "s" if cast.opcode == Op.FPTOSI or cast.opcode == Op.SITOFP else "u"
    source_name = float_name(source) if source.is_float else f"{sign}{source.bits}"
    return f"CVT_{float_name(result) if result.is_float else f'{sign}{result.bits}'}_{source_name}"


def select_arithmetic(select: Selector, instruction: Instruction) -> None:
    may_contract = _may_contract(select, instruction)
    if may_contract and instruction.opcode != Op.FMUL and _select_fused(select, instruction):
        return
    left, right = instruction.operands[0], instruction.operands[1]
    name = arithmetic_name(instruction.opcode, instruction.type, may_contract)
    select.define(instruction, _compute(select, name, [select.operand(left), select.operand(right)], left.type))


def _may_contract(select: Selector, instruction: Instruction) -> bool:
    setting = select.target.options.fp_contract
    return instruction.flags & Flag.CONTRACT != 0 if setting == "on" else setting == "fast"


def _select_fused(select: Selector, total: Instruction) -> bool:
    """a * b + c, a * b - c and c - a * b are each one `fma`."""
    for index in range(2):
        product = foldable(total, total.operands[index], Op.FMUL)
        if product is None or not _may_contract(select, product):
            continue
        left, right = product.operands[0], product.operands[1]
        addend = total.operands[1 - index]
        is_difference = total.opcode == Op.FSUB
        sources = [
            _negated(select, left) if is_difference and index == 1 else select.operand(left),
            select.operand(right),
            _negated(select, addend) if is_difference and index == 0 else select.operand(addend),
        ]
        select.define(total, _compute(select, _FUSED[float_name(total.type)], sources, total.type))
        return True
    return False


def select_negation(select: Selector, negation: Instruction) -> None:
    select.define(negation, _negated(select, negation.operands[0]))


def _negated(select: Selector, value: Value) -> Operand:
    family = table.family(arithmetic_name(Op.FNEG, value.type))
    sources = [select.operand(value), ZERO] if family.flushes else [select.operand(value)]
    return select.emit_family(family, sources).result.use()


def select_division(select: Selector, division: Instruction) -> None:
    dividend, divisor = division.operands
    is_double = division.type is types.DOUBLE
    is_approximate = division.flags & Flag.AFN != 0
    if same_value(float_constant(division.type, 1.0), dividend):
        name = "FRCP64r" if is_double else "RCP_APPROX_F32_r" if is_approximate else "FRCP32r_prec"
        sources = [select.operand(divisor)]
    else:
        name = "FDIV64" if is_double else "DIV_APPROX_F32_" if is_approximate else "FDIV32_prec"
        sources = [select.operand(dividend), select.operand(divisor)]
    select.define(division, _compute(select, name, sources, division.type))


def select_comparison(select: Selector, compare: Instruction) -> None:
    predicate = compare.variant
    if predicate == Predicate.FALSE or predicate == Predicate.TRUE:
        select.define(compare, immediate(-1 if predicate == Predicate.TRUE else 0))
        return
    if predicate == Predicate.ORD or predicate == Predicate.UNO:
        mode = Comparison.ORDERED if predicate == Predicate.ORD else Comparison.UNORDERED
    else:
        mode = COMPARISONS[predicate & ~Predicate.UNORDERED]
        mode += Comparison.UNORDERED_TOO if predicate & Predicate.UNORDERED else 0
    left, right = compare.operands
    sources = [select.operand(left), select.operand(right), immediate(mode)]
    select.define(compare, _compute(select, "SETP_" + float_name(left.type), sources, left.type))


def select_conversion(select: Selector, cast: Instruction) -> None:
    if cast.opcode == Op.FPEXT:
        mode = Mode.EXACT
    else:
        mode = Mode.TO_NEAREST if cast.type.is_float else Mode.TO_INTEGER_TOWARD_ZERO
    name = conversion_name(cast)
    if name in _KEEPING_DENORMALS:
        mode |= select.flush_mode
    select.define(cast, select.compute(name, [select.operand(cast.operands[0]), immediate(mode)]))


def _compute(select: Selector, name: str, sources: list[Operand], type: Type) -> Operand:
    """Adds the flush flag if the family has one. A function's denormal mode concerns only `float`."""
    family = table.family(name)
    if family.flushes:
        sources.append(select.flush if type is types.FLOAT else ZERO)
    return select.emit_family(family, sources).result.use()
