"""Instructions through which the threads of a warp exchange values."""

from collections.abc import Callable
from typing import Final

import numpy as np

from lanemask.runtime.floats import Array
from lanemask.runtime.ptx.decoder import Decode, Decoder
from lanemask.runtime.ptx.types import PRED, U32
from lanemask.runtime.threads.state import WARP_SIZE, Lanes, from_lane, lane_masks
from lanemask.runtime.threads.steps import Collective, Meeting, Operation, Result

_LANES: Final = np.arange(WARP_SIZE, dtype=np.uint32)
_REDUCTIONS: Final[dict[str, np.ufunc]] = {
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
# By a thread's own lane, the instruction's offset, and the mask of the lane's bits that name its segment.
_SOURCE_LANES: Final[dict[str, Callable[[Array, Array, Array], Array]]] = {
    "up": lambda own, offset, _: own - offset,
    "down": lambda own, offset, _: own + offset,
    "bfly": lambda own, offset, _: own ^ offset,
    "idx": lambda own, offset, segment: own & segment | offset & ~segment,
}
_VOTES: Final[dict[str, Callable[[Array, Array], Array]]] = {
    "ballot": lambda ballot, _: ballot,
    "any": lambda ballot, _: ballot != 0,
    "all": lambda ballot, members: ballot == members,
    "uni": lambda ballot, members: (ballot == 0) | (ballot == members),
}


def _from_lane(meeting: Meeting, values: Array, lane: Array) -> Array:
    return from_lane(meeting.batch, meeting.threads, values, lane)


def _ballot(meeting: Meeting, condition: Array) -> Array:
    return np.asarray(lane_masks(meeting.batch, meeting.threads, condition) & meeting.members)


def _undefined_members(meeting: Meeting) -> Array | None:
    """The members whose first operand is not wholly initialised."""
    return None if meeting.masks[0] is None else _ballot(meeting, meeting.masks[0] != 0)


def _any_undefined(meeting: Meeting) -> Array | None:
    members = _undefined_members(meeting)
    return None if members is None else members != 0


def _shuffle(decoder: Decoder) -> Collective:
    decoder.choice("sync")
    mode, of_type = decoder.choice(*_SOURCE_LANES), decoder.type("b32")
    *inputs, members = decoder.inputs([of_type, U32, U32, U32])

    def exchange(meeting: Meeting) -> list[Result]:
        (value, offset, control), own = meeting.values, meeting.batch.lane[meeting.threads]
        own, offset, segment, clamp = (each.astype(np.int8) & 31 for each in (own, offset, control >> 8, control))
        bound = own & segment | clamp & ~segment
        wanted = _SOURCE_LANES[mode](own, offset, segment)
        is_inside = wanted >= bound if mode == "up" else wanted <= bound
        source = np.where(is_inside, wanted, own).view(np.uint8)
        is_lost = np.zeros(len(own), np.bool_)
        for steering in meeting.masks[1:]:
            if steering is not None:
                is_lost |= steering & 0x1F1F != 0
        mask = (meeting.members >> source & 1 & ~is_lost) - 1
        if meeting.masks[0] is not None:
            mask |= _from_lane(meeting, meeting.masks[0], source)
        return [(_from_lane(meeting, value, source), mask), (is_inside, is_lost)]

    return Collective(members, inputs, decoder.outputs(decoder.statement.operands[0], of_type), exchange)


def _vote(decoder: Decoder) -> Collective:
    decoder.choice("sync")
    mode = decoder.choice(*_VOTES)
    of_type = decoder.type("b32" if mode == "ballot" else "pred")
    predicate, members = decoder.inputs([PRED, U32])

    def exchange(meeting: Meeting) -> list[Result]:
        ballot, unknown = _ballot(meeting, meeting.values[0]), _undefined_members(meeting)
        result = _VOTES[mode](ballot, meeting.members)
        if unknown is None:
            return [(result, None)]
        least, most = (_VOTES[mode](extreme, meeting.members) for extreme in (ballot & ~unknown, ballot | unknown))
        return [(result, unknown != 0 if mode == "uni" else least ^ most)]

    return Collective(members, [predicate], [decoder.output(decoder.statement.operands[0], of_type)], exchange)


def _match(decoder: Decoder) -> Collective:
    decoder.choice("sync")
    wants_all = decoder.choice("any", "all") == "all"
    value, members = decoder.inputs([decoder.type("b32", "b64"), U32])

    def exchange(meeting: Meeting) -> list[Result]:
        [own], unknown = meeting.values, _any_undefined(meeting)
        is_equal = _from_lane(meeting, own, _LANES[None]) == own[:, None]
        peers = np.bitwise_or.reduce(is_equal << _LANES, axis=1) & meeting.members
        all_agree = peers == meeting.members
        return [(peers * all_agree if wants_all else peers, unknown), (all_agree, unknown)]

    return Collective(members, [value], decoder.outputs(decoder.statement.operands[0], U32), exchange)


def _reduce(decoder: Decoder) -> Collective:
    decoder.choice("sync")
    name = decoder.choice(*_REDUCTIONS)
    of_type = decoder.type(*(("u32", "s32") if name in ("add", "min", "max") else ("b32",)))
    value, members = decoder.inputs([of_type, U32])

    def exchange(meeting: Meeting) -> list[Result]:
        [own], is_member = meeting.values, meeting.members[:, None] >> _LANES & 1 == 1
        neutral = np.zeros_like(own) if name in ("add", "xor") else own
        terms = np.where(is_member, _from_lane(meeting, own, _LANES[None]), neutral[:, None])
        return [(_REDUCTIONS[name].reduce(terms, axis=1), _any_undefined(meeting))]

    return Collective(members, [value], [decoder.output(decoder.statement.operands[0], of_type)], exchange)


def _elect(decoder: Decoder) -> Collective:
    decoder.choice("sync")
    [members] = decoder.inputs([U32])

    def exchange(meeting: Meeting) -> list[Result]:
        leader = np.bitwise_count((meeting.members & -meeting.members) - 1)
        return [(leader, None), (leader == meeting.batch.lane[meeting.threads], None)]

    return Collective(members, [], decoder.outputs(decoder.statement.operands[0], U32), exchange)


def _active_mask(decoder: Decoder) -> Operation:
    output = decoder.output(decoder.operands(1)[0], decoder.type("b32"))

    def run(lanes: Lanes) -> None:
        output.write(lanes, lane_masks(lanes.batch, lanes.threads))

    return run


DECODERS: Final[dict[str, Decode]] = {
    "shfl": _shuffle,
    "vote": _vote,
    "match": _match,
    "redux": _reduce,
    "elect": _elect,
    "activemask": _active_mask,
}
