"""Finds a use of a `wgmma`'s sums before the wait that covers it.

Each register that may hold such sums has a ticket beside it: the number of their group, or 0. Compilers copy the sums
between registers while they are in flight, and ptxas undoes that, so a move passes the ticket on.
"""

from dataclasses import replace
from typing import Final

import numpy as np

from lanemask.runtime.faults import forbid
from lanemask.runtime.threads.state import Lanes
from lanemask.runtime.threads.steps import Aligned, Operation, Step
from lanemask.runtime.threads.storage import Storage

_PRODUCT: Final = "wgmma.mma_async"
_MOVES: Final = ("mov.", "selp.", "cvt.u16.u32", "shr.u32")  # the last two take pairs of 16-bit sums apart


def watch_accumulators(steps: list[Step], storage: Storage) -> None:
    holders = {register for step in steps if step.mnemonic.startswith(_PRODUCT) for register in step.writes}
    if not holders:
        return
    moves, count = [step for step in steps if step.mnemonic.startswith(_MOVES)], 0
    while count < len(holders):
        count = len(holders)
        for move in moves:
            holders |= move.writes if move.reads & holders else set()
    tickets = {register: storage.register((_PRODUCT, register), np.dtype(np.int32)) for register in holders}
    for step in steps:
        reads, writes = ([tickets[register] for register in used & holders] for used in (step.reads, step.writes))
        if (reads or writes) and callable(step.action):
            step.action = _watched(step.action, step.mnemonic, reads, writes)
        elif (reads or writes) and isinstance(step.action, Aligned):
            step.action = replace(step.action, run=_watched(step.action.run, step.mnemonic, reads, writes))


def _watched(operation: Operation, mnemonic: str, reads: list[int], writes: list[int]) -> Operation:
    def run(lanes: Lanes) -> None:
        registers, queue = lanes.frame.registers, lanes.batch.in_flight.queues["wgmma"]
        if mnemonic.startswith(_PRODUCT):
            ticket = queue.committed[lanes.index] + 1
        else:
            ticket = np.zeros(lanes.count, np.int32)
            for register in reads:
                ticket = np.maximum(ticket, registers[register][lanes.index])
            if not mnemonic.startswith(_MOVES):
                forbid(ticket > queue.finished[lanes.index], "no wait has covered the wgmma that computes an operand")
        operation(lanes)
        for register in writes:
            registers[register][lanes.index] = ticket

    return run
