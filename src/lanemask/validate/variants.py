"""Rewrites IR into programs that show how far its own semantics leave the results open.

`add_noise` moves every float operation that need not be correctly rounded by a few units in the last place, which is
Monte Carlo arithmetic. `shuffle_accesses` lets a random half of the work-items make each store and atomic first.
`vary_nans` gives each NaN that arithmetic makes another sign and payload. All come in mirrored pairs, so a close
decision that one of a pair leaves alone is flipped by the other.
"""

import random
import re
from typing import Final

from lanemask.ir import types
from lanemask.ir.builder import Builder, before
from lanemask.ir.constants import Constant, float_constant, splat
from lanemask.ir.model import Instruction, Module, Value
from lanemask.ir.opcodes import Flag, Op, Predicate, Rmw
from lanemask.ir.target import Space

_NOISE_ULPS: Final = 4
_FRACTION_BITS: Final = {types.HALF: 10, types.BFLOAT: 7, types.FLOAT: 23, types.DOUBLE: 52}
_LOOSE_FLAGS: Final = Flag.CONTRACT | Flag.REASSOC | Flag.ARCP | Flag.AFN
_SUMS: Final = (Op.FADD, Op.FSUB)
_ARITHMETIC: Final = (*_SUMS, Op.FMUL, Op.FDIV)
_INEXACT_INTRINSIC: Final = re.compile(
    r"\.(fmuladd|exp|exp2|exp10|log|log2|log10|powi?|a?sinh?|a?cosh?|a?tanh?|atan2|approx|full|rcp|rsq|fdiv|fdot2)\b"
    r"|amdgcn\.sqrt"
)
_EXACT_INTRINSIC: Final = re.compile(
    r"llvm\.(fma|sqrt|(min|max)(num|imum|imumnum)|canonicalize|floor|ceil|trunc|rint|nearbyint|round|roundeven|ldexp)$"
    r"|llvm\.vector\.reduce\.f"
)
_IDS: Final = {
    "amdg": ("llvm.amdgcn.workitem.id.x", "llvm.amdgcn.workitem.id.y", "llvm.amdgcn.workgroup.id.x"),
    "nvpt": ("llvm.nvvm.read.ptx.sreg.tid.x", "llvm.nvvm.read.ptx.sreg.tid.y", "llvm.nvvm.read.ptx.sreg.ctaid.x"),
}


def add_noise(module: Module, seed: int, is_mirrored: bool) -> bool:
    """Whether there was anything to move. With seed 0 all results move the same way."""
    choices = random.Random(seed)
    loose = [instruction for instruction in _instructions(module) if _is_loose(instruction)]
    # These may round an operand on the way.
    rounding = {each for each in loose if each.opcode in (Op.CALL, Op.FREM, Op.ATOMICRMW) or _may_hide_noise(each)}
    for instruction in loose:
        if instruction in rounding:
            index = 1 if instruction.opcode == Op.ATOMICRMW else 0
            if instruction.operands[index].type.scalar in _FRACTION_BITS:
                moved = _moved(before(instruction), instruction.operands[index], choices if seed else None, is_mirrored)
                instruction.set_operand(index, moved)
        if instruction.opcode != Op.ATOMICRMW:
            builder = before(instruction)
            exact = instruction.block.insert(instruction.clone(instruction.operands.copy()), instruction)
            instruction.replace_with(_moved(builder, exact, choices if seed else None, is_mirrored))
    return bool(loose)


def vary_nans(module: Module, seed: int, is_mirrored: bool) -> bool:
    """Whether there was any arithmetic. The two NaNs are quiet, and differ in all other bits that a NaN may choose."""
    choices = random.Random(seed)
    makers = [instruction for instruction in _instructions(module) if _chooses_nan(instruction)]
    for instruction in makers:
        type, builder = instruction.type, before(instruction)
        ones, payload = (1 << type.scalar.bits) - 1, (1 << _FRACTION_BITS[type.scalar] - 1) - 1
        is_plain = is_mirrored != (seed > 0 and choices.random() < 0.5)
        nan = splat(type, ones >> 1 ^ payload if is_plain else ones)
        result = instruction.block.insert(instruction.clone(instruction.operands.copy()), instruction)
        instruction.replace_with(builder.select(builder.compare(Predicate.UNO, result, result), nan, result))
    return bool(makers)


def shuffle_accesses(module: Module, seed: int, is_mirrored: bool) -> bool:
    """Whether there was any access that work-items could race for."""
    choices = random.Random(seed)
    writes = [
        instruction
        for instruction in _instructions(module)
        if instruction.opcode in (Op.STORE, Op.ATOMICRMW, Op.CMPXCHG)
        and instruction.pointer.type.address_space != Space.PRIVATE
    ]
    for write in reversed(writes):
        is_first = _coin(before(write), _IDS[module.triple[:4]], choices)
        head, function = write.block, write.block.function
        tail = head.split_before(write)
        arms = [function.add_block(), function.add_block()]
        Builder(head).branch(is_first, *(arms[::-1] if is_mirrored else arms))
        copies = [arm.insert(write.clone(write.operands.copy())) for arm in arms]
        for arm in arms:
            Builder(arm).jump(tail)
        if write.use_count:
            phi = before(write).phi(write.type)
            phi.set_incoming([*copies], arms)
            write.replace_uses(phi)
        write.erase()
    return bool(writes)


def tiny_floats_are_open(module: Module) -> bool:
    """Whether the sign of a zero, or the flushing of a subnormal, may be the compiler's choice."""
    attributes = [item for function in module.definitions() for item in function.attributes.strings.items()]
    return any(
        (key.startswith("denormal-fp-math") and value not in ("ieee", "ieee,ieee"))
        or (key == "no-signed-zeros-fp-math" and value == "true")
        for key, value in attributes
    ) or any(
        instruction.flags & (Flag.NSZ | Flag.AFN) or instruction.intrinsic in ("llvm.minnum", "llvm.maxnum")
        for instruction in _instructions(module)
    )


def _instructions(module: Module) -> list[Instruction]:
    return [instruction for function in module.definitions() for instruction in function.instructions()]


def _chooses_nan(instruction: Instruction) -> bool:
    """Moves, negations, `fabs` and `copysign` keep a NaN's payload."""
    if instruction.type.scalar not in _FRACTION_BITS:
        return False
    if instruction.opcode in (*_ARITHMETIC, Op.FREM, Op.FPTRUNC, Op.FPEXT):
        return True
    return bool(_EXACT_INTRINSIC.match(instruction.intrinsic) or _INEXACT_INTRINSIC.search(instruction.intrinsic))


def _is_loose(instruction: Instruction) -> bool:
    if instruction.type.scalar not in _FRACTION_BITS:
        return False
    if instruction.opcode in _ARITHMETIC or instruction.intrinsic in ("llvm.sqrt", "llvm.fma"):
        return bool(instruction.flags & _LOOSE_FLAGS) or "fpmath" in instruction.metadata or _may_fuse(instruction)
    if instruction.opcode == Op.ATOMICRMW:
        return instruction.variant in (Rmw.FADD, Rmw.FSUB)
    return instruction.opcode == Op.FREM or _INEXACT_INTRINSIC.search(instruction.intrinsic) is not None


def _may_hide_noise(instruction: Instruction) -> bool:
    """A sum that cancels shows none if its terms have none, though they may be regrouped, or both have the same."""
    if instruction.opcode not in _SUMS:
        return False
    is_of_loose_terms = all(isinstance(term, Instruction) and _is_loose(term) for term in instruction.operands)
    return is_of_loose_terms or bool(instruction.flags & Flag.REASSOC)


def _may_fuse(instruction: Instruction) -> bool:
    """Whether the compilation's options let this product and a sum, or this sum and a product, round only once."""
    if instruction.block.function.module.target.options.fp_contract != "fast":
        return False
    if instruction.opcode == Op.FMUL:
        return True  # a sum may come to use it through vectors, negations and phis that the passes remove
    products = [value for value in instruction.operands if isinstance(value, Instruction) and value.opcode == Op.FMUL]
    return instruction.opcode in _SUMS and bool(products)


def _moved(builder: Builder, value: Value, choices: random.Random | None, is_mirrored: bool) -> Value:
    """`value` times a little more or less than 1, as one of its own bits decides. Zeros and infinities stay."""
    type = value.type
    step = _NOISE_ULPS * 2.0 ** -_FRACTION_BITS[type.scalar] * (-1 if is_mirrored else 1)
    if choices is None:
        return builder.binary(Op.FMUL, value, float_constant(type, 1 + step))
    step *= choices.choice((-1, 1))
    integers = type.with_scalar(types.integer(type.scalar.bits))
    # A low bit would differ between the two of a pair, which would then no longer mirror each other.
    mask = splat(integers, 1 << _FRACTION_BITS[type.scalar] - choices.randint(1, 4))
    bit = builder.binary(Op.AND, builder.cast(Op.BITCAST, value, integers), mask)
    is_set = builder.compare(Predicate.EQ, bit, mask)
    factor = builder.select(is_set, float_constant(type, 1 + step), float_constant(type, 1 - step))
    return builder.binary(Op.FMUL, value, factor)


def _coin(builder: Builder, ids: tuple[str, ...], choices: random.Random) -> Value:
    """True for a random half of the work-items, by multiply-shift hashing of their ids."""
    total: Value = Constant(types.I32, choices.getrandbits(32))
    for name in ids:
        term = builder.with_constant(Op.MUL, builder.intrinsic(name, types.I32, []), choices.getrandbits(32) | 1)
        total = builder.binary(Op.ADD, total, term)
    return builder.compare(Predicate.UGT, total, Constant(types.I32, 1 << 31))
