"""Binds the dot products and 8-bit conversions whose operation depends on a field or on the processor."""

from typing import Final

from lanemask.amdgpu.isa.opcodes import Modifier
from lanemask.runtime.amdgpu.circuit import Circuit
from lanemask.runtime.amdgpu.compute import computation
from lanemask.runtime.amdgpu.dpp import dpp_of
from lanemask.runtime.amdgpu.operands import part_reader, part_writer
from lanemask.runtime.amdgpu.operations.dots import DOT_OPERATIONS, integer_dot
from lanemask.runtime.amdgpu.operations.eight_bit import FNUZ, conversions, dialect_of
from lanemask.runtime.amdgpu.operations.model import Operation
from lanemask.runtime.amdgpu.site import Action, Binder, Site
from lanemask.runtime.amdgpu.wiring import modified, moved, old_unit, result_writer, source_reader, whole_writer


def _bind_lanewise(site: Site, operation: Operation) -> Action:
    dpp = dpp_of(site)
    readers = [source_reader(site, f"src{index}", port, dpp) for index, port in enumerate(operation.sources)]
    return Circuit(readers, *modified(site, operation)).action([result_writer(site, operation.results[0], dpp)])


def _bind_mixed_signs(site: Site) -> Action:
    left, right = (bool(site.field(f"src{index}_modifiers") & Modifier.NEG) for index in (0, 1))
    return _bind_lanewise(site, integer_dot(int(site.opcode.base[-1]), (left, right)))


def _bind_narrow_dot(site: Site) -> Action:
    if (site.field("src0_modifiers") | site.field("src1_modifiers")) & (Modifier.NEG | Modifier.ABS):
        raise site.unmodelled("a modifier on a pair")
    return _bind_lanewise(site, DOT_OPERATIONS[site.opcode.base])


def _bind_conversion(site: Site) -> Action:
    name = site.opcode.base
    operation, dpp = conversions(dialect_of(site.machine.target))[name], dpp_of(site)
    if site.field("clamp") or site.field("omod"):
        raise site.unmodelled("an output modifier")
    if name.startswith("V_CVT_SR_"):  # gfx942 spreads the byte's number over `op_sel`
        is_high = site.field("src0_modifiers") & Modifier.DESTINATION_OP_SEL
        is_odd = site.field("src2_modifiers") & Modifier.OP_SEL
        byte = site.field("byte_sel", 2 * bool(is_high) + bool(is_odd))
        readers = [source_reader(site, f"src{index}", port, dpp) for index, port in enumerate(operation.sources)]
        write = part_writer(whole_writer(site, 32, dpp), old_unit(site), 8 * byte, 8)
    elif "byte_sel" in site:
        readers = [part_reader(moved(site.reader(site["src0"]), "src0", dpp), 8 * site.field("byte_sel"), 8, 8)]
        write = whole_writer(site, 32, dpp)
    else:
        return _bind_lanewise(site, operation)
    return Circuit(readers, computation(operation), operation.spread).action([write])


NARROW: Final[dict[str, Binder]] = {
    **dict.fromkeys(("V_DOT4_I32_IU8", "V_DOT8_I32_IU4"), _bind_mixed_signs),
    **dict.fromkeys(("V_DOT2_F16_F16", "V_DOT2_BF16_BF16"), _bind_narrow_dot),
    **dict.fromkeys(conversions(FNUZ), _bind_conversion),
}
