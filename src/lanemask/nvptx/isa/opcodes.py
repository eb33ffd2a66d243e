"""A PTX opcode, and the family of those that differ only in which sources are immediates."""

from __future__ import annotations

from typing import Final

from lanemask.mir.opcodes import Accepts, Opcode, Slot, Trait
from lanemask.mir.registers import NO_CLASS, RegisterClass
from lanemask.nvptx.isa.modifiers import SPELLINGS
from lanemask.nvptx.isa.registers import B1, CLASSES
from lanemask.nvptx.isa.requirements import Requirement

_TRAITS: Final = {
    "commutes": Trait.COMMUTES,
    "cheap": Trait.MOVES_IMMEDIATE,
    "loads": Trait.LOADS,
    "stores": Trait.STORES,
    "atomic": Trait.LOADS | Trait.STORES,
    "effects": Trait.SIDE_EFFECTS,
    "convergent": Trait.CONVERGENT,
    "call": Trait.CALL,
    "branch": Trait.BRANCH | Trait.TERMINATOR,
    "return": Trait.RETURN | Trait.TERMINATOR,
    "barrier": Trait.BARRIER,
}
_NOT_A_MODIFIER: Final[dict[int, str]] = {}


class PtxSlot(Slot):
    """`word` is the table's: "32", "32?", "address", "ftz" and so on."""

    def __init__(self, word: str, name: str, is_immediate: bool) -> None:
        size = word.removesuffix("?")
        self.register_class: RegisterClass = B1 if size == "p" else CLASSES.get("b" + size, NO_CLASS)
        self.is_flexible = word.endswith("?")
        self.is_address = word == "address"  # the next slot is its offset
        self.spellings = SPELLINGS.get(word, _NOT_A_MODIFIER)
        self.is_modifier = word in SPELLINGS
        self.is_verbatim = word == "text"
        if word == "x" or self.is_address:
            accepts = Accepts.REGISTER | Accepts.IMMEDIATE
        elif word == "block":
            accepts = Accepts.BLOCK
        else:
            accepts = Accepts.IMMEDIATE if is_immediate or self.register_class is NO_CLASS else Accepts.REGISTER
        super().__init__(name, accepts, self.register_class.bank)


class Family(Requirement):
    """One row of the table. A form is a mask of the flexible sources that are immediates, the last being bit 0."""

    def __init__(self, pattern: str, signature: str, template: str, facts: str) -> None:
        super().__init__()
        results, _, sources = signature.partition("=")
        words = (results + sources.replace("address", "address offset")).split()
        self.name = family_name(pattern)
        self.words = words
        self.result_count = len(results.split())
        self.traits = 0
        listed = facts.replace(",", " ").split()
        for fact in listed:
            if fact.startswith("sm"):
                self.architecture = max(self.architecture, int(fact[2:]))
            elif fact.startswith("ptx"):
                self.version = max(self.version, int(fact[3:]))
            else:
                self.traits |= _TRAITS.get(fact, 0)
        self.is_specific = "specific" in listed
        self.is_proxy = "proxy" in listed
        self.is_atomic = "atomic" in listed
        self.flushes = "ftz" in words

        # The template is texts[0], operand printed[0], texts[1], and so on to a last text.
        is_finished = "unfinished" not in listed and not (template.startswith("{") and template.endswith("}"))
        first, *pieces = ("\t" + template + (";\n" if is_finished else "\n")).split("$")
        numbered = [index for index, word in enumerate(words) if word != "offset"]
        self.texts = [first]
        self.printed: list[int] = []
        for piece in pieces:
            if piece.startswith("L_"):  # a label
                self.texts[-1] += "$" + piece
            else:
                self.printed.append(numbered[int(piece[0], 16)])
                self.texts.append(piece[1:])

        forms = form_names(pattern, signature)
        self.opcodes = {form: PtxOpcode(name, self, form) for form, name in forms.items()}
        self.slots = next(iter(self.opcodes.values())).ptx_slots
        self.best_form = [self._best_form(wanted) for wanted in range(1 << signature.count("?"))]

    def _best_form(self, wanted: int) -> PtxOpcode:
        """The opcode that takes the most of these immediates, and no others."""
        best = 0
        for form in self.opcodes:
            if form & ~wanted == 0 and form.bit_count() > best.bit_count():
                best = form
        return self.opcodes[best]


class PtxOpcode(Opcode):
    def __init__(self, name: str, family: Family, form: int) -> None:
        self.family = family
        self.ptx_slots: list[PtxSlot] = []
        bit = 1 << len([word for word in family.words if word.endswith("?")])
        for index, word in enumerate(family.words):
            if word.endswith("?"):
                bit >>= 1
            is_named = word in SPELLINGS or word == "block"
            slot_name = word if is_named else f"{'dst' if index < family.result_count else 'src'}{index}"
            self.ptx_slots.append(PtxSlot(word, slot_name, word.endswith("?") and form & bit != 0))
        super().__init__(name, family.result_count, list(self.ptx_slots), family.traits)


def family_name(pattern: str) -> str:
    """ADD32 for ADD32[rr,ri]."""
    stem, _, rest = pattern.partition("[")
    return stem + rest.partition("]")[2]


def form_names(pattern: str, signature: str) -> dict[int, str]:
    """The opcodes' names by form."""
    stem, _, rest = pattern.partition("[")
    if rest:
        forms, _, suffix = rest.partition("]")
        return {
            int(letters.lower().replace("r", "0").replace("i", "1"), 2): stem + letters + suffix
            for letters in forms.split(",")
        }
    if "?" not in signature:
        return {0: pattern}
    stem, _, first = pattern.partition("_")
    return {form: f"{stem}_{int(first) + form}" for form in range(1 << signature.count("?"))}
