"""`post-RA-hazard-rec`: keeps apart the instructions that the processor would run wrongly together.

    $vgpr0 = V_RCP_F32 $vgpr1               $vgpr0 = V_RCP_F32 $vgpr1
    $vgpr2 = V_MUL_F32 $vgpr0, ...    =>    S_NOP 0
                                            $vgpr2 = V_MUL_F32 $vgpr0, ...

It does the work of llc's `amdgpu-wait-sgpr-hazards` too. Needs the waits and the clauses, which count as distance;
afterwards instructions may be added, but none moved or removed. One walk finds which rules could apply, and each of
those is a forward data-flow problem.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Fact, GcnOpcode
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.passes.forward_flow import release_terminators
from lanemask.amdgpu.passes.hazards.scalar_rules import MaskOverwritten, SgprRead
from lanemask.amdgpu.passes.hazards.spacing import Spacing, break_replayed_clauses, refresh_vccz
from lanemask.amdgpu.passes.hazards.vector_rules import (
    PartialForwarding,
    PermlaneAfterCmpx,
    TranscendentalUse,
    WmmaFactor,
)
from lanemask.amdgpu.passes.hazards.wait_states import RULES
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Function


def fix_hazards(function: Function) -> None:
    target = subtarget_of(function)
    release_terminators(function)
    rules = [rule for rule in RULES if target.has(rule.feature)]
    if target.has(Feature.GFX940_INSTRUCTIONS):
        refresh_vccz(function)
        Spacing(function, rules).solve(function)
        if target.has(Feature.XNACK):
            break_replayed_clauses(function)
        return
    operations = _operations(function)
    if rules and any(each.base == "S_DENORM_MODE" for each in operations):
        Spacing(function, rules).solve(function)
    if target.has(Feature.PERMLANE_HAZARD) and any(each.has(Fact.PERMUTES_LANES) for each in operations):
        PermlaneAfterCmpx(function).solve(function)
    if any(each.matrix is not None and each.matrix.is_wmma for each in operations):
        WmmaFactor(function).solve(function)
    if target.has(Feature.TRANS_USE_HAZARD) and any(each.has(Fact.TRANSCENDENTAL) for each in operations):
        TranscendentalUse(function).solve(function)
    if target.has(Feature.FORWARDING_HAZARDS) and target.wave_size == 64:
        PartialForwarding(function).solve(function)
        MaskOverwritten(function).solve(function)
    if target.has(Feature.SGPR_READ_HAZARD):
        SgprRead(function).solve(function)


def _operations(function: Function) -> set[GcnOpcode]:
    operations: set[GcnOpcode] = set()
    for instruction in function.instructions():
        operation = instruction.opcode
        if isinstance(operation, GcnOpcode):
            operations.add(operation)
    return operations


FIX_HAZARDS: Final = MachinePass(
    "post-RA-hazard-rec", fix_hazards, needs=Form.ALLOCATED, gives=Form.SPACED, ends=Form.MOVABLE
)
