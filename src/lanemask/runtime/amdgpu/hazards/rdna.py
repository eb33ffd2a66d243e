"""RDNA's hazards, as Mesa's notes on the instruction set and llc's behaviour describe them."""

from collections.abc import Iterable, Iterator
from typing import Final

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import Fact, Modifier, Unit, ValueType
from lanemask.amdgpu.isa.processors import Feature
from lanemask.runtime.amdgpu.hazards.model import EXEC, NOTHING, SGPRS, VCC, VECTORS, Broken, Hazard, Mark, Op, Units
from lanemask.runtime.amdgpu.operands import units_of

_FIELDS: Final = {"sa_sdst": (0, 1), "va_vcc": (1, 1), "va_sdst": (9, 7), "va_vdst": (12, 15)}  # shift and mask
_READ, _SALU_WRITTEN, _VALU_WRITTEN = range(3)
_WRITTEN, _EXEC_CHANGED, _PAIRED = range(3)


def _waits(op: Op, field: str) -> bool:
    shift, mask = _FIELDS[field]
    return op.name == "S_WAITCNT_DEPCTR" and not op.site.field("simm16") >> shift & mask


def _drains_valu(op: Op) -> bool:
    return bool(op.opcode.unit & (Unit.VECTOR_MEMORY | Unit.DS)) or _waits(op, "va_vdst")


def _older(mark: Mark, op: Op, reach: int) -> list[Mark]:
    """Only vector instructions count."""
    return [mark.aged(op.is_valu)] if mark.age + op.is_valu < reach else []


def _halves(op: Op, are_written: bool) -> Units:
    """Two numbers for each register, since 16-bit operations leave its other half alone."""
    halves: set[int] = set()
    for slot, operand in zip(op.opcode.gcn_slots, op.site.instruction.operands, strict=False):
        if operand.is_register and operand.is_def == are_written:
            field, bit = ("src0", Modifier.DESTINATION_OP_SEL) if are_written else (slot.name, Modifier.OP_SEL)
            is_high = registers.is_high_half(operand.register) or bool(op.site.field(field + "_modifiers") & bit)
            is_half = slot.type in (ValueType.F16, ValueType.I16)
            halves.update(2 * unit + half for unit in units_of(operand) for half in ([is_high] if is_half else [0, 1]))
    return frozenset(halves)


def _transcendental_use(mark: Mark, op: Op) -> Iterable[Mark]:
    """The stage counts later transcendentals."""
    if op.is_valu and mark.units & _halves(op, False):
        raise Broken("no wait on va_vdst")
    stage = mark.stage + op.opcode.has(Fact.TRANSCENDENTAL)
    return [] if _drains_valu(op) or stage == 2 else _older(mark._replace(stage=stage), op, 6)


def _reads_two_vectors(op: Op) -> bool:
    """llc leaves the two halves of a single 64-bit operand alone."""
    sources = {op.units(slot.name) & VECTORS for slot in op.opcode.slots[op.opcode.def_count :]}
    return len(sources - {frozenset()}) > 1


def _partial_forwarding(mark: Mark, op: Op) -> Iterator[Mark]:
    """Once paired, the origin is the second write, and the units are the first's."""
    assert mark.origin is not None
    latest = mark.origin.writes
    if _drains_valu(op):
        return
    if mark.stage == _PAIRED:
        if op.is_valu and mark.units & op.reads and latest & VECTORS & op.reads - mark.units and _reads_two_vectors(op):
            raise Broken("no wait on va_vdst")
    elif op.is_salu and op.writes & EXEC:
        mark = mark._replace(stage=_EXEC_CHANGED)
    elif mark.stage == _EXEC_CHANGED and op.is_valu:
        yield Mark(mark.rule, op, mark.units, 0, _PAIRED)
    if not (op.is_valu and op.writes & (mark.units | latest) & VECTORS):
        yield from _older(mark, op, 5 if mark.stage == _PAIRED else 3)


def _permlane(mark: Mark, op: Op) -> list[Mark]:
    if op.name.startswith("V_PERMLANE"):
        raise Broken("no other vector instruction")
    return [] if op.is_valu and op.name != "V_NOP" else [mark]


def _wmma_factor(mark: Mark, op: Op) -> list[Mark]:
    if op.opcode.matrix is not None and mark.units & op.units("src0", "src1", "idx"):
        raise Broken("no other vector instruction")
    return _older(mark, op, 1)


def _lane_masks(op: Op) -> list[Units]:
    explicit = op.units(*[slot.name for slot in op.opcode.slots[op.opcode.def_count :] if slot.name != "src2"])
    masks = op.units(*[slot.name for slot in op.opcode.gcn_slots[op.opcode.def_count :] if slot.type == ValueType.MASK])
    return [frozenset([unit]) for unit in (masks | op.reads & VCC - explicit) & SGPRS] if op.is_valu else []


def _written(mark: Mark, op: Op) -> list[Mark]:
    units = mark.units & op.writes
    return [Mark(mark.rule, op, units, 0, _SALU_WRITTEN if op.is_salu else _VALU_WRITTEN)] if units else []


def _unless_waited(mark: Mark, op: Op) -> list[Mark]:
    """A write must be waited for before it is read. The scalar unit waits for the vector unit's by itself."""
    is_vcc = mark.units <= VCC
    field = "sa_sdst" if mark.stage == _SALU_WRITTEN else "va_vcc" if is_vcc else "va_sdst"
    if mark.stage == _VALU_WRITTEN and op.is_salu and op.reads & (VCC if is_vcc else SGPRS - VCC):
        return []
    if (op.is_valu or op.is_salu) and mark.units & op.reads:
        raise Broken(f"no wait on {field}")
    return [] if _waits(op, field) or (is_vcc and op.writes & VCC) else [mark]


def _mask_write(mark: Mark, op: Op) -> list[Mark]:
    if mark.stage != _READ:
        return _unless_waited(mark, op)
    if op.is_valu and op.reads & SGPRS:
        return []
    if not mark.units & op.writes:
        return [mark]
    return _written(mark, op) if op.is_valu or op.is_salu else []


def _pairs_read(op: Op) -> list[Units]:
    return [frozenset([unit, unit ^ 1]) for unit in op.reads & SGPRS] if op.is_valu else []


def _sgpr_read(mark: Mark, op: Op) -> list[Mark]:
    if mark.stage == _READ:
        return [mark, *_written(mark, op)] if op.is_valu or op.is_salu else [mark]
    return [] if op.opcode.unit & (Unit.SMEM | Unit.MUBUF) or op.leaves_function else _unless_waited(mark, op)


def _is_float_atomic(op: Op) -> bool:
    is_float = any(part in op.name for part in ("_FMIN", "_FMAX", "_FCMPSWAP", "_F32", "_F64"))
    return is_float and op.opcode.has(Fact.ATOMIC) and op.opcode.unit != Unit.DS


def _denormal_mode(mark: Mark, op: Op) -> list[Mark]:
    if op.name == "S_DENORM_MODE":
        raise Broken(f"{mark.age} of 3 wait states")
    age = mark.age + op.wait_states
    return [] if age >= 3 or op.is_valu or op.name.startswith("S_WAIT") else [mark._replace(age=age)]


HAZARDS: Final = (
    Hazard(
        "float atomic to denorm mode",
        Feature.DENORM_MODE_HAZARD,
        lambda op: [NOTHING] if _is_float_atomic(op) else [],
        _denormal_mode,
    ),
    Hazard(
        "transcendental use",
        Feature.TRANS_USE_HAZARD,
        lambda op: [_halves(op, True)] if op.opcode.has(Fact.TRANSCENDENTAL) else [],
        _transcendental_use,
    ),
    Hazard(
        "partial forwarding",
        Feature.FORWARDING_HAZARDS,
        lambda op: [op.writes & VECTORS] if op.is_valu else [],
        _partial_forwarding,
        is_wave64_only=True,
    ),
    Hazard("mask write", Feature.FORWARDING_HAZARDS, _lane_masks, _mask_write, is_wave64_only=True),
    Hazard(
        "cmpx to permlane",
        Feature.PERMLANE_HAZARD,
        lambda op: [NOTHING] if op.is_valu and op.opcode.has(Fact.COMPARES) and op.writes & EXEC else [],
        _permlane,
    ),
    Hazard(
        "WMMA result to factor",
        Feature.PERMLANE_HAZARD,
        lambda op: [op.writes] if op.opcode.matrix is not None else [],
        _wmma_factor,
    ),
    Hazard("SGPR read", Feature.SGPR_READ_HAZARD, _pairs_read, _sgpr_read, is_lasting=True),
)
