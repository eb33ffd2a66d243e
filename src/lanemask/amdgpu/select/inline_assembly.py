"""Inline assembly: each constraint becomes a group of operands of one INLINEASM instruction."""

from typing import Final

from lanemask.amdgpu.abi import leaves
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import (
    SCC,
    WIDTHS,
    Bank,
    agpr_class,
    find_register,
    operand_register,
)
from lanemask.amdgpu.isa.syntax import REGISTER_FILES
from lanemask.amdgpu.operands import is_aligned
from lanemask.amdgpu.select.calls import fill
from lanemask.amdgpu.select.emitter import parts_of
from lanemask.amdgpu.select.selector import Selector
from lanemask.core.patterns import regex
from lanemask.ir import types
from lanemask.ir.constants import Constant, InlineAssembly
from lanemask.ir.model import Instruction, Value
from lanemask.ir.types import Type
from lanemask.mir.inline_assembly import IMMEDIATE_HEADER, Use, header, properties_of, tied_header
from lanemask.mir.model import Kind, Operand, Register, Role, immediate, symbolic
from lanemask.mir.opcodes import COPY, INLINEASM

_CONSTANTS: Final = ("i", "n", "I", "J", "A", "B", "C", "DA", "DB")
_BANKS: Final = {"v": Bank.VGPR, "VA": Bank.VGPR, "a": Bank.AGPR, "s": Bank.SGPR, "r": Bank.SGPR}
_NUMBERED: Final = r"\{([sva])\[?([0-9]{1,3})(?::([0-9]{1,3}))?\]?\}"
_CLOBBERED: Final = Role.DEF | Role.IMPLICIT | Role.EARLY_CLOBBER | Role.DEAD


def select_assembly(select: Selector, call: Instruction, code: InlineAssembly) -> None:
    constraints = [text for text in code.constraints.split(",") if text]
    results = [] if call.type is types.VOID else call.type.fields if call.type.is_aggregate else [call.type]
    outputs = [text for text in constraints if text.startswith("=")]
    inputs = [text for text in constraints if not text.startswith(("=", "~"))]
    if len(outputs) != len(results) or len(inputs) != len(call.operands) - 1:
        raise call.error("the constraints of this inline assembly do not match its operands and results")
    operands = [symbolic(Kind.EXTERNAL, code.template), immediate(properties_of(call, code))]
    written = [_register_for(select, call, text.lstrip("=&"), results[index]) for index, text in enumerate(outputs)]
    for index, register in enumerate(written):
        is_early = "&" in outputs[index]
        operands.append(immediate(header(Use.EARLY_OUTPUT if is_early else Use.OUTPUT)))
        operands.append(register.operand(Role.DEF | Role.EARLY_CLOBBER * is_early))
    pinned: list[tuple[Register, list[Operand]]] = []
    for index, constraint in enumerate(inputs):
        operands += _input(select, call, constraint, call.operands[index], written, pinned)
    for constraint in constraints:
        if constraint.startswith("~") and constraint != "~{memory}":
            operands += [immediate(header(Use.CLOBBER)), _named(select, call, constraint[1:]).operand(_CLOBBERED)]
    fill(select, pinned)
    select.emit(INLINEASM, operands)
    select.define(call, [part for index, each in enumerate(written) for part in _result(select, each, results[index])])


def assembly_names(select: Selector, register: Register) -> bool:
    """Whether a constraint of the function's inline assembly names any part of it."""
    for call in select.calls.needs[select.source].assembly:
        code = call.operands[-1]
        assert isinstance(code, InlineAssembly)
        for constraint in code.constraints.split(","):
            name = constraint.lstrip("=&~")
            if regex(_NUMBERED).fullmatch(name) and _named(select, call, name).overlaps(register):
                return True
    return False


def _input(
    select: Selector,
    call: Instruction,
    constraint: str,
    value: Value,
    written: list[Register],
    pinned: list[tuple[Register, list[Operand]]],
) -> list[Operand]:
    if constraint.lstrip("^") in _CONSTANTS:
        if not isinstance(value, Constant) or value.type.bits > 64:
            raise call.error(f"the inline assembly constraint '{constraint}' needs a constant")
        return [immediate(IMMEDIATE_HEADER), immediate(value.signed)]
    output = int(constraint) if regex(r"[0-9]{1,4}").fullmatch(constraint) else -1
    if output >= len(written):
        raise call.error(f"the constraint '{constraint}' names no output")
    register = written[output] if output >= 0 else _register_for(select, call, constraint, value.type)
    if register.width != _width(select, call, value.type, register.register_class.bank):
        raise call.error(f"{value.type} does not fit the register of the constraint '{constraint}'")
    parts = select.parts(value)
    if value.type is types.I1:
        parts = parts_of(select.to_mask_register(parts[0]))
    if not register.is_virtual:
        pinned.append((register, parts))
        return [immediate(header(Use.INPUT)), register.use()]
    bank = register.register_class.bank
    source = select.sgprs(parts) if bank == Bank.SGPR else select.vgprs(parts)
    if bank == Bank.AGPR:
        source = select.compute(COPY, register.register_class, [source])
    if output < 0:
        return [immediate(header(Use.INPUT)), source]
    return [immediate(tied_header(output)), source.register.operand(Role.TIED * (2 * output + 4), source.sub)]


def _result(select: Selector, register: Register, type: Type) -> list[Operand]:
    value = register.use()
    bank = register.register_class.bank
    if not register.is_virtual or bank == Bank.AGPR:
        value = select.compute(
            COPY, select.register_class(register.width, bank & (Bank.VGPR | Bank.AGPR) != 0), [value]
        )
    return [value] if type is types.I1 else parts_of(value)


def _register_for(select: Selector, call: Instruction, constraint: str, type: Type) -> Register:
    if constraint.startswith("{"):
        register = _named(select, call, constraint)
        if register is SCC or register.width != _width(select, call, type, register.register_class.bank):
            raise call.error(f"{type} does not fit the register of the constraint '{constraint}'")
        return register
    bank = _BANKS.get(constraint.lstrip("^"))
    if bank is None or (bank == Bank.AGPR and not select.target.has(Feature.AGPRS)):
        raise call.error(f"the inline assembly constraint '{constraint}' is not supported on {select.target.processor}")
    width = _width(select, call, type, bank)
    register_class = select.register_class(width, bank != Bank.SGPR)
    return select.function.new_register(
        agpr_class(width, register_class.alignment) if bank == Bank.AGPR else register_class
    )


def _width(select: Selector, call: Instruction, type: Type, bank: int) -> int:
    """A boolean is a lane mask."""
    if type is types.I1 and bank == Bank.SGPR:
        return select.target.mask_width
    width = select.part_count(type)
    if width not in WIDTHS or types.I1 in leaves(type):
        raise call.error(f"{type} is not supported in this register of inline assembly")
    return width


def _named(select: Selector, call: Instruction, constraint: str) -> Register:
    """The register of a constraint such as `{v3}`, `{s[4:7]}` or `{vcc}`."""
    match = regex(_NUMBERED).fullmatch(constraint)
    if match is None:
        register = find_register(constraint.strip("{}").lower().replace("flat_scratch", "flat_scr"))
    else:
        start, size = REGISTER_FILES[match[1]]
        first, last = int(match[2]), int(match[3] or match[2])
        register = operand_register(start + first, last - first + 1) if first <= last < size else None
    if register is None or (register.register_class.bank == Bank.AGPR and not select.target.has(Feature.AGPRS)):
        raise call.error(f"the inline assembly constraint '{constraint}' names no register")
    if not is_aligned(select.target, register.use()):
        raise call.error(
            f"the register of the constraint '{constraint}' is not aligned as {select.target.processor} needs"
        )
    return register
