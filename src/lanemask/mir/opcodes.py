"""What an opcode says about its instructions, and the opcodes that every target has."""

from typing import Final


class Trait:
    """Bits of `Opcode.traits`."""

    TERMINATOR: Final = 1
    BRANCH: Final = 2
    BARRIER: Final = 4  # control never falls through it
    RETURN: Final = 8
    CALL: Final = 16
    LOADS: Final = 32
    STORES: Final = 64
    SIDE_EFFECTS: Final = 128
    CONVERGENT: Final = 256  # its result depends on which lanes run it together
    COMMUTES: Final = 512
    MOVES_IMMEDIATE: Final = 1024  # as cheap to repeat as to copy
    VARIADIC: Final = 2048
    META: Final = 4096  # it emits no code
    RESTORES_LANES: Final = 8192  # belongs to a block's prologue: nothing may be put before it
    LEAVES_LANES: Final = 16384  # a branch that lanes take differently, such as SI_IF and SI_LOOP
    NOT_DUPLICABLE: Final = 32768
    DEBUG: Final = 65536  # it only tells a debugger something


class Accepts:
    """Bits of `Slot.accepts`."""

    REGISTER: Final = 1
    IMMEDIATE: Final = 2  # and a frame index or a symbol, which become one
    BLOCK: Final = 4
    ANYTHING: Final = 7


LANE_MASK_WIDTH: Final = -1


class Slot:
    """One explicit operand of an opcode, under LLVM's name for it. Targets may subclass it."""

    def __init__(self, name: str, accepts: int, banks: int = 0, width: int = 0, tied_to: int = -1) -> None:
        self.name = name
        self.accepts = accepts
        self.banks = banks  # the register files allowed; 0 is any
        self.width = width  # in 32-bit units; 0 is any, and LANE_MASK_WIDTH is the wave's size
        self.tied_to = tied_to  # the index of the definition that must get the same register
        self.is_early_clobber = False


class Opcode:
    """Compare opcodes with `is`. Targets subclass this with what their own passes need."""

    def __init__(self, name: str, def_count: int, slots: list[Slot], traits: int = 0) -> None:
        self.name = name
        self.def_count: Final = def_count
        self.slots: Final = slots
        self.traits = traits
        self.indices = {slot.name: index for index, slot in enumerate(slots)}

    def __repr__(self) -> str:
        return self.name


GENERIC_OPCODES: Final[dict[str, Opcode]] = {}


def _generic(name: str, def_count: int, slot_names: str, traits: int = 0) -> Opcode:
    slots = [Slot(slot_name, Accepts.ANYTHING) for slot_name in slot_names.split()]
    GENERIC_OPCODES[name] = Opcode(name, def_count, slots, traits)
    return GENERIC_OPCODES[name]


PHI: Final = _generic("PHI", 1, "dst", Trait.VARIADIC)  # then pairs of a register and a block
COPY: Final = _generic("COPY", 1, "dst src")
REG_SEQUENCE: Final = _generic("REG_SEQUENCE", 1, "dst", Trait.VARIADIC)  # then pairs of a register and a sub-index
INSERT_SUBREG: Final = _generic("INSERT_SUBREG", 1, "dst base src index")
EXTRACT_SUBREG: Final = _generic("EXTRACT_SUBREG", 1, "dst src index")
SUBREG_TO_REG: Final = _generic("SUBREG_TO_REG", 1, "dst rest src index")
IMPLICIT_DEF: Final = _generic("IMPLICIT_DEF", 1, "dst", Trait.META | Trait.MOVES_IMMEDIATE)
KILL: Final = _generic("KILL", 0, "", Trait.META | Trait.VARIADIC)
BUNDLE: Final = _generic("BUNDLE", 0, "", Trait.META | Trait.VARIADIC | Trait.SIDE_EFFECTS)
INLINEASM: Final = _generic("INLINEASM", 0, "template extra", Trait.VARIADIC | Trait.SIDE_EFFECTS | Trait.CONVERGENT)
DBG_VALUE: Final = _generic("DBG_VALUE", 0, "", Trait.META | Trait.VARIADIC | Trait.DEBUG)
CFI_INSTRUCTION: Final = _generic("CFI_INSTRUCTION", 0, "directive", Trait.META | Trait.SIDE_EFFECTS)
DEBUG_OPCODES: Final = [DBG_VALUE] + [
    _generic(name, 0, "", DBG_VALUE.traits) for name in ("DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL")
]
_generic("FAKE_USE", 0, "", Trait.META | Trait.VARIADIC | Trait.SIDE_EFFECTS)
_generic("LIFETIME_START", 0, "object", Trait.META | Trait.SIDE_EFFECTS)
_generic("LIFETIME_END", 0, "object", Trait.META | Trait.SIDE_EFFECTS)
_generic("INIT_UNDEF", 1, "dst", Trait.META)
_generic("COPY_LANEMASK", 1, "dst src lanes")
_generic("MEMBARRIER", 0, "", Trait.META | Trait.SIDE_EFFECTS)
_generic("CONVERGENCECTRL_ENTRY", 1, "dst", Trait.META | Trait.CONVERGENT)
_generic("CONVERGENCECTRL_ANCHOR", 1, "dst", Trait.META | Trait.CONVERGENT)
_generic("CONVERGENCECTRL_LOOP", 1, "dst outer", Trait.META | Trait.CONVERGENT)
