"""Inline assembly: each constraint becomes a group of operands of one INLINEASM instruction."""

from typing import Final

from lanemask.ir import model as ir
from lanemask.ir.constants import Constant, InlineAssembly
from lanemask.ir.legal_types import is_legal_scalar
from lanemask.mir.inline_assembly import IMMEDIATE_HEADER, Use, properties_of, tied_header
from lanemask.mir.model import Kind, Operand, Role, immediate, symbolic
from lanemask.mir.opcodes import INLINEASM
from lanemask.mir.registers import RegisterClass
from lanemask.nvptx import assembly
from lanemask.nvptx.isa.registers import B1, B16, B32, B64, B128, bits_of
from lanemask.nvptx.select.addresses import address_of
from lanemask.nvptx.select.bundle import Bundle, Slice
from lanemask.nvptx.select.packing import pack
from lanemask.nvptx.select.selector import Selector
from lanemask.nvptx.select.writer import ZERO

_CLASSES: Final = {"b": B1, "c": B16, "h": B16, "r": B32, "f": B32, "l": B64, "N": B64, "d": B64, "q": B128}


def select_assembly(select: Selector, call: ir.Instruction, code: InlineAssembly) -> None:
    constraints = [text for text in code.constraints.split(",") if text and not text.startswith("~")]
    output_count = len([text for text in constraints if _is_output(text)])
    expected = call.type.member_count if call.type.is_aggregate else 1 if select.bits(call.type) else 0
    if output_count != expected or len(constraints) - output_count != len(call.operands) - 1:
        raise call.error("the constraints of this inline assembly do not match its operands and results")

    operands = [symbolic(Kind.EXTERNAL, code.template), immediate(properties_of(call, code))]
    outputs: dict[int, int] = {}  # the index among `operands` of each group that is an output
    for group, constraint in enumerate(constraints):
        if _is_output(constraint):
            register_class = _class_of(call, constraint)
            is_early = "&" in constraint
            header = assembly.register_header(Use.EARLY_OUTPUT if is_early else Use.OUTPUT, register_class.name)
            register = select.function.new_register(register_class)
            operands += [immediate(header), register.operand(Role.DEF | (Role.EARLY_CLOBBER if is_early else 0))]
            outputs[group] = len(operands) - 1
            continue
        value = call.operands[group - len(outputs)]
        if not constraint.isdecimal():
            operands += _input(select, call, constraint, value)
        elif int(constraint) in outputs:
            output = outputs[int(constraint)]
            register = _in_class(select, value, operands[output].register.register_class).register
            operands += [immediate(tied_header(int(constraint))), register.operand(Role.TIED * (output + 1))]
        else:
            raise call.error(f"the constraint '{constraint}' names no output")
    select.insert(INLINEASM, operands)
    if outputs:
        _define_results(select, call, [operands[index].register.use() for index in outputs.values()])


def _is_output(constraint: str) -> bool:
    return constraint.startswith("=") and "*" not in constraint


def _class_of(call: ir.Instruction, constraint: str) -> RegisterClass:
    if "{" not in constraint and "*" not in constraint:
        for letter in constraint:
            if letter in _CLASSES:
                return _CLASSES[letter]
    raise call.error(f"the inline assembly constraint '{constraint}' is not supported on NVPTX")


def _input(select: Selector, call: ir.Instruction, constraint: str, value: ir.Value) -> list[Operand]:
    if "*" in constraint and "m" in constraint and value.type.is_pointer:
        address = address_of(select, value, keeps_space=True)
        return [immediate(assembly.MEMORY_HEADER), address.base, immediate(address.offset)]
    if constraint in ("n", "i"):
        if isinstance(value, Constant):
            number = value.bits if value.type.bits == 1 else value.signed
            return [immediate(IMMEDIATE_HEADER), immediate(number)]
        if isinstance(value, ir.Global) and constraint == "i":
            return [immediate(IMMEDIATE_HEADER), symbolic(Kind.GLOBAL, value.name)]
        raise call.error(f"the inline assembly constraint '{constraint}' needs a constant")
    register_class = _class_of(call, constraint)
    header = assembly.register_header(Use.INPUT, register_class.name)
    return [immediate(header), _in_class(select, value, register_class)]


def _in_class(select: Selector, value: ir.Value, register_class: RegisterClass) -> Operand:
    bits = bits_of(register_class)
    if is_legal_scalar(value.type) and register_class is not B128:
        is_exact = select.bits(value.type) == bits
        source = select.operand(value) if is_exact else select.resized(value, bits, False)
        return select.in_register(source, register_class)
    size = select.bits(value.type)
    if value.type.is_aggregate and value.type.member_count and select.bits(value.type.member(0)) >= bits:
        size = bits  # Triton passes a struct where it means its first member, and LLVM takes that
    if size > bits:
        raise select.error(f"{value.type} does not fit the {bits}-bit register that its constraint asks for")
    bundle = select.bundle(value)
    if register_class is B128:
        return select.compute("V2I64toI128", [pack(select, bundle, 0, 64), pack(select, bundle, 64, 64)])
    return select.in_register(pack(select, bundle, 0, bits), register_class)


def _define_results(select: Selector, call: ir.Instruction, registers: list[Operand]) -> None:
    whole = Bundle([])
    for index, register in enumerate(registers):
        type = call.type.member(index) if call.type.is_aggregate else call.type
        position = select.member_position(call.type, index) if call.type.is_aggregate else 0
        bits = select.bits(type)
        whole.replace(position, bits, _zero_extended(select, register, bits))
    select.define_bundle(call, whole)


def _zero_extended(select: Selector, register: Operand, bits: int) -> Bundle:
    own_bits = bits_of(register.register.register_class)
    if own_bits == 128:
        halves = select.emit("I128toV2I64", [register]).operands
        slices = [Slice(0, 64, halves[0].register.use()), Slice(64, 64, halves[1].register.use())]
    else:
        slices = [Slice(0, own_bits, register)]
    return Bundle([*slices, Slice(own_bits, bits, ZERO)]).cut(0, bits)
