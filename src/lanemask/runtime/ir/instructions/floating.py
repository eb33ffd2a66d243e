"""Floats. Nothing is fused, reassociated or approximated, whatever the flags allow, except by `llvm.fmuladd`."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, Final

import numpy as np

from lanemask.ir.constants import MetadataArgument
from lanemask.ir.opcodes import FCMP_NAMES, OPCODE_NAMES, Flag, Predicate
from lanemask.runtime import floats
from lanemask.runtime.floats import Array, Rounding
from lanemask.runtime.ir.forms import NATIVE_BITS, Form, leaves
from lanemask.runtime.ir.instructions.integers import Test, promised
from lanemask.runtime.ir.operands import Operand, Semantics
from lanemask.runtime.ir.site import Bind, Site, named
from lanemask.runtime.threads import undefined
from lanemask.runtime.threads.undefined import Function

_CONSTRAINED: Final = "llvm.experimental.constrained."
_ROUNDINGS: Final = {
    "round.dynamic": Rounding.NEAREST,
    "round.tonearest": Rounding.NEAREST,
    "round.upward": Rounding.UP,
    "round.downward": Rounding.DOWN,
    "round.towardzero": Rounding.ZERO,
}


def _in_doubles(function: Function) -> Function:
    """Computed in doubles, and rounded once."""
    return lambda *values: floats.convert(function(*(each.astype(np.float64) for each in values)), values[0].dtype)


def _propagating(pick: Function) -> Function:
    return lambda a, b: np.where((a != a) | (b != b), a + b, pick(a, b))


def _round_away(values: Array) -> Array:
    whole = np.trunc(values)
    return np.where(np.abs(values - whole) >= 0.5, whole + np.copysign(1, values), whole)


def _quiet(values: Array) -> Array:
    return np.where(values != values, values + values, values)


# The functions whose last argument is a rounding mode.
_ROUNDED: Final[dict[str, Function]] = {
    "fadd": floats.add,
    "fsub": lambda a, b, rounding=Rounding.NEAREST: floats.add(a, -b, rounding),
    "fmul": floats.multiply,
    "fdiv": floats.divide,
    "fma": floats.fma,
    "fmuladd": floats.fma,
    "sqrt": floats.sqrt,
}
_ELEMENTARY: Final[dict[str, Function]] = {
    **{name: getattr(np, name) for name in "sin cos tan sinh cosh tanh exp exp2 log log2 log10".split()},  # noqa: SIM905
    **{name: getattr(np, name) for name in ("asin", "acos", "atan", "atan2", "floor", "ceil", "trunc")},
    **dict.fromkeys(("pow", "powi"), np.power),
    **dict.fromkeys(("rint", "nearbyint", "roundeven"), np.rint),
    "round": _round_away,
    "exp10": partial(np.power, 10.0),
    "frem": np.fmod,
}
FUNCTIONS: Final[dict[str, Function]] = {
    **_ROUNDED,
    **{name: _in_doubles(function) for name, function in _ELEMENTARY.items()},
    **dict.fromkeys(("minnum", "minimumnum"), floats.minimum),
    **dict.fromkeys(("maxnum", "maximumnum"), floats.maximum),
    "minimum": _propagating(floats.minimum),
    "maximum": _propagating(floats.maximum),
    "canonicalize": _quiet,
    "ldexp": lambda a, exponent: floats.ldexp(a, np.clip(exponent.astype(np.float64), -1e5, 1e5).astype(np.int32)),
}
_PAIRS: Final[dict[str, tuple[Function, Function]]] = {
    "frexp": (_in_doubles(lambda a: np.frexp(a)[0]), lambda a: np.frexp(a.astype(np.float64))[1] * np.isfinite(a)),
    "modf": (_in_doubles(lambda a: np.modf(a)[0]), FUNCTIONS["trunc"]),
    "sincos": (FUNCTIONS["sin"], FUNCTIONS["cos"]),
    "sincospi": (_in_doubles(lambda a: floats.sin_of_turns(a / 2)), _in_doubles(lambda a: floats.cos_of_turns(a / 2))),
}


def _word(site: Site) -> str:
    """The operation's name, whether it is an instruction, an intrinsic or the constrained form of either."""
    return site.name.removeprefix(_CONSTRAINED).removeprefix("llvm.")


def _words_in_metadata(site: Site) -> list[str]:
    return [str(argument.content) for argument in site.arguments if isinstance(argument, MetadataArgument)]


def _rounding(site: Site) -> Rounding:
    for word in _words_in_metadata(site):
        if word.startswith("round."):
            if word not in _ROUNDINGS:
                raise site.not_modelled(f"with {word}")
            return _ROUNDINGS[word]
    return Rounding.NEAREST


def _float_type(site: Site, form: Form) -> np.dtype[Any]:
    if form.floating is None:
        raise site.not_modelled(f"on floats of {form.bits} bits")
    return form.floating


def _decoder(site: Site, form: Form) -> Callable[[Array], Array]:
    """From bits to numbers. Integers are signed."""
    if form.floating is None:
        return form.signed
    dtype = form.floating
    return (lambda a: floats.flush(a.view(dtype))) if site.body.flushes(form.bits) else lambda a: a.view(dtype)


def _fast_math(site: Site, forms: Sequence[Form]) -> Test | None:
    """`forms` are the result's and the operands'."""

    def test(is_excluded: Function) -> Test:
        dtypes = [(index, form.floating) for index, form in enumerate(forms) if form.floating is not None]
        return lambda *values: reduce(operator.or_, [is_excluded(values[at].view(dtype)) for at, dtype in dtypes])

    return promised(site, {Flag.NNAN: test(np.isnan), Flag.NINF: test(np.isinf)})


def evaluate(site: Site, form: Form, function: Function, inputs: Sequence[Operand]) -> Operand:
    """A function whose first operand is a float, in the denormal mode and under the flags of the instruction."""
    _float_type(site, inputs[0].form)
    decoders = [_decoder(site, operand.form) for operand in inputs]
    flushes = form.floating is not None and site.body.flushes(form.bits)
    clamps_overflow = form.float_name == "half" and site.image.clamps_half_overflow

    def on_bits(*values: Array) -> Array:
        sources = [decode(value) for decode, value in zip(decoders, values, strict=True)]
        result = function(*sources)
        if clamps_overflow:
            is_overflow = np.isinf(result) & np.isfinite(np.broadcast_arrays(*sources)).all(axis=0)
            result = np.where(is_overflow, np.copysign(np.finfo(result.dtype).max, result), result)
        return floats.flush(result) if flushes else result

    test = _fast_math(site, [form, *(operand.form for operand in inputs)])
    inputs = [operand.as_column() for operand in inputs] if form.count else inputs
    return site.compute(form, Semantics(on_bits, is_poison=test), inputs)


def _function(site: Site) -> None:
    word, rounding = _word(site), _rounding(site)
    if rounding is not Rounding.NEAREST and word not in _ROUNDED:
        raise site.not_modelled("with a directed rounding")
    function = FUNCTIONS[word] if rounding is Rounding.NEAREST else partial(FUNCTIONS[word], rounding=rounding)
    site.define(evaluate(site, site.form, function, site.inputs))


def _pair(site: Site) -> None:
    parts = zip(leaves(site.type, site.layout), _PAIRS[_word(site)], strict=True)
    site.define(*[evaluate(site, form, function, site.inputs) for (_, form), function in parts])


def _change_sign(site: Site) -> None:
    sign = 1 << site.form.bits - 1
    functions: dict[str, Function] = {
        "fneg": lambda a: a ^ sign,
        "fabs": lambda a: a & sign - 1,
        "copysign": lambda a, b: a & sign - 1 | b & sign,
    }
    test = None if site.form.floating is None else _fast_math(site, [site.form] * (len(site.inputs) + 1))
    site.apply(Semantics(functions[_word(site)], undefined.bitwise, test))


def comparison(predicate: int) -> Function:
    outcomes: dict[int, Function] = {
        Predicate.EQUAL: np.equal,
        Predicate.GREATER: np.greater,
        Predicate.LESS: np.less,
        Predicate.UNORDERED: lambda a, b: (a != a) | (b != b),
    }
    tests = [test for outcome, test in outcomes.items() if predicate & outcome]
    return lambda a, b: reduce(operator.or_, [test(a, b) for test in tests] or [np.zeros(a.shape, np.bool_)])


def _compare(site: Site) -> None:
    predicate = site.instruction.variant
    if words := _words_in_metadata(site):
        if words[0] not in FCMP_NAMES:
            raise site.error("expected the name of a comparison")
        predicate = FCMP_NAMES.index(words[0])
    site.define(evaluate(site, site.form, comparison(predicate), site.inputs))


def _test_class(site: Site) -> None:
    dtype, classes = _float_type(site, site.inputs[0].form), np.array([site.immediate(1)])
    site.apply(Semantics(lambda a: floats.is_in_class(a.view(dtype), classes)), site.inputs[:1])


def _resize(site: Site) -> None:
    """`llvm.convert.to.fp16` and `from.fp16` hold their half in an integer."""
    half = Form(16, None, "half")
    source = site.regroup(site.inputs[0], half) if _word(site) == "convert.from.fp16" else site.inputs[0]
    form = half if _word(site) == "convert.to.fp16" else site.form
    convert = partial(floats.convert, dtype=_float_type(site, form), rounding=_rounding(site))
    site.define(site.regroup(evaluate(site, form, convert, [source]), site.form))


def _from_integer(site: Site) -> None:
    source = site.inputs[0].form
    dtype = _float_type(site, site.form)
    rounding = _rounding(site)

    def function(values: Array) -> Array:
        numbers = source.signed(values) if _word(site) == "sitofp" else values
        if source.bits <= NATIVE_BITS:
            return floats.convert(numbers, dtype, rounding)
        leading, dropped = np.vectorize(_leading_bits, [np.int64, np.int64])(numbers)
        return floats.ldexp(floats.convert(leading, dtype, rounding), dropped, rounding)

    test = promised(site, {Flag.NNEG: lambda _, a: source.signed(a) < 0})
    site.apply(Semantics(function, is_poison=test))


def _leading_bits(number: int) -> tuple[int, int]:
    """As many as an int64 holds, rounded to odd, and how many were dropped."""
    dropped = max(number.bit_length() - 62, 0)
    return number >> dropped | (number % (1 << dropped) != 0), dropped


def _to_integer(site: Site) -> None:
    word, form, source = _word(site), site.form, _float_type(site, site.inputs[0].form)
    is_signed, bits = not word.startswith("fptoui"), form.bits
    least, most = (-(1 << bits - 1), form.ones >> 1) if is_signed else (0, form.ones)
    low = -np.ldexp(1.0, bits - 1) if is_signed else 0.0
    high = np.ldexp(1.0, bits - is_signed)
    to_whole: Function = np.trunc if word.startswith("fpto") else np.rint if word.endswith("rint") else _round_away

    def whole(values: Array) -> Array:
        return to_whole(values.view(source).astype(np.float64))

    def clamp(number: float) -> int:
        return 0 if number != number else int(min(max(number, least), most))

    def function(values: Array) -> Array:
        if bits > NATIVE_BITS:
            return np.asarray(np.frompyfunc(clamp, 1, 1)(whole(values)))
        return np.clip(floats.to_integer(whole(values), np.int64 if is_signed else np.uint64), least, most)

    def is_outside(_: Array, values: Array) -> Array:
        number = whole(values)
        return np.asarray(~((number >= low) & (number < high) & np.isfinite(number)))

    site.apply(Semantics(function, is_poison=is_outside if word in ("fptosi", "fptoui") else None))


_BY_WORD: Final = named(
    "",
    {
        " ".join(FUNCTIONS): _function,
        " ".join(_PAIRS): _pair,
        "fneg fabs copysign": _change_sign,
        "fcmp fcmps": _compare,
        "is.fpclass": _test_class,
        "fptrunc fpext fptrunc.round convert.to.fp16 convert.from.fp16": _resize,
        "uitofp sitofp": _from_integer,
        "fptoui fptosi fptoui.sat fptosi.sat lrint llrint lround llround": _to_integer,
    },
)
BINDERS: Final[dict[str, Bind]] = {
    **{word: bind for word, bind in _BY_WORD.items() if word in OPCODE_NAMES and word != "trunc"},
    **named("llvm.", _BY_WORD),
    **named(_CONSTRAINED, _BY_WORD),
}
