"""AMD's processors, one row each, and the named features in which they differ."""

from typing import Final


class Feature:
    """Each has LLVM's spelling where LLVM has one, so `+cumode` switches it."""

    WAVE32: Final = "wavefrontsize32"
    WAVE64: Final = "wavefrontsize64"
    CU_MODE: Final = "cumode"  # a workgroup stays on one compute unit, rather than on a pair
    XNACK: Final = "xnack"
    SRAM_ECC: Final = "sramecc"
    TRUE_16: Final = "real-true16"
    FLAT_SCRATCH: Final = "enable-flat-scratch"  # scratch through SCRATCH_* instructions, with no buffer descriptor
    ARCHITECTED_SCRATCH: Final = "architected-flat-scratch"  # the hardware sets flat_scratch up
    ARCHITECTED_IDS: Final = "architected-sgprs"  # workgroup ids are in ttmp9 and ttmp7
    PACKED_IDS: Final = "packed-tid"  # the three work-item ids share v0
    PADDED_INPUTS: Final = "user-sgpr-init16-bug"
    UNALIGNED_ACCESS: Final = "unaligned-access-mode"
    FLAT: Final = "flat-address-space"
    GLOBAL: Final = "flat-global-insts"
    INSTRUCTIONS_16: Final = "16-bit-insts"
    INVERSE_TWO_PI: Final = "inv-2pi-inline-imm"
    SDWA: Final = "sdwa"
    DPP: Final = "dpp"
    GFX9_INSTRUCTIONS: Final = "gfx9-insts"
    VOP3_LITERAL: Final = "vop3-literal"
    STORE_COUNTER: Final = "vscnt"
    SCALAR_STORES: Final = "scalar-stores"
    MAD_MAC: Final = "mad-mac-f32-insts"
    MAD_MIX: Final = "mad-mix-insts"
    FMA_MIX: Final = "fma-mix-insts"
    FMAC: Final = "dl-insts"
    DOT: Final = "dot-insts"
    GFX10_3_INSTRUCTIONS: Final = "gfx10-3-insts"
    SCALAR_FLOAT: Final = "salu-float"
    AGPRS: Final = "mai-insts"
    ALIGNED_TUPLES: Final = "gfx90a-insts"  # VGPR tuples start at even numbers, and AGPRs share their file
    GFX940_INSTRUCTIONS: Final = "gfx940-insts"
    OCP_FLOATS: Final = "ocp-fp8"  # 8-bit floats are the Open Compute Project's, where gfx942 has its own
    LARGE_VGPR_FILE: Final = "1536-physical-vgprs"
    L1_INVALIDATE: Final = "l1-invalidate"  # BUFFER_WBINVL1
    DPP_SCALAR_SOURCE: Final = "dpp-src1-sgpr"
    MAD_OVERLAP_BUG: Final = "mad-intra-fwd-bug"  # a 64-bit multiply-add's result may not overlap its sources
    SPLIT_COUNTERS: Final = "split-counters"  # S_WAIT_LOADCNT and its kin, in place of S_WAITCNT
    TRANS_USE_HAZARD: Final = "valu-trans-use-hazard"
    FORWARDING_HAZARDS: Final = "valu-forwarding-hazards"
    PERMLANE_HAZARD: Final = "vcmpx-permlane-hazard"
    SGPR_READ_HAZARD: Final = "valu-read-sgpr-hazard"
    DUAL_PARITY_HAZARD: Final = "vopd-interlock-hazard"  # like sources of X and Y may not be both even or both odd
    DUAL_OVERWRITE_HAZARD: Final = "vopd-overwrite-hazard"  # X may not write a source of Y
    DENORM_MODE_HAZARD: Final = "fp-atomic-to-denorm-mode-hazard"


class Processor:
    def __init__(self, name: str, generation: int, machine: int, features: frozenset[str]) -> None:
        self.name = name
        self.generation = generation  # 6 to 12
        self.machine = machine  # its number in an ELF header's flags
        self.features = features


_GFX7: Final = frozenset([Feature.FLAT, Feature.L1_INVALIDATE])
_GFX8: Final = _GFX7 | {
    Feature.INSTRUCTIONS_16,
    Feature.INVERSE_TWO_PI,
    Feature.SDWA,
    Feature.DPP,
    Feature.SCALAR_STORES,
}
_GFX9: Final = _GFX8 | {Feature.GLOBAL, Feature.GFX9_INSTRUCTIONS}
_GFX906: Final = _GFX9 | {Feature.FMA_MIX, Feature.FMAC, Feature.DOT}
_GFX90A: Final = _GFX906 | {Feature.AGPRS, Feature.ALIGNED_TUPLES, Feature.PACKED_IDS}
_ARCHITECTED: Final = frozenset([Feature.FLAT_SCRATCH, Feature.ARCHITECTED_SCRATCH, Feature.PACKED_IDS])
# Unless a switch says otherwise, code must run with XNACK and SRAM_ECC on or off.
_GFX942: Final = (
    _GFX90A - {Feature.L1_INVALIDATE} | _ARCHITECTED | {Feature.GFX940_INSTRUCTIONS, Feature.XNACK, Feature.SRAM_ECC}
)
_RDNA: Final = _GFX9 - {Feature.L1_INVALIDATE} | {
    Feature.WAVE32,
    Feature.VOP3_LITERAL,
    Feature.STORE_COUNTER,
    Feature.FMA_MIX,
    Feature.FMAC,
}
_RDNA2: Final = _RDNA - {Feature.SCALAR_STORES} | {Feature.DOT, Feature.GFX10_3_INSTRUCTIONS}
_RDNA3: Final = _RDNA2 - {Feature.SDWA} | _ARCHITECTED | {Feature.PERMLANE_HAZARD}
_RDNA3_5: Final = _RDNA3 | {Feature.SCALAR_FLOAT, Feature.DPP_SCALAR_SOURCE}
_GFX10: Final = _RDNA | {Feature.DENORM_MODE_HAZARD, Feature.PERMLANE_HAZARD}
_GFX1030: Final = _RDNA2 | {Feature.DENORM_MODE_HAZARD}
_GFX11_HAZARDS: Final = frozenset([Feature.FORWARDING_HAZARDS, Feature.DUAL_PARITY_HAZARD])
_GFX11: Final = _RDNA3 | _GFX11_HAZARDS | {Feature.TRANS_USE_HAZARD, Feature.MAD_OVERLAP_BUG}
_GFX115: Final = _RDNA3_5 | _GFX11_HAZARDS
_GFX12: Final = _RDNA3_5 | {
    Feature.OCP_FLOATS,
    Feature.ARCHITECTED_IDS,
    Feature.SPLIT_COUNTERS,
    Feature.SGPR_READ_HAZARD,
    Feature.DUAL_OVERWRITE_HAZARD,
}
_MAD: Final = frozenset([Feature.MAD_MAC])
_LARGE: Final = frozenset([Feature.LARGE_VGPR_FILE])

# Generation, features, and the members with their ELF numbers.
_FAMILIES: Final[list[tuple[int, frozenset[str], str]]] = [
    (6, _MAD, "generic:00 gfx600:20 tahiti:20 gfx601:21 pitcairn:21 verde:21 gfx602:3a hainan:3a oland:3a"),
    (7, _GFX7 | _MAD, "generic-hsa:00 gfx700:22 kaveri:22 gfx701:23 hawaii:23 gfx702:24 gfx703:25 kabini:25"),
    (7, _GFX7 | _MAD, "mullins:25 gfx704:26 bonaire:26 gfx705:3b"),
    (8, _GFX8 | _MAD, "gfx801:28 carrizo:28 gfx802:29 iceland:29 tonga:29 gfx803:2a fiji:2a polaris10:2a"),
    (8, _GFX8 | _MAD, "polaris11:2a gfx805:3c tongapro:3c gfx810:2b stoney:2b"),
    (9, _GFX9 | _MAD | {Feature.MAD_MIX}, "gfx900:2c gfx902:2d gfx909:31 gfx90c:32"),
    (9, _GFX9 | _MAD | {Feature.FMA_MIX}, "gfx904:2e"),
    (9, _GFX906 | _MAD, "gfx906:2f"),
    (9, _GFX906 | _MAD | {Feature.AGPRS}, "gfx908:30"),
    (9, _GFX90A | _MAD, "gfx90a:3f"),
    (9, _GFX942, "gfx942:4c"),
    (9, _GFX942 | {Feature.OCP_FLOATS}, "gfx950:4f"),
    (10, _GFX10 | _MAD, "gfx1010:33 gfx1013:42"),
    (10, _GFX10 | _MAD | {Feature.DOT}, "gfx1011:34 gfx1012:35"),
    (10, _GFX1030, "gfx1030:36 gfx1031:37 gfx1032:38 gfx1033:39 gfx1034:3e gfx1035:3d gfx1036:45"),
    (11, _GFX11 | _LARGE | {Feature.PADDED_INPUTS}, "gfx1100:41"),
    (11, _GFX11 | _LARGE, "gfx1101:46"),
    (11, _GFX11 | {Feature.PADDED_INPUTS}, "gfx1102:47"),
    (11, _GFX11, "gfx1103:44"),
    (11, _GFX115, "gfx1150:43 gfx1152:55 gfx1153:58"),
    (11, _GFX115 | _LARGE, "gfx1151:4a"),
    (12, _GFX12 | _LARGE, "gfx1200:48 gfx1201:4e"),
    (12, _GFX12 | {Feature.ALIGNED_TUPLES}, "gfx1250:49 gfx1251:5a"),
    (9, _GFX9 | _MAD, "gfx9-generic:51"),
    (9, _GFX942, "gfx9-4-generic:5f"),
    (10, _GFX10 | _MAD, "gfx10-1-generic:52"),
    (10, _GFX1030, "gfx10-3-generic:53"),
    (11, _GFX11 | {Feature.PADDED_INPUTS}, "gfx11-generic:54"),
    (12, _GFX12, "gfx12-generic:59"),
]

PROCESSORS: Final[dict[str, Processor]] = {
    member[:-3]: Processor(member[:-3], generation, int(member[-2:], 16), features)
    for generation, features, members in _FAMILIES
    for member in members.split()
}

# What a user may switch. The other features are facts about a processor.
SWITCHES: Final = (
    Feature.WAVE32,
    Feature.WAVE64,
    Feature.CU_MODE,
    Feature.XNACK,
    Feature.SRAM_ECC,
    Feature.TRUE_16,
    Feature.FLAT_SCRATCH,
    Feature.UNALIGNED_ACCESS,
)


# The families that are compiled to machine code, by how their names begin. One belongs here once it has a column in the
# instruction table, its caches in `passes/caches.py`, and its hazards in both the compiler and the emulator.
_ENCODED: Final = ("gfx942", "gfx103", "gfx110", "gfx115", "gfx120")
# The settings that a target id may fix, in its order, and where each lies in an ELF header's flags.
_SETTINGS: Final = {Feature.SRAM_ECC: 10, Feature.XNACK: 8}
_ANY: Final = 1
_STATES: Final = {"-": 2, "+": 3}


def has_encoder(processor: Processor) -> bool:
    """Whether lanemask reads and writes its machine code. Single passes accept every processor."""
    return processor.name.startswith(_ENCODED)


def encoded_names() -> str:
    return ", ".join([name for name, processor in PROCESSORS.items() if has_encoder(processor)])


def target_id(processor: Processor, switches: str) -> str:
    """Such as `gfx942:sramecc+:xnack-`, for the switches `+sramecc,-xnack`."""
    signs = {switch.lstrip("+-"): "-" if switch[0] == "-" else "+" for switch in switches.replace(",", " ").split()}
    fixed = [name + signs[name] for name in _SETTINGS if name in signs and name in processor.features]
    return ":".join([processor.name, *fixed])


def switches_of(target: str) -> str:
    """Those that a target id fixes."""
    return ",".join([setting[-1:] + setting[:-1] for setting in target.split(":")[1:]])


def switches_in_flags(flags: int) -> list[str]:
    """Those that an ELF header fixes."""
    return [sign + name for name, shift in _SETTINGS.items() for sign in _STATES if flags >> shift & 3 == _STATES[sign]]


def elf_flags(processor: Processor, target: str) -> int:
    states = {setting[:-1]: _STATES[setting[-1]] for setting in target.split(":")[1:]}
    flags = [states.get(name, _ANY) << shift for name, shift in _SETTINGS.items() if name in processor.features]
    return processor.machine + sum(flags)
