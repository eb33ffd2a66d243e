"""Barriers in shared memory. Their state is opaque, so it is kept beside that memory.

In the search for races, the end of a phase separates the accesses of the whole workgroup.
"""

from collections.abc import Callable
from typing import Final

import numpy as np

from lanemask.runtime.faults import LaneFault, forbid
from lanemask.runtime.floats import Array
from lanemask.runtime.ptx.decoder import Decode, Decoder
from lanemask.runtime.ptx.instructions.accesses import ORDERINGS, SCOPES
from lanemask.runtime.ptx.instructions.addresses import address_reader, shared_address, state_space
from lanemask.runtime.ptx.operands import Input, constant
from lanemask.runtime.ptx.syntax import Operand
from lanemask.runtime.ptx.types import PRED, U32, U64
from lanemask.runtime.threads.in_flight import MemoryBarrier
from lanemask.runtime.threads.state import POLLS_BEFORE_REST, Batch, Lanes
from lanemask.runtime.threads.steps import Operation, decisive

_BYTES: Final = 8
_MAX_COUNT: Final = (1 << 20) - 1
_PHASE_SHIFT: Final = 32  # in the state that an arrival returns, above the pending count
_ONE: Final = constant(U32, (1).to_bytes(4, "little"))

Key = tuple[int, int]  # a workgroup and an address


class Barriers:
    """An operand that names a barrier for each thread."""

    def __init__(self, decoder: Decoder, place: Operand, space: str) -> None:
        self._space, self._address = space, address_reader(decoder, place, space)

    def keys(self, lanes: Lanes) -> list[Key]:
        address, batch = shared_address(self._space, self._address(lanes), _BYTES), lanes.batch
        forbid(
            address + _BYTES > batch.shared.size,
            f"the mbarrier is outside the {batch.shared.size} bytes of shared memory",
        )
        return list(zip(batch.group[lanes.index].tolist(), address.tolist(), strict=True))

    def find(self, lanes: Lanes) -> list[MemoryBarrier]:
        known, keys = lanes.batch.in_flight.barriers, self.keys(lanes)
        try:
            return [known[key] for key in keys]
        except KeyError as missing:
            [key] = missing.args
            raise LaneFault(keys.index(key), f"no mbarrier is initialised at byte {key[1]} of shared memory") from None


def advance(lanes: Lanes, position: int, barrier: MemoryBarrier, arrivals: int = 0, expected_bytes: int = 0) -> None:
    """The thread at `position` arrives, or changes the outstanding bytes."""
    if arrivals > barrier.pending:
        raise LaneFault(position, f"{arrivals} arrive at an mbarrier that waits for {barrier.pending}")
    barrier.outstanding += expected_bytes
    barrier.pending -= arrivals
    if not barrier.pending and not barrier.outstanding:
        barrier.phase, barrier.pending = barrier.phase + 1, barrier.expected
        lanes.batch.shared.barrier(lanes.batch.group[lanes.threads[position : position + 1]])


def _counts(count: Input, lanes: Lanes, least: int) -> list[int]:
    counts = decisive(count, lanes, "an mbarrier's count")
    forbid((counts < least) | (counts > _MAX_COUNT), f"an mbarrier's count is from {least} to {_MAX_COUNT}")
    return list(counts.tolist())


def _initialise(decoder: Decoder, space: str) -> Operation:
    place, operand = decoder.operands(2)
    barriers, count = Barriers(decoder, place, space), decoder.input(operand, U32)

    def run(lanes: Lanes) -> None:
        for key, expected in zip(barriers.keys(lanes), _counts(count, lanes, 1), strict=True):
            lanes.batch.in_flight.barriers[key] = MemoryBarrier(expected, expected)

    return run


def _invalidate(decoder: Decoder, space: str) -> Operation:
    barriers = Barriers(decoder, decoder.operands(1)[0], space)

    def run(lanes: Lanes) -> None:
        for key in barriers.keys(lanes):
            lanes.batch.in_flight.barriers.pop(key, None)

    return run


def _count_bytes(sign: int) -> Callable[[Decoder, str], Operation]:
    def decode(decoder: Decoder, space: str) -> Operation:
        place, operand = decoder.operands(2)
        barriers, count = Barriers(decoder, place, space), decoder.input(operand, U32)

        def run(lanes: Lanes) -> None:
            found, sizes = barriers.find(lanes), _counts(count, lanes, 0)
            for position, (barrier, size) in enumerate(zip(found, sizes, strict=True)):
                advance(lanes, position, barrier, expected_bytes=sign * size)

        return run

    return decode


def _arrive(drops: bool) -> Callable[[Decoder, str], Operation]:
    def decode(decoder: Decoder, space: str) -> Operation:
        variant = decoder.option("expect_tx", "noComplete")
        state, place, *rest = decoder.operands(3) if variant else decoder.operands(2, 3)
        output, barriers = decoder.output(state, U64), Barriers(decoder, place, space)
        count = decoder.input(rest[0], U32) if rest else _ONE
        counts_bytes = variant == "expect_tx"

        def run(lanes: Lanes) -> None:
            states, numbers = [], _counts(count, lanes, 0 if counts_bytes else 1)
            for position, (barrier, number) in enumerate(zip(barriers.find(lanes), numbers, strict=True)):
                arrivals, expected_bytes = (1, number) if counts_bytes else (number, 0)
                phase = barrier.phase
                states.append(phase << _PHASE_SHIFT | barrier.pending)
                if drops:
                    barrier.expected -= arrivals
                advance(lanes, position, barrier, arrivals, expected_bytes)
                if variant == "noComplete" and barrier.phase != phase:
                    raise LaneFault(position, "an arrival that is marked noComplete completes the phase")
            output.write(lanes, np.array(states, np.uint64))

        return run

    return decode


def _observe(batch: Batch, barrier: MemoryBarrier) -> None:
    """A thread has seen a phase end, so the transfers of the earlier phases are complete."""
    transfers, barrier.transfers = barrier.transfers, []
    for transfer in transfers:
        if transfer.ticket[0] < barrier.phase:
            batch.in_flight.finish(transfer)
        else:
            barrier.transfers.append(transfer)


def _wait(decoder: Decoder, space: str) -> Operation:
    by_parity = decoder.flag("parity")
    result, place, operand, *limit = decoder.operands(3, 4)
    output, barriers = decoder.output(result, PRED), Barriers(decoder, place, space)
    awaited = decoder.input(operand, U32 if by_parity else U64)
    for time in limit:
        decoder.input(time, U32)

    def run(lanes: Lanes) -> None:
        found, phase = barriers.find(lanes), decisive(awaited, lanes, "the phase to wait for")
        current: Array = np.array([barrier.phase for barrier in found], np.uint64)
        has_ended = (current ^ (phase if by_parity else phase >> _PHASE_SHIFT)) & 1 == 1
        for position in np.flatnonzero(has_ended).tolist():
            if found[position].transfers:
                _observe(lanes.batch, found[position])
        lanes.batch.polls += POLLS_BEFORE_REST * (not has_ended.all())
        output.write(lanes, has_ended)

    return run


_OPERATIONS: Final[dict[str, Callable[[Decoder, str], Operation]]] = {
    "init": _initialise,
    "inval": _invalidate,
    "arrive": _arrive(drops=False),
    "arrive_drop": _arrive(drops=True),
    "expect_tx": _count_bytes(1),
    "complete_tx": _count_bytes(-1),
    "test_wait": _wait,
    "try_wait": _wait,
    "pending_count": lambda decoder, _: decoder.apply(lambda state: state & _MAX_COUNT, U32, [U64]),
}


def _mbarrier(decoder: Decoder) -> Operation:
    decode = _OPERATIONS[decoder.choice(*_OPERATIONS)]
    decoder.type("b64")
    decoder.ignore((*ORDERINGS, *SCOPES))
    return decode(decoder, state_space(decoder, "generic", "shared"))


DECODERS: Final[dict[str, Decode]] = {"mbarrier": _mbarrier}
