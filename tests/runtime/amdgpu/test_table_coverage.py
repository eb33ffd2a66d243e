"""Every arithmetic opcode of the table runs, on every shape of operand."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import Extension, Format, Unit
from lanemask.amdgpu.isa.table import all_rows, row_forms
from lanemask.amdgpu.target import HSA_TRIPLE, Subtarget
from lanemask.mir.model import Instruction, immediate
from lanemask.mir.opcodes import Accepts
from lanemask.runtime.amdgpu.alu import bind_arithmetic
from lanemask.runtime.amdgpu.binding import BINDERS
from lanemask.runtime.amdgpu.coverage import Fidelity, coverage, fidelity
from lanemask.runtime.amdgpu.layers import RegisterFile, Value, word
from lanemask.runtime.amdgpu.machine import Machine, Resources
from lanemask.runtime.amdgpu.site import Site
from lanemask.runtime.amdgpu.waves import Cohort, Tally
from lanemask.runtime.dispatch import Dispatch, Stats
from lanemask.runtime.memory import GlobalMemory

PROCESSORS = ["gfx1030", "gfx1100", "gfx1201", "gfx942"]
# What only trap handlers, debuggers and graphics use, and a few oddities.
NOT_MODELLED = re.compile(
    r"s_(rfe|subvector|endpgm_|code_end|cbranch_cdbg|sethalt|setkill|sendmsghalt|wait_event|get_barrier|store)"
    r"|buffer.*format|ds_condxchg|global_load_tr|v_(exp|log)_legacy"
)


def instruction_of(opcode, target):
    def operand(slot):
        if not slot.accepts & Accepts.REGISTER:
            return immediate(0)
        first = registers.FIRST_VGPR if slot.banks & registers.Bank.VGPR else 0
        return registers.physical(first, target.slot_width(slot) or 1).use()

    return Instruction(opcode, [operand(slot) for slot in opcode.slots])


@pytest.mark.parametrize("processor", PROCESSORS)
def test_what_is_not_modelled_is_known(processor):
    found = coverage(processor)
    absent = {mnemonic for mnemonic, how in found.items() if how is Fidelity.ABSENT}
    assert absent == set(filter(NOT_MODELLED.match, found))
    assert (found["v_fma_f32"], found["v_rcp_f32"]) == (Fidelity.EXACT, Fidelity.APPROXIMATE)


@pytest.mark.parametrize("processor", PROCESSORS)
def test_every_arithmetic_opcode_gives_words(processor):
    target = Subtarget(HSA_TRIPLE, processor)
    code, dispatch = SimpleNamespace(describe=str, has_waits=True), Dispatch("k", (1, 1, 1), (64, 1, 1), ())
    machine = Machine(target, code, Resources(8, 8, 0, 0))
    machine.start(dispatch, range(1), GlobalMemory(), Stats())
    forms = {
        form.base: form
        for row in all_rows()
        for form in row_forms(row)
        if form.unit & (Unit.SALU | Unit.VALU)
        and form.format != Format.PSEUDO
        and form.extension == Extension.NONE
        and form.matrix is None
        and target.supports(form)
    }
    for base in forms.keys() - BINDERS.keys():
        site = Site(instruction_of(forms[base], target), forms[base], 0, 4, machine)
        action, lanes = bind_arithmetic(site), target.wave_size
        assert (action is None) == (fidelity(forms[base]) is Fidelity.ABSENT), base
        for rows, undefined in ((1, None), (2, word(0x100))) if action else ():
            file = RegisterFile(2, lanes)
            cohort = Cohort(file, file.everything, 0, 0x3F0, Tally(np.zeros(2)), Tally(np.zeros(2)))
            for unit in site.reads | site.writes:
                shape = rows, lanes if unit >= registers.FIRST_VGPR and rows > 1 else 1
                cohort.put(unit, Value(np.ones(shape, np.uint32), undefined))
            for half in (registers.EXEC_LO, registers.EXEC_HI):
                cohort.put(half.number, Value(word(-1)))
            with np.errstate(all="ignore"):
                action(cohort)
            for array in (part for unit in site.writes for part in (cohort[unit].bits, cohort[unit].undefined_bits)):
                assert (array.dtype, array.ndim) == (np.uint32, 2), base
