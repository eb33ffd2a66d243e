import itertools

import mir_text
import pytest

from lanemask.amdgpu.emit.program import emit_relocatable
from lanemask.amdgpu.emit.relax import BRANCH_RELAXATION
from lanemask.amdgpu.isa.table import opcode
from lanemask.core.errors import Error
from lanemask.mir.manager import run_pass
from lanemask.mir.model import immediate
from lanemask.mir.opcodes import Trait

FLOW = """
bb.0:
  successors: %bb.1, %bb.4
  $sgpr0 = S_MOV_B32 1
  $vgpr0 = V_MOV_B32_e32 0, implicit $exec
  S_CBRANCH_EXECZ %bb.4, implicit $exec
bb.1:
  successors: %bb.2, %bb.4
  liveins: $sgpr0, $vgpr0
  S_CBRANCH_EXECZ %bb.4, implicit $exec
bb.2:
  successors: %bb.3
  liveins: $sgpr0, $vgpr0
  $vgpr0 = V_ADD_U32_e64 1000, $vgpr0, 0, implicit $exec
bb.3:
  successors: %bb.1, %bb.4
  liveins: $sgpr0, $vgpr0
  S_CBRANCH_EXECZ %bb.1, implicit $exec
  S_BRANCH %bb.4
bb.4:
  S_ENDPGM 0
"""


def long_loop(count, clause_length=0):
    """The loop's body has `count` distinct instructions of 12 bytes, perhaps in clauses."""
    module = mir_text.read(FLOW)
    body = module.functions[0].blocks[2]
    pattern = body.first
    for number in range(count):
        if clause_length and number % clause_length == 0:
            body.emit(None, opcode("S_CLAUSE"), [immediate(clause_length - 1)])
        body.insert(
            pattern.derive(pattern.opcode, [pattern.operands[0], immediate(100 + number), *pattern.operands[2:]])
        )
    return module


def path(function, decisions):
    """The instructions that run, but for S_BRANCH, when the conditional branches go as told."""
    decisions, run = iter(decisions), []
    block = function.blocks[0]
    while True:
        following = function.blocks[block.number + 1] if block is not function.blocks[-1] else None
        for step in block.instructions():
            run += [] if step.opcode.name == "S_BRANCH" else [step]
            if step.has(Trait.RETURN):
                return run
            if step.has(Trait.BRANCH) and (step.has(Trait.BARRIER) or next(decisions, False)):
                following = step.operands[0].target
                break
        block = following


def test_far_branches_take_the_same_paths_and_fit():
    module = long_loop(12500, clause_length=60)
    (function,) = module.functions
    choices = [[True], [False, True], [False, False, True, True], [False, False, False]]
    before = [path(function, decisions) for decisions in choices]
    with pytest.raises(Error, match="too far from its target"):
        emit_relocatable(module)
    mir_text.run_verified(BRANCH_RELAXATION, module)
    assert [path(function, decisions) for decisions in choices] == before
    assert len(emit_relocatable(module)) > 12500 * 12
    for block, following in itertools.pairwise(function.blocks):
        if len(following.instructions()) > 10 and block.number > 2:
            assert following.first.opcode.name == "S_CLAUSE"


def test_branches_that_reach_are_left_alone():
    module = long_loop(10900)
    run_pass(BRANCH_RELAXATION, module)
    assert len(module.functions[0].blocks) == 5
    assert len(emit_relocatable(module)) > 10900 * 12


def test_ten_thousand_far_branches_cross_one_place():
    module = mir_text.read("bb.0:\n  $vgpr0 = V_MOV_B32_e32 1000, implicit $exec")
    (function,) = module.functions
    (pattern,) = function.instructions()
    tests = [function.add_block() for _ in range(10000)]
    joins = [function.add_block() for _ in tests]
    for block, following in itertools.pairwise(function.blocks):
        block.add_successor(following)
    for test, join in zip(tests, reversed(joins), strict=True):
        test.emit(None, opcode("S_CBRANCH_EXECZ"), [join.operand()])
        test.add_successor(join)
        for _ in range(2):
            join.insert(pattern.derive(pattern.opcode, pattern.operands.copy()))
    joins[-1].emit(None, opcode("S_ENDPGM"), [immediate(0)])
    choices = [[False] * depth + [True] for depth in (0, 3000, 6000)]
    before = [path(function, decisions) for decisions in choices]
    run_pass(BRANCH_RELAXATION, module)
    assert [path(function, decisions) for decisions in choices] == before
    assert len(emit_relocatable(module)) > 200_000
