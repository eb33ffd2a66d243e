"""AMDGPU's register files, classes and physical registers, under the names that LLVM's MIR gives them.

A register's units are its operand numbers on gfx10: s0 is 0, vcc_lo 106, v0 256. Registers that gfx10 cannot name
take numbers from the range of the inline constants, which no register has.
"""

from typing import Final

from lanemask.mir.model import Register
from lanemask.mir.registers import RegisterClass


class Bank:
    """Bits of `RegisterClass.bank`. Whatever a scalar operand can name, `vcc` and `exec` too, is in SGPR."""

    SGPR: Final = 1
    VGPR: Final = 2
    AGPR: Final = 4
    SPECIAL: Final = 8


SGPR_COUNT: Final = 106
FIRST_TRAP_TEMPORARY: Final = 108
FIRST_VGPR: Final = 256
FIRST_AGPR: Final = 512
SHORT_HALF_VGPRS: Final = 128  # that a short 16-bit instruction reaches, from gfx11 on
UNIT_COUNT: Final = 768
WIDTHS: Final = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 16, 32)  # of the tuples that exist

_CLASSES: Final[dict[str, RegisterClass]] = {}


def _define_class(name: str, bank: int, width: int, alignment: int = 1) -> RegisterClass:
    return _CLASSES.setdefault(name, RegisterClass(name, bank, width, alignment))


def _define_classes() -> None:
    for name in ("sgpr_32", "sreg_32", "sreg_32_xm0", "sreg_32_xexec", "sreg_32_xexec_hi", "sreg_32_xm0_xexec"):
        _define_class(name, Bank.SGPR, 1)
    for name in ("sreg_64_xexec", "sreg_64_xexec_xnull", "ccr_sgpr_64", "gfx_ccr_sgpr_64"):
        _define_class(name, Bank.SGPR, 2, 2)
    for name in ("vgpr_32", "vgpr_32_lo128", "vgpr_32_lo256", "vgpr_16", "vgpr_16_lo128"):
        _define_class(name, Bank.VGPR, 1)
    for name in ("sgpr_lo16", "sreg_lo16", "ttmp_32"):
        _define_class(name, Bank.SGPR, 1)
    _define_class("ttmp_64", Bank.SGPR, 2, 2)
    _define_class("sreg_128_xnull", Bank.SGPR, 4, 4)
    _define_class("sreg_256_xnull", Bank.SGPR, 8, 4)
    _define_class("vs_32", Bank.SGPR | Bank.VGPR, 1)
    _define_class("vs_64", Bank.SGPR | Bank.VGPR, 2)
    _define_class("agpr_32", Bank.AGPR, 1)
    _define_class("av_32", Bank.VGPR | Bank.AGPR, 1)
    for width in WIDTHS[1:]:
        for prefix in ("sgpr", "sreg"):
            _define_class(f"{prefix}_{32 * width}", Bank.SGPR, width, 2 if width == 2 else 4)
        for prefix, bank in (("vreg", Bank.VGPR), ("areg", Bank.AGPR), ("av", Bank.VGPR | Bank.AGPR)):
            _define_class(f"{prefix}_{32 * width}", bank, width)
            _define_class(f"{prefix}_{32 * width}_align2", bank, width, 2)
        _define_class(f"vreg_{32 * width}_lo256_align2", Bank.VGPR, width, 2)


def _by_width(first_names: list[str], pattern: str) -> list[RegisterClass]:
    """For each width up to the widest, the class of the narrowest tuple that holds it."""
    classes: list[RegisterClass] = []
    for index, width in enumerate(WIDTHS):
        name = first_names[index] if index < len(first_names) else pattern.format(32 * width)
        classes.extend([_CLASSES[name]] * (width + 1 - len(classes)))
    return classes


_define_classes()
VREG_1: Final = _define_class("vreg_1", Bank.VGPR, 1)  # a divergent boolean, until it becomes a lane mask
_VGPR_16: Final = _CLASSES["vgpr_16"]
_SGPR_CLASSES: Final = _by_width(["sreg_32_xm0_xexec", "sreg_64_xexec_xnull"], "sgpr_{}")
_VGPR_CLASSES: Final = _by_width(["vgpr_32"], "vreg_{}")
_EVEN_VGPR_CLASSES: Final = _by_width(["vgpr_32"], "vreg_{}_align2")
_AGPR_CLASSES: Final = _by_width(["agpr_32"], "areg_{}")


def find_register_class(name: str) -> RegisterClass | None:
    """LLVM also prints refinements, such as `sreg_32_and_sreg_32_xm0`. Each has the shape of its first part.

    A refinement is a new object on each call: `Subtarget` keeps those that its input names.
    """
    general = _CLASSES.get(name.partition("_and_")[0].partition("_with_")[0])
    if general is None or general.name == name:
        return general
    return RegisterClass(name, general.bank, general.width, 2 if "_align2" in name else general.alignment)


def sgpr_class(width: int) -> RegisterClass:
    """The class that every scalar slot of this width accepts. A width that no tuple has is rounded up."""
    return _SGPR_CLASSES[width]


def vgpr_class(width: int, alignment: int = 1) -> RegisterClass:
    return _EVEN_VGPR_CLASSES[width] if alignment > 1 else _VGPR_CLASSES[width]


def agpr_class(width: int, alignment: int = 1) -> RegisterClass:
    plain = _AGPR_CLASSES[width]
    return _CLASSES[plain.name + "_align2"] if width > 1 and alignment > 1 else plain


NAMED: Final[dict[str, Register]] = {}
_INTERNED: Final[dict[int, Register]] = {}
_FILES: Final = {
    "sgpr": (0, SGPR_COUNT),
    "ttmp": (FIRST_TRAP_TEMPORARY, 16),
    "vgpr": (FIRST_VGPR, 256),
    "agpr": (FIRST_AGPR, 256),
}


def _special(name: str, unit: int, width: int = 1, bank: int = Bank.SGPR) -> Register:
    register_class = _CLASSES[f"sreg_{32 * width}"] if bank == Bank.SGPR else RegisterClass(name, bank, width)
    register = NAMED[name] = Register(unit, register_class, False, name)
    _INTERNED.setdefault(unit << 6 | width, register)
    return register


def _special_pair(name: str, unit: int) -> Register:
    _special(f"{name}_lo", unit)
    _special(f"{name}_hi", unit + 1)
    return _special(name, unit, 2)


def _aperture(name: str, unit: int) -> Register:
    _special(f"{name}_lo", unit)
    return _special(name, unit, 2)


VCC: Final = _special_pair("vcc", 106)
VCC_LO: Final = NAMED["vcc_lo"]
VCC_HI: Final = NAMED["vcc_hi"]
M0: Final = _special("m0", 124)
NULL: Final = _special("sgpr_null", 125)
EXEC: Final = _special_pair("exec", 126)
EXEC_LO: Final = NAMED["exec_lo"]
EXEC_HI: Final = NAMED["exec_hi"]
NULL_64: Final = _special("sgpr_null64", 128, 2)  # apart from NULL, whose next unit is exec_lo
FLAT_SCRATCH: Final = _special_pair("flat_scr", 130)
XNACK_MASK: Final = _special_pair("xnack_mask", 132)
MODE: Final = _special("mode", 134, 1, Bank.SPECIAL)
# What LLVM's MIR calls the stack's registers until it has chosen them.
UNCHOSEN_SCRATCH_DESCRIPTOR: Final = _special("private_rsrc_reg", 136, 4)
_special("sp_reg", 140)
_special("fp_reg", 141)
# These are only ever read from MIR for other processors.
_special_pair("tba", 142)
_special_pair("tma", 144)
_special_pair("src_flat_scratch_base", 146)
_special("pc_reg", 148, 2)
_special("src_pops_exiting_wave_id", 150)
_special("lds_direct", 151, 1, Bank.VGPR)
_special("asynccnt", 152, 1, Bank.SPECIAL)
_special("tensorcnt", 153, 1, Bank.SPECIAL)
SRC_SHARED_BASE: Final = _aperture("src_shared_base", 235)
SRC_SHARED_LIMIT: Final = _aperture("src_shared_limit", 236)
SRC_PRIVATE_BASE: Final = _aperture("src_private_base", 237)
SRC_PRIVATE_LIMIT: Final = _aperture("src_private_limit", 238)
SRC_VCCZ: Final = _special("src_vccz", 251)
SRC_EXECZ: Final = _special("src_execz", 252)
SCC: Final = _special("scc", 253, 1, Bank.SPECIAL)
SRC_SCC: Final = _special("src_scc", 253)  # SCC as an explicit source


def physical(unit: int, width: int = 1) -> Register:
    """The register that covers these units. Raises ValueError if there is none."""
    known = _INTERNED.get(unit << 6 | width)
    if known is not None:
        return known
    for prefix, (first, count) in _FILES.items():
        if first <= unit <= first + count - width and width in WIDTHS:
            classes = _AGPR_CLASSES if first == FIRST_AGPR else _VGPR_CLASSES if first == FIRST_VGPR else _SGPR_CLASSES
            name = "_".join([f"{prefix}{unit - first + index}" for index in range(width)])
            return _INTERNED.setdefault(unit << 6 | width, Register(unit, classes[width], False, name))
    raise ValueError(f"no register covers {width} units from {unit}")


def sgpr(index: int, width: int = 1) -> Register:
    return physical(index, width)


def vgpr(index: int, width: int = 1) -> Register:
    return physical(FIRST_VGPR + index, width)


def agpr(index: int, width: int = 1) -> Register:
    return physical(FIRST_AGPR + index, width)


def find_register(name: str) -> Register | None:
    """A physical register, by its name in MIR without the `$`."""
    known = NAMED.get(name)
    if known is not None:
        return known
    if name.endswith(("_lo16", "_hi16")):
        return _find_half(name)
    file = _FILES.get(name[:4])
    digits = name[4:].partition("_")[0]
    width = name.count("_") + 1
    if file is None or not (digits.isascii() and digits.isdigit() and len(digits) < 4) or width not in WIDTHS:
        return None
    if int(digits) + width > file[1]:
        return None
    register = physical(file[0] + int(digits), width)
    is_aligned = register.number % register.register_class.alignment == 0
    return register if register.name == name and is_aligned else None


def _find_half(name: str) -> Register | None:
    """A 16-bit register counts as the whole of its unit, which overstates what it overlaps."""
    whole = None if name[:-5].endswith(("_lo16", "_hi16")) else find_register(name[:-5])
    if whole is None or whole.width != 1:
        return None
    register_class = _CLASSES["sgpr_lo16" if whole.number < FIRST_VGPR else "vgpr_16"]
    return NAMED.setdefault(name, Register(whole.number, register_class, False, name))


def half(unit: int, is_high: bool) -> Register:
    """Half of the VGPR at this unit, such as `$vgpr3_hi16`."""
    name = physical(unit).name + ("_hi16" if is_high else "_lo16")
    return NAMED.get(name) or NAMED.setdefault(name, Register(unit, _VGPR_16, False, name))


def is_half(register: Register) -> bool:
    return register.register_class is _VGPR_16


def is_high_half(register: Register) -> bool:
    return register.name.endswith("_hi16")


def operand_register(number: int, width: int) -> Register | None:
    """The register that an operand of this width names by its number in gfx10's machine code."""
    if number == NULL.number:
        return NULL if width == 1 else NULL_64
    if number == SRC_SCC.number:
        return SRC_SCC
    if EXEC_HI.number < number < SRC_SHARED_BASE.number:
        return None
    try:
        register = physical(number, width)
    except ValueError:
        return None
    return register if number >= SRC_SHARED_BASE.number or number % register.register_class.alignment == 0 else None
