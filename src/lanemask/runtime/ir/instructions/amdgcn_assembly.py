"""AMDGCN inline assembly inside IR: arithmetic that each lane does alone, and waits, which have nothing to do here.

Each operand gets registers of its own, so that the assembler can read the text. A register then stands for a word.
"""

import re
from collections.abc import Sequence
from typing import Final

from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.inline_text import read_inline
from lanemask.amdgpu.isa.opcodes import Extension, Fact, Format, GcnOpcode, Modifier, Unit
from lanemask.amdgpu.isa.printer import register_text
from lanemask.amdgpu.isa.syntax import REGISTER_FILES
from lanemask.amdgpu.target import Subtarget
from lanemask.ir.constants import Constant, InlineAssembly
from lanemask.mir import model as mir
from lanemask.runtime.amdgpu.alu import find_operation
from lanemask.runtime.amdgpu.operations.model import Operation, Port
from lanemask.runtime.ir.forms import FLAG, WORD, Form, leaves
from lanemask.runtime.ir.instructions import hints
from lanemask.runtime.ir.instructions.amdgcn import WORKGROUP_BARRIER, operate
from lanemask.runtime.ir.operands import Operand, Semantics, poison, splat
from lanemask.runtime.ir.site import Site
from lanemask.runtime.threads import undefined

_FIRST_CHOSEN: Final = 48  # in each file, clear of the registers that assembly tends to name
_WITHOUT_EFFECT: Final = ("S_WAIT", "S_NOP", "V_NOP", "S_SETPRIO", "S_SLEEP", "S_DELAY", "S_CLAUSE", "S_BARRIER_SIGNAL")
_SOURCES: Final = ("src0", "src1", "src2", "imm")


class _Snippet:
    def __init__(self, site: Site, target: Subtarget) -> None:
        self._site, self._target = site, target
        self._next = _FIRST_CHOSEN
        self._words: dict[int, Operand] = {}
        self._flags: dict[int, Operand] = {}  # lane masks and SCC, by their first register

    def register(self, constraint: str, form: Form) -> mir.Register:
        name = constraint.lstrip("=&^").strip("{}")
        width = self._target.mask_width if form == FLAG else -(-form.size // 4)
        if (match := re.fullmatch(r"([svar])\[?([0-9]{0,3})[0-9:\]]*", name)) is None:
            found = registers.find_register(name)
        else:
            first = REGISTER_FILES[match[1].replace("r", "s")][0] + int(match[2] or self._next)
            self._next += width + -width % 4
            found = registers.operand_register(first, width)
        if found is None:
            raise self._site.error(f"the interpreter does not model the inline assembly constraint '{constraint}'")
        return found

    def write(self, register: mir.Register, value: Operand) -> None:
        if value.form == FLAG:
            self._flags[register.number] = value
            self._words |= {register.number + index: poison(WORD) for index in range(register.width)}
            return
        if registers.is_half(register):
            raise self._site.error("the interpreter does not model 16-bit registers in inline assembly")
        self._flags.pop(register.number, None)
        words = self._site.regroup(value, Form(32, register.width))
        self._words |= {register.number + index: words.element(index) for index in range(register.width)}

    def read(self, operand: mir.Operand, form: Form) -> Operand:
        register = operand.register
        if not operand.is_register:
            return splat(form, operand.value & form.ones)
        units = range(register.number, register.number + register.width)
        is_known = register.number in self._flags if form == FLAG else all(unit in self._words for unit in units)
        if not is_known or (form != FLAG and register.number in self._flags) or registers.is_half(register):
            raise self._site.error(f"the interpreter does not know what {register_text(register)} holds here")
        if form == FLAG:
            return self._flags[register.number]
        return self._site.regroup(self._site.vector([self._words[unit] for unit in units]), form)

    def run(self, instruction: mir.Instruction) -> None:
        opcode = instruction.opcode
        assert isinstance(opcode, GcnOpcode)
        operation = find_operation(opcode.base)
        if opcode.base in ("S_BARRIER", "S_BARRIER_WAIT"):
            self._site.emit(WORKGROUP_BARRIER)
        elif opcode.base == "S_TRAP":
            hints.fail(self._site, "the kernel trapped")
        elif operation is not None and _is_plain(instruction, opcode, operation):
            self._compute(instruction, opcode, operation)
        elif not opcode.base.startswith(_WITHOUT_EFFECT):
            raise self._site.error(f"the interpreter does not model {opcode.base.lower()} in inline assembly")

    def _compute(self, instruction: mir.Instruction, opcode: GcnOpcode, operation: Operation) -> None:
        names = [slot.name for slot in opcode.slots if slot.name in _SOURCES]
        carry = registers.SCC if opcode.unit == Unit.SALU else self._target.vcc
        clamps = _field(instruction, "clamp") != 0
        results = []
        for half in (0, 1) if opcode.format == Format.VOP3P else (None,):
            sources = [self._source(instruction, *pair, half) for pair in zip(names, operation.sources, strict=False)]
            sources += [self.read(carry.use(), FLAG) for port in operation.sources[len(names) :] if port.is_flag]
            results.append(operate(self._site, operation, sources, clamps))
        places = [*[operand.register for operand in instruction.operands[: opcode.def_count]], carry]
        for place, parts in zip(places, zip(*results, strict=True), strict=False):
            self.write(place, parts[0] if len(parts) == 1 else self._site.vector(parts))

    def _source(self, instruction: mir.Instruction, name: str, port: Port, half: int | None) -> Operand:
        """`half` is the element that a packed instruction is computing."""
        operand, modifiers = instruction.named(name), _field(instruction, f"{name}_modifiers")
        form = FLAG if port.is_flag else Form(port.size)
        if half is None:
            value = self.read(operand, form)
        else:
            pair = self._site.regroup(self.read(operand, Form(2 * port.size)), Form(port.size, 2))
            select, negate = (Modifier.OP_SEL_HIGH, Modifier.NEG_HIGH) if half else (Modifier.OP_SEL, Modifier.NEG)
            value = pair.element(1 if modifiers & select else 0)
            modifiers = Modifier.NEG if modifiers & negate else 0
        if not modifiers:
            return value
        sign = 1 << port.size - 1
        kept = sign - 1 if modifiers & Modifier.ABS else form.ones
        flipped = sign if modifiers & Modifier.NEG else 0
        return self._site.compute(form, Semantics(lambda bits: bits & kept ^ flipped, undefined.bitwise), [value])


def _field(instruction: mir.Instruction, name: str) -> int:
    return instruction.named(name).value if name in instruction.opcode.indices else 0


def _is_plain(instruction: mir.Instruction, opcode: GcnOpcode, operation: Operation) -> bool:
    if opcode.extension != Extension.NONE or opcode.has(Fact.CROSSES_LANES) or instruction.writes(registers.EXEC):
        return False
    if any(port.place not in ("", "scc", "lane") for port in operation.sources + operation.results):
        return False
    if opcode.format == Format.VOP3P:
        return opcode.base.startswith("V_PK_") and opcode.base != "V_PK_MOV_B32"
    selects = any(_field(instruction, f"{name}_modifiers") & ~(Modifier.NEG | Modifier.ABS) for name in _SOURCES)
    return not selects and not _field(instruction, "omod") and not opcode.base.startswith(("V_PK_", "S_CVT_HI"))


def bind_amdgcn(site: Site, code: InlineAssembly, constraints: Sequence[str], target: Subtarget) -> None:
    """`constraints` has one entry for each result and then for each argument."""
    snippet = _Snippet(site, target)
    forms = [form for _, form in leaves(site.type, site.layout)]
    outputs = [snippet.register(constraint, form) for constraint, form in zip(constraints, forms, strict=False)]
    for output in outputs:
        snippet.write(output, poison(Form(32, output.width)))
    operands = [output.use() for output in outputs]
    for constraint, argument in zip(constraints[len(forms) :], site.arguments, strict=True):
        value = site.operands(argument)[0]
        is_tied = constraint.isdecimal() and int(constraint) < len(outputs)
        if isinstance(argument, Constant) and not is_tied and constraint[0] not in "svar{":
            operands.append(mir.immediate(argument.signed))
            continue
        register = outputs[int(constraint)] if is_tied else snippet.register(constraint, value.form)
        snippet.write(register, value)
        operands.append(register.use())
    try:
        instructions = read_inline(code.template, operands, target)
    except ValueError as error:
        raise site.error(str(error)) from None
    for instruction in instructions:
        snippet.run(instruction)
    site.define(*[snippet.read(output.use(), form) for output, form in zip(outputs, forms, strict=True)])
