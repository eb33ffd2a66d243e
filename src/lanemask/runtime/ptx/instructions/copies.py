"""`cp.async`, and the groups in which asynchronous instructions are waited for."""

from dataclasses import replace
from typing import Final

import numpy as np

from lanemask.runtime.faults import forbid
from lanemask.runtime.ptx.decoder import Decode, Decoder
from lanemask.runtime.ptx.instructions import mbarriers
from lanemask.runtime.ptx.instructions.accesses import HINTS
from lanemask.runtime.ptx.instructions.addresses import address_reader, shared_address, state_space
from lanemask.runtime.ptx.instructions.bulk_copies import bulk_copy
from lanemask.runtime.ptx.syntax import Number
from lanemask.runtime.ptx.types import PRED, U32
from lanemask.runtime.threads import spaces
from lanemask.runtime.threads.in_flight import READING, WRITING
from lanemask.runtime.threads.state import Lanes, blaming
from lanemask.runtime.threads.steps import Operation, decisive

_QUEUE: Final = "cp.async"


def commit_or_wait(decoder: Decoder, kind: str) -> Operation:
    verb = decoder.choice("commit_group", "wait_group", "wait_all")
    spared = sum(map(decoder.constant, decoder.operands(int(verb == "wait_group"))))

    def run(lanes: Lanes) -> None:
        in_flight = lanes.batch.in_flight
        if verb != "wait_group":
            in_flight.queues[kind].committed[lanes.index] += 1
        if verb != "commit_group":
            in_flight.wait(kind, lanes.threads, spared)

    return run


def _copy(decoder: Decoder) -> Operation:
    """The fourth operand is how many bytes to read, or a predicate that says to read none. The rest become zeros."""
    sizes = (4, 8, 16) if decoder.choice("ca", "cg") == "ca" else (16,)
    policies = decoder.flag("L2::cache_hint")
    operands = decoder.operands(3 + policies, 4 + policies)
    target = address_reader(decoder, operands[0], state_space(decoder, "shared"))
    source = address_reader(decoder, operands[1], state_space(decoder, "global"))
    decoder.ignore(HINTS)
    if (size := decoder.constant(operands[2])) not in sizes:
        raise decoder.error(f"the size of this copy is {' or '.join(map(str, sizes))}", operands[2])
    limit = operands[3] if len(operands) - policies > 3 else Number(0, size)
    variable = decoder.variable(limit)
    amount = decoder.input(limit, PRED if variable and variable.type is PRED else U32)

    def run(lanes: Lanes) -> None:
        batch, data = lanes.batch, np.zeros((lanes.count, size), np.uint8)
        address = shared_address("shared", target(lanes), size)
        counts = decisive(amount, lanes, "the size of a copy")
        counts = size * ~counts if amount.type is PRED else counts
        forbid(counts > size, f"a copy of {size} bytes cannot read more")
        for count in set(counts.tolist()) - {0}:
            positions = np.flatnonzero(counts == count)
            with blaming(positions):
                origin = source(lanes.pick(positions))
                spaces.require_aligned(origin, size, "for a copy of")
                data[positions, :count] = batch.machine.memory.load(origin, count)
        if batch.watch is not None and (readers := lanes.where(counts > 0)) is not None:
            batch.watch.access("global", "load", readers.threads, source(readers), size)
        batch.in_flight.store(lanes.threads, address, data, None, conflicts=READING)
        batch.in_flight.enqueue(_QUEUE, WRITING, lanes.threads, address, size)

    return run


def _arrive_after_copies(decoder: Decoder) -> Operation:
    """The thread's earlier copies join the barrier's phase."""
    decoder.choice("arrive")
    decoder.type("b64")
    arrives = decoder.flag("noinc")  # otherwise it first adds one to the pending count
    barriers = mbarriers.Barriers(decoder, decoder.operands(1)[0], state_space(decoder, "generic", "shared"))

    def run(lanes: Lanes) -> None:
        found = barriers.find(lanes)
        for barrier in {id(barrier): barrier for barrier in found}.values():
            threads = lanes.threads[[other is barrier for other in found]]
            for transfer in lanes.batch.in_flight.queues[_QUEUE].transfers:
                for own in transfer.where(np.isin(transfer.threads, threads)):
                    barrier.transfers.append(replace(own, ticket=np.full_like(own.ticket, barrier.phase)))
        if arrives:
            for position, barrier in enumerate(found):
                mbarriers.advance(lanes, position, barrier, 1)

    return run


def _asynchronous(decoder: Decoder) -> Operation:
    decoder.choice("async")
    is_bulk = decoder.flag("bulk")
    if {"commit_group", "wait_group", "wait_all"} & set(decoder.modifiers):
        if is_bulk:
            decoder.flag("read")
        return commit_or_wait(decoder, "bulk" if is_bulk else _QUEUE)
    if is_bulk:
        return bulk_copy(decoder)
    return _arrive_after_copies(decoder) if decoder.flag("mbarrier") else _copy(decoder)


DECODERS: Final[dict[str, Decode]] = {"cp": _asynchronous}
