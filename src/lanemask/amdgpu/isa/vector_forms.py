"""The short and long encodings of the rows of vector arithmetic."""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Fact, Format, GcnOpcode
from lanemask.amdgpu.isa.row import Row, only_in
from lanemask.mir.opcodes import Trait

# Where each short format lies among the VOP3 numbers, which the table holds, for each generation; and how far it goes.
SHORT_RANGES: Final = {
    Format.VOPC: ([0, 0, 0, 0], 0x100),
    Format.VOP2: ([0x100, 0x100, 0x100, 0x100], 0x40),
    Format.VOP1: ([0x140, 0x180, 0x180, 0x180], 0x80),
}
_FLOATS: Final = ("f16", "f32", "f64", "v2f16", "v2bf16", "v2f32")
_HALVES: Final = ("i16", "f16")
_HALF_SLOTS: Final = (":v.i16", ":v.f16", ":any.i16", ":any.f16", ":inline.i16", ":inline.f16")


def is_float(types: list[str]) -> bool:
    return bool([type for type in types if type in _FLOATS])


def short_numbers(row: Row) -> list[int]:
    firsts, count = SHORT_RANGES[row.format]
    return [
        number - first if 0 <= number - first < count else -1 for number, first in zip(row.numbers, firsts, strict=True)
    ]


class Variant:
    """The operands that a row has in some generations.

    From gfx11 on, a 16-bit operand is half of a register (_t16), or for LLVM perhaps a whole one (_fake16).
    From gfx10 on, a comparison that writes exec writes nothing else (_nosdst).
    """

    def __init__(self, row: Row, halves: str, drops_result: bool, first_column: int, end_column: int) -> None:
        results, _, sources = (row.tags.get("halves", "") if halves else "").partition("=")
        self.row = row
        self.halves = halves
        self.stem = halves + ("_nosdst" if drops_result else "")
        self.results = [] if drops_result else results.split(",") if results else row.results
        self.sources = sources.split(",") if sources else row.sources
        self.short_count = len([type for type in self.sources if type != "mask"])
        self.has_selectors = row.has("opsel") or (row.has("opsel16") and halves != "")
        self.first_column = first_column
        self.end_column = end_column

    def form(self, suffix: str, tokens: list[str], is_short: bool, writes_vcc: bool = True) -> GcnOpcode:
        """A lane mask that a short form reads or writes is `vcc`, implicitly."""
        row = self.row
        uses_mode = is_float(row.results + row.sources) and not row.has("nomode")
        implicit = "$mode $vcc $exec" if row.has("reads-vcc") else "$mode $exec" if uses_mode else "$exec"
        if is_short and "mask" in self.sources:
            implicit = "$vcc " + implicit
        if is_short and writes_vcc and "mask" in self.results:
            implicit = "+vcc " + implicit
        form = row.form(self.stem + suffix, _with_halves(" ".join(tokens), self.halves, is_short), implicit)
        if is_short:
            form.numbers = short_numbers(row)
        else:
            form.format = Format.VOP3
        if row.format == Format.VOPC:
            form.facts |= Fact.COMPARES
            form.traits |= Trait.CONVERGENT  # an inactive lane's bit becomes 0
        only_in([form], self.first_column, self.end_column)
        return form

    def result_tokens(self, has_mask: bool) -> list[str]:
        clobber = "&" if self.row.has("clobbers") else ""
        types = [type for type in self.results if has_mask or type != "mask"]
        return ["sdst:s.mask" if type == "mask" else f"vdst:v.{type}{clobber}" for type in types] + ["="]

    def source_tokens(self, places: list[str], modified: int) -> list[str]:
        """Sources from these places, the first `modified` of them with modifiers."""
        tokens = []
        for index, type in enumerate(self.sources[: len(places)]):
            if index < modified and type != "mask":
                tokens.append(f"src{index}_modifiers")
            if index == 2 and self.row.has("accumulates"):
                tokens.append(f"src2:v.{type}^0")
            else:
                tokens.append(f"src{index}:{'s' if type == 'mask' else places[index]}.{type}")
        return tokens

    def modified_count(self) -> int:
        row = self.row
        if self.halves == "_t16" or self.has_selectors:
            return 3
        if row.has("class"):
            return 1 if self.results and not self.halves else 2
        return 3 if is_float(self.sources) or row.has("modifiers") else 0

    def long_fields(self) -> list[str]:
        row = self.row
        has_floats = is_float(row.results + row.sources) and not row.has("class")
        fields = ["clamp"] if has_floats or row.has("clamp") or self.has_selectors else []
        if is_float(self.results) or row.has("omod"):
            fields.append("omod")
        return fields + (["op_sel"] if self.halves == "_t16" or self.has_selectors else [])


def variants_of(row: Row) -> list[Variant]:
    has_halves = row.has("halves") or bool([type for type in row.results + row.sources if type in _HALVES])
    spans = [("", 0, 4)]
    if has_halves and max(row.numbers[2:]) >= 0:
        spans = [("", 0, 2), ("_fake16", 2, 2 if row.has("true16") else 4), ("_t16", 2, 4)]
    variants = []
    for halves, first, end in spans:
        if row.has("+exec"):
            variants.append(Variant(row, halves, True, max(first, 1), end))
        variants.append(Variant(row, halves, False, first, 1 if row.has("+exec") else end))
    return variants


def vector_forms(row: Row) -> list[GcnOpcode]:
    forms = []
    for variant in variants_of(row):
        short: GcnOpcode | None = None
        long: GcnOpcode | None = None
        if row.format != Format.VOP3:
            sources = variant.source_tokens(["any", "v", "v"][: variant.short_count], 0)
            short = variant.form("_e32", variant.result_tokens(False) + sources, True)
        if not row.has("short"):
            sources = variant.source_tokens(["any"] * 3, variant.modified_count())
            long = variant.form("_e64", variant.result_tokens(True) + sources + variant.long_fields(), False)
        for form in (short, long):
            if form is not None:
                form.short_form = short
                form.long_form = long
                forms.append(form)
    return forms


def spelled_half_forms(row: Row, signature: str) -> list[GcnOpcode]:
    forms = []
    for halves, first, end in (("", 0, 2), ("_fake16", 2, 4), ("_t16", 2, 4)):
        form = row.form(halves, _with_halves(signature, halves, True))
        form.numbers = short_numbers(row)
        forms += only_in([form], first, end)
    return forms


def _with_halves(signature: str, halves: str, is_short: bool) -> str:
    marks = (".half" if halves == "_t16" else "") + (".low" if halves and is_short else "")
    for slot in _HALF_SLOTS if marks else ():
        signature = signature.replace(slot, slot + marks)
    return signature


def packed_form(row: Row) -> GcnOpcode:
    variant = Variant(row, "", False, 0, 4)
    places = ["inline" if row.has("mix") else "any"] * 3
    tokens = variant.result_tokens(False) + variant.source_tokens(places, 3) + packed_fields(row)
    return row.form("", " ".join(tokens), "$mode $exec" if is_float(row.sources) and not row.has("nomode") else "$exec")


def packed_fields(row: Row) -> list[str]:
    tokens = ["clamp", "vdst_in:v.1^0"] if row.has("d16") else ["clamp"]
    if row.has("mix") or row.sources[0] != "i32":
        tokens += ["op_sel", "op_sel_hi"]
    return tokens if row.has("mix") else [*tokens, "neg_lo", "neg_hi"]
