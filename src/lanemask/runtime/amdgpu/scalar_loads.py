"""Binds the loads of the scalar unit."""

import numpy as np

from lanemask.runtime.amdgpu.buffers import buffer_reader
from lanemask.runtime.amdgpu.issue import issuer
from lanemask.runtime.amdgpu.lanes import WHOLE_WAVE
from lanemask.runtime.amdgpu.layers import if_any
from lanemask.runtime.amdgpu.operands import Shadowed
from lanemask.runtime.amdgpu.site import Action, Site
from lanemask.runtime.amdgpu.spaces import load_global
from lanemask.runtime.amdgpu.waves import Cohort, WaveFault, forbid_in_waves
from lanemask.runtime.faults import LaneFault
from lanemask.runtime.floats import Array


def bind_scalar_load(site: Site) -> Action:
    machine, size, issue = site.machine, site.opcode.access_bytes, issuer(site)
    units = site.defined(site.instruction.operands[0])
    immediate = np.array([[site.field("offset")]]).view(np.uint64)
    scalar = site.defined_reader(site["soffset"], 32, "an address") if "soffset" in site else None
    descriptor = buffer_reader(site, site["sbase"]) if "BUFFER" in site.opcode.base else None
    pointer = site.defined_reader(site["sbase"], 64, "an address")
    polls = bool(site.field("cpol"))
    piece = min(size, 4)
    element = site.loaded_type
    low_bits = np.array(piece - 1, np.uint64)
    misaligned = f"a scalar load's address is not a multiple of {piece}"

    def load(address: Array, size: int, rows: Array | slice) -> Shadowed:
        forbid_in_waves(address & low_bits, misaligned)
        try:
            return load_global(site, address[rows, 0], size)
        except LaneFault as fault:
            raise WaveFault(fault.cause, int(np.arange(len(address))[rows][fault.index])) from fault

    def load_checked(cohort: Cohort, offset: Array) -> Shadowed:
        assert descriptor is not None
        buffer = descriptor(cohort)
        address, room = np.broadcast_arrays(buffer.base + offset, buffer.records * np.maximum(buffer.stride, 1))
        data = np.zeros((len(address), size), np.uint8)
        for start in range(0, size, 4):
            if len(rows := np.flatnonzero(offset + start + piece <= room)):
                data[rows, start : start + piece] = load(address + start, piece, rows)[0]
        return data, None

    def columns(data: Array) -> Array:
        return data.view(element).T.astype(np.uint32, "C")[:, :, None]

    def run(cohort: Cohort) -> None:
        offset = immediate if scalar is None else immediate + scalar(cohort, WHOLE_WAVE)
        if descriptor is None:
            address = pointer(cohort, WHOLE_WAVE) + offset
            data, undefined = load(address, size, slice(None))
        else:
            data, undefined = load_checked(cohort, offset)
        words, shadows = columns(data), None if undefined is None else columns(undefined)
        for index, unit in enumerate(units):
            cohort.put_lanes(unit, WHOLE_WAVE, words[index], None if shadows is None else if_any(shadows[index]))
        machine.polls += polls
        issue(cohort)

    return run
