"""Reads and writes of hardware registers: the float mode, flat scratch, the apertures and the clock."""

from collections.abc import Callable
from typing import Final

import numpy as np

from lanemask.amdgpu.isa import registers
from lanemask.runtime.amdgpu.issue import issuer
from lanemask.runtime.amdgpu.lanes import WHOLE_WAVE
from lanemask.runtime.amdgpu.layers import Value, word
from lanemask.runtime.amdgpu.operands import UNSIGNED
from lanemask.runtime.amdgpu.operations.model import DENORMAL_SHIFT, ROUNDING_SHIFT
from lanemask.runtime.amdgpu.site import Action, Binder, Site
from lanemask.runtime.amdgpu.waves import Cohort
from lanemask.runtime.floats import Array
from lanemask.runtime.memory import PRIVATE_WINDOW, SHARED_WINDOW

_MODE, _APERTURES, _FLAT_SCRATCH_LOW, _FLAT_SCRATCH_HIGH, _CYCLES = 1, 15, 20, 21, 29  # hardware registers
_CYCLES_HIGH: Final = 30  # from gfx12 on. Before, there are only 20 bits
_GET_REAL_TIME: Final = 0x83  # a message, from gfx11 on


def _hardware_field(site: Site) -> tuple[int, int, int]:
    """The register's number, the field's shift, and its mask before shifting."""
    field = site.field("simm16")
    return field & 63, field >> 6 & 31, (2 << (field >> 11 & 31)) - 1


def _with_mode_field(cohort: Cohort, shift: int, mask: int, value: int) -> Cohort:
    cohort.mode = cohort.mode & ~(mask << shift) | (value & mask) << shift
    return cohort


def _mode_setter(shift: int) -> Binder:
    def bind(site: Site) -> Action:
        value = site.instruction.operands[0].value
        return lambda cohort: [_with_mode_field(cohort, shift, 15, value).at(site.next_address)]

    return bind


def _bind_set_register(site: Site) -> Action:
    (number, shift, mask), source = _hardware_field(site), site.instruction.operands[0]
    if number == _MODE:
        read = site.defined_reader(source, 32, "the float mode")
        return lambda cohort: [
            _with_mode_field(part, shift, mask, value).at(site.next_address)
            for value, part in cohort.split(read(cohort, WHOLE_WAVE))
        ]
    is_writable = number in (_FLAT_SCRATCH_LOW, _FLAT_SCRATCH_HIGH) and site.machine.target.generation == 10
    if not is_writable or shift or mask.bit_length() < 32:
        raise site.unmodelled(f"this field of hardware register {number}")
    unit = registers.FLAT_SCRATCH.number + number - _FLAT_SCRATCH_LOW
    read_any = site.reader(source)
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


HARDWARE_REGISTERS: Final[dict[str, Binder]] = {
    "S_ROUND_MODE": _mode_setter(ROUNDING_SHIFT),
    "S_DENORM_MODE": _mode_setter(DENORMAL_SHIFT),
    **dict.fromkeys(("S_SETREG_B32", "S_SETREG_IMM32_B32"), _bind_set_register),
    "S_GETREG_B32": _bind_get_register,
    **dict.fromkeys(("S_MEMTIME", "S_MEMREALTIME"), _bind_time),
    **dict.fromkeys(("S_SENDMSG_RTN_B32", "S_SENDMSG_RTN_B64"), _bind_question),
}
