"""Branches, calls, traps, messages and hints."""

from typing import Final

import numpy as np

from lanemask.amdgpu.isa import registers
from lanemask.mir.model import Register
from lanemask.runtime.amdgpu.code import branch_target
from lanemask.runtime.amdgpu.lanes import WHOLE_WAVE
from lanemask.runtime.amdgpu.site import Action, Binder, Site, without_effect
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault

# By the name's end: the register tested, and the value for which the branch is taken.
_CONDITIONS: Final[dict[str, tuple[Register, int]]] = {
    "SCC0": (registers.SCC, 0),
    "SCC1": (registers.SCC, 1),
    "VCCZ": (registers.SRC_VCCZ, 1),
    "VCCNZ": (registers.SRC_VCCZ, 0),
    "EXECZ": (registers.SRC_EXECZ, 1),
    "EXECNZ": (registers.SRC_EXECZ, 0),
}
_DEBUG_TRAP: Final = 3
_FREE_VGPRS: Final = 3  # a message, from gfx11 on
_HINTS: Final = (
    "S_NOP S_CLAUSE S_INST_PREFETCH S_SETPRIO S_WAKEUP S_ICACHE_INV S_INCPERFLEVEL "
    "S_DECPERFLEVEL S_TTRACEDATA S_VERSION S_DCACHE_INV S_GL1_INV V_NOP V_PIPEFLUSH "
    "V_CLREXCP DS_NOP S_TTRACEDATA_IMM S_DCACHE_WB S_DELAY_ALU S_PREFETCH_DATA S_PREFETCH_INST "
    "S_PREFETCH_DATA_PC_REL S_PREFETCH_INST_PC_REL S_BUFFER_PREFETCH_DATA S_DCACHE_INV_VOL S_DCACHE_WB_VOL"
)


def _branch_target(site: Site) -> int:
    return branch_target(site.instruction, site.next_address)


def _bind_branch(site: Site) -> Action:
    target = _branch_target(site)
    return lambda cohort: [cohort.at(target)]


def _bind_conditional_branch(site: Site) -> Action:
    register, taken_if = _CONDITIONS[site.opcode.base.removeprefix("S_CBRANCH_")]
    places = {taken_if: _branch_target(site), 1 - taken_if: site.next_address}  # by the register's value
    test, target = site.defined_reader(register.use(), 32, "a branch"), site.machine.target
    if register is registers.SCC:
        read, if_zero, if_nonzero = site.reader(register.use()), places[0], places[1]
    else:  # VCCZ and EXECZ are 1 where their mask is zero
        mask = target.vcc if register is registers.SRC_VCCZ else target.exec
        read = site.reader(mask.use(), target.wave_size)
        if_zero = places[1]
        if_nonzero = places[0]

    def run(cohort: Cohort) -> list[Cohort]:
        bits, undefined = read(cohort, WHOLE_WAVE)
        if undefined is None and (nonzero := np.count_nonzero(bits)) in (0, len(bits)):
            return [cohort.at(if_nonzero if nonzero else if_zero)]
        return [part.at(places[value]) for value, part in cohort.split(test(cohort, WHOLE_WAVE))]

    return run


def _bind_program_counter(site: Site) -> Action:
    """Saves the next address if the instruction has a result, and jumps if it has a source."""
    save = site.writer(site["sdst"], 64) if site.opcode.def_count else None
    following = np.array([[site.next_address]], np.uint64)
    read = site.defined_reader(site["src0"], 64, "a branch") if "src0" in site else None
    fixed = np.array([[_branch_target(site)]]) if site.opcode.base == "S_CALL_B64" else following

    def run(cohort: Cohort) -> list[Cohort]:
        targets = fixed if read is None else read(cohort, WHOLE_WAVE)
        if save is not None:
            save(cohort, WHOLE_WAVE, following, None)
        return [part.at(target) for target, part in cohort.split(targets)]

    return run


def _bind_trap(site: Site) -> Action:
    number = site.instruction.operands[0].value

    def run(cohort: Cohort) -> None:
        if number != _DEBUG_TRAP:
            raise WaveFault("the kernel traps")

    return run


def _bind_sleep(site: Site) -> Action:
    def run(cohort: Cohort) -> None:
        site.machine.polls += 1

    return run


def _bind_message(site: Site) -> Action:
    """A wave gives up its VGPRs early so that it need not hold them while its stores drain."""
    machine = site.machine
    if (message := site.instruction.operands[0].value) != _FREE_VGPRS or machine.target.generation < 11:
        raise site.unmodelled(f"message {message}")
    if machine.code.fetch(site.next_address)[0].opcode.name != "S_ENDPGM":
        raise WaveFault("a wave that has given up its VGPRs must end at once")
    return without_effect(site)


CONTROL: Final[dict[str, Binder]] = {
    "S_BRANCH": _bind_branch,
    **{f"S_CBRANCH_{name}": _bind_conditional_branch for name in _CONDITIONS},
    **dict.fromkeys(("S_GETPC_B64", "S_SETPC_B64", "S_SWAPPC_B64", "S_CALL_B64"), _bind_program_counter),
    "S_SENDMSG": _bind_message,
    "S_TRAP": _bind_trap,
    **dict.fromkeys(("S_SLEEP", "S_SLEEP_VAR"), _bind_sleep),
    **dict.fromkeys(_HINTS.split(), without_effect),
}
