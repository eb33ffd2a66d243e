"""What one generation forbids in an instruction with physical registers, though another may allow it.

The verifier holds final code to these, and the assembler its input. Each function returns the broken rule, or "".
"""

from typing import Final

from lanemask.amdgpu.isa import registers, syntax
from lanemask.amdgpu.isa.dual import bank_conflict
from lanemask.amdgpu.isa.opcodes import Cache, Extension, Fact, Format, GcnOpcode, GcnSlot, Modifier, Unit
from lanemask.amdgpu.isa.operand_numbers import OPERAND_NUMBERS
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import FIRST_VGPR, SHORT_HALF_VGPRS, Bank
from lanemask.amdgpu.operands import is_aligned
from lanemask.amdgpu.target import Subtarget
from lanemask.mir.model import Operand, Register

_COUNTED_WAITS: Final = ("S_WAITCNT_VSCNT", "S_WAITCNT_VMCNT", "S_WAITCNT_EXPCNT", "S_WAITCNT_LGKMCNT")


def hardware_rule(target: Subtarget, opcode: GcnOpcode, operands: list[Operand]) -> str:
    if opcode.format == Format.PSEUDO:
        return ""
    for slot, operand in zip(opcode.gcn_slots, operands, strict=False):
        if operand.is_register and not operand.register.is_virtual and slot.banks:
            if rule := _register_rule(target, slot, operand.register):
                return rule
            if not is_aligned(target, operand):
                return f"{slot.name} is not aligned as {target.chip.name} needs a tuple to be"
    named = {slot.name: operand for slot, operand in zip(opcode.slots, operands, strict=False)}
    if opcode.components:
        return bank_conflict(opcode, operands) if target.wave_size == 32 else "a dual instruction needs 32 lanes"
    if opcode.unit & Unit.MEMORY:
        return _cache_rule(target, opcode, named) or _memory_rule(target, opcode, named)
    if opcode.extension in (Extension.DPP, Extension.DPP8):
        return _dpp_rule(target, opcode, named)
    if opcode.base in _COUNTED_WAITS and target.generation >= 11 and named["sdst"].register is not registers.NULL:
        return f"{target.chip.name} cannot add a register to the count of a wait"
    if "op_sel_hi" in named and not target.selects_halves(opcode):
        selectors = [named[f"src{index}_modifiers"].value for index in range(3)]
        if any(bits & Modifier.HALF_SELECTORS != Modifier.OP_SEL_HIGH for bits in selectors):
            return f"{target.chip.name} cannot select the halves of a dot product's sources"
    return ""


def _register_rule(target: Subtarget, slot: GcnSlot, register: Register) -> str:
    bank = register.register_class.bank
    if bank == Bank.VGPR and registers.is_half(register) != slot.is_half:
        return f"{slot.name} must be {'half' if slot.is_half else 'the whole'} of a VGPR, found {register}"
    if bank == Bank.VGPR and slot.is_low_128 and register.number >= FIRST_VGPR + SHORT_HALF_VGPRS:
        return f"a short 16-bit instruction reaches only v0 to v127, found {register}"
    is_nameless = bank == Bank.SGPR and OPERAND_NUMBERS[target.generation].number(register, slot, register.width) < 0
    if (is_nameless and is_aligned(target, register.use())) or (bank == Bank.AGPR and not target.has(Feature.AGPRS)):
        return f"{target.chip.name} has no {register}"
    return ""


def _cache_rule(target: Subtarget, opcode: GcnOpcode, named: dict[str, Operand]) -> str:
    if "cpol" not in named:
        return ""
    policy = named["cpol"].value
    allowed = sum(syntax.cache_words(opcode, target.generation).values()) or Cache.TEMPORAL | Cache.SCOPE
    if opcode.unit == Unit.SMEM:
        allowed &= {9: Cache.GLC, 12: Cache.SCOPE | 3}.get(target.generation, Cache.GLC | Cache.DLC)
    if policy & ~allowed:
        return f"{target.chip.name} has no cache policy {policy} for this instruction"
    if opcode.has(Fact.ATOMIC) and policy & Cache.GLC != opcode.def_count:
        return "the lowest bit of an atomic's cache policy must say whether it returns a value"
    return ""


def _memory_rule(target: Subtarget, opcode: GcnOpcode, named: dict[str, Operand]) -> str:
    if "gds" in named and named["gds"].value and target.generation not in (10, 11):
        return f"{target.chip.name} has no global data share"
    if opcode.base.startswith("S_BUFFER_LOAD") and "offset" in named and named["offset"].value < 0:
        return "a scalar load from a buffer cannot have a negative offset"
    data = [named[slot.name].register for slot in opcode.slots if slot.banks == Bank.VGPR | Bank.AGPR]
    if len({register.register_class.bank for register in data if not register.is_virtual}) > 1:
        return "the data of one access must be all in VGPRs or all in AGPRs"
    return ""


def _dpp_rule(target: Subtarget, opcode: GcnOpcode, named: dict[str, Operand]) -> str:
    second = named.get("src1")
    is_scalar = second is not None and not (second.is_register and second.register.register_class.bank == Bank.VGPR)
    if is_scalar and not target.has(Feature.DPP_SCALAR_SOURCE):
        return f"with DPP, src1 must be a VGPR on {target.chip.name}"
    if "dpp_ctrl" not in named:
        return ""
    control = named["dpp_ctrl"].value
    is_quad = 0 <= control < syntax.QUAD_PERMUTATIONS
    spelling = "quad_perm" if is_quad else syntax.dpp_controls(target.generation).get(control)
    if spelling is None:
        return f"{target.chip.name} has no DPP control {control:#x}"
    if opcode.slots[0].width == 2 and not spelling.startswith("row_newbcast"):
        return "64-bit DPP has only row_newbcast"
    return ""
