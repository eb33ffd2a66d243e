"""What the printer and the parser of assembly agree on: the order of operands, and the words for their values."""

from typing import Final

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import Addressing, Cache, Extension, Fact, Format, GcnOpcode, Modifier, Unit
from lanemask.mir.model import Operand
from lanemask.mir.opcodes import Trait

# Words that stand among the operands but have no slot.
OFF: Final = -1
VCC: Final = -2
M0: Final = -3

SPECIAL_REGISTERS: Final = {
    "vcc": registers.VCC,
    "vcc_lo": registers.VCC_LO,
    "vcc_hi": registers.VCC_HI,
    "exec": registers.EXEC,
    "exec_lo": registers.EXEC_LO,
    "exec_hi": registers.EXEC_HI,
    "m0": registers.M0,
    "flat_scratch": registers.FLAT_SCRATCH,
    "flat_scratch_lo": registers.NAMED["flat_scr_lo"],
    "flat_scratch_hi": registers.NAMED["flat_scr_hi"],
    "xnack_mask": registers.XNACK_MASK,
    "xnack_mask_lo": registers.NAMED["xnack_mask_lo"],
    "xnack_mask_hi": registers.NAMED["xnack_mask_hi"],
    "null": registers.NULL,
    "src_shared_base": registers.SRC_SHARED_BASE,
    "src_shared_limit": registers.SRC_SHARED_LIMIT,
    "src_private_base": registers.SRC_PRIVATE_BASE,
    "src_private_limit": registers.SRC_PRIVATE_LIMIT,
    "src_vccz": registers.SRC_VCCZ,
    "src_execz": registers.SRC_EXECZ,
    "src_scc": registers.SRC_SCC,
}
# The first unit of each file, and its size.
REGISTER_FILES: Final = {
    "s": (0, registers.SGPR_COUNT),
    "ttmp": (registers.FIRST_TRAP_TEMPORARY, 16),
    "v": (registers.FIRST_VGPR, 256),
    "a": (registers.FIRST_AGPR, 256),
}
INLINE_FLOATS: Final = ("0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494")
INVERSE_TWO_PI_DOUBLE: Final = "0.15915494309189532"
WAIT_COUNTERS: Final = ("vmcnt", "expcnt", "lgkmcnt")
CACHE_WORDS: Final = {"glc": Cache.GLC, "slc": Cache.SLC, "dlc": Cache.DLC}
GFX9_CACHE_WORDS: Final = {"sc0": Cache.SC0, "nt": Cache.NT, "sc1": Cache.SC1}
SCOPES: Final = ("SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS")
_TEMPORAL_HINTS: Final = {
    "LOAD": "RT NT HT LU NT_RT RT_NT NT_HT -",
    "STORE": "RT NT HT WB NT_RT RT_NT NT_HT NT_WB",
    "ATOMIC": "RT RETURN NT NT_RETURN CASCADE_RT - CASCADE_NT -",
}
ADDRESSING_WORDS: Final = {"idxen": Addressing.INDEX, "offen": Addressing.OFFSET, "lds": Addressing.LDS}
_NUMBERED_FIELDS: Final = ("cbsz", "abid", "blgp", "index_key", "byte_sel")  # written as `name:N` unless they are 0
OUTPUT_MODIFIERS: Final = ("mul:1", "mul:2", "mul:4", "div:2")
_SELECTORS: Final = ("BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD")
SDWA_WORDS: Final[dict[str, tuple[str, ...]]] = {
    "dst_sel": _SELECTORS,
    "dst_unused": ("UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"),
    "src0_sel": _SELECTORS,
    "src1_sel": _SELECTORS,
}
# For each `target_flag` of a symbol.
SYMBOL_SUFFIXES: Final = {
    "amdgpu-rel32-lo": "@rel32@lo",
    "amdgpu-rel32-hi": "@rel32@hi",
    "amdgpu-gotprel32-lo": "@gotpcrel32@lo",
    "amdgpu-gotprel32-hi": "@gotpcrel32@hi",
    "amdgpu-abs32-lo": "@abs32@lo",
    "amdgpu-abs32-hi": "@abs32@hi",
}

_ORDER: Final = {
    Unit.SALU: "sdst src0 src1 simm16",
    Unit.VALU: "vdst vdst1 sdst src0 src1 src2",
    Unit.SMEM: "sdst sbase soffset",
    Unit.DS: "vdst addr data0 data1",
    Unit.FLAT: "vdst vaddr vdata",
    Unit.GLOBAL: "vdst vaddr vdata saddr",
    Unit.SCRATCH: "vdst vaddr vdata saddr",
    Unit.MUBUF: "vdata vaddr srsrc soffset",
}


def _dpp_controls(gfx9: bool) -> dict[int, str]:
    controls = {0x140: "row_mirror", 0x141: "row_half_mirror"}
    runs = [("row_shl", 0x100, 1), ("row_shr", 0x110, 1), ("row_ror", 0x120, 1)]
    if gfx9:
        runs.append(("row_newbcast", 0x150, 0))
        controls.update({0x130: "wave_shl:1", 0x134: "wave_rol:1", 0x138: "wave_shr:1", 0x13C: "wave_ror:1"})
        controls.update({0x142: "row_bcast:15", 0x143: "row_bcast:31"})
    else:
        runs += [("row_share", 0x150, 0), ("row_xmask", 0x160, 0)]
    for name, base, least in runs:
        controls.update({base + amount: f"{name}:{amount}" for amount in range(least, 16)})
    return controls


QUAD_PERMUTATIONS: Final = 0x100  # the values of `dpp_ctrl` below this
_DPP_CONTROLS: Final = (_dpp_controls(False), _dpp_controls(True))


def dpp_controls(generation: int) -> dict[int, str]:
    """The values of `dpp_ctrl` that the generation has, beyond `quad_perm`."""
    return _DPP_CONTROLS[int(generation < 10)]


def cache_words(opcode: GcnOpcode, generation: int) -> dict[str, int]:
    """The bits of `cpol` that are written as single words."""
    if generation >= 12:
        return {}
    return GFX9_CACHE_WORDS if generation == 9 and opcode.unit != Unit.SMEM else CACHE_WORDS


def temporal_hints(opcode: GcnOpcode, policy: int) -> list[str]:
    """What gfx12 calls each value of `th:`, in the scope that this `cpol` has."""
    kind = "ATOMIC" if opcode.has(Fact.ATOMIC) else "STORE" if opcode.traits & Trait.STORES else "LOAD"
    names = _TEMPORAL_HINTS[kind].split()
    if kind != "ATOMIC" and policy & Cache.SCOPE == Cache.SCOPE_SYS:
        names[3] = "BYPASS"
    return [str(value) if name == "-" else f"TH_{kind}_{name}" for value, name in enumerate(names)]


def encoding_suffix(opcode: GcnOpcode, column: int) -> str:
    """What follows the mnemonic, where it has to say which of a row's encodings is meant."""
    if opcode.extension != Extension.NONE:
        return "_sdwa" if opcode.extension == Extension.SDWA else "_e64_dpp" if opcode.format >= Format.VOP3 else "_dpp"
    short, long = opcode.short_form, opcode.long_form
    if short is None or long is None or short.numbers[column] < 0:
        return ""
    return "_e32" if opcode is short else "_e64"


def listed_operands(opcode: GcnOpcode) -> list[int]:
    """The operands that commas separate, as indices of slots, OFF, VCC and M0. The others are written by name."""
    indices = opcode.indices
    if opcode.matrix is not None:
        return [indices[name] for name in ("vdst", "src0", "src1", "idx" if opcode.matrix.is_sparse else "src2")]
    names = _ORDER[opcode.unit].split()
    if opcode.base.startswith("S_SETREG"):
        names = ["simm16", "sdst", "imm"]
    elif "imm" in indices or "size" in indices:
        names = [slot.name for slot in opcode.slots]
    elif opcode.unit == Unit.SMEM and "soffset" not in indices:
        names.append("offset")
    has_address = "offset" in indices
    listed = []
    for name in names:
        if name in indices:
            listed += [] if opcode.slots[indices[name]].tied_to >= 0 else [indices[name]]
        elif has_address and (name == "saddr" or (name == "vaddr" and "ADDTID" not in opcode.base)):
            listed.append(OFF)
        elif opcode.long_form is not None and name in opcode.long_form.indices:
            listed.append(VCC)
    return [*listed, M0] if opcode.base.endswith("_M0") else listed


def numbered_fields(opcode: GcnOpcode) -> list[str]:
    """For doubles, `blgp` is the list `neg`."""
    is_double = opcode.matrix is not None and opcode.matrix.is_double
    return [name for name in _NUMBERED_FIELDS if name in opcode.indices and not (is_double and name == "blgp")]


def bit_lists(opcode: GcnOpcode) -> list[tuple[str, list[tuple[int, int]], int]]:
    """Such as `op_sel:[0,1,0]`: the name, each entry's operand and bit, and the value that entries have by default."""
    modifiers = [opcode.gcn_slots[source].modifiers for source in opcode.sources]  # -1 where the entry is always 0
    if opcode.matrix is not None and opcode.matrix.is_double:
        return [("neg", [(opcode.indices["blgp"], bit) for bit in (1, 2, 4)], 0)]
    lists = []
    for name, bit in (
        ("op_sel", Modifier.OP_SEL),
        ("op_sel_hi", Modifier.OP_SEL_HIGH),
        ("neg_lo", Modifier.NEG),
        ("neg_hi", Modifier.NEG_HIGH),
    ):
        if name not in opcode.indices:
            continue
        entries = [(index, bit) for index in modifiers]
        if opcode.format == Format.VOP3:
            # A permutation's two entries are its `fi` and `bound_ctrl`.
            entries = [entry for entry in entries if entry[0] >= 0]
            if opcode.base.startswith("V_PERMLANE"):
                entries = entries[:2]
            else:
                if "src2_modifiers" in opcode.indices and "src2" not in opcode.indices:  # half of a byte's number
                    entries.append((opcode.indices["src2_modifiers"], bit))
                entries.append((modifiers[0], Modifier.DESTINATION_OP_SEL))
        lists.append((name, entries, int(name == "op_sel_hi" and "neg_lo" in opcode.indices)))
    return lists


def named_half(opcode: GcnOpcode, operands: list[Operand], modifiers: int, bit: int) -> bool | None:
    """For an entry of `op_sel` whose register is `.l` or `.h`: whether it is the high one."""
    if opcode.format != Format.VOP3 or modifiers < 0:
        return None
    register = operands[0 if bit == Modifier.DESTINATION_OP_SEL else modifiers + 1].register
    return registers.is_high_half(register) if registers.is_half(register) else None
