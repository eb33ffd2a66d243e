"""Branches, calls, messages, hardware registers and hints."""

from collections.abc import Callable
from typing import Final

import numpy as np

from lanemask.amdgpu.isa import registers
from lanemask.mir.model import Register
from lanemask.runtime.amdgpu.code import branch_target
from lanemask.runtime.amdgpu.issue import issuer
from lanemask.runtime.amdgpu.lanes import WHOLE_WAVE
from lanemask.runtime.amdgpu.layers import Value, word
from lanemask.runtime.amdgpu.operands import UNSIGNED, Action, Site
from lanemask.runtime.amdgpu.operations.model import DENORMAL_SHIFT, ROUNDING_SHIFT
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault
from lanemask.runtime.floats import Array
from lanemask.runtime.memory import PRIVATE_WINDOW, SHARED_WINDOW

# By the name's end: the register tested, and the value for which the branch is taken.
_CONDITIONS: Final[dict[str, tuple[Register, int]]] = {
    "SCC0": (registers.SCC, 0),
    "SCC1": (registers.SCC, 1),
    "VCCZ": (registers.SRC_VCCZ, 1),
    "VCCNZ": (registers.SRC_VCCZ, 0),
    "EXECZ": (registers.SRC_EXECZ, 1),
    "EXECNZ": (registers.SRC_EXECZ, 0),
}
_MODE, _APERTURES, _FLAT_SCRATCH_LOW, _FLAT_SCRATCH_HIGH, _CYCLES = 1, 15, 20, 21, 29  # hardware registers
_CYCLES_HIGH: Final = 30  # from gfx12 on. Before, there are only 20 bits
_DEBUG_TRAP: Final = 3
_FREE_VGPRS, _GET_REAL_TIME = 3, 0x83  # messages, from gfx11 on
_HINTS: Final = (
    "S_NOP S_CLAUSE S_INST_PREFETCH S_SETPRIO S_WAKEUP S_ICACHE_INV S_INCPERFLEVEL "
    "S_DECPERFLEVEL S_TTRACEDATA S_VERSION S_DCACHE_INV S_GL1_INV V_NOP V_PIPEFLUSH "
    "V_CLREXCP DS_NOP S_TTRACEDATA_IMM S_DCACHE_WB S_DELAY_ALU S_PREFETCH_DATA S_PREFETCH_INST "
    "S_PREFETCH_DATA_PC_REL S_PREFETCH_INST_PC_REL S_BUFFER_PREFETCH_DATA S_DCACHE_INV_VOL S_DCACHE_WB_VOL"
)


def _go_to(cohort: Cohort, address: int) -> Cohort:
    cohort.pc = address
    return cohort


def _branch_target(site: Site) -> int:
    return branch_target(site.instruction, site.next_address)


def _bind_branch(site: Site) -> Action:
    target = _branch_target(site)
    return lambda cohort: [_go_to(cohort, target)]


def _bind_conditional_branch(site: Site) -> Action:
    register, taken_if = _CONDITIONS[site.opcode.base.removeprefix("S_CBRANCH_")]
    test, target, following = (
        site.defined_reader(register.use(), 32, "a branch"),
        _branch_target(site),
        site.next_address,
    )

    tested, size, if_zero = register.use(), 32, 0
    if register is not registers.SCC:
        subtarget = site.machine.target
        tested, size, if_zero = (
            (subtarget.vcc if register is registers.SRC_VCCZ else subtarget.exec).use(),
            subtarget.wave_size,
            1,
        )
    read, places = site.reader(tested, size), (target, following) if if_zero == taken_if else (following, target)

    def run(cohort: Cohort) -> list[Cohort]:
        bits, undefined = read(cohort, WHOLE_WAVE)
        if undefined is None and (count := np.count_nonzero(bits)) in (0, len(bits)):
            return [_go_to(cohort, places[bool(count)])]
        parts = cohort.split(test(cohort, WHOLE_WAVE))
        return [_go_to(part, target if value == taken_if else following) for value, part in parts]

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
        return [_go_to(part, target) for target, part in cohort.split(targets)]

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


def _hardware_field(site: Site) -> tuple[int, int, int]:
    """The register's number, the field's shift, and its mask before shifting."""
    field = site.field("simm16")
    return field & 63, field >> 6 & 31, (2 << (field >> 11 & 31)) - 1


def _with_mode_field(cohort: Cohort, shift: int, mask: int, value: int) -> Cohort:
    cohort.mode = cohort.mode & ~(mask << shift) | (value & mask) << shift
    return cohort


def _mode_setter(shift: int) -> Callable[[Site], Action]:
    def bind(site: Site) -> Action:
        value = site.instruction.operands[0].value
        return lambda cohort: [_go_to(_with_mode_field(cohort, shift, 15, value), site.next_address)]

    return bind


def _bind_set_register(site: Site) -> Action:
    (number, shift, mask), source = _hardware_field(site), site.instruction.operands[0]
    if number == _MODE:
        read = site.defined_reader(source, 32, "the float mode")
        return lambda cohort: [
            _go_to(_with_mode_field(part, shift, mask, value), site.next_address)
            for value, part in cohort.split(read(cohort, WHOLE_WAVE))
        ]
    is_writable = number in (_FLAT_SCRATCH_LOW, _FLAT_SCRATCH_HIGH) and site.machine.target.generation == 10
    if not is_writable or shift or mask.bit_length() < 32:
        raise site.unmodelled(f"this field of hardware register {number}")
    unit, read_any = registers.FLAT_SCRATCH.number + number - _FLAT_SCRATCH_LOW, site.reader(source)
    return lambda cohort: cohort.put(unit, Value(*read_any(cohort, WHOLE_WAVE)))


def _cycles(cohort: Cohort) -> Array:
    return cohort.clock.of(cohort.waves).astype(np.uint64)[:, None]


def _bind_get_register(site: Site) -> Action:
    (number, shift, mask), write = _hardware_field(site), site.writer(site["sdst"])
    readers: dict[int, Callable[[Cohort], Array]] = {
        _MODE: lambda cohort: word(cohort.mode),
        _APERTURES: lambda cohort: word(SHARED_WINDOW >> 48 << 16 | PRIVATE_WINDOW >> 48),
        _FLAT_SCRATCH_LOW: lambda cohort: cohort[registers.FLAT_SCRATCH.number].bits,
        _FLAT_SCRATCH_HIGH: lambda cohort: cohort[registers.FLAT_SCRATCH.number + 1].bits,
        _CYCLES: lambda cohort: _cycles(cohort).astype(np.uint32) & 0xFFFFF,
    }
    if site.machine.target.generation >= 12:
        readers[_CYCLES] = lambda cohort: _cycles(cohort).astype(np.uint32)
        readers[_CYCLES_HIGH] = lambda cohort: (_cycles(cohort) >> 32).astype(np.uint32)
        del readers[_APERTURES]
    elif site.machine.target.generation < 10:
        readers = {known: readers[known] for known in (_MODE, _APERTURES)}
    if number not in readers:
        raise site.unmodelled(f"hardware register {number}")
    return lambda cohort: write(cohort, WHOLE_WAVE, readers[number](cohort) >> shift & mask, None)


def _bind_time(site: Site) -> Action:
    size = 32 * site.instruction.operands[0].width
    write, issue = site.writer(site.instruction.operands[0], size), issuer(site)

    def run(cohort: Cohort) -> None:
        write(cohort, WHOLE_WAVE, _cycles(cohort).astype(UNSIGNED[size]), None)
        issue(cohort)

    return run


def _bind_question(site: Site) -> Action:
    if (message := site.instruction.operands[1].value) != _GET_REAL_TIME:
        raise site.unmodelled(f"message {message}")
    return _bind_time(site)


def _bind_message(site: Site) -> Action:
    """A wave gives up its VGPRs early so that it need not hold them while its stores drain."""
    machine = site.machine
    if (message := site.instruction.operands[0].value) != _FREE_VGPRS or machine.target.generation < 11:
        raise site.unmodelled(f"message {message}")
    if machine.code.fetch(site.next_address)[0].opcode.name != "S_ENDPGM":
        raise WaveFault("a wave that has given up its VGPRs must end at once")
    return _bind_hint(site)


def _bind_hint(site: Site) -> Action:
    """Caches and pipelines are not modelled, so what manages them has nothing to do."""
    return lambda cohort: None


CONTROL: Final[dict[str, Callable[[Site], Action]]] = {
    "S_BRANCH": _bind_branch,
    **{f"S_CBRANCH_{name}": _bind_conditional_branch for name in _CONDITIONS},
    **dict.fromkeys(("S_GETPC_B64", "S_SETPC_B64", "S_SWAPPC_B64", "S_CALL_B64"), _bind_program_counter),
    "S_SENDMSG": _bind_message,
    **dict.fromkeys(("S_SENDMSG_RTN_B32", "S_SENDMSG_RTN_B64"), _bind_question),
    "S_TRAP": _bind_trap,
    **dict.fromkeys(("S_SLEEP", "S_SLEEP_VAR"), _bind_sleep),
    "S_ROUND_MODE": _mode_setter(ROUNDING_SHIFT),
    "S_DENORM_MODE": _mode_setter(DENORMAL_SHIFT),
    **dict.fromkeys(("S_SETREG_B32", "S_SETREG_IMM32_B32"), _bind_set_register),
    "S_GETREG_B32": _bind_get_register,
    **dict.fromkeys(("S_MEMTIME", "S_MEMREALTIME"), _bind_time),
    **dict.fromkeys(_HINTS.split(), _bind_hint),
}
