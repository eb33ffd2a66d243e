"""One row of the instruction table, and the opcode that each of its forms starts from."""

from typing import Final

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import Counter, Fact, Format, GcnOpcode, Unit
from lanemask.amdgpu.isa.signatures import parse_signature
from lanemask.mir.model import Register, Role
from lanemask.mir.opcodes import Trait

GENERATIONS: Final = ("gfx9", "gfx10", "gfx11", "gfx12")

SECTIONS: Final = {
    "SOP1": (Format.SOP1, Unit.SALU),
    "SOP2": (Format.SOP2, Unit.SALU),
    "SOPC": (Format.SOPC, Unit.SALU),
    "SOPK": (Format.SOPK, Unit.SALU),
    "SOPP": (Format.SOPP, Unit.SALU),
    "SMEM": (Format.SMEM, Unit.SMEM),
    "VOP1": (Format.VOP1, Unit.VALU),
    "VOP2": (Format.VOP2, Unit.VALU),
    "VOPC": (Format.VOPC, Unit.VALU),
    "VOP3": (Format.VOP3, Unit.VALU),
    "VOP3P": (Format.VOP3P, Unit.VALU),
    "DS": (Format.DS, Unit.DS),
    "FLAT": (Format.FLAT, Unit.FLAT),
    "GLOBAL": (Format.GLOBAL, Unit.GLOBAL),
    "SCRATCH": (Format.SCRATCH, Unit.SCRATCH),
    "MUBUF": (Format.MUBUF, Unit.MUBUF),
    "PSEUDO": (Format.PSEUDO, 0),
    "SCALAR_PSEUDO": (Format.PSEUDO, Unit.SALU),
    "VECTOR_PSEUDO": (Format.PSEUDO, Unit.VALU),
}

_TRAITS: Final = {
    "terminator": Trait.TERMINATOR,
    "branch": Trait.TERMINATOR | Trait.BRANCH,
    "jump": Trait.TERMINATOR | Trait.BRANCH | Trait.BARRIER,
    "return": Trait.TERMINATOR | Trait.RETURN | Trait.BARRIER,
    "call": Trait.CALL | Trait.CONVERGENT,
    "load": Trait.LOADS,
    "store": Trait.STORES,
    "atomic": Trait.LOADS | Trait.STORES,
    "effects": Trait.SIDE_EFFECTS,
    "convergent": Trait.CONVERGENT,
    "lanes": Trait.CONVERGENT,
    "commutes": Trait.COMMUTES,
    "move": Trait.MOVES_IMMEDIATE,
    "variadic": Trait.VARIADIC,
    "meta": Trait.META,
    "restores": Trait.RESTORES_LANES | Trait.NOT_DUPLICABLE | Trait.SIDE_EFFECTS,
    "diverges": Trait.TERMINATOR | Trait.BRANCH | Trait.LEAVES_LANES | Trait.NOT_DUPLICABLE | Trait.SIDE_EFFECTS,
    "unique": Trait.NOT_DUPLICABLE,
}
_FACTS: Final = {
    "transcendental": Fact.TRANSCENDENTAL,
    "atomic": Fact.ATOMIC,
    "lanes": Fact.CROSSES_LANES,
    "signed": Fact.SIGN_EXTENDS,
    "d16": Fact.KEEPS_HALF,
    "high": Fact.HIGH_HALF,
    "one-scalar": Fact.ONE_SCALAR_SOURCE,
    "to-lds": Fact.WRITES_LDS,
    "slow": Fact.QUARTER_RATE,
    "strided": Fact.STRIDED,
    "orders": Fact.ONLY_ORDERS,
    "invalidates": Fact.DROPS_LINES,
}
# Facts of whole families, by how their names begin, so that they also hold of a new row and of an opaque opcode.
_FAMILY_FACTS: Final = {
    "V_DOT": Fact.DOT_PRODUCT,
    "V_PERMLANE": Fact.PERMUTES_LANES,
    "S_WAIT": Fact.WAITS,
    "V_INDIRECT_REG_": Fact.INDEXES_TUPLE,
}


class Row:
    """`rows/__init__.py` explains the columns."""

    def __init__(self, section: str, line: str) -> None:
        head, bar, signature = line.partition("|")
        cells = head.split()
        self.name = cells[0]
        self.base = "_".join([word for word in self.name.split("_") if not word[0].islower()])
        self.format, self.unit = SECTIONS[section]
        self._family_facts = sum([fact for start, fact in _FAMILY_FACTS.items() if self.name.startswith(start)])
        self.signature = signature if bar else None
        types = "=" if bar else cells.pop(1)
        self.results = types.partition("=")[0].replace(",", " ").split()
        self.sources = types.partition("=")[2].replace(",", " ").split()
        columns = 0 if self.format == Format.PSEUDO else len(GENERATIONS)
        self.numbers = [-1 if cell in "-x" else int(cell, 16) for cell in cells[1 : 1 + columns]]
        self.implicit = [cell for cell in cells[1 + columns :] if cell[0] in "+$"]
        self.tags = {cell.partition("=")[0]: cell.partition("=")[2] for cell in cells[1 + columns :]}
        self.mnemonics = [self.base.lower()]
        for generation in GENERATIONS:
            self.mnemonics.append(self.tags.get(generation, self.mnemonics[-1]))
        del self.mnemonics[0]

    def has(self, tag: str) -> bool:
        return tag in self.tags

    def form(self, suffix: str, signature: str, implicit: str = "") -> GcnOpcode:
        """An opcode with all that the row says. The row's implicit operands follow those of `implicit`."""
        def_count, slots = parse_signature(signature)
        opcode = GcnOpcode(self.name + suffix, self.base, self.format, def_count, slots, 0)
        opcode.unit = self.unit
        opcode.facts = self._family_facts
        for tag, value in self.tags.items():
            opcode.traits |= _TRAITS.get(tag, 0)
            opcode.facts |= _FACTS.get(tag, 0)
            if value and tag in ("load", "store", "atomic"):
                opcode.access_bytes = int(value)
        opcode.counters = Counter.SCALAR if self.has("message") else 0
        opcode.feature = self.tags.get("needs", "")
        opcode.numbers = self.numbers or opcode.numbers
        opcode.mnemonics = self.mnemonics
        for mark, flags in (("+", Role.IMPLICIT | Role.DEF), ("$", Role.IMPLICIT)):
            for token in implicit.split() + self.implicit:
                if token[0] == mark:
                    _add_implicit(opcode, registers.NAMED[token[1:]], flags)
        return opcode


def only_in(forms: list[GcnOpcode], first_column: int, end_column: int) -> list[GcnOpcode]:
    """Takes the forms out of the other generations."""
    for form in forms:
        form.numbers = [
            number if first_column <= column < end_column else -1 for column, number in enumerate(form.numbers)
        ]
    return forms


def _add_implicit(opcode: GcnOpcode, register: Register, flags: int) -> None:
    operand = register.operand(flags)
    opcode.implicit_wave64.append(operand)
    opcode.implicit_wave32.append(registers.VCC_LO.operand(flags) if register is registers.VCC else operand)
