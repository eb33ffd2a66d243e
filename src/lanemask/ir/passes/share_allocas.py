"""`stack-coloring`: stack objects whose lifetimes never overlap share their bytes.

    %a = alloca [8 x i32]                        %a = alloca [8 x i32]
    %b = alloca [4 x i32]                   =>
    start %a; use %a; end %a                     use %a
    start %b; use %b; end %b                     use %a

Needs reachable blocks, and lifetime markers that name the allocas themselves; it drops those of shared objects. A
forward dataflow analysis finds what may be alive, and two objects overlap if one may be alive where the other starts.
Colouring is greedy: each joins the first larger one with which it can. Only the largest few are considered, so that a
set of them is one word and the work is linear.
"""

from typing import Final

from lanemask.core.passes import Form
from lanemask.ir.constants import Constant
from lanemask.ir.model import Function, Instruction, Value
from lanemask.ir.opcodes import Op
from lanemask.ir.passes.kinds import FunctionPass

_OBJECT_LIMIT: Final = 60
_START: Final = "llvm.lifetime.start"
_END: Final = "llvm.lifetime.end"


def share_allocas(function: Function) -> None:
    allocas = function.instructions_with(Op.ALLOCA)
    if len(allocas) < 2:
        return
    markers = [call for call in function.instructions_with(Op.CALL) if call.intrinsic in (_START, _END)]
    known: set[Value] = set(allocas)
    if any(marker.operands[0] not in known for marker in markers):  # through a cast or a phi, it might mark any
        return
    started = {marker.operands[0] for marker in markers if marker.intrinsic == _START}
    objects = sorted([alloca for alloca in allocas if alloca in started and _size(alloca)], key=_size, reverse=True)
    bits: dict[Value, int] = {alloca: 1 << index for index, alloca in enumerate(objects[:_OBJECT_LIMIT])}
    markers = [marker for marker in markers if marker.operands[0] in bits]
    alive_at_start = _alive_at_starts(function, markers, bits)
    groups: list[list[Instruction]] = []
    for alloca in objects[:_OBJECT_LIMIT]:
        for group in groups:
            if group[0].type is alloca.type and not any(
                alive_at_start[member] & bits[alloca] or alive_at_start[alloca] & bits[member] for member in group
            ):
                group.append(alloca)
                break
        else:
            groups.append([alloca])
    shared: set[Value] = {alloca for group in groups if len(group) > 1 for alloca in group}
    for marker in markers:
        if marker.operands[0] in shared:
            marker.erase()
    for group in groups:
        _merge(group)


def _size(alloca: Instruction) -> int:
    """0 for an object that is made at run time."""
    count, function = alloca.operands[0], alloca.block.function
    if not isinstance(count, Constant) or alloca.block is not function.blocks[0]:
        return 0
    return function.module.layout.size(alloca.subject_type) * count.bits


def _alive_at_starts(function: Function, markers: list[Instruction], bits: dict[Value, int]) -> dict[Value, int]:
    """For each object, those that may be alive at one of its starts."""
    graph = function.graph()
    by_block: list[list[Instruction]] = [[] for _ in function.blocks]
    for marker in markers:
        by_block[marker.block.number].append(marker)
    found = dict.fromkeys(bits, 0)
    on_entry = [0] * len(function.blocks)
    work = graph.order[::-1]
    while work:
        number = work.pop()
        alive = on_entry[number]
        for marker in by_block[number]:
            alloca = marker.operands[0]
            if marker.intrinsic == _START:
                found[alloca] |= alive
                alive |= bits[alloca]
            else:
                alive &= ~bits[alloca]
        for successor in graph.successors[number]:
            if alive & ~on_entry[successor]:
                on_entry[successor] |= alive
                work.append(successor)
    return found


def _merge(group: list[Instruction]) -> None:
    largest, entry = group[0], group[0].block
    if len(group) == 1:
        return
    layout = entry.function.module.layout
    largest.align = max([alloca.align or layout.preferred_align(alloca.subject_type) for alloca in group])
    largest.detach()
    entry.insert(largest, entry.first)
    for alloca in group[1:]:
        alloca.replace_with(largest)


SHARE_ALLOCAS: Final = FunctionPass("stack-coloring", share_allocas, needs=Form.REACHABLE, optional=True)
