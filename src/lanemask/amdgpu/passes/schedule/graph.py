"""Cuts a block into regions within which instructions may move, and finds what each must come after.

Instructions between which a physical register such as `$scc` is live form one node, so nothing can come between them
and clobber it. Stores and fences form one chain; a load follows the latest of them that it may conflict with.
"""

from __future__ import annotations

from typing import Final

from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.opcodes import Counter, GcnOpcode
from lanemask.amdgpu.isa.registers import SCC, Bank
from lanemask.amdgpu.reordering import is_boundary, may_conflict, orders_memory
from lanemask.ir.analysis.aliasing import Aliasing
from lanemask.mir.model import Block, Function, Instruction, Kind, Register, Role
from lanemask.mir.opcodes import Trait

VECTOR_MEMORY_LATENCY: Final = 300
NEAR_MEMORY_LATENCY: Final = 30  # LDS and the scalar cache
_STORES_PASSED: Final = 32
_UNREAD: Final = Role.DEF | Role.UNDEF
_MEMORY: Final = Trait.LOADS | Trait.STORES | Trait.SIDE_EFFECTS


class Node:
    def __init__(self, instruction: Instruction) -> None:
        self.instructions = [instruction]
        self.index = 0  # in its region, in the order of the source
        self.predecessors: list[Node] = []
        self.latency = 0  # for a load
        self.is_fence = False
        self.is_placed = False
        self.retry_at = 0  # a load cannot be hoisted before this cycle
        self.vector_peak = 0  # for a load: the most registers in use since the load before it
        self.scalar_peak = 0
        self.vector_growth = 0  # the registers that it takes by running early
        self.scalar_growth = 0


def latency_of(instruction: Instruction) -> int:
    """The cycles until its result arrives; 0 for arithmetic."""
    operation = instruction.opcode
    if not isinstance(operation, GcnOpcode) or not operation.counters or not operation.def_count:
        return 0
    return VECTOR_MEMORY_LATENCY if operation.counters & Counter.LOAD else NEAR_MEMORY_LATENCY


class RegionFinder:
    def __init__(self, function: Function) -> None:
        self._target = function.target
        self._scratch_descriptor = info_of(function).scratch_descriptor
        self._aliasing = Aliasing()
        self._definers: list[Node | None] = [None] * len(function.registers)
        self._uses_left = [0] * len(function.registers)  # after the node that is being connected

    def regions(self, block: Block) -> list[list[Node]]:
        """In order. Their nodes have no predecessors yet."""
        regions: list[list[Node]] = []
        nodes: list[Node] = []
        live = [each for successor in block.successors for each in successor.live_ins if self._is_tracked(each)]
        is_pinned = bool(live)
        node: Node | None = None
        instruction = block.last
        while instruction is not None:
            if node is None:
                node = Node(instruction)
            else:
                node.instructions.append(instruction)
            node.latency = max(node.latency, latency_of(instruction))
            is_pinned = is_pinned or is_boundary(instruction)
            self._step_back(instruction, live)
            if not live:
                node.instructions.reverse()
                if not is_pinned:
                    nodes.append(node)
                elif nodes:
                    regions.append(nodes[::-1])
                    nodes = []
                node, is_pinned = None, False
            instruction = instruction.previous
        if nodes:
            regions.append(nodes[::-1])
        return regions[::-1]

    def connect(self, nodes: list[Node]) -> None:
        """The regions before this one must be placed."""
        stores: list[Instruction] = []
        store_nodes: list[Node] = []
        loads: list[Node] = []  # since the latest store
        for index, node in enumerate(nodes):
            node.index = index
            for instruction in node.instructions:
                self._connect_registers(node, instruction)
                if not instruction.opcode.traits & _MEMORY:
                    continue
                node.is_fence = node.is_fence or orders_memory(instruction)
                if node.is_fence or instruction.opcode.traits & Trait.STORES:
                    node.predecessors += [other for other in store_nodes[-1:] + loads if other is not node]
                    stores.append(instruction)
                    store_nodes.append(node)
                    loads = []
                else:
                    latest = self._latest_conflict(instruction, stores)
                    if latest >= 0 and store_nodes[latest] is not node:
                        node.predecessors.append(store_nodes[latest])
                    loads.append(node)

    def _latest_conflict(self, load: Instruction, stores: list[Instruction]) -> int:
        index = len(stores) - 1
        while index >= 0 and index >= len(stores) - _STORES_PASSED:
            if may_conflict(self._aliasing, stores[index], load):
                break
            index -= 1
        return index

    def _connect_registers(self, node: Node, instruction: Instruction) -> None:
        for operand in instruction.operands:
            register = operand.register
            if not register.is_virtual:
                continue
            if operand.flags & Role.DEF:
                self._definers[register.number] = node
                self._uses_left[register.number] = register.use_count
                growth = register.register_class.width if register.use_count else 0
            else:
                definer = self._definers[register.number]
                if definer is not None and definer is not node and not definer.is_placed:
                    node.predecessors.append(definer)
                if operand.flags & Role.KILL:
                    register.clear_kill_flags()
                self._uses_left[register.number] -= 1
                # Loads from one address keep their order, so the last of them frees it.
                is_last = register.use_count == 1 or (node.latency > 0 and self._uses_left[register.number] == 0)
                is_freed = is_last and definer is not None and not definer.is_placed
                growth = -register.register_class.width if is_freed else 0
            if register.register_class.bank == Bank.SGPR:
                node.scalar_growth += growth
            elif register.register_class.bank != Bank.AGPR:
                node.vector_growth += growth

    def _step_back(self, instruction: Instruction, live: list[Register]) -> None:
        """Definitions go first, though an implicit one stands after the uses."""
        if live:
            for operand in instruction.operands:
                if operand.flags & Role.DEF and not operand.register.is_virtual:
                    live[:] = [register for register in live if not _covers(operand.register, register)]
        for operand in instruction.operands:
            register = operand.register
            is_read = operand.kind == Kind.REGISTER and not operand.flags & _UNREAD
            if is_read and not register.is_virtual and self._is_tracked(register) and register not in live:
                live.append(register)

    def _is_tracked(self, register: Register) -> bool:
        """The others never change within a region."""
        if register is SCC:
            return True
        is_constant = register.number < 0 or register is self._scratch_descriptor
        return not (is_constant or register.register_class.bank == Bank.SPECIAL or self._target.is_reserved(register))


def _covers(written: Register, read: Register) -> bool:
    return written.number <= read.number and read.number + read.width <= written.number + written.width


def reorder(block: Block, nodes: list[Node], order: list[Node]) -> None:
    """Move the instructions of a region into the order of its placed nodes."""
    expected: Instruction | None = nodes[0].instructions[0]
    for node in order:
        for instruction in node.instructions:
            if instruction is expected:
                expected = instruction.next
            else:
                instruction.move(block, expected)
