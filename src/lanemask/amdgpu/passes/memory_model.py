"""`si-memory-legalizer`: gives orderings, scopes and volatility their waits, cache policies and invalidations.

    ATOMIC_FENCE acquire, agent    =>    S_WAITCNT_soft 0;  S_WAITCNT_VSCNT_soft 0;  BUFFER_GL1_INV;  BUFFER_GL0_INV

A release writes back the caches that hold stores back from its scope, and waits for all earlier accesses. An acquire
waits for its own access, and then drops the caches that lie inside its scope. `caches.py` says which those are.
The waits are soft: the wait inserter drops those for which nothing is outstanding. Needs physical registers, and
no access may move afterwards. Leaves no fence. One walk.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Counter, Fact, GcnOpcode, Unit, gcn_opcode
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.passes.caches import (
    AGENT,
    COMPUTE_UNIT,
    SYSTEM,
    WAVE,
    WORKGROUP,
    Caches,
    caches_of,
    workgroup_scope,
)
from lanemask.amdgpu.passes.wait_instructions import Counters
from lanemask.amdgpu.target import Subtarget, subtarget_of
from lanemask.core.passes import Form
from lanemask.ir import model as ir
from lanemask.ir.opcodes import Ordering, acquires, releases
from lanemask.mir.frame import Access, MemoryAccess
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Block, Function, Instruction, Operand, immediate
from lanemask.mir.opcodes import Trait

# In the order of the numbers that ATOMIC_FENCE gives them. A `one-as` scope orders only the access's own memory.
_SCOPES: Final = {
    "singlethread": WAVE,
    "": SYSTEM,
    "agent": AGENT,
    "workgroup": WORKGROUP,
    "wavefront": WAVE,
    "cluster": AGENT,
    "one-as": SYSTEM,
    "agent-one-as": AGENT,
    "workgroup-one-as": WORKGROUP,
    "wavefront-one-as": WAVE,
    "singlethread-one-as": WAVE,
    "cluster-one-as": AGENT,
}
_SCOPE_NAMES: Final = list(_SCOPES)
_LDS_ONLY: Final = len(_SCOPES)  # our own number, for a fence that leaves global memory alone
_VECTOR: Final = Counter.LOAD | Counter.STORE
_FENCE: Final = opcode("ATOMIC_FENCE")
_RESERVED_ORDERINGS: Final = 1  # LLVM's numbering has "consume" before "acquire"


def fence_operands(fence: ir.Instruction) -> dict[str, Operand]:
    if fence.scope not in _SCOPES:
        raise fence.error(f'AMDGPU has no syncscope("{fence.scope}")')
    is_local = _SCOPES[fence.scope] > WAVE and _named_spaces(fence) == {"local"}
    return {
        "ordering": immediate(fence.ordering + _RESERVED_ORDERINGS),
        "scope": immediate(_LDS_ONLY if is_local else _SCOPE_NAMES.index(fence.scope)),
    }


def _named_spaces(fence: ir.Instruction) -> set[str]:
    """`!mmra` is a pair of a key and a value, or a list of such pairs."""
    node = fence.metadata.get("mmra")
    spaces: set[str] = set()
    for tag in [] if node is None else [node, *node.operands]:
        if isinstance(tag, ir.Metadata) and len(tag.operands) == 2 and tag.operands[0] == "amdgpu-synchronize-as":
            spaces.add(str(tag.operands[1]))
    return spaces


class _Model:
    def __init__(self, target: Subtarget, caches: Caches) -> None:
        self.counters = Counters(target)
        self.caches = caches
        self.workgroup = workgroup_scope(target)

    def lower_fence(self, fence: Instruction) -> None:
        ordering, number = fence.operands[0].value - _RESERVED_ORDERINGS, fence.operands[1].value
        if number == _LDS_ONLY:
            self.counters.insert_soft_wait(fence.block, fence, Counter.LDS)
            fence.erase()
            return
        if not 0 <= number < len(_SCOPE_NAMES):
            raise fence.error(f"AMDGPU has no scope number {number}")
        scope = self._scope(fence, _SCOPE_NAMES[number])
        if releases(ordering):
            self._release(fence, scope, True)
        elif scope > WAVE:
            self.counters.insert_soft_wait(fence.block, fence, Counter.LDS | (_VECTOR if scope > COMPUTE_UNIT else 0))
        if acquires(ordering):
            _emit_all(fence.block, fence, self.caches.invalidations[scope])
        fence.erase()

    def order(self, instruction: Instruction, operation: GcnOpcode, access: MemoryAccess) -> None:
        scope = self._scope(instruction, access.scope)
        is_load, is_store = not instruction.has(Trait.STORES), not instruction.has(Trait.LOADS)
        if operation.unit == Unit.DS:
            scope = min(scope, self.workgroup)
        else:
            caches = self.caches
            _add_policy(
                instruction, (caches.loads if is_load else caches.stores if is_store else caches.updates)[scope]
            )
        if releases(access.ordering) or access.failure_ordering == Ordering.SEQ_CST:
            self._release(instruction, scope, not is_load)
        if scope > WAVE and not is_store and (acquires(access.ordering) or acquires(access.failure_ordering)):
            following = instruction.next
            self.counters.insert_soft_wait(instruction.block, following, operation.counters)
            _emit_all(instruction.block, following, self.caches.invalidations[scope])

    def bypass_caches(self, instruction: Instruction, operation: GcnOpcode, access: MemoryAccess) -> None:
        caches, is_store = self.caches, instruction.has(Trait.STORES) and not operation.counters & Counter.LOAD
        if access.flags & Access.VOLATILE:
            _add_policy(instruction, caches.volatile[is_store])
            self.counters.insert_soft_wait(instruction.block, instruction.next, operation.counters & _VECTOR)
        if access.flags & Access.NON_TEMPORAL and (caches.hints_volatile or not access.flags & Access.VOLATILE):
            _add_policy(instruction, caches.streaming[is_store])

    def drain_before(self, store: Instruction) -> None:
        """A plain store that leaves the device could overtake this wave's earlier accesses."""
        policy = self.caches.overtaking_store
        if policy and store.named("cpol").value & policy == policy:
            self.counters.insert_soft_wait(store.block, store, _VECTOR | Counter.SCALAR)

    def _scope(self, instruction: Instruction, name: str) -> int:
        if name not in _SCOPES:
            raise instruction.error(f'AMDGPU has no syncscope("{name}")')
        return self.workgroup if _SCOPES[name] == WORKGROUP else _SCOPES[name]

    def _release(self, before: Instruction, scope: int, writes_back: bool) -> None:
        if writes_back:
            _emit_all(before.block, before, self.caches.write_backs[scope])
        if scope > WAVE:
            is_ordered = scope == COMPUTE_UNIT and self.caches.orders_compute_unit
            self.counters.insert_soft_wait(before.block, before, Counter.LDS | (0 if is_ordered else _VECTOR))


def apply_memory_model(function: Function) -> None:
    target = subtarget_of(function)
    caches = caches_of(target)
    if caches is None:
        raise function.source.error(f"the memory model of {target.chip.name} is not supported")
    model = _Model(target, caches)
    for instruction in function.instructions():
        if instruction.opcode is _FENCE:
            model.lower_fence(instruction)
        operation = gcn_opcode(instruction) if instruction.accesses else None
        if operation is None or not operation.unit & (Unit.VECTOR_MEMORY | Unit.DS):
            continue
        is_plain = operation.unit != Unit.DS and not operation.has(Fact.ATOMIC)
        for access in instruction.accesses:
            if access.ordering >= Ordering.MONOTONIC:
                model.order(instruction, operation, access)
                is_plain = False
            elif access.flags & (Access.VOLATILE | Access.NON_TEMPORAL) and is_plain:
                model.bypass_caches(instruction, operation, access)
        if is_plain and operation.counters & Counter.STORE:
            model.drain_before(instruction)


def _emit_all(block: Block, before: Instruction | None, operations: list[tuple[str, int]]) -> None:
    for name, policy in operations:
        operation = opcode(name)
        block.emit(before, operation, [immediate(policy)] if operation.slots else [])


def _add_policy(instruction: Instruction, bits: int) -> None:
    index = instruction.opcode.indices["cpol"]
    instruction.set_operand(index, immediate(instruction.operands[index].value | bits))


MEMORY_MODEL: Final = MachinePass("si-memory-legalizer", apply_memory_model, needs=Form.ALLOCATED | Form.MOVABLE)
