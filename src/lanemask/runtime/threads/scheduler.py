"""Runs a batch of workgroups to its end.

All threads that are at the same block, at the same depth of calls, run it together. The deepest calls go first, then
the lowest rank (see `flow`). That order alone would let a thread that spins on a lock starve the lock's holder. So
threads that keep looping, and sooner those that keep polling memory, are made to rest until nothing else can run.
"""

import heapq
import math
from typing import Final

import numpy as np

from lanemask.runtime.dispatch import Stats, coordinates
from lanemask.runtime.faults import Cause, Fault, LaneFault, Place, facts_of, first_lane, forbid
from lanemask.runtime.memory import Indices
from lanemask.runtime.threads import spaces
from lanemask.runtime.threads.flow import Block, Code, Routine
from lanemask.runtime.threads.state import POLLS_BEFORE_REST, UNINITIALISED, Batch, Frame, Lanes, merge
from lanemask.runtime.threads.steps import (
    Aligned,
    Barrier,
    Branch,
    Call,
    Collective,
    Control,
    Input,
    Receiver,
    Return,
    Sender,
    Step,
    decisive,
)
from lanemask.runtime.threads.waiting import Barriers, Collectives, PartialWarps, Waiter

_PATIENCE: Final = 4096  # iterations between two rests
_POLL_COST: Final = _PATIENCE // POLLS_BEFORE_REST  # the iterations that one poll counts as
_CALL_BYTES: Final = 16  # what a call takes from the stack besides its variables
_MAX_FRAME_BYTES: Final = 3 << 28  # of the registers of all calls in a batch

_Place = tuple[int, int]  # the depth, negated, and the block's rank


class Scheduler:
    def __init__(self, batch: Batch, code: Code) -> None:
        self._batch = batch
        self._code = code
        self._frames: dict[tuple[Routine, int], Frame] = {}
        self._owners = [(routine, block) for routine in code.routines for block in routine.blocks]
        for rank, (_, block) in enumerate(self._owners):
            block.rank = rank
        self._queue: list[_Place] = []
        self._ready: dict[_Place, list[Lanes]] = {}
        self._resting: list[tuple[Block | None, Lanes | None]] = []
        self._barriers = Barriers(batch)
        self._collectives = Collectives(batch)
        self._partial_warps = PartialWarps(batch)
        self._iterations = 0
        self._issued = 0  # by any warp, and so a bound on each
        self._stalls = 0
        self._frame_bytes = 0
        self._leads_from = batch.dispatch.steps_together(len(batch.groups))
        self._leader: int | None = None  # the workgroup that goes ahead
        self._held: list[tuple[Block, Lanes | None]] = []

    def run(self) -> Stats:
        kernel = self._code.kernel
        self._batch.stack_top[:] = kernel.storage.stack.size
        self._enter(kernel, Lanes(self._batch, self._frame(kernel, 0), np.arange(self._batch.size)))
        while self._queue or self._wake():
            place = heapq.heappop(self._queue)
            (_, block), lanes = self._owners[place[1]], merge(self._ready.pop(place))
            if self._issued > self._leads_from:
                if (leading := self._hold_back_followers(block, lanes)) is None:
                    continue
                lanes = leading
            if block.steps:
                self._run_block(block, lanes)
            else:
                self._pass_latch(block, lanes)
        for waiter in self._collectives.waiters:
            cause = "some live threads in the mask of members never reach this instruction"
            raise self._fault(cause, waiter.block.steps[-1], waiter.lanes, 0)
        for waiter in self._partial_warps.waiters:
            cause = "this instruction needs all the threads of a warp, and some never reach it"
            raise self._fault(cause, waiter.block.steps[-1], waiter.lanes, 0)
        for waiter in self._barriers.waiters:
            cause = "some threads that this barrier waits for never reach it"
            raise self._fault(cause, waiter.block.steps[-1], waiter.lanes, 0)
        return Stats(int(self._batch.steps.sum()), self._stalls)

    def _wake(self) -> bool:
        self._resume([*self._collectives.release(), *self._barriers.release()])
        for block, lanes in self._resting:
            self._go(block, lanes)
        self._resting = []
        if self._held and not self._queue:
            self._release_followers()
        return bool(self._queue)

    def _hold_back_followers(self, block: Block, lanes: Lanes) -> Lanes | None:
        batch = self._batch
        if self._leader is None:
            self._leader, batch.polls = int(batch.group[lanes.threads[0]]), 0
        if batch.polls:
            self._release_followers()
        elif not batch.group[lanes.threads[0]] == batch.group[lanes.threads[-1]] == self._leader:
            leads = batch.group[lanes.index] == self._leader
            self._held.append((block, lanes.where(~leads)))
            return lanes.where(leads)
        return lanes

    def _release_followers(self) -> None:
        for block, lanes in self._held:
            self._go(block, lanes)
        self._held, self._leads_from = [], math.inf

    def _resume(self, waiters: list[Waiter]) -> None:
        for waiter in waiters:
            self._go(waiter.block.next, waiter.lanes)

    def _go(self, block: Block | None, lanes: Lanes | None) -> None:
        if lanes is None:
            return
        assert block is not None
        place = -lanes.frame.depth, block.rank
        if place not in self._ready:
            self._ready[place] = []
            heapq.heappush(self._queue, place)
        self._ready[place].append(lanes)

    def _run_block(self, block: Block, lanes: Lanes) -> None:
        self._count(block, lanes)
        watch = self._batch.watch
        for step in block.steps:
            active: Lanes | None = lanes
            try:
                if step.guard is not None:
                    active = self._guard(block, step, step.guard, lanes)
                if watch is not None:
                    working = active if callable(step.action) else lanes  # all the threads take part in a branch
                    watch.issue(step.locate, step.space, len(lanes.warps), working.count if working else 0)
                if active is None:
                    continue
                if callable(step.action):
                    if step.space == "shared" and self._barriers.waiters:
                        self._barriers.forbid_bypass(block, active)
                    step.action(active)
                else:
                    self._control(block, step.action, active)
            except LaneFault as fault:
                raise self._fault(fault.cause, step, active or lanes, fault.index) from None
        if callable(block.steps[-1].action):
            self._go(block.next, lanes)

    def _guard(self, block: Block, step: Step, guard: Input, lanes: Lanes) -> Lanes | None:
        """The threads that execute the step. If it is one for the scheduler, the others go on without them."""
        holds = decisive(guard, lanes, "a branch" if isinstance(step.action, Branch) else "a guard")
        if not callable(step.action):
            self._go(block.next, lanes.where(~holds))
        return lanes.where(holds)

    def _control(self, block: Block, action: Control, lanes: Lanes) -> None:
        if isinstance(action, Branch):
            self._branch(block, action, lanes)
        elif isinstance(action, Call):
            self._call(block, action, lanes)
        elif isinstance(action, Return):
            self._return(block, action, lanes)
        elif isinstance(action, Collective):
            self._resume(self._collectives.arrive(block, action, lanes))
        elif isinstance(action, Aligned):
            self._run_aligned(block, action, lanes)
        else:
            self._arrive(block, action, lanes)

    def _run_aligned(self, block: Block, action: Aligned, lanes: Lanes) -> None:
        if (warps := self._partial_warps.complete(block, lanes)) is not None:
            try:
                action.run(warps)
            except LaneFault as fault:
                raise self._fault(fault.cause, block.steps[-1], warps, fault.index) from None
            self._go(block.next, warps)

    def _count(self, block: Block, lanes: Lanes) -> None:
        batch = self._batch
        batch.steps[lanes.warps] += len(block.steps)
        self._stalls += block.stalls * len(lanes.warps)
        self._issued += len(block.steps)
        if self._issued > (limit := batch.dispatch.max_steps):
            if np.count_nonzero(is_over := batch.steps[batch.warp[lanes.index]] > limit):
                cause = f"the warp is past the step limit of {limit} instructions"
                raise self._fault(cause, block.steps[-1], lanes, first_lane(is_over))
            self._issued = int(batch.steps.max())

    def _pass_latch(self, latch: Block, lanes: Lanes) -> None:
        self._iterations += 1
        if self._iterations + _POLL_COST * self._batch.polls < _PATIENCE:
            self._go(latch.next, lanes)
        else:
            self._iterations = self._batch.polls = 0
            self._resting.append((latch.next, lanes))
            if self._batch.machine.is_lockstep:
                self._rest_warps(lanes.warps)

    def _rest_warps(self, warps: Indices) -> None:
        ready, self._ready, self._queue = self._ready, {}, []
        for (_, rank), parts in ready.items():
            block, lanes = self._owners[rank][1], merge(parts)
            rests = np.isin(self._batch.warp[lanes.index], warps)
            self._resting.append((block, lanes.where(rests)))
            self._go(block, lanes.where(~rests))

    def _branch(self, block: Block, branch: Branch, lanes: Lanes) -> None:
        if branch.index is None:
            self._go(block.targets[0], lanes)
            return
        index = decisive(branch.index, lanes, "a branch")
        forbid(index >= len(block.targets), f"the index is outside the list of {len(block.targets)} targets")
        for target, part in lanes.partition(index):
            self._go(block.targets[target], part)

    def _arrive(self, block: Block, barrier: Barrier, lanes: Lanes) -> None:
        self._barriers.arrive(block, barrier, lanes)
        if not barrier.waits:
            self._go(block.next, lanes)

    def _frame(self, routine: Routine, depth: int) -> Frame:
        if (routine, depth) not in self._frames:
            self._frame_bytes += routine.storage.register_bytes * self._batch.size if depth else 0
            if self._frame_bytes > _MAX_FRAME_BYTES:
                limit = f"the registers of {self._batch.size} threads are over the limit of {_MAX_FRAME_BYTES} bytes"
                raise LaneFault(0, f"in calls that are {depth} deep, {limit}")
            self._frames[routine, depth] = Frame(routine.storage.registers, depth, self._batch.size)
        return self._frames[routine, depth]

    def _enter(self, routine: Routine, lanes: Lanes) -> None:
        for register in routine.uninitialised:
            lanes.frame.mark_undefined(register, lanes)
        self._go(routine.blocks[0], lanes)

    def _call(self, site: Block, call: Call, lanes: Lanes) -> None:
        for address, callers in lanes.partition(decisive(call.address, lanes, "which function is called")):
            try:
                routine = self._callee(address)
                callees = callers.in_frame(self._frame(routine, lanes.frame.depth + 1))
                frame, stack = callees.frame, routine.storage.stack
                frame.call_site[callees.index] = site.rank
                frame.caller_top[callees.index] = self._batch.stack_top[callees.index]
                frame.base[callees.index] = spaces.grow_stack(callees, max(stack.size, _CALL_BYTES), stack.alignment)
                self._enter(routine, callees)
                _transfer(call.arguments, callers, routine.parameters, callees, f"argument of {routine.name}")
            except LaneFault as fault:
                raise self._fault(fault.cause, site.steps[-1], callers, fault.index) from None

    def _callee(self, address: int) -> Routine:
        callee = self._code.callees.get(address)
        if callee is None:
            raise LaneFault(0, f"a call of the address {address:#x}, where there is no function")
        if isinstance(callee, str):
            raise LaneFault(0, f"a call of {callee}, which the module does not define")
        return callee

    def _return(self, block: Block, action: Return, lanes: Lanes) -> None:
        batch, frame = self._batch, lanes.frame
        if action.results is None:
            batch.live[lanes.warps] ^= lanes.warp_masks
            return
        for rank, callees in lanes.partition(frame.call_site[lanes.index]):
            routine, site = self._owners[rank]
            call, callers = site.steps[-1].action, callees.in_frame(self._frames[routine, frame.depth - 1])
            assert isinstance(call, Call)
            try:
                _transfer(
                    action.results, callees, call.results, callers, f"result of {self._owners[block.rank][0].name}"
                )
            except LaneFault as fault:
                raise self._fault(fault.cause, site.steps[-1], callers, fault.index) from None
            batch.stack_top[callees.index] = frame.caller_top[callees.index]
            self._go(site.next, callers)

    def _fault(self, cause: str, step: Step, lanes: Lanes, index: int) -> Fault:
        batch, thread = self._batch, lanes.threads[index]
        facts = facts_of(cause)
        return Fault(
            Cause(cause.replace(UNINITIALISED, batch.machine.undefined_name), facts),
            kernel=batch.dispatch.kernel,
            place=step.locate() if step.locate else self._end_of(lanes.frame.call_site[thread]),
            workgroup=coordinates(batch.groups[batch.group[thread]], batch.dispatch.grid),
            work_item=coordinates(int(batch.rank_in_group[thread]), batch.dispatch.block),
            wave=int(batch.warp_in_group[thread]),
            lane=int(batch.lane[thread]),
            barrier=None if facts.barrier is None else self._end_of(facts.barrier),
        )

    def _end_of(self, rank: int) -> Place:
        locate = self._owners[rank][1].steps[-1].locate
        assert locate is not None
        return locate()


def _transfer(senders: list[Sender], source: Lanes, receivers: list[Receiver], target: Lanes, what: str) -> None:
    if len(senders) != len(receivers):
        raise LaneFault(
            0, f"the call does not match the function: {len(senders)} given, {len(receivers)} taken ({what})"
        )
    for send, receiver in zip(senders, receivers, strict=True):
        data, undefined = send(source, receiver.size)
        if data.shape[1] != receiver.size:
            raise LaneFault(
                0, f"the call does not match the function: {data.shape[1]} bytes for {receiver.size} ({what})"
            )
        receiver.write(target, data, undefined)
