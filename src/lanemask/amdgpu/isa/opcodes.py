"""What the instruction table says about an opcode and about each of its operands."""

from __future__ import annotations

from typing import Final

from lanemask.amdgpu.isa.matrix import MatrixShape
from lanemask.mir.model import Instruction, Operand
from lanemask.mir.opcodes import Opcode, Slot

LDS_PAIR_OFFSETS: Final = 256  # the values that each offset of DS_READ2 and its kin can have
LDS_STRIDE: Final = 64


class Format:
    """How an opcode is encoded."""

    PSEUDO: Final = 0
    SOP1: Final = 1
    SOP2: Final = 2
    SOPC: Final = 3
    SOPK: Final = 4
    SOPP: Final = 5
    SMEM: Final = 6
    VOP1: Final = 7
    VOP2: Final = 8
    VOPC: Final = 9
    VOP3: Final = 10
    VOP3P: Final = 11
    DS: Final = 12
    FLAT: Final = 13
    GLOBAL: Final = 14
    SCRATCH: Final = 15
    MUBUF: Final = 16
    VOPD: Final = 17  # two vector operations in one instruction


class Extension:
    """A further word that a vector instruction may have."""

    NONE: Final = 0
    SDWA: Final = 1
    DPP: Final = 2
    DPP8: Final = 3


class Unit:
    """`GcnOpcode.unit` is one of these bits, or 0 for a pseudo that no unit runs."""

    SALU: Final = 1  # branches and waits too
    VALU: Final = 2
    SMEM: Final = 4
    DS: Final = 8
    FLAT: Final = 16
    GLOBAL: Final = 32
    SCRATCH: Final = 64
    MUBUF: Final = 128
    VECTOR_MEMORY: Final = 240
    MEMORY: Final = 252


class Counter:
    """Bits of `GcnOpcode.counters`: what the instruction leaves outstanding, by gfx12's fine names."""

    LOAD: Final = 1  # vmcnt
    STORE: Final = 2  # vscnt, or vmcnt where there is none
    LDS: Final = 4  # lgkmcnt, in order
    SCALAR: Final = 8  # lgkmcnt, out of order


class Fact:
    """Bits of `GcnOpcode.facts`."""

    TRANSCENDENTAL: Final = 1
    ATOMIC: Final = 2
    COMPARES: Final = 4
    CROSSES_LANES: Final = 8  # it reads or writes a lane other than its own
    SIGN_EXTENDS: Final = 16  # a load of less than 32 bits, or a 16-bit constant
    KEEPS_HALF: Final = 32  # a D16 load, which leaves the other half of its register alone
    HIGH_HALF: Final = 64  # a D16 load or store of bits 16 to 31
    ONE_SCALAR_SOURCE: Final = 128  # even where other instructions may have two
    FLOAT_RESULT: Final = 256
    WRITES_LDS: Final = 512  # a load whose data goes to LDS, at an address from m0
    QUARTER_RATE: Final = 1 << 10  # integer arithmetic that takes four times as long as most
    STRIDED: Final = 1 << 11  # its two offsets count in steps of `LDS_STRIDE` elements
    ONLY_ORDERS: Final = 1 << 12  # its one side effect is to order accesses, so arithmetic may cross it
    DROPS_LINES: Final = 1 << 13  # it invalidates a cache, without waiting for the loads that are on their way
    DOT_PRODUCT: Final = 1 << 14
    PERMUTES_LANES: Final = 1 << 15
    WAITS: Final = 1 << 16
    INDEXES_TUPLE: Final = 1 << 17  # a pseudo that reads or writes the word of a tuple that an SGPR chooses


class ValueType:
    """What an operand holds, which decides its inline constants and how a literal is widened."""

    NONE: Final = 0  # an address, data in memory, a modifier or a plain field
    I16: Final = 1
    F16: Final = 2
    I32: Final = 3
    F32: Final = 4
    I64: Final = 5
    F64: Final = 6
    V2I16: Final = 7
    V2F16: Final = 8
    MASK: Final = 9  # one bit for each lane
    V2I32: Final = 10  # a constant is one 32-bit value, which `op_sel` may give to both halves
    V2F32: Final = 11
    BF16: Final = 12  # or a pair, of which a constant is the first


class Modifier:
    """Bits of a `srcN_modifiers` operand."""

    NEG: Final = 1
    ABS: Final = 2
    NEG_HIGH: Final = 2  # in VOP3P
    OP_SEL: Final = 4
    OP_SEL_HIGH: Final = 8  # in VOP3P
    DESTINATION_OP_SEL: Final = 8  # in VOP3's src0_modifiers
    SEXT: Final = 16  # in SDWA
    HALF_SELECTORS: Final = 12  # OP_SEL and OP_SEL_HIGH


class Selection:
    """Values of SDWA's `src0_sel`, `src1_sel` and `dst_sel`. 0 to 3 are the bytes."""

    WORD_0: Final = 4
    WORD_1: Final = 5
    DWORD: Final = 6


class Addressing:
    """Bits of `GcnOpcode.addressing`: what a buffer instruction's `vaddr` holds. With both, the index is first."""

    OFFSET: Final = 1
    INDEX: Final = 2
    LDS: Final = 4  # where the data goes


class Cache:
    """Bits of a `cpol` operand."""

    GLC: Final = 1
    SLC: Final = 2
    DLC: Final = 4
    # gfx942. An atomic that returns a value has SC0.
    SC0: Final = 1
    NT: Final = 2
    SC1: Final = 16
    # gfx12 has two numbers. An atomic that returns a value has the lowest bit of its temporal hint.
    TEMPORAL: Final = 7
    SCOPE: Final = 24
    SCOPE_SE: Final = 8
    SCOPE_DEV: Final = 16
    SCOPE_SYS: Final = 24


class GcnSlot(Slot):
    """A source has a `type` and may accept IMMEDIATE. A modifier or another field has none, and accepts only that."""

    def __init__(self, name: str, accepts: int, banks: int = 0, width: int = 0, type: int = ValueType.NONE) -> None:
        super().__init__(name, accepts, banks, width)
        self.type = type
        self.takes_literal = False  # beyond the inline constants; ask `Subtarget.allows_literal`
        self.modifiers = -1  # the index of its `srcN_modifiers`
        self.is_half = False  # a VGPR here is one of its 16-bit halves
        self.is_low_128 = False  # a VGPR here is one of v0 to v127, since the eighth bit chooses a half


class GcnOpcode(Opcode):
    def __init__(self, name: str, base: str, format: int, def_count: int, slots: list[GcnSlot], traits: int) -> None:
        super().__init__(name, def_count, list(slots), traits)
        self.gcn_slots = slots  # `slots`, with their own class
        self.base = base  # the row's name, which all its encodings share: V_ADD_F32, GLOBAL_ATOMIC_ADD
        self.format = format
        self.extension = Extension.NONE
        self.unit = 0
        self.facts = 0
        self.counters = 0
        self.addressing = 0
        self.access_bytes = 0  # for each lane, and for each address of DS_READ2 and its kin
        self.sources = [self.indices[name] for name in ("src0", "src1", "src2") if name in self.indices]
        self.short_form: GcnOpcode | None = None  # the row's _e32
        self.long_form: GcnOpcode | None = None  # the row's _e64
        self.swapped: GcnOpcode | None = None  # gives the same result from src1, src0; itself if it commutes
        self.components: list[GcnOpcode] = []  # the X and the Y of VOPD
        self.matrix: MatrixShape | None = None
        self.implicit_wave32: list[Operand] = []
        self.implicit_wave64: list[Operand] = []
        self.feature = ""  # that a processor needs, besides a number in its generation's column
        self.numbers = [-1, -1, -1, -1]  # in `format`, for gfx9 to gfx12; -1 where the generation lacks it
        self.mnemonics = ["", "", "", ""]

    def has(self, facts: int) -> bool:
        """Whether it has any of these facts."""
        return self.facts & facts != 0


def gcn_opcode(instruction: Instruction) -> GcnOpcode | None:
    """None for COPY, PHI and the other opcodes that every target has."""
    opcode = instruction.opcode
    return opcode if isinstance(opcode, GcnOpcode) else None


def unit_of(instruction: Instruction) -> int:
    opcode = instruction.opcode
    return opcode.unit if isinstance(opcode, GcnOpcode) else 0


def sources_of(instruction: Instruction) -> list[Operand]:
    """Its src0, src1 and src2, as far as it has them."""
    opcode = instruction.opcode
    assert isinstance(opcode, GcnOpcode)
    return [instruction.operands[index] for index in opcode.sources]
