"""Integers of any width: arithmetic, comparisons, casts and intrinsics."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, reduce
from typing import Any, Final

import numpy as np

from lanemask.ir.opcodes import Flag, Predicate
from lanemask.runtime.faults import forbid
from lanemask.runtime.floats import Array
from lanemask.runtime.ir.forms import NATIVE_BITS, Form
from lanemask.runtime.ir.operands import Fixed, Operand, Semantics, moved
from lanemask.runtime.ir.site import Bind, Site, named
from lanemask.runtime.threads import undefined
from lanemask.runtime.threads.state import Lanes
from lanemask.runtime.threads.undefined import Function

Test = Callable[..., Any]  # of a result and its operands

ARITHMETIC: Final[dict[str, Function]] = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
LOGIC: Final[dict[str, Function]] = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
RELATIONS: Final[dict[int, Function]] = {
    Predicate.EQ: np.equal,
    Predicate.NE: np.not_equal,
    Predicate.UGT: np.greater,
    Predicate.UGE: np.greater_equal,
    Predicate.ULT: np.less,
    Predicate.ULE: np.less_equal,
}


def promised(site: Site, broken: dict[int, Test], *always: Test) -> Test | None:
    """The test for poison, from the test for each flag that the instruction may have."""
    tests = [*always, *(test for flag, test in broken.items() if site.instruction.flags & flag)]
    if len(tests) < 2:
        return tests[0] if tests else None
    return lambda *values: reduce(operator.or_, [test(*values) for test in tests])


def _reader(form: Form, is_signed: bool) -> Function:
    return form.signed if is_signed else np.asarray


def _limits(form: Form, is_signed: bool) -> tuple[int, int]:
    return (-(1 << form.bits - 1), form.ones >> 1) if is_signed else (0, form.ones)


def _exact(form: Form, is_signed: bool, *operands: Array) -> list[Array]:
    """The operands in a type that holds their product."""
    dtype = object if 2 * form.bits > NATIVE_BITS else np.int64 if is_signed else np.uint64
    return [_reader(form, is_signed)(operand).astype(dtype) for operand in operands]


@lru_cache(256)
def _overflow(form: Form, name: str, is_signed: bool) -> Test:
    sign = 1 << form.bits - 1
    least, most = _limits(form, is_signed)
    read = _reader(form, is_signed)

    def of_product(_: Array, a: Array, b: Array) -> Array:
        if form.bits <= NATIVE_BITS and np.abs(np.multiply(read(a), read(b), dtype=np.float64)).max() < sign / 2:
            return np.zeros(1, np.bool_)
        product = np.multiply(*_exact(form, is_signed, a, b))
        return np.asarray((product < least) | (product > most))

    tests: dict[tuple[str, bool], Test] = {
        ("add", False): lambda total, a, _: total & form.ones < a,
        ("sub", False): lambda _, a, b: a < b,
        ("add", True): lambda total, a, b: (total ^ a) & (total ^ b) & sign != 0,
        ("sub", True): lambda total, a, b: (total ^ a) & (a ^ b) & sign != 0,
    }
    return tests.get((name, is_signed), of_product)


def _arithmetic(site: Site) -> None:
    form, name = site.form, site.name
    test = promised(site, {Flag.NUW: _overflow(form, name, False), Flag.NSW: _overflow(form, name, True)})
    site.apply(Semantics(ARITHMETIC[name], undefined.product if name == "mul" else undefined.upward, test))


def _logic(site: Site) -> None:
    test = promised(site, {Flag.DISJOINT: lambda _, a, b: a & b != 0})
    site.apply(Semantics(LOGIC[site.name], undefined.bitwise, test), site.inputs)


def _divide(site: Site) -> None:
    form, is_signed, divisor = site.form, site.name[0] == "s", site.inputs[1]

    def check(lanes: Lanes) -> None:
        forbid(divisor.undefined(lanes), "an uninitialised value is a divisor")
        forbid(divisor.read(lanes) == 0, "a division by zero")

    def unsigned(a: Array, b: Array) -> Array:
        return np.asarray(a // b if site.name.endswith("div") else a % b)

    def signed(a: Array, b: Array) -> Array:
        forbid((a == 1 << form.bits - 1) & (b == form.ones), "a signed division overflows")
        result = unsigned(_magnitude(form, a), _magnitude(form, b))
        return np.where(form.signed(a ^ b if site.name == "sdiv" else a) < 0, -result, result)

    function = signed if is_signed else unsigned
    site.emit(check)
    test = promised(site, {Flag.EXACT: lambda quotient, a, b: quotient * b & form.ones != a})
    site.apply(Semantics(function, is_poison=test))


def _magnitude(form: Form, values: Array) -> Array:
    return np.where(form.signed(values) < 0, -values & form.ones, values)


def _shifts(form: Form) -> dict[str, Function]:
    def bounded(amount: Array) -> Array:
        return np.minimum(amount, form.bits) if form.bits > NATIVE_BITS else amount

    def arithmetic(a: Array, amount: Array) -> Array:
        signed = form.signed(a)
        return np.asarray(
            (signed >> np.minimum(amount, form.bits - 1).astype(signed.dtype)).astype(a.dtype) & form.ones
        )

    return {"shl": lambda a, b: a << bounded(b) & form.ones, "lshr": lambda a, b: a >> bounded(b), "ashr": arithmetic}


def _too_far(form: Form, amount: Operand) -> list[Test]:
    is_known_safe = isinstance(amount, Fixed) and int(amount.values.max()) < form.bits
    return [] if is_known_safe else [lambda _, a, b: b >= form.bits]


def _shift(site: Site) -> None:
    shifts = _shifts(site.form)

    def loses_bits(back: str) -> Test:
        return lambda result, a, b: shifts[back](result, b) != a

    broken = {Flag.NUW: loses_bits("lshr"), Flag.NSW: loses_bits("ashr"), Flag.EXACT: loses_bits("shl")}
    test = promised(site, broken, *_too_far(site.form, site.inputs[1]))
    site.apply(Semantics(shifts[site.name], undefined.steered(1), test))


def comparison(form: Form, predicate: int) -> Function:
    relation = RELATIONS[predicate & ~Predicate.SIGNED]
    return (lambda a, b: relation(form.signed(a), form.signed(b))) if predicate & Predicate.SIGNED else relation


def _compare(site: Site) -> None:
    form = site.inputs[0].form
    test = promised(site, {Flag.SAMESIGN: lambda _, a, b: form.signed(a ^ b) < 0})
    site.apply(Semantics(comparison(form, site.instruction.variant), is_poison=test))


def _resize(site: Site) -> None:
    source, form = site.inputs[0].form, site.form
    broken: dict[int, Test] = {
        Flag.NUW: lambda result, a: source.wrap(result) != a,
        Flag.NSW: lambda result, a: source.wrap(form.signed(result)) != a,
        Flag.NNEG: lambda _, a: source.signed(a) < 0,
    }
    function = source.signed if site.name == "sext" else form.wrap
    site.apply(Semantics(function, moved, promised(site, broken)), site.inputs)


def extreme(form: Form, name: str) -> Function:
    """`smin`, `umax` and so on."""
    pick = np.minimum if name.endswith("min") else np.maximum
    read = _reader(form, name[0] == "s")
    return lambda a, b: form.wrap(pick(read(a), read(b)))


def _absolute(site: Site) -> None:
    form = site.form
    test = (lambda _, a: a == 1 << form.bits - 1) if site.immediate(1) else None
    site.apply(Semantics(lambda a: _magnitude(form, a), is_poison=test), site.numbers[:1])


def _three_way(site: Site) -> None:
    read = _reader(site.inputs[0].form, site.name == "llvm.scmp")
    site.apply(Semantics(lambda a, b: (read(a) > read(b)).astype(np.int8) - (read(a) < read(b))))


def _with_overflow(site: Site) -> None:
    word, form, operands = site.name.split(".")[1], site.inputs[0].form, site.numbers
    function, overflows = ARITHMETIC[word[1:]], _overflow(form, word[1:], word[0] == "s")
    flag = Semantics(lambda a, b: overflows(function(a, b), a, b))
    site.define(
        site.compute(form, Semantics(function, undefined.upward), operands),
        site.compute(replace(form, bits=1), flag, operands),
    )


def _saturated(form: Form, is_signed: bool, exact: Array) -> Array:
    least, most = _limits(form, is_signed)
    return np.clip(exact, least, most)


def _saturating(site: Site) -> None:
    word, form = site.name.split(".")[1], site.form
    is_signed, is_shift = word[0] == "s", word[1:] == "shl"

    def function(a: Array, b: Array) -> Array:
        x, y = _exact(form, is_signed, a, b)
        if is_shift:
            return _saturated(form, is_signed, x << np.minimum(b, form.bits - 1).astype(x.dtype))
        return _saturated(form, is_signed, x + y if word[1:] == "add" else x - (y if is_signed else np.minimum(x, y)))

    test = promised(site, {}, *_too_far(form, site.inputs[1])) if is_shift else None
    site.apply(Semantics(function, is_poison=test))


def _fixed_point(site: Site) -> None:
    """Either way of rounding is allowed. This rounds down."""
    word, form, scale = site.name.split(".")[1], site.form, site.immediate(2)
    is_signed = word[0] == "s"

    def function(a: Array, b: Array) -> Array:
        x, y = (operand.astype(object) for operand in _exact(form, is_signed, a, b))
        forbid(y == 0 if word[1:] == "div" else None, "a division by zero")
        exact: Array = x * y >> scale if word[1:] == "mul" else (x << scale) // y
        return _saturated(form, is_signed, exact) if site.name.endswith("sat") else exact

    site.apply(Semantics(function), site.numbers[:2])


def _population(values: Array) -> Array:
    return np.asarray(np.bitwise_count(values))


def _trailing_zeros(form: Form, values: Array) -> Array:
    return _population(~values & values - 1 & form.ones)


def _reversed(form: Form, values: Array, group: int = 1) -> Array:
    """With its groups of bits in the opposite order."""
    scalar = form.scalar
    bits = np.unpackbits(scalar.to_bytes(values.reshape(-1)), axis=1, count=form.bits, bitorder="little")
    turned = bits.reshape(len(bits), -1, group)[:, ::-1].reshape(bits.shape)
    return scalar.from_bytes(np.packbits(turned, axis=1, bitorder="little")).astype(values.dtype).reshape(values.shape)


def _count_zeros(site: Site) -> None:
    form, is_leading = site.form, site.name == "llvm.ctlz"

    def count(a: Array) -> Array:
        return _trailing_zeros(form, _reversed(form, a) if is_leading else a)

    def rule(_: Function, values: list[Array], masks: undefined.Masks) -> Array:
        """Only the bits up to the first one matter."""
        [a], [mask] = values, masks
        assert mask is not None
        return np.asarray(count(a & ~mask) != count(a | mask))

    site.apply(Semantics(count, rule, (lambda _, a: a == 0) if site.immediate(1) else None), site.numbers[:1])


def _reverse(site: Site) -> None:
    form, group = site.form, 8 if site.name == "llvm.bswap" else 1
    site.apply(Semantics(lambda a: _reversed(form, a, group), moved))


def _funnel_shift(site: Site) -> None:
    bits, is_left = site.form.bits, site.name == "llvm.fshl"

    def function(high: Array, low: Array, amount: Array) -> Array:
        left = amount % bits if is_left else bits - amount % bits
        return np.asarray(high << left | low >> bits - left)

    def rule(_: Function, values: list[Array], masks: undefined.Masks) -> Array:
        steering = masks[2] if masks[2] is None or bits.bit_count() != 1 else masks[2] & bits - 1
        return undefined.steered(2)(function, values, [*masks[:2], steering])

    site.apply(Semantics(function, rule))


def _carryless_multiply(site: Site) -> None:
    bits = site.form.bits
    site.apply(Semantics(lambda a, b: reduce(operator.xor, [(a << at) * (b >> at & 1) for at in range(bits)])))


BINDERS: Final[dict[str, Bind]] = named(
    "",
    {
        "add sub mul": _arithmetic,
        "and or xor": _logic,
        "udiv sdiv urem srem": _divide,
        "shl lshr ashr": _shift,
        "icmp": _compare,
        "trunc zext sext ptrtoint inttoptr": _resize,
    },
) | named(
    "llvm.",
    {
        "smin smax umin umax": lambda site: site.apply(Semantics(extreme(site.form, site.name[5:]))),
        "abs": _absolute,
        "scmp ucmp": _three_way,
        " ".join(f"{sign}{name}.with.overflow" for sign in "su" for name in ARITHMETIC): _with_overflow,
        "sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat": _saturating,
        " ".join(f"{word}.fix {word}.fix.sat" for word in ("smul", "umul", "sdiv", "udiv")): _fixed_point,
        "ctpop": lambda site: site.apply(Semantics(_population)),
        "ctlz cttz": _count_zeros,
        "bitreverse bswap": _reverse,
        "fshl fshr": _funnel_shift,
        "clmul": _carryless_multiply,
    },
)
