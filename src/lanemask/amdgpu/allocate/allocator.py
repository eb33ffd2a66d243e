"""`greedy`: gives every virtual register a physical one.

Needs SSA with the control flow lowered and no frame indices. Leaves physical registers, each block's live-ins, and
real instructions for all copies and spills. The files are allocated apart: scalars, which spill into VGPRs,
then AGPRs, then VGPRs, which spill into the AGPRs that are left. For each: find liveness, coalesce, assign, and if
something found no register, spill and go round again. O(n log n) for each round.

    %2:vreg_64 = REG_SEQUENCE %0, %subreg.sub0, %1, %subreg.sub1
    %3:vreg_64 = V_LSHLREV_B64_e64 2, %2            $vgpr0_vgpr1 = V_LSHLREV_B64_e64 2, $vgpr0_vgpr1
"""

from bisect import bisect_right
from typing import Final

from lanemask.amdgpu.allocate.assignment import Assignment, assign
from lanemask.amdgpu.allocate.clobbers import Clobbers, callees_first
from lanemask.amdgpu.allocate.coalescing import coalesce
from lanemask.amdgpu.allocate.extraction import Extraction
from lanemask.amdgpu.allocate.files import accumulator_file, keep_spare
from lanemask.amdgpu.allocate.liveness import find_liveness
from lanemask.amdgpu.allocate.movers import ScalarMover, VectorMover, slots_needed
from lanemask.amdgpu.allocate.program import NOWHERE, Program, Step, Value, Web
from lanemask.amdgpu.allocate.rewriting import add_live_ins, rewrite
from lanemask.amdgpu.allocate.segments import is_overcrowded, make_segments
from lanemask.amdgpu.allocate.spilling import CLOSE, spill
from lanemask.amdgpu.bit_sets import members
from lanemask.amdgpu.convention import scalars_to_preserve
from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.registers import FIRST_AGPR, FIRST_VGPR, agpr, sgpr, vgpr
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.errors import Error
from lanemask.core.passes import Form
from lanemask.ir.layout import align_up
from lanemask.mir.manager import MachineModulePass
from lanemask.mir.model import NO_REGISTER, Function, Module, Register


def _fit(function: Function, program: Program) -> Assignment:
    """Slack grows at least every other round, until nothing but the operands of one step is left in registers."""
    find_liveness(program)
    assignment = None if is_overcrowded(program) else _try_to_assign(program, False)
    rounds = 0
    while assignment is None or assignment.failed:
        if program.file.spare == NOWHERE:
            keep_spare(program)
        spill(program)
        find_liveness(program)
        assignment = _try_to_assign(program, True)
        rounds += 1
        stuck = assignment.failed if rounds % 2 else _banish(assignment.failed)
        if stuck and not _add_slack(program, stuck):
            raise _shortage(function, program)
    return assignment


def _shortage(function: Function, program: Program) -> Error:
    """Blames the instruction whose operands take the most registers."""
    kind = {0: "SGPRs", FIRST_VGPR: "VGPRs", FIRST_AGPR: "AGPRs"}[program.file.first_unit]
    free = program.file.allowed.bit_count()
    greediest = max([step for region in program.regions for step in region.steps], key=_demand)
    needed = _demand(greediest)
    message = f"this instruction needs {needed} {kind} at once, and @{function.name} has {free} free"
    if needed <= free:
        message += ", but not with the alignment and the fixed registers that its operands ask for"
    instruction = greediest.instruction
    return function.source.error(message) if instruction is None else instruction.error(message)


def _demand(step: Step) -> int:
    """Results may take the registers of sources, unless they are written early."""
    read = len({value for site in step.reads for value in site.values})
    early = sum([len(site.values) for site in step.writes if site.is_early])
    return max(read + early, sum([len(site.values) for site in step.writes]))


def _try_to_assign(program: Program, lists_failures: bool) -> Assignment:
    make_segments(program)
    return assign(program, coalesce(program), lists_failures)


def _banish(failed: list[Web]) -> list[Web]:
    """Have the spiller cut up the long lives in these webs. Returns the webs that have none."""
    stuck = []
    for web in failed:
        lengths = [sum([segment.end - segment.start for segment in strand]) for strand in web.strands]
        long_lived = False
        value: Value | None = web.first
        while value is not None:
            if not value.is_banished and lengths[value.strand] > 4 * CLOSE:
                value.is_banished = long_lived = True
            value = value.next_in_web
        if not long_lived:
            stuck.append(web)
    return stuck


def _add_slack(program: Program, failed: list[Web]) -> bool:
    """Have the spiller leave more room where webs found none. False if it already evicts all that it can."""
    starts = [region.start for region in program.regions]
    changes = [0] * (len(starts) + 1)  # in how many of their segments a region has, from the one before it
    for web in failed:
        for strand in web.strands:
            for segment in strand:
                changes[bisect_right(starts, segment.start) - 1] += 1
                changes[bisect_right(starts, segment.end - 1)] -= 1
    capacity = program.file.allowed.bit_count()
    regions = []
    crowd = 0
    for region in program.regions:
        crowd += changes[region.number]
        if crowd and region.slack < capacity:
            regions.append(region)
    for region in regions or program.regions:
        region.slack = min(region.slack + 1 + region.slack // 2 + capacity // 64, capacity + 1)
    return bool(regions) or any(region.slack <= capacity for region in program.regions)


def _drop_unreachable_blocks(function: Function) -> None:
    graph = function.graph()
    if len(graph.order) == len(function.blocks):
        return
    reachable = [block for block in function.blocks if graph.is_reachable(block.number)]
    for block in reachable:
        for phi in block.phis():
            operands = phi.operands[:1]
            for index in range(1, len(phi.operands), 2):
                if graph.is_reachable(phi.operands[index + 1].target.number):
                    operands += phi.operands[index : index + 2]
            phi.rewrite(phi.opcode, operands)
    function.set_blocks(reachable)


def _set_aside_holders(function: Function, scalars: Program, vectors: Program) -> int:
    """Keep VGPRs free for spilled SGPRs and for those that a prologue saves. Returns how many the spills get."""
    wave_size = subtarget_of(function).wave_size
    file = vectors.file
    count = min(align_up(slots_needed(scalars), wave_size) // wave_size, max(file.allowed.bit_count() // 4, 1))
    for_prologue = align_up(scalars_to_preserve(function).bit_count(), wave_size) // wave_size
    if count + for_prologue:
        for number in members(file.allowed & ~vectors.named & ~vectors.clobbered)[-count - for_prologue :]:
            file.allowed &= ~(1 << number)
    return count


def _untouched(vectors: Program, assignment: Assignment) -> int:
    """The VGPRs that neither the function nor its callees write."""
    file = vectors.file
    spare = 0 if file.spare == NOWHERE else 1 << file.spare
    return file.tracked & ~(assignment.used() | vectors.clobbered | spare)


def _holders(function: Function, untouched: int, count: int) -> list[Register]:
    numbers = members(untouched)[:count] if count else []
    if len(numbers) < count:
        message = f"@{function.name} needs {count} VGPRs to spill its SGPRs to, and has {len(numbers)} free"
        raise function.source.error(message)
    return [vgpr(number) for number in numbers]


def _allocate_accumulators(function: Function, program: Program, spare_scalar: Register) -> int:
    """Returns the AGPRs that it leaves untouched."""
    keep_spare(program)
    assignment = _fit(function, program)
    rewrite(program, VectorMover(program, function, spare_scalar, []))
    add_live_ins(program, assignment.timeline, 0)
    return program.file.allowed & ~assignment.used()


def _shelf(function: Function, free: int, count: int) -> list[int]:
    """AGPRs for spilled VGPRs. Only a kernel without calls knows how much of the shared file its VGPRs take."""
    return members(free)[:count] if info_of(function).is_entry and not function.frame.has_calls else []


def _allocate(function: Function, clobbers: Clobbers) -> None:
    _drop_unreachable_blocks(function)
    extraction = Extraction(function, clobbers)
    extraction.run()
    scalars, vectors = extraction.scalars.program, extraction.vectors.program
    keep_spare(scalars)
    add_live_ins(scalars, _fit(function, scalars).timeline, 0)
    scalars.release()
    holder_count = _set_aside_holders(function, scalars, vectors)
    vector_assignment = _fit(function, vectors)

    info = info_of(function)
    untouched = _untouched(vectors, vector_assignment) if holder_count or not info.is_entry else 0
    info.whole_wave_registers = _holders(function, untouched, holder_count)
    if not info.is_entry:
        clobbers.record(function, untouched)

    spare_scalar = sgpr(scalars.file.spare)
    free_accumulators = 0
    if extraction.accumulators is not None:
        free_accumulators = _allocate_accumulators(function, extraction.accumulators.program, spare_scalar)
    elif vectors.slot_count:
        free_accumulators = accumulator_file(function, False).allowed & ~extraction.named_accumulators
    shelf = [agpr(number) for number in _shelf(function, free_accumulators, slots_needed(vectors))]
    rewrite(vectors, VectorMover(vectors, function, spare_scalar, shelf))
    rewrite(scalars, ScalarMover(scalars, function))
    for instruction in scalars.obsolete + vectors.obsolete:
        instruction.erase()
    set_aside = sum([1 << register.number - FIRST_VGPR for register in info.whole_wave_registers + shelf])
    add_live_ins(vectors, vector_assignment.timeline, set_aside)
    for builder in extraction.lanewise:
        builder.program.release()
    function.drop_registers()
    function.notes = {}
    function.live_ins = dict.fromkeys(function.live_ins, NO_REGISTER)


def allocate_registers(module: Module) -> None:
    clobbers = Clobbers()
    for function in callees_first(module):
        _allocate(function, clobbers)


ALLOCATE_REGISTERS: Final = MachineModulePass("greedy", allocate_registers, Form.SSA, Form.ALLOCATED, Form.SSA)
