"""The `llvm.amdgcn.` intrinsics across lanes. The active lanes are those of a wave that reach the call together."""

from collections.abc import Callable, Sequence
from typing import Final

import numpy as np

from lanemask.ir.opcodes import ICMP_NAMES
from lanemask.runtime.amdgpu.cross_lane import swizzle_sources
from lanemask.runtime.amdgpu.dpp import dpp_sources
from lanemask.runtime.floats import Array
from lanemask.runtime.ir.forms import ADDRESS, FLAG, WORD
from lanemask.runtime.ir.instructions import accesses, floating, integers, vectors
from lanemask.runtime.ir.instructions.amdgcn import PREFIX
from lanemask.runtime.ir.operands import Operand, Semantics, poison, splat
from lanemask.runtime.ir.site import Bind, Site, named
from lanemask.runtime.threads import undefined
from lanemask.runtime.threads.state import Lanes, from_lane, lane_masks
from lanemask.runtime.threads.steps import decisive

_INTEGER_PREDICATES: Final = dict(enumerate(ICMP_NAMES, 32))  # as `llvm.amdgcn.icmp` numbers them


def _of_lane(site: Site, function: Callable[..., Array], inputs: Sequence[Operand] = ()) -> Operand:
    """A word that is a function of the lane's number and of `inputs`."""
    lane = site.lane_number(ADDRESS)
    return site.compute(WORD, Semantics(function), [lane, *inputs])


def _fetch(site: Site, value: Operand, source: Operand, inactive: Operand) -> Operand:
    """`value` as the lane `source` has it, or `inactive` if there is no such active lane."""
    output, size = site.body.register(value.form), site.image.wave_size
    is_found = site.body.register(FLAG)

    def run(lanes: Lanes) -> None:
        number = lanes.spread(source.read(lanes))

        def fetched(values: Array) -> Array:
            return from_lane(lanes.batch, lanes.threads, values, (number % size).astype(np.intp))

        mask, steering = value.undefined(lanes), source.undefined(lanes)
        output.write(lanes, fetched(value.read(lanes)), None if mask is None else fetched(mask))
        is_active = fetched(np.ones(1, np.bool_)) & (number < size)
        is_found.write(lanes, is_active, None if steering is None else steering != 0)

    site.emit(run)
    return vectors.choose(site, is_found, output, inactive)


def _read_first_lane(site: Site) -> None:
    def first_active(lanes: Lanes) -> Array:
        active = lane_masks(lanes.batch, lanes.threads)
        return np.asarray(np.bitwise_count(~active & active - 1))

    source = site.observe(WORD, first_active)
    site.define(*[_fetch(site, value, source, poison(value.form)) for value in site.inputs])


def _read_lane(site: Site) -> None:
    """IR gives a value no meaning in a lane that is not active, unless it is the same in all."""
    (*values, number), last = site.inputs, site.image.wave_size - 1
    source = site.compute(WORD, Semantics(lambda lane: lane & last, undefined.bitwise), [number])
    site.define(*[_fetch(site, value, source, _when_inactive(value)) for value in values])


def _when_inactive(value: Operand) -> Operand:
    return value if value.register < 0 else poison(value.form)


def _write_lane(site: Site) -> None:
    (value, number, old), last = site.inputs, site.image.wave_size - 1
    is_chosen = site.regroup(_of_lane(site, lambda lane, chosen: lane == chosen & last, [number]), FLAG)
    site.define(vectors.choose(site, is_chosen, value, old))


def _define_ballot(site: Site, condition: Operand) -> None:
    output = site.body.register(site.form)

    def run(lanes: Lanes) -> None:
        batch, mask = lanes.batch, condition.undefined(lanes)
        ballot = lane_masks(batch, lanes.threads, condition.read(lanes))
        output.write(lanes, ballot, None if mask is None else lane_masks(batch, lanes.threads, mask))

    site.emit(run)
    site.define(output)


def _compare(site: Site) -> None:
    number, operands = site.immediate(2), site.numbers[:2]
    if site.name.endswith("fcmp") and number < 16:
        _define_ballot(site, floating.evaluate(site, FLAG, floating.comparison(number), operands))
    elif site.name.endswith("icmp") and number in _INTEGER_PREDICATES:
        function = integers.comparison(operands[0].form, _INTEGER_PREDICATES[number])
        _define_ballot(site, site.compute(FLAG, Semantics(function), operands))
    else:
        raise site.error(f"{number} is no predicate for {site.arguments[0].type}")


def _reduce(site: Site) -> None:
    """Over the active lanes, in their order."""
    word, form, value = site.name.rpartition(".")[2], site.form, site.inputs[0]
    combine, output = accesses.update_function(site, form, word), site.body.register(form)
    neutral = {"add": 0, "sub": 0, "xor": 0, "fsub": 0, "fadd": 1 << form.bits - 1}.get(word)
    start = value if neutral is None else splat(form, neutral)  # in the other operations, a repeat changes nothing

    def run(lanes: Lanes) -> None:
        batch, threads, mask = lanes.batch, lanes.threads, value.undefined(lanes)
        total, active = start.read(lanes), lane_masks(batch, threads)
        terms = from_lane(batch, threads, value.read(lanes), np.arange(batch.machine.warp_size)[None])
        for lane, term in enumerate(terms.T):
            total = np.where(active >> lane & 1, form.wrap(combine(total, term)), total)
        output.write(lanes, total, None if mask is None else lane_masks(batch, threads, mask != 0) != 0)

    site.emit(run)
    site.define(output)


def _shuffle(site: Site) -> None:
    value, number = site.inputs
    site.define(_fetch(site, value, number, poison(value.form)))


def _inverse_ballot(site: Site) -> None:
    site.define(site.regroup(_of_lane(site, lambda lane, mask: mask >> lane, site.inputs), FLAG))


def _partner(site: Site) -> Operand:
    """The lane that a permute's address names. On gfx10 and gfx11 it is in the same half of a wave64."""
    target = site.image.subtarget
    span = 32 if target is not None and target.generation in (10, 11) else site.image.wave_size
    number = site.compute(WORD, Semantics(lambda address: address >> 2 & span - 1, undefined.bitwise), site.inputs[:1])
    return _of_lane(site, lambda lane, within: lane // span * span + within, [number])


def _pull(site: Site) -> None:
    site.define(_fetch(site, site.inputs[1], _partner(site), splat(site.form, 0)))


def _push(site: Site) -> None:
    """Of several lanes that push to one, the highest wins."""
    target = _partner(site)

    def pusher(lanes: Lanes) -> Array:
        batch, size = lanes.batch, site.image.wave_size
        warp = batch.warp[lanes.index]
        lane = batch.lane[lanes.index]
        pushers = np.full((len(batch.live), size), size)
        pushers[warp, decisive(target, lanes, "a lane")] = lane
        return np.asarray(pushers[warp, lane])

    site.define(_fetch(site, site.inputs[1], site.observe(WORD, pusher), splat(site.form, 0)))


def _swizzle(site: Site) -> None:
    pattern = site.immediate(1) & 0xFFFF
    source = _of_lane(site, lambda lane: swizzle_sources(pattern, lane.astype(np.intp)))
    site.define(_fetch(site, site.inputs[0], source, splat(site.form, 0)))


def _dpp(site: Site) -> None:
    """A lane that the masks leave out keeps the old value. So does one without a source, unless it may read zero."""
    first = 2 if site.name.endswith("update.dpp") else 1
    control, rows, banks, reads_zero = (site.immediate(first + index) for index in range(4))
    old = site.inputs[0]
    value = site.inputs[first - 1]
    lane = np.arange(site.image.wave_size)
    if (found := dpp_sources(control, lane)) is None:
        raise site.not_modelled(f"with the control {control:#x}")
    sources = np.where(found >= 0, found, len(lane))
    is_enabled = rows >> (lane >> 4) & banks >> (lane >> 2 & 3) & 1
    moved = _fetch(site, value, _of_lane(site, sources.__getitem__), splat(site.form, 0) if reads_zero else old)
    site.define(vectors.choose(site, site.regroup(_of_lane(site, is_enabled.__getitem__), FLAG), moved, old))


def _dpp8(site: Site) -> None:
    selectors = site.immediate(1)
    source = _of_lane(site, lambda lane: lane // 8 * 8 | selectors >> 3 * (lane & 7) & 7)
    site.define(_fetch(site, site.inputs[0], source, splat(site.form, 0)))


def _permute_rows(site: Site) -> None:
    (low, high), crossing = site.inputs[2:4], 16 if site.name.endswith("x16") else 0

    def source(lane: Array, first: Array, second: Array) -> Array:
        return np.asarray(lane // 16 * 16 ^ crossing | np.where(lane & 8, second, first) >> 4 * (lane & 7) & 15)

    _fetch_from_row(site, _of_lane(site, source, [low, high]))


def _permute_rows_by_lane(site: Site) -> None:
    crossing = 16 if "x16" in site.name else 0
    _fetch_from_row(site, _of_lane(site, lambda lane, own: lane // 16 * 16 ^ crossing | own & 15, site.inputs[2:3]))


def _fetch_from_row(site: Site, source: Operand) -> None:
    old, value = site.inputs[:2]
    fetches_inactive = site.immediate(len(site.arguments) - 2)
    reads_zero = site.immediate(len(site.arguments) - 1)
    inactive = _when_inactive(value) if fetches_inactive else splat(site.form, 0) if reads_zero else old
    site.define(_fetch(site, value, source, inactive))


def _swap_halves(site: Site) -> None:
    [value], crossing = site.inputs, site.image.wave_size - 32
    site.define(_fetch(site, value, _of_lane(site, lambda lane: lane ^ crossing), _when_inactive(value)))


BINDERS: Final[dict[str, Bind]] = named(
    PREFIX,
    {
        "readfirstlane": _read_first_lane,
        "readlane": _read_lane,
        "writelane": _write_lane,
        "ballot": lambda site: _define_ballot(site, site.inputs[0]),
        "icmp fcmp": _compare,
        "wave.reduce.": _reduce,
        "wave.shuffle": _shuffle,
        "inverse.ballot": _inverse_ballot,
        "ds.bpermute": _pull,
        "ds.permute": _push,
        "ds.swizzle": _swizzle,
        "mov.dpp update.dpp": _dpp,
        "mov.dpp8": _dpp8,
        "permlane16 permlanex16": _permute_rows,
        "permlane16.var permlanex16.var": _permute_rows_by_lane,
        "permlane64": _swap_halves,
    },
)
