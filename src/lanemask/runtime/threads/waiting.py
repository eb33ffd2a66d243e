"""Threads that wait for others: at a workgroup's barriers, and at a warp's collectives."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Final

import numpy as np

from lanemask.runtime.faults import Cause, Facts, LaneFault, first_lane, forbid
from lanemask.runtime.floats import Array
from lanemask.runtime.threads.flow import Block
from lanemask.runtime.threads.state import WARP_SIZE, Batch, Frame, Lanes, lane_masks, merge
from lanemask.runtime.threads.steps import Barrier, Collective, Meeting, decisive

_NAMED_BARRIERS: Final = 16
_BARRIERS: Final = _NAMED_BARRIERS + 1  # the last is the cluster's
_NONE: Final = -1


@dataclass(frozen=True)
class Waiter:
    """Threads at the last step of `block`."""

    block: Block
    lanes: Lanes

    def split(self, condition: Array) -> tuple[list["Waiter"], list["Waiter"]]:
        """Those for which the condition holds and the others, each as a list of at most one."""
        chosen, others = self.lanes.where(condition), self.lanes.where(~condition)
        return [Waiter(self.block, chosen)] if chosen else [], [Waiter(self.block, others)] if others else []


class Barriers:
    """A barrier counts warps. A warp has arrived when all of its threads that have not exited have."""

    def __init__(self, batch: Batch) -> None:
        self.waiters: list[Waiter] = []
        self._batch = batch
        groups = len(batch.groups)
        self._number = np.full(batch.size, _NONE)  # the barrier at which each thread waits
        self._needed = np.zeros((groups, _BARRIERS), np.intp)  # in warps; 0 for all that are live
        self._passed = np.zeros((len(batch.live), _BARRIERS), np.intp)  # threads that arrived and went on
        self._votes = np.zeros(batch.size, np.bool_)
        self._undefined_votes = np.zeros(batch.size, np.bool_)
        self._group_sites = np.full((groups, _BARRIERS), _NONE)  # the aligned instruction that threads wait at
        self._warp_sites = np.full(len(batch.live), _NONE)

    def arrive(self, block: Block, barrier: Barrier, lanes: Lanes) -> None:
        batch = self._batch
        if barrier.number is None:
            number: Array = np.full(lanes.count, _NAMED_BARRIERS)
        else:
            number = decisive(barrier.number, lanes, "a barrier's number")
            forbid(number >= _NAMED_BARRIERS, f"barriers are numbered from 0 to {_NAMED_BARRIERS - 1}")
        group, warp = batch.group[lanes.index], batch.warp[lanes.index]
        slot = group * _BARRIERS + number
        self._needed.ravel()[slot] = 0
        if barrier.count is not None:
            count = decisive(barrier.count, lanes, "a barrier's count")
            forbid(count % WARP_SIZE, f"a barrier's count must be a multiple of {WARP_SIZE}")
            self._needed.ravel()[slot] = count // WARP_SIZE
        if not barrier.waits:
            np.add.at(self._passed, (warp, number), 1)
            return
        if barrier.is_aligned:
            _claim(self._warp_sites, warp, block.rank, "warp")
            if barrier.count is None:
                _claim(self._group_sites.ravel(), slot, block.rank, "workgroup")
        if barrier.reduction is not None:
            predicate = barrier.reduction[0]
            undefined = predicate.undefined(lanes)
            self._votes[lanes.index] = predicate.read(lanes)
            self._undefined_votes[lanes.index] = False if undefined is None else undefined
        self._number[lanes.index] = number
        self.waiters.append(Waiter(block, lanes))

    def forbid_bypass(self, block: Block, lanes: Lanes) -> None:
        """Threads that go around their workgroup's barrier may be on their way out, but not if they use its memory."""
        for site in {waiter.block.rank for waiter in self.waiters if block in waiter.block.followers}:
            is_awaited = self._group_sites[self._batch.group[lanes.index]] == site
            if np.count_nonzero(is_awaited):
                cause = "a divergent barrier: this thread is live, but went around the one where others wait"
                raise LaneFault(first_lane(is_awaited), Cause(cause, Facts(barrier=site, is_skipped=True)))

    def release(self) -> list[Waiter]:
        """The threads whose barriers are complete."""
        if not self.waiters:
            return []
        batch, number = self._batch, self._number
        is_complete = self._complete_barriers()
        goes = (number != _NONE) & is_complete.take(batch.group * _BARRIERS + number)
        released: list[Waiter] = []
        waiters, self.waiters = self.waiters, []
        for waiter in waiters:
            going, staying = waiter.split(goes[waiter.lanes.index])
            released += going
            self.waiters += staying
        for waiter in released:
            self._reduce(waiter)
        number[goes], self._votes[goes], self._undefined_votes[goes] = _NONE, False, False
        self._group_sites[is_complete] = self._warp_sites[batch.warp[goes]] = _NONE
        batch.shared.barrier(np.flatnonzero(is_complete.any(axis=1)))
        return released

    def _complete_barriers(self) -> Array:
        """For each workgroup and barrier, whether it is complete. That uses up the arrivals that did not wait."""
        batch, waits = self._batch, self._number != _NONE
        shape = len(batch.groups), batch.warps_per_group, _BARRIERS
        places = batch.warp[waits] * _BARRIERS + self._number[waits]
        waiting = np.bincount(places, minlength=self._passed.size).reshape(shape)
        live, passed = np.bitwise_count(batch.live).reshape(*shape[:2], 1), self._passed.reshape(shape)
        arrived = ((waiting > 0) & (waiting == live)) | (passed > 0)
        needed = np.where(self._needed > 0, self._needed, (live > 0).sum(axis=1))
        is_complete = (arrived.sum(axis=1) >= needed) & waiting.any(axis=1)
        passed -= np.minimum(passed, WARP_SIZE) * is_complete[:, None]
        return np.asarray(is_complete)

    def _reduce(self, waiter: Waiter) -> None:
        barrier = waiter.block.steps[-1].action
        if isinstance(barrier, Barrier) and barrier.reduction is not None:
            _, output, function = barrier.reduction
            party = self._batch.group * (_BARRIERS + 1) + self._number + 1
            true, arrived, undefined = (
                np.bincount(party, weights)[party[waiter.lanes.index]]
                for weights in (self._votes, None, self._undefined_votes)
            )
            output.write(waiter.lanes, function(true, arrived), undefined > 0)


def _claim(sites: Array, index: Array, site: int, unit: str) -> None:
    """An aligned barrier must be the very same instruction in all the threads of a `unit`."""
    earlier = sites[index]
    if np.count_nonzero(differs := (earlier != _NONE) & (earlier != site)):
        lane, cause = first_lane(differs), f"a divergent barrier: others of this {unit} wait at a different one"
        raise LaneFault(lane, Cause(cause, Facts(barrier=int(earlier[lane]))))
    sites[index] = site


class PartialWarps:
    """The threads that have reached an `Aligned` instruction before the rest of their warp."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._early: dict[tuple[Block, Frame], Lanes] = {}

    @property
    def waiters(self) -> list[Waiter]:
        return [Waiter(block, lanes) for (block, _), lanes in self._early.items()]

    def complete(self, block: Block, lanes: Lanes) -> Lanes | None:
        """The warps that are whole now."""
        place, size = (block, lanes.frame), self._batch.machine.warp_size
        if place in self._early:
            lanes = merge([self._early.pop(place), lanes])
        if lanes.count == size * len(lanes.warps):
            return lanes
        warp = self._batch.warp[lanes.index]
        is_whole = np.bincount(warp)[warp] == size
        if (early := lanes.where(~is_whole)) is not None:
            self._early[place] = early
        return lanes.where(is_whole)


class Collectives:
    """Threads meet at instructions with the same mnemonic, which need not be the same instruction."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._waiters: dict[str, list[Waiter]] = {}

    @property
    def waiters(self) -> list[Waiter]:
        return [waiter for waiters in self._waiters.values() for waiter in waiters]

    def arrive(self, block: Block, collective: Collective, lanes: Lanes) -> list[Waiter]:
        """Returns the threads that can go on."""
        members = decisive(collective.members, lanes, "a mask of members")
        if np.count_nonzero(is_missing := members & self._batch.lane_bit[lanes.index] == 0):
            lane = first_lane(is_missing)
            raise LaneFault(lane, f"the thread is not in its own mask of members, {members[lane]:#010x}")
        mnemonic, batch = block.steps[-1].mnemonic, self._batch
        if mnemonic not in self._waiters and np.array_equal(lanes.warp_masks, batch.live[lanes.warps]):
            ready = [Waiter(block, lanes)]  # whole warps have nobody to wait for
            self._exchange(ready, lanes.threads, members & batch.live[batch.warp[lanes.index]])
            return ready
        self._waiters.setdefault(mnemonic, []).append(Waiter(block, lanes))
        return self._meet(mnemonic)

    def release(self) -> list[Waiter]:
        """The threads that waited only for others that have exited since."""
        return [waiter for mnemonic in list(self._waiters) for waiter in self._meet(mnemonic)]

    def _meet(self, mnemonic: str) -> list[Waiter]:
        waiters = self._waiters.pop(mnemonic)
        threads, members = self._members(waiters)
        is_ready = members & ~lane_masks(self._batch, threads) == 0
        ready: list[Waiter] = []
        for waiter, part in zip(waiters, _parts(waiters), strict=True):
            going, staying = waiter.split(is_ready[part])
            ready += going
            if staying:
                self._waiters.setdefault(mnemonic, []).extend(staying)
        if ready:
            threads = threads[is_ready]
            self._exchange(ready, threads, members[is_ready] & lane_masks(self._batch, threads))
        return ready

    def _members(self, waiters: list[Waiter]) -> tuple[Array, Array]:
        """The waiting threads, and for each the live threads that it names."""
        threads = np.concatenate([waiter.lanes.threads for waiter in waiters])
        named = [waiter.lanes.spread(_collective(waiter).members.read(waiter.lanes)) for waiter in waiters]
        return threads, np.concatenate(named) & self._batch.live[self._batch.warp[threads]]

    def _exchange(self, waiters: list[Waiter], threads: Array, members: Array) -> None:
        first = _collective(waiters[0])
        meeting = Meeting(self._batch, threads, members, [], [])
        for index, model in enumerate(first.inputs):
            values = np.empty(len(threads), model.read(waiters[0].lanes).dtype)
            masks = np.zeros(len(threads), np.bool_ if values.dtype == np.bool_ else f"u{values.itemsize}")
            for waiter, part in zip(waiters, _parts(waiters), strict=True):
                operand = _collective(waiter).inputs[index]
                values[part] = operand.read(waiter.lanes)
                if (mask := operand.undefined(waiter.lanes)) is not None:
                    masks[part] = mask
            meeting.values.append(values)
            meeting.masks.append(masks if np.count_nonzero(masks) else None)
        results = first.exchange(meeting)
        for waiter, part in zip(waiters, _parts(waiters), strict=True):
            for output, (values, undefined) in zip(_collective(waiter).outputs, results, strict=True):
                output.write(waiter.lanes, values[part], None if undefined is None else undefined[part])


def _collective(waiter: Waiter) -> Collective:
    action = waiter.block.steps[-1].action
    assert isinstance(action, Collective)
    return action


def _parts(waiters: list[Waiter]) -> list[slice]:
    """Where each waiter's threads are among those of all."""
    ends = list(accumulate(waiter.lanes.count for waiter in waiters))
    return [slice(end - waiter.lanes.count, end) for waiter, end in zip(waiters, ends, strict=True)]
