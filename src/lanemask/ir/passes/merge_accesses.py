"""`load-store-vectorizer`: merges adjacent loads, and stores, into the widest accesses that the target has.

Needs the legal form with offsets separated by `combine`, and keeps it. One walk of each block gathers groups of
accesses that share a base; anything that may touch the same bytes closes a group. Loads move up to the first of a
run, and stores down to the last. An alloca or a shared variable is given more alignment if that lets a run merge.
The number of open groups is limited, so the cost is linear.

    %a = load float, ptr %p, align 8             %v = load <2 x float>, ptr %p, align 8
    %q = getelementptr i8, ptr %p, i64 4    =>   %a = extractelement %v, 0
    %b = load float, ptr %q, align 4             %b = extractelement %v, 1
"""

from typing import Final

from lanemask.core.passes import Form
from lanemask.ir.addresses import split_address
from lanemask.ir.analysis.aliasing import Aliasing
from lanemask.ir.effects import effects_of, is_invariant_load, is_plain_access
from lanemask.ir.model import Block, Function, Instruction, Value
from lanemask.ir.opcodes import Effect, Op, may_have_effects
from lanemask.ir.passes.dead_code import remove_dead_code
from lanemask.ir.passes.kinds import FunctionPass
from lanemask.ir.passes.merged_runs import Access, RunMerger
from lanemask.ir.target import Space

_OPEN_LIMIT: Final = 32
_GROUP_LIMIT: Final = 128


class _Group:
    def __init__(self, base: Value, is_store: bool, is_invariant: bool) -> None:
        self.base = base
        self.is_store = is_store
        self.is_invariant = is_invariant
        self.members: list[Access] = []
        self.crossed: list[Access] = []  # for loads, the stores at the same base that may end up after the first


def merge_accesses(function: Function) -> None:
    aliasing = Aliasing()
    merger = RunMerger(function)
    for block in function.blocks:
        for group in _gather(block, aliasing):
            if len(group.members) > 1:
                merger.merge(group.members)
    if merger.has_merged:
        remove_dead_code(function)


def _gather(block: Block, aliasing: Aliasing) -> list[_Group]:
    groups: list[_Group] = []
    open_groups: list[_Group] = []
    layout = block.function.module.layout
    order = 0
    instruction = block.first
    while instruction is not None:
        if may_have_effects(instruction.opcode):
            if _is_candidate(instruction):
                order += 1
                base, offset = split_address(instruction.pointer)
                access = Access(instruction, order, offset, layout.store_size(instruction.access_type))
                open_groups = [group for group in open_groups if _stays_open(group, access, base, aliasing)]
                _group_for(access, base, open_groups, groups).members.append(access)
            elif open_groups:
                effects = effects_of(instruction)
                open_groups = [group for group in open_groups if _survives(group, effects)]
        instruction = instruction.next
    return groups


def _is_candidate(instruction: Instruction) -> bool:
    if (instruction.opcode != Op.LOAD and instruction.opcode != Op.STORE) or not is_plain_access(instruction):
        return False
    return instruction.pointer.type.address_space <= Space.PRIVATE


def _survives(group: _Group, effects: int) -> bool:
    if effects & Effect.MAY_NOT_RETURN:
        return False
    if group.is_invariant:
        return True
    # What writes only hidden state may still be a trap or a barrier, or wait for a copy to arrive.
    return not effects & (Effect.READS | Effect.WRITES if group.is_store else Effect.WRITES)


def _stays_open(group: _Group, access: Access, base: Value, aliasing: Aliasing) -> bool:
    is_store = access.instruction.opcode == Op.STORE
    if len(group.members) + len(group.crossed) >= _GROUP_LIMIT:
        return False
    if group.is_invariant or (not is_store and is_invariant_load(access.instruction)):
        return True
    if base is not group.base:
        return not (is_store or group.is_store) or not aliasing.may_alias(base, group.base)
    if is_store and not group.is_store:
        group.crossed.append(access)
        return True
    for other in group.members if group.is_store else group.crossed:
        if other.offset < access.offset + access.size and access.offset < other.offset + other.size:
            return False
    return True


def _group_for(access: Access, base: Value, open_groups: list[_Group], groups: list[_Group]) -> _Group:
    is_store = access.instruction.opcode == Op.STORE
    is_invariant = not is_store and is_invariant_load(access.instruction)
    for group in open_groups:
        if group.base is base and group.is_store == is_store and group.is_invariant == is_invariant:
            return group
    opened = _Group(base, is_store, is_invariant)
    for group in open_groups:
        if group.base is base and group.is_store:
            opened.crossed = group.members.copy()
    if len(open_groups) == _OPEN_LIMIT:
        del open_groups[0]
    open_groups.append(opened)
    groups.append(opened)
    return opened


MERGE_ACCESSES: Final = FunctionPass("load-store-vectorizer", merge_accesses, needs=Form.LEGAL, optional=True)
