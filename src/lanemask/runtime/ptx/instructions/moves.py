"""Moves, comparisons and selections."""

from functools import partial
from typing import Final

import numpy as np

from lanemask.runtime import floats
from lanemask.runtime.floats import Array
from lanemask.runtime.ptx.decoder import Decode, Decoder
from lanemask.runtime.ptx.instructions.bits import LOGIC
from lanemask.runtime.ptx.instructions.floating import HALVES
from lanemask.runtime.ptx.syntax import Group, Operand
from lanemask.runtime.ptx.types import PRED, TYPES, Type
from lanemask.runtime.threads import undefined
from lanemask.runtime.threads.steps import Operation, compute
from lanemask.runtime.threads.undefined import Function, Masks

_SCALARS: Final = (*(f"{kind}{bits}" for kind in "bus" for bits in (16, 32, 64)), "f32", "f64")
_EQUALITIES: Final[dict[str, Function]] = {"eq": np.equal, "ne": np.not_equal}
_SIGNED: Final = _EQUALITIES | {"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal}
_UNSIGNED: Final = _SIGNED | {"lo": np.less, "ls": np.less_equal, "hi": np.greater, "hs": np.greater_equal}
_FLOAT: Final[dict[str, Function]] = {
    **_SIGNED,
    "ne": lambda a, b: (a < b) | (a > b),
    "equ": lambda a, b: ~((a < b) | (a > b)),
    "neu": np.not_equal,
    "ltu": lambda a, b: ~(a >= b),
    "leu": lambda a, b: ~(a > b),
    "gtu": lambda a, b: ~(a <= b),
    "geu": lambda a, b: ~(a < b),
    "num": lambda a, b: (a == a) & (b == b),
    "nan": lambda a, b: (a != a) | (b != b),
}


def _move(decoder: Decoder) -> Operation:
    vector, of_type = decoder.option("v2", "v4"), decoder.type("pred", "b128", *_SCALARS)
    destination, source = decoder.operands(2)
    if vector is None and (len(_parts(destination)) > 1 or len(_parts(source)) > 1):
        return _pack_or_unpack(decoder, of_type, destination, source)
    count = int(vector[1]) if vector else 1
    inputs = [decoder.input(element, of_type) for element in decoder.elements(source, count)]
    results = [
        (decoder.output(element, of_type), partial(_copy_operand, index), undefined.bitwise)
        for index, element in enumerate(decoder.elements(destination, count))
    ]
    return compute(inputs, *results)


def _copy_operand(index: int, *values: Array) -> Array:
    return values[index].copy()


def _parts(operand: Operand) -> tuple[Operand, ...]:
    return operand.items if isinstance(operand, Group) and operand.bracket == "{" else (operand,)


def _pack_or_unpack(decoder: Decoder, whole: Type, destination: Operand, source: Operand) -> Operation:
    packs = len(_parts(source)) > 1
    parts = _parts(source if packs else destination)
    if len(parts) not in (2, 4) or whole.size < len(parts) or whole.name[0] != "b":
        raise decoder.error(f"a .{whole.name} cannot be made of {len(parts)} parts")
    part = TYPES[f"b{8 * whole.size // len(parts)}"]

    def pack(*values: Array) -> Array:
        return whole.unpack(np.stack(np.broadcast_arrays(*values), axis=1).reshape(-1), whole.element)

    def extract(index: int, value: Array) -> Array:
        return value.view(part.element).reshape(len(value), -1)[:, index]

    if packs:
        inputs = [decoder.input(operand, part) for operand in parts]
        return compute(inputs, (decoder.output(destination, whole), pack, undefined.bitwise))
    outputs = [decoder.output(operand, part) for operand in parts]
    results = [(output, partial(extract, index), undefined.bitwise) for index, output in enumerate(outputs)]
    return compute([decoder.input(source, whole)], *results)


class _Comparison:
    """What `setp` and `set` share: a comparison, which may be combined with a further predicate."""

    def __init__(self, decoder: Decoder) -> None:
        self.type = of_type = decoder.type(*_SCALARS, *HALVES)
        known = _FLOAT if of_type.is_float else {"b": _EQUALITIES, "s": _SIGNED, "u": _UNSIGNED}[of_type.name[0]]
        self._compare = known[decoder.choice(*known)]
        self._combine = decoder.option(*LOGIC)
        self._flushes = decoder.flag("ftz") and of_type.is_float
        self.inputs = decoder.inputs([of_type, of_type, PRED] if self._combine else [of_type, of_type])

    def outcome(self, which: int, a: Array, b: Array, predicate: Array | None = None) -> Array:
        """The second outcome is about the upper halves of pairs, and for other types is the comparison's opposite."""
        holds = self._compare(floats.flush(a), floats.flush(b)) if self._flushes else self._compare(a, b)
        holds = holds[:, which] if self.type.count > 1 else ~holds if which else holds
        return LOGIC[self._combine](holds, predicate) if self._combine else holds

    def undefined(self, which: int, function: Function, values: list[Array], masks: Masks) -> Array:
        masks = [mask[:, which] if mask is not None and mask.ndim > 1 else mask for mask in masks]
        return undefined.whole(function, values, masks)


def _set_predicate(decoder: Decoder) -> Operation:
    comparison = _Comparison(decoder)
    outputs = decoder.outputs(decoder.statement.operands[0], PRED)
    results = [
        (output, partial(comparison.outcome, which), partial(comparison.undefined, which))
        for which, output in enumerate(outputs)
        if output.register >= 0
    ]
    return compute(comparison.inputs, *results)


def _set(decoder: Decoder) -> Operation:
    """True is 1.0 in a float, and all ones in an integer."""
    result = decoder.type("u16", "s16", "u32", "s32", "f32", *HALVES)
    comparison = _Comparison(decoder)
    if comparison.type.count > 1 and result.name in ("u32", "s32"):
        result = TYPES["u16x2"]
    if comparison.type.count != result.count:
        raise decoder.not_modelled()
    meanings = np.array([0, 1 if result.is_float else -1]).astype(result.element)

    def function(*values: Array) -> Array:
        halves = [comparison.outcome(which, *values) for which in range(result.count)]
        return meanings.take(np.stack(halves, axis=1) if result.count > 1 else halves[0])

    def rule(function: Function, values: list[Array], masks: Masks) -> Array:
        halves = [comparison.undefined(which, function, values, masks) for which in range(result.count)]
        return np.stack(halves, axis=1) if result.count > 1 else halves[0]

    return compute(comparison.inputs, (decoder.output(decoder.statement.operands[0], result), function, rule))


def _choose(a: Array, b: Array, condition: Array) -> Array:
    return np.where(condition, a, b)


def _select(decoder: Decoder) -> Operation:
    of_type = decoder.type(*_SCALARS)
    return decoder.apply(_choose, of_type, [of_type, of_type, PRED], undefined.bitwise)


def _select_by_sign(decoder: Decoder) -> Operation:
    of_type, selector = decoder.type(*_SCALARS), decoder.type("s32", "f32")
    flushes = selector.is_float and decoder.flag("ftz")

    def function(a: Array, b: Array, c: Array) -> Array:
        return np.where((floats.flush(c) if flushes else c) >= 0, a, b)

    return decoder.apply(function, of_type, [of_type, of_type, selector], undefined.steered(2))


DECODERS: Final[dict[str, Decode]] = {
    "mov": _move,
    "setp": _set_predicate,
    "set": _set,
    "selp": _select,
    "slct": _select_by_sign,
}
