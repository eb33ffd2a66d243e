"""The hazards that wait states cure, as the CDNA 3 manual tabulates them. Every instruction is one wait state."""

from collections.abc import Callable, Iterator
from typing import Final

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import Extension, Fact, Format, Modifier, Unit
from lanemask.amdgpu.isa.processors import Feature
from lanemask.mir.opcodes import Trait
from lanemask.runtime.amdgpu.hazards.model import EXEC, NOTHING, VCC, VECTORS, Broken, Hazard, Mark, Op, Units

_GFX942: Final = Feature.GFX940_INSTRUCTIONS
_M0: Final = frozenset([registers.M0.number])
_WHOLE_WORD: Final = 6
_CLAUSE_REACH: Final = 5  # llc looks no further back
# Wait states after a matrix product, by its pipe and passes. Doubles have 4 passes at 4x4x4 and 8 at 16x16x4.
_TO_VALU: Final = {"xdl": {2: 5, 4: 7, 8: 11, 16: 19}, "float": {2: 4, 4: 6, 8: 10, 16: 18}, "double": {4: 6, 8: 11}}
_TO_MEMORY: Final = _TO_VALU | {"double": {4: 9, 8: 18}}
_TO_PART_OF_C: Final = {"xdl": {2: 3, 4: 5, 8: 9, 16: 17}, "float": {2: 2, 4: 4, 8: 8, 16: 16}, "double": {4: 4, 8: 9}}
_C_IS_READ: Final = {"xdl": {2: 1, 4: 3, 8: 7, 16: 15}}

Part = Callable[[Op], Units]


def counted(
    name: str, produced: Part, needs: Callable[[Op, Units, Op], int], reach: int, feature: str = _GFX942
) -> Hazard:
    """`needs` gives the wait states between the producer of some units and another instruction."""

    def advances(mark: Mark, op: Op) -> Iterator[Mark]:
        assert mark.origin is not None
        if (needed := needs(mark.origin, mark.units, op)) > mark.age:
            raise Broken(f"{mark.age} of {needed} wait states")
        is_replaced = _pipe(mark.origin) and _pipe(op) and mark.units & op.writes  # llc heeds only the latest product
        if mark.age + op.wait_states < reach and not is_replaced:
            yield mark.aged(op.wait_states)

    return Hazard(name, feature, lambda op: [units] if (units := produced(op)) else [], advances)


def fixed(name: str, wait_states: int, produced: Part, consumed: Part, feature: str = _GFX942) -> Hazard:
    return counted(
        name, produced, lambda _, units, op: wait_states if units & consumed(op) else 0, wait_states, feature
    )


def _when(test: Callable[[Op], object], part: Part) -> Part:
    return lambda op: part(op) if test(op) else NOTHING


def _named(*prefixes: str) -> Callable[[Op], bool]:
    return lambda op: op.name.startswith(prefixes)


def _pipe(op: Op) -> str:
    shape = op.opcode.matrix
    if shape is None:
        return ""
    return "xdl" if shape.is_xdl else "double" if shape.is_double else "float"


def _is_plain_valu(op: Op) -> bool:
    return op.is_valu and not _pipe(op)


def _is_dpp(op: Op) -> bool:
    return op.opcode.extension == Extension.DPP


def _is_access(op: Op) -> bool:
    return bool(op.opcode.unit & (Unit.VECTOR_MEMORY | Unit.DS))


def _writes_part(op: Op) -> bool:
    if op.site.field("dst_sel", _WHOLE_WORD) != _WHOLE_WORD:
        return True
    if op.name.startswith("V_CVT_SR_") and op.site.field("src2_modifiers") & Modifier.OP_SEL:
        return True
    is_long = op.opcode.format == Format.VOP3 and "op_sel" in op.site
    return is_long and bool(op.site.field("src0_modifiers") & Modifier.DESTINATION_OP_SEL)


def _wide_store_data(op: Op) -> Units:
    data = op.units("vdata", "vdata_in")
    is_late = op.opcode.unit & Unit.VECTOR_MEMORY and op.opcode.traits & Trait.STORES and not op.units("soffset")
    return data if is_late and len(data) > 2 and "vdata_in" not in op.site else NOTHING


def _hardware_register(op: Op) -> Units:
    return frozenset([op.site.field("simm16") & 63])


def _uses_m0_early(op: Op) -> bool:
    return op.opcode.has(Fact.WRITES_LDS) or "ADDTID" in op.name or op.name.startswith(("S_MOVREL", "S_SENDMSG"))


def _after_dot(dot: Op, result: Units, op: Op) -> int:
    if not _is_plain_valu(op) and not _is_access(op):
        return 0
    return 3 if result & (op.units("src0", "src1") if op.name == dot.name else op.reads | op.writes) else 0


def _look_up(table: dict[str, dict[int, int]], product: Op) -> int:
    assert product.opcode.matrix is not None
    return table.get(_pipe(product), {}).get(product.opcode.matrix.passes, 0)


def _after_product(product: Op, result: Units, op: Op) -> int:
    if _is_access(op) and result & op.reads:
        return _look_up(_TO_MEMORY, product)
    is_touched = (_is_plain_valu(op) or _is_access(op)) and result & (op.reads | op.writes)
    return _look_up(_TO_VALU, product) if is_touched else 0


def _as_factor(product: Op, result: Units, op: Op) -> int:
    return _look_up(_TO_VALU, product) if _pipe(op) and result & op.units("src0", "src1", "idx") else 0


def _as_accumulator(product: Op, result: Units, op: Op) -> int:
    if not _pipe(op) or not result & op.units("src2"):
        return 0
    if result != op.units("src2"):
        enters_xdl = _pipe(op) == "xdl" and _pipe(product) != "xdl"
        return 0 if enters_xdl else _look_up(_TO_PART_OF_C, product)
    if product.name == op.name == "V_MFMA_F64_4X4X4F64":
        return 4
    return _look_up({"xdl": {2: 2}, "float": {2: 2}}, product)


def _over_accumulator(product: Op, accumulator: Units, op: Op) -> int:
    return _look_up(_C_IS_READ, product) if not _pipe(op) and accumulator & op.writes else 0


def _clause_kind(op: Op) -> int:
    return Unit.VECTOR_MEMORY if op.opcode.unit & Unit.VECTOR_MEMORY else op.opcode.unit & Unit.SMEM


def _replayed(mark: Mark, op: Op) -> Iterator[Mark]:
    first = mark.origin
    assert first is not None
    if _clause_kind(op) == _clause_kind(first):
        if first.reads & (first.writes | op.writes) or op.opcode.traits & Trait.STORES:
            raise Broken("a replay would find its source overwritten, with no other instruction")
        if mark.age + 1 < _CLAUSE_REACH:
            yield mark.aged(1)


def _stale_vccz(mark: Mark, op: Op) -> Iterator[Mark]:
    if op.name.startswith("S_CBRANCH_VCC"):
        raise Broken("no write of all of vcc")
    if not op.writes >= VCC:
        yield mark


_results: Final = _when(_is_plain_valu, lambda op: op.writes & VECTORS)
_scalar_results: Final = _when(_is_plain_valu, lambda op: op.writes - VECTORS)
_products: Final = _when(_pipe, lambda op: op.writes)
_valu_sources: Final = _when(lambda op: op.is_valu, lambda op: op.reads)
_is_lane_access: Final = _named("V_READLANE", "V_READFIRSTLANE", "V_WRITELANE")

HAZARDS: Final = (
    fixed(
        "transcendental to VALU",
        1,
        _when(lambda op: op.opcode.has(Fact.TRANSCENDENTAL), _results),
        _when(lambda op: not op.opcode.has(Fact.TRANSCENDENTAL), _valu_sources),
    ),
    fixed("partial write to VALU", 1, _when(_writes_part, _results), _valu_sources),
    fixed("VALU-written SGPR to VALU", 2, _scalar_results, _valu_sources),
    fixed(
        "VALU-written SGPR to memory",
        5,
        _scalar_results,
        _when(lambda op: op.opcode.unit & Unit.VECTOR_MEMORY, lambda op: op.reads),
    ),
    fixed(
        "VALU-written SGPR to lane select",
        4,
        _scalar_results,
        _when(_is_lane_access, lambda op: op.units("src1") | EXEC),
    ),
    fixed("VALU-written VCC to div_fmas", 4, _scalar_results, _when(_named("V_DIV_FMAS"), lambda op: VCC)),
    fixed("VALU-written EXEC to DPP", 5, _scalar_results, _when(_is_dpp, lambda op: EXEC)),
    fixed("VALU-written EXEC to MFMA", 4, _scalar_results, _when(_pipe, lambda op: EXEC)),
    fixed("VALU to DPP", 2, _results, _when(_is_dpp, _valu_sources)),
    fixed("VALU to lane read", 1, _results, _when(_is_lane_access, lambda op: op.units("src0"))),
    fixed("VALU to MFMA", 2, _results, _when(_pipe, _valu_sources)),
    fixed("wide store data", 2, _wide_store_data, _when(lambda op: op.is_valu, lambda op: op.writes)),
    fixed(
        "setreg",
        2,
        _when(_named("S_SETREG"), _hardware_register),
        _when(_named("S_SETREG", "S_GETREG"), _hardware_register),
    ),
    fixed(
        "M0 write", 1, _when(lambda op: op.is_salu, lambda op: op.writes & _M0), _when(_uses_m0_early, lambda op: _M0)
    ),
    counted("dot result", _when(_named("V_DOT"), _results), _after_dot, 3),
    counted("MFMA result", _products, _after_product, 19),
    counted("MFMA result to factor", _products, _as_factor, 19),
    counted("MFMA result to accumulator", _products, _as_accumulator, 17),
    counted("MFMA accumulator overwritten", _when(_pipe, lambda op: op.units("src2")), _over_accumulator, 15),
    fixed(
        "double MFMA to FMA",
        2,
        _when(lambda op: _pipe(op) == "double", lambda op: EXEC),
        _when(_named("V_FMA_F64", "V_FMAC_F64"), lambda op: EXEC),
    ),
    Hazard("XNACK clause", Feature.XNACK, lambda op: [NOTHING] if _clause_kind(op) and op.writes else [], _replayed),
    Hazard("stale VCCZ", _GFX942, lambda op: [NOTHING] if len(op.writes & VCC) == 1 else [], _stale_vccz),
)
