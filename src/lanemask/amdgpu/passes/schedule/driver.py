"""`machine-scheduler`: issues loads early and together, so that their latencies overlap.

    %1 = GLOBAL_LOAD_DWORD %a           %1 = GLOBAL_LOAD_DWORD %a
    %2 = V_MUL_F32 %1, %1         =>    %3 = GLOBAL_LOAD_DWORD %b
    %3 = GLOBAL_LOAD_DWORD %b           %2 = V_MUL_F32 %1, %1

Needs SSA. It follows the order of the source with a simulated clock, and departs from it in two ways. A load, with
whatever computes its address, goes ahead as soon as none of that would wait. And where the next instruction would wait,
later arithmetic fills the gap. Both stop at the register budget of the function's occupancy. Where the source's own
order costs occupancy, values are first computed as late as possible. Every search has a window, so the whole is linear.
"""

from typing import Final

from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.passes.schedule.fillers import fill_wait_states
from lanemask.amdgpu.passes.schedule.graph import (
    NEAR_MEMORY_LATENCY,
    VECTOR_MEMORY_LATENCY,
    Node,
    RegionFinder,
    latency_of,
    reorder,
)
from lanemask.amdgpu.passes.schedule.packing import pack_early
from lanemask.amdgpu.passes.schedule.relief import relieve
from lanemask.amdgpu.pressure import Pressure
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Block, Function, Role
from lanemask.mir.opcodes import COPY, REG_SEQUENCE, Trait

_LOAD_WINDOW: Final = 96
_LARGEST_CONE: Final = 48
_NEAR_REGISTERS_AHEAD: Final = 12  # enough to hide most of a short latency
_RETRY_DELAY: Final = 6
_SHORTEST_FILLED_GAP: Final = 4
_FILLER_REGISTERS: Final = 2  # by which arithmetic in a gap may raise the peak, for the one cycle that it saves
_NEVER: Final = 1 << 40


class _Scheduler:
    def __init__(self, function: Function, pressure: Pressure) -> None:
        self.pressure = pressure
        self.finder = RegionFinder(function)
        self.arrivals = [0] * len(function.registers)  # the cycle at which a loaded register is ready
        self.near_allowance = max(_NEAR_REGISTERS_AHEAD, pressure.peak // 4)
        self.peak = pressure.peak  # with the loads that have been hoisted
        self.last_arrival = 0
        self.clock = 0
        self.nodes: list[Node] = []
        self.order: list[Node] = []
        self.loads: list[Node] = []
        self.first_load = 0  # of those that the source order has not passed
        self.is_full = False  # the registers or the window: no later load can go until the source order moves on
        self.next_attempt = 0
        self.vector_ahead = 0  # the growth of the nodes that are placed, and that the source order has not reached
        self.scalar_ahead = 0

    def run(self) -> None:
        for block in self.pressure.blocks:
            if self.last_arrival > self.clock or _has_load(block):
                for nodes in self.finder.regions(block):
                    self._schedule(block, nodes)

    def _schedule(self, block: Block, region: list[Node]) -> None:
        end = len(region)
        while end and not region[end - 1].latency:
            end -= 1
        nodes = region[: end + VECTOR_MEMORY_LATENCY] if end or self.last_arrival > self.clock else []
        if nodes:
            self.finder.connect(nodes)
            self.nodes, self.order = nodes, []
            self._list_loads()
            for node in nodes:
                if not node.is_placed:
                    self._prepare_for(node)
                if not node.is_placed:
                    self._place(node)
                self.vector_ahead -= node.vector_growth
                self.scalar_ahead -= node.scalar_growth
            reorder(block, nodes, self.order)
        self.clock += len(region) - len(nodes)

    def _list_loads(self) -> None:
        self.loads, self.first_load, self.next_attempt = [], 0, 0
        vector = scalar = 0
        for node in self.nodes:
            number = node.instructions[-1].number
            if node.latency and not node.is_fence:
                node.vector_peak, node.scalar_peak = vector, scalar
                vector = scalar = 0
                self.loads.append(node)
            vector, scalar = max(vector, self.pressure.vector[number]), max(scalar, self.pressure.scalar[number])

    def _prepare_for(self, node: Node) -> None:
        """Place what should go before the next node of the source."""
        ready = self._ready_at(node)
        if self.clock >= self.next_attempt or (self.is_full and (ready > self.clock or node.index % _RETRY_DELAY == 0)):
            self._hoist_loads(node)
        while self.clock < ready and not node.is_placed:
            until = min(ready, self.next_attempt)
            if until - self.clock >= _SHORTEST_FILLED_GAP and not self.is_full:
                self._fill(node, until)
            self.clock = max(self.clock, until)
            if self.clock < ready:
                self._hoist_loads(node)

    def _hoist_loads(self, current: Node) -> None:
        loads = self.loads
        while self.first_load < len(loads) and loads[self.first_load].index < current.index:
            self.first_load += 1
        self.next_attempt, self.is_full = _NEVER, False
        vector = scalar = 0
        passed = 0  # registers of hoisted loads, which the peaks count by themselves from their source position on
        for position in range(self.first_load, min(self.first_load + _LOAD_WINDOW, len(loads))):
            load = loads[position]
            vector, scalar = max(vector, load.vector_peak - passed), max(scalar, load.scalar_peak)
            if not load.is_placed and load.retry_at <= self.clock:
                load.retry_at = self._hoist(load, load.index - current.index, vector, scalar)
            if self.is_full:
                break
            if load.is_placed:
                passed += max(load.vector_growth, 0)
            else:
                self.next_attempt = min(self.next_attempt, load.retry_at)
        self.is_full = self.is_full or self.first_load + _LOAD_WINDOW < len(loads)
        self.next_attempt = max(self.next_attempt, self.clock + _RETRY_DELAY)

    def _hoist(self, load: Node, distance: int, vector: int, scalar: int) -> int:
        """Place the load after all that it needs, or return the cycle at which to try again."""
        early = distance - 2 * load.latency
        if early > 0:
            return self.clock + max(early, _RETRY_DELAY)
        if load.latency <= NEAR_MEMORY_LATENCY and distance > 0 and self.vector_ahead >= self.near_allowance:
            return self.clock + _RETRY_DELAY
        cone = [load]
        vector_growth = scalar_growth = 0
        for node in cone:
            ready = self._ready_at(node)
            if ready > self.clock:
                return ready
            if node is not load and (node.latency or node.is_fence or len(cone) > _LARGEST_CONE):
                return self.clock + max(_RETRY_DELAY, min(node.latency, distance // 2))
            vector_growth += node.vector_growth
            scalar_growth += node.scalar_growth
            for predecessor in node.predecessors:
                if not predecessor.is_placed and len(cone) <= _LARGEST_CONE and predecessor not in cone:
                    cone.append(predecessor)
        # The region's last load would have a whole latency to itself.
        overdraft = self.pressure.overdraft if load is self.loads[-1] else 0
        if distance > 0 and not self._fits(vector - overdraft, scalar, vector_growth, scalar_growth):
            self.is_full = self._fits(vector, scalar, 0, scalar_growth)
            return self.clock if self.is_full else self.clock + max(_RETRY_DELAY, distance // 2)
        for index in sorted([node.index for node in cone]):
            self._place(self.nodes[index])
        if distance > 0:
            here = self.nodes[load.index - distance].instructions[0].number
            self.peak = max(self.peak, self.pressure.vector[here] + self.vector_ahead)
        return _NEVER

    def _fill(self, current: Node, until: int) -> None:
        vector = scalar = 0
        for index in range(current.index + 1, min(current.index + 2 * (until - self.clock), len(self.nodes))):
            node = self.nodes[index]
            number = node.instructions[0].number
            vector, scalar = max(vector, self.pressure.vector[number]), max(scalar, self.pressure.scalar[number])
            if node.is_placed or node.latency or node.is_fence or not _is_free(node):
                continue
            if node.vector_growth > max(self.peak + _FILLER_REGISTERS - vector - self.vector_ahead, 0):
                continue
            if self._ready_at(node) <= self.clock and self._fits(
                vector, scalar, node.vector_growth, node.scalar_growth
            ):
                self._place(node)
                if self.clock >= until:
                    return

    def _fits(self, vector: int, scalar: int, vector_growth: int, scalar_growth: int) -> bool:
        """Whether more values may live across code that has `vector` and `scalar` registers of its own in use."""
        if vector_growth > 0 and vector + self.vector_ahead + vector_growth > self.pressure.vector_budget:
            return False
        return scalar_growth <= 0 or scalar + self.scalar_ahead + scalar_growth <= self.pressure.scalar_budget

    def _ready_at(self, node: Node) -> int:
        if node.is_fence or self.last_arrival <= self.clock:
            return self.last_arrival
        ready = 0
        for instruction in node.instructions:
            for operand in instruction.operands:
                if operand.register.is_virtual and not operand.flags & Role.DEF:
                    ready = max(ready, self.arrivals[operand.register.number])
        return ready

    def _place(self, node: Node) -> None:
        node.is_placed = True
        self.order.append(node)
        self.vector_ahead += node.vector_growth
        self.scalar_ahead += node.scalar_growth
        for instruction in node.instructions:
            operation = instruction.opcode
            if operation is not COPY and operation is not REG_SEQUENCE and not operation.traits & Trait.META:
                self.clock += 1
            if node.latency and operation.def_count and instruction.result.is_virtual:
                arrival = self.arrivals[instruction.result.number] = self.clock + latency_of(instruction)
                self.last_arrival = max(self.last_arrival, arrival)


def _has_load(block: Block) -> bool:
    instruction = block.first
    while instruction is not None and not latency_of(instruction):
        instruction = instruction.next
    return instruction is not None


def _is_free(node: Node) -> bool:
    for predecessor in node.predecessors:
        if not predecessor.is_placed:
            return False
    return True


def schedule(function: Function) -> None:
    pressure = Pressure(function)
    if pressure.peak > pressure.vector_budget:
        pack_early(function, pressure)
        pressure = Pressure(function)
    if pressure.peak > pressure.harmless_peak:
        pressure = relieve(function, pressure)
    _Scheduler(function, pressure).run()
    if subtarget_of(function).has(Feature.GFX940_INSTRUCTIONS):
        fill_wait_states(function)


MACHINE_SCHEDULER: Final = MachinePass("machine-scheduler", schedule, needs=Form.SSA, optional=True)
