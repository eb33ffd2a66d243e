"""What the rules about wait states need to know of an instruction."""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Extension, Fact, GcnOpcode, Modifier, Selection, Unit
from lanemask.amdgpu.isa.registers import FIRST_VGPR, M0, SRC_SHARED_BASE
from lanemask.amdgpu.passes.hazards.units import read_units, written_units
from lanemask.mir.model import Instruction, Role
from lanemask.mir.opcodes import INLINEASM, Opcode, Trait


class Is:
    """Bits of `Issued.kinds`."""

    VALU: Final = 1 << 0  # but no MFMA; for llc, a load to LDS too
    MFMA: Final = 1 << 1
    TRANSCENDENTAL: Final = 1 << 2
    DOT: Final = 1 << 3
    DPP: Final = 1 << 4
    LANE_ACCESS: Final = 1 << 5
    DIV_FMAS: Final = 1 << 6
    DOUBLE_FMA: Final = 1 << 7
    VECTOR_MEMORY: Final = 1 << 8
    LDS: Final = 1 << 9
    WIDE_STORE: Final = 1 << 10
    FLOAT_ATOMIC: Final = 1 << 11
    SETREG: Final = 1 << 12
    GETREG: Final = 1 << 13
    DENORM_MODE: Final = 1 << 14
    M0_USER: Final = 1 << 15
    ASSEMBLY: Final = 1 << 16
    M0_WRITE: Final = 1 << 17  # by the scalar unit
    SGPR_WRITE: Final = 1 << 18  # by the vector unit
    VGPR_WRITE: Final = 1 << 19  # by anything
    PARTIAL_WRITE: Final = 1 << 20
    SALU: Final = 1 << 21


_BY_NAME: Final = [
    (("V_READLANE", "V_WRITELANE", "V_READFIRSTLANE"), Is.LANE_ACCESS),
    (("V_DIV_FMAS",), Is.DIV_FMAS),
    (("V_FMA_F64", "V_FMAC_F64"), Is.DOUBLE_FMA),
    (("S_SETREG",), Is.SETREG),
    (("S_GETREG",), Is.GETREG),
    (("S_DENORM_MODE",), Is.DENORM_MODE),
    (("S_MOVREL", "S_SENDMSG", "S_TTRACEDATA", "DS_WRITE_ADDTID", "DS_READ_ADDTID", "DS_GWS"), Is.M0_USER),
]
_FLOAT_UPDATES: Final = ("_FMIN", "_FMAX", "_FCMPSWAP", "_F32", "_F64", "F16")
_KINDS: Final[dict[Opcode, int]] = {INLINEASM: Is.ASSEMBLY | Is.PARTIAL_WRITE}


class Issued:
    def __init__(self, instruction: Instruction, kinds: int) -> None:
        self.instruction = instruction
        self.kinds = kinds
        self.time = 0  # the count of wait states once it has issued
        self.reach = 0  # how many more it may need
        self.threatens = 0  # the kinds that may have to wait for it
        self._reads = -1
        self._writes = -1

    def reads(self) -> int:
        if self._reads < 0:
            self._reads = read_units(self.instruction)
        return self._reads

    def writes(self) -> int:
        if self._writes < 0:
            self._writes = written_units(self.instruction)
        return self._writes


def kinds_of(instruction: Instruction) -> int:
    operation = instruction.opcode
    kinds = _KINDS.get(operation, -1)
    if kinds < 0:
        kinds = _KINDS[operation] = _opcode_kinds(operation) if isinstance(operation, GcnOpcode) else 0
    for operand in instruction.operands:
        if operand.flags & Role.DEF:
            if operand.register.number >= FIRST_VGPR:
                kinds |= Is.VGPR_WRITE
            elif kinds & Is.VALU and operand.register.number < SRC_SHARED_BASE.number:
                kinds |= Is.SGPR_WRITE
            elif kinds & Is.SALU and operand.register is M0:
                kinds |= Is.M0_WRITE
    if kinds & Is.PARTIAL_WRITE and not kinds & Is.ASSEMBLY and not _writes_part(instruction):
        kinds ^= Is.PARTIAL_WRITE
    return kinds


def _opcode_kinds(operation: GcnOpcode) -> int:
    kinds = sum([kind for prefixes, kind in _BY_NAME if operation.base.startswith(prefixes)])
    kinds |= Is.DOT if operation.has(Fact.DOT_PRODUCT) else 0
    if operation.matrix is not None:
        return Is.MFMA
    if operation.unit == Unit.VALU:
        kinds |= Is.VALU | (Is.TRANSCENDENTAL if operation.has(Fact.TRANSCENDENTAL) else 0)
        kinds |= Is.DPP if operation.extension == Extension.DPP else 0
        return kinds | (Is.PARTIAL_WRITE if "dst_sel" in operation.indices or "op_sel" in operation.indices else 0)
    if operation.unit & Unit.VECTOR_MEMORY:
        kinds |= Is.VECTOR_MEMORY | (Is.M0_USER | Is.VALU if operation.has(Fact.WRITES_LDS) else 0)
        if operation.has(Fact.ATOMIC) and [ending for ending in _FLOAT_UPDATES if ending in operation.base]:
            kinds |= Is.FLOAT_ATOMIC
        if operation.traits & Trait.STORES and "vdata" in operation.indices:
            kinds |= Is.WIDE_STORE if operation.slots[operation.indices["vdata"]].width > 2 else 0
        return kinds
    return kinds | (Is.LDS if operation.unit == Unit.DS else Is.SALU if operation.unit == Unit.SALU else 0)


def _writes_part(instruction: Instruction) -> bool:
    """In a packed operation the same bit is `op_sel_hi`, and llc waits after those too."""
    indices = instruction.opcode.indices
    if "dst_sel" in indices:
        return instruction.named("dst_sel").value != Selection.DWORD
    if isinstance(instruction.opcode, GcnOpcode) and instruction.opcode.has(Fact.HIGH_HALF):
        return True
    if "src0_modifiers" in indices and instruction.named("src0_modifiers").value & Modifier.DESTINATION_OP_SEL:
        return True
    selects_byte = instruction.opcode.name.startswith("V_CVT_SR_") and "src2_modifiers" in indices
    return selects_byte and instruction.named("src2_modifiers").value & Modifier.OP_SEL != 0
