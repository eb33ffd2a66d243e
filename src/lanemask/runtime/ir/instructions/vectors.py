"""Operations that move bits without reading them as numbers, and the reductions of vectors."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Final

import numpy as np

from lanemask.ir.constants import Constant
from lanemask.runtime.floats import Array
from lanemask.runtime.ir.forms import Form, leaves
from lanemask.runtime.ir.instructions import floating, integers
from lanemask.runtime.ir.operands import Fixed, Operand, Semantics, moved, poison
from lanemask.runtime.ir.site import Bind, Site, named
from lanemask.runtime.threads import undefined
from lanemask.runtime.threads.undefined import Function, Masks

_FLOAT_REDUCTIONS: Final = {
    "fadd": "fadd",
    "fmul": "fmul",
    "fmin": "minnum",
    "fmax": "maxnum",
    "fminimum": "minimum",
    "fmaximum": "maximum",
}


def _steered_by_first(form: Form) -> undefined.Rule:
    """The first operand says which bits of the others the result has."""

    def rule(function: Function, values: list[Array], masks: Masks) -> Array:
        mask = moved(lambda *data: function(values[0], *data), values[1:], masks[1:])
        return mask if masks[0] is None else mask | form.wrap_mask(masks[0] != 0)

    return rule


def _where(condition: Array, if_true: Array, if_false: Array) -> Array:
    return np.where(condition, if_true, if_false)


def choose(site: Site, condition: Operand, if_true: Operand, if_false: Operand) -> Operand:
    form = if_true.form
    inputs = [condition.as_column() if form.count else condition, if_true, if_false]
    return site.compute(form, Semantics(_where, _steered_by_first(form)), inputs)


def _select(site: Site) -> None:
    condition, *arms = site.inputs
    half = len(arms) // 2
    site.define(*[choose(site, condition, *pair) for pair in zip(arms[:half], arms[half:], strict=True)])


def _freeze(site: Site) -> None:
    site.define(*[site.observe(operand.form, operand.read) for operand in site.inputs])


def _member_span(site: Site) -> slice:
    """Which of an aggregate's scalars and vectors `extractvalue` or `insertvalue` names."""
    type, start = site.arguments[0].type, 0
    for index in site.instruction.indices:
        start += sum(len(list(leaves(type.member(before), site.layout))) for before in range(index))
        type = type.member(index)
    return slice(start, start + len(list(leaves(type, site.layout))))


def _insert_value(site: Site) -> None:
    parts = list(site.operands(site.arguments[0]))
    parts[_member_span(site)] = site.operands(site.arguments[1])
    site.define(*parts)


def _extract_element(site: Site) -> None:
    (vector, index), count = site.inputs, site.arguments[0].type.count
    if isinstance(site.arguments[1], Constant):
        site.define(vector.element(site.immediate(1)) if site.immediate(1) < count else poison(site.form))
        return

    def function(positions: Array, values: Array) -> Array:
        inside = np.where(positions < count, positions, 0).astype(np.intp)
        return np.asarray(values[np.arange(len(values)), inside])

    semantics = Semantics(function, _steered_by_first(site.form), lambda _, positions, __: positions >= count)
    site.apply(semantics, [index.as_number(), vector])


def _insert_element(site: Site) -> None:
    (vector, element, index), places = site.inputs, np.arange(site.type.count)
    if isinstance(site.arguments[2], Constant) and site.immediate(2) < len(places):
        is_new = places == site.immediate(2)
        site.apply(Semantics(lambda old, new: _where(is_new, new, old), moved), [vector, element.as_column()])
        return
    semantics = Semantics(
        lambda position, old, new: _where(position == places, new, old),
        _steered_by_first(site.form),
        lambda _, position, *__: position >= len(places),
    )
    site.apply(semantics, [index.as_number().as_column(), vector, element.as_column()])


def _shuffled(site: Site, sources: list[Operand], picks: list[int]) -> Operand:
    """`picks` count through the elements of all the sources; -1 gives poison."""
    first, indices = sources[0].form, np.array(picks)

    def function(*vectors: Array) -> Array:
        rows = max(map(len, vectors))
        joined = np.concatenate([each if len(each) == rows else each.repeat(rows, 0) for each in vectors], axis=1)
        return np.asarray(joined.take(indices, axis=1))

    semantics = Semantics(function, moved, (lambda *_: indices[None] < 0) if -1 in picks else None)
    return site.compute(replace(first, count=len(picks)), semantics, sources)


def _permutation(picks: Callable[[Site, int], list[int]]) -> Bind:
    """`picks` is told the length of the first operand."""

    def bind(site: Site) -> None:
        vectors = [operand for operand in site.inputs if operand.form.count]
        chosen = picks(site, site.arguments[0].type.count)
        if not chosen or max(chosen) >= sum(vector.form.count or 0 for vector in vectors):
            raise site.error(f"the index of {site.name} is outside the vector")
        site.define(_shuffled(site, vectors, chosen))

    return bind


def _inserted(site: Site, count: int) -> list[int]:
    start, length = site.immediate(2), site.arguments[1].type.count
    return [count + index - start if start <= index < start + length else index for index in range(count)]


def _spliced(site: Site, count: int) -> list[int]:
    start = site.immediate(2) if site.name.endswith("left") else count - site.immediate(2)
    return list(range(start, start + count))


def _interleaved(site: Site, count: int) -> list[int]:
    return [source * count + index for index in range(count) for source in range(len(site.arguments))]


def _deinterleave(site: Site) -> None:
    ways, count = site.type.member_count, site.arguments[0].type.count
    site.define(*[_shuffled(site, site.inputs, list(range(way, count, ways))) for way in range(ways)])


def _steps(site: Site) -> None:
    site.define(Fixed(site.form, site.form.wrap(np.arange(site.type.count)[None])))


def _active_lanes(site: Site) -> None:
    places = np.arange(site.type.count)
    semantics = Semantics(lambda base, end: np.where(base < end, end - base, 0) > places)
    site.apply(semantics, [operand.as_column() for operand in site.numbers])


def _reduce(site: Site) -> None:
    """In the order of the elements, after the start value if there is one."""
    word, form = site.name.rpartition(".")[2], site.form
    *start, vector = site.numbers
    terms = [*start, *(vector.element(index) for index in range(site.arguments[-1].type.count))]
    if word in _FLOAT_REDUCTIONS:
        combine = floating.FUNCTIONS[_FLOAT_REDUCTIONS[word]]
        site.define(floating.evaluate(site, form, lambda *values: reduce(combine, values), terms))
    elif word in integers.LOGIC:
        semantics = Semantics(integers.LOGIC[word], undefined.bitwise)
        site.define(reduce(lambda a, b: site.compute(form, semantics, [a, b]), terms[1:], site.inputs[0].element(0)))
    elif word in (*integers.ARITHMETIC, "smin", "smax", "umin", "umax"):
        combine = integers.ARITHMETIC.get(word) or integers.extreme(form, word)
        site.apply(Semantics(lambda *values: reduce(combine, values)), terms)
    else:
        raise site.not_modelled()


BINDERS: Final[dict[str, Bind]] = named(
    "",
    {
        "select": _select,
        "freeze": _freeze,
        "bitcast": lambda site: site.define(site.regroup(site.inputs[0], site.form)),
        "extractvalue": lambda site: site.define(*site.operands(site.arguments[0])[_member_span(site)]),
        "insertvalue": _insert_value,
        "extractelement": _extract_element,
        "insertelement": _insert_element,
        "shufflevector": _permutation(lambda site, _: site.instruction.indices),
    },
) | named(
    "llvm.",
    {
        "vector.reduce.": _reduce,
        "vector.reverse": _permutation(lambda _, count: list(range(count))[::-1]),
        "vector.extract": _permutation(lambda site, _: [site.immediate(1) + at for at in range(site.type.count)]),
        "vector.insert": _permutation(_inserted),
        "vector.splice.left vector.splice.right": _permutation(_spliced),
        " ".join(f"vector.interleave{ways}" for ways in range(2, 9)): _permutation(_interleaved),
        " ".join(f"vector.deinterleave{ways}" for ways in range(2, 9)): _deinterleave,
        "stepvector": _steps,
        "get.active.lane.mask": _active_lanes,
    },
)
