"""The step of `amdgpu-late-codegenprepare` that divides in 32 bits when two 64-bit operands turn out to fit.

    %q = sdiv i64 %a, %b    =>    br (%a | %b) >> 32 == 0, narrow, wide
                                  narrow: udiv i32 ...
                                  wide:   sdiv i64 %a, %b

Indices are mostly small, and the wide route takes three times the instructions, many of them in double precision.
"""

from lanemask.ir import types
from lanemask.ir.analysis.known_bits import KnownBits
from lanemask.ir.builder import Builder, before
from lanemask.ir.constants import Constant
from lanemask.ir.model import Block, Function, Instruction, Value
from lanemask.ir.opcodes import Op, Predicate
from lanemask.ir.passes.legalize.division import is_remainder, is_signed_division


def bypass_divisions(function: Function, divisions: list[Instruction]) -> None:
    """`divisions` are those of i64, in the order of the code. All those of the same operands share one branch."""
    known = KnownBits(function)
    groups: dict[tuple[Block, Value, Value, bool], list[Instruction]] = {}
    for division in divisions:
        dividend, divisor = division.operands
        is_narrow = known.sign_bits(dividend) > 32 and known.sign_bits(divisor) > 32
        is_narrow = is_narrow or (known.maximum(dividend) | known.maximum(divisor)) >> 32 == 0
        is_wide = (known.ones(dividend) | known.ones(divisor)) >> 32 != 0
        if is_narrow or isinstance(divisor, Constant):
            continue
        is_signed = is_signed_division(division.opcode)
        if not is_signed and known.maximum(dividend) >> 32 == 0:
            _divide_word(division)
        elif not is_wide:
            groups.setdefault((division.block, dividend, divisor, is_signed), []).append(division)
    for group in reversed(groups.values()):  # so that no instruction moves twice
        _bypass(function, group)


def _divide_word(division: Instruction) -> None:
    """A dividend of 32 bits needs no branch: a divisor that has more goes into it no times."""
    build = before(division)
    dividend, divisor = build.resize(division.operands[0], types.I32), division.operands[1]
    high = build.resize(build.with_constant(Op.LSHR, divisor, 32), types.I32)
    never_zero = build.binary(Op.OR, build.resize(divisor, types.I32), high)
    result = build.binary(division.opcode, dividend, never_zero)
    zero = Constant(types.I32, 0)
    chosen = build.select(
        build.compare(Predicate.EQ, high, zero), result, dividend if is_remainder(division.opcode) else zero
    )
    division.replace_with(build.resize(chosen, types.I64))


def _bypass(function: Function, group: list[Instruction]) -> None:
    head, operands = group[0].block, group[0].operands.copy()
    narrow, wide = function.add_block("division.narrow"), function.add_block("division.wide")
    join = head.split_before(group[0], "division.end")
    build = Builder(head)
    build.position = group[0].position
    both = build.emit(Op.FREEZE, types.I64, [build.binary(Op.OR, operands[0], operands[1])])
    high = build.resize(build.with_constant(Op.LSHR, both, 32), types.I32)
    build.branch(build.compare(Predicate.EQ, high, Constant(types.I32, 0)), narrow, wide)
    build.move_to_end(narrow)
    dividend, divisor = build.resize(operands[0], types.I32), build.resize(operands[1], types.I32)
    for division in group:
        short = build.binary(Op.UREM if is_remainder(division.opcode) else Op.UDIV, dividend, divisor)
        division.detach()
        wide.insert(division)
        result = Builder(join, join.first).phi(types.I64)
        division.replace_uses(result)
        result.set_incoming([build.resize(short, types.I64), division], [narrow, wide])
    build.jump(join)
    Builder(wide).jump(join)
