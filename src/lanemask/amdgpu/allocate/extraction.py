"""Read SSA machine code into one `Program` for each register file.

A COPY within a file only gives values another name. A sequence, a tied operand and a copy to or from a physical
register become moves, and a phi becomes moves into a carrier and one out of it, as in Sreedhar's first method. That
needs no edge to be split, which the edges of divergent branches do not allow.
"""

from typing import Final

from lanemask.amdgpu.allocate.builder import Builder, constant_or
from lanemask.amdgpu.allocate.clobbers import Clobbers
from lanemask.amdgpu.allocate.constraints import is_early_clobber, is_sequence, makes_mask, may_pair, tie_of
from lanemask.amdgpu.allocate.control_flow import body_start
from lanemask.amdgpu.allocate.cursor import Cursor
from lanemask.amdgpu.allocate.files import accumulator_file, has_accumulators, scalar_file, vector_file
from lanemask.amdgpu.allocate.foreign_copies import expand_copy, isolate
from lanemask.amdgpu.allocate.liveness import find_bypasses
from lanemask.amdgpu.allocate.program import NOTHING, NOWHERE, Home, Move, Program, Region, Site, Step, Value
from lanemask.amdgpu.bit_sets import span
from lanemask.amdgpu.convention import PRESERVED_ACCUMULATORS, PRESERVED_SCALARS
from lanemask.amdgpu.isa.constants import signed
from lanemask.amdgpu.isa.dual import issues_pairs
from lanemask.amdgpu.isa.registers import EXEC, FIRST_AGPR, FIRST_TRAP_TEMPORARY, FIRST_VGPR, VCC, Bank
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.target import subtarget_of
from lanemask.mir.model import Block, Function, Instruction, Kind, Operand, Register, Role
from lanemask.mir.opcodes import (
    COPY,
    DEBUG_OPCODES,
    EXTRACT_SUBREG,
    IMPLICIT_DEF,
    INSERT_SUBREG,
    PHI,
    REG_SEQUENCE,
    Trait,
)
from lanemask.mir.registers import LOW_HALF, sub_offset, sub_width

_UNDEFINED: Final[list[Value]] = []


class Extraction:
    def __init__(self, function: Function, clobbers: Clobbers) -> None:
        self.clobbers = clobbers
        self.function = function
        self.target = subtarget_of(function)
        self.scalars: Final = Builder(function, scalar_file(function))
        needs_agprs = has_accumulators(function)
        self.vectors: Final = Builder(function, vector_file(function, needs_agprs))
        self.accumulators = Builder(function, accumulator_file(function, True)) if needs_agprs else None
        self.lanewise = [self.vectors] if self.accumulators is None else [self.vectors, self.accumulators]
        self.named_accumulators = 0  # where there is no program for them
        self.units: Final = [_UNDEFINED] * len(function.registers)  # the values of each virtual register
        self.phis: list[tuple[Instruction, list[Value]]] = []
        self.vcc = Value(Home.FIXED, 0, VCC.number)
        self.constant_makers = [opcode("V_MOV_B32_e32"), opcode("S_MOV_B32"), opcode("S_MOV_B64")]
        self.issues_pairs = issues_pairs(self.target.generation, self.target.wave_size) and self.target.options.optimize
        self.fused_multiply_add = opcode("V_FMA_F32_e64")

    def run(self) -> None:
        regions = self.scalars.program.regions
        for region in regions:
            self._isolate_phi_sources(region.block)
        for region in regions:
            self._read_block(region.block, region.number)
        for phi, carriers in self.phis:
            self._fill_carriers(phi, carriers)
        for builder in self.lanewise:
            find_bypasses(builder.program, self.target)

    def _builder_of(self, register: Register) -> Builder | None:
        """None for a register that is reserved."""
        if register.is_virtual:
            bank = register.register_class.bank
            if bank == Bank.AGPR:
                if self.accumulators is None:
                    raise self.function.source.error(f"AGPRs on {self.target.processor} are not supported")
                return self.accumulators
            return self.scalars if bank == Bank.SGPR else self.vectors
        number = register.number
        if 0 <= number < FIRST_TRAP_TEMPORARY:
            builder = self.scalars
        elif FIRST_VGPR <= number < FIRST_AGPR:
            builder = self.vectors
        elif number < FIRST_AGPR:
            return None
        elif self.accumulators is None:
            self.named_accumulators |= span(number - FIRST_AGPR, register.width)
            return None
        else:
            builder = self.accumulators
        file = builder.program.file
        return builder if file.tracked & span(number - file.first_unit, register.width) else None

    def _isolate_phi_sources(self, block: Block) -> None:
        for phi in block.phis():
            builder = self._builder_of(phi.result)
            for index in range(1, len(phi.operands), 2):
                register = phi.operands[index].register
                if not register.is_virtual or self._builder_of(register) is not builder:
                    predecessor = phi.operands[index + 1].target
                    isolate(phi, index, Cursor(predecessor, predecessor.first_terminator()))

    def _read_block(self, block: Block, number: int) -> None:
        self._expand_foreign_copies(block)
        self.scalars.enter(number, block.first_non_phi())
        for builder in self.lanewise:
            builder.enter(number, body_start(block))
        terminator = block.first_terminator()
        instruction = block.first
        while instruction is not terminator and instruction is not None:
            self._read(instruction)
            instruction = instruction.next
        self.scalars.leave(terminator)
        for builder in self.lanewise:
            builder.leave(terminator)
        while instruction is not None:
            self._read(instruction)
            instruction = instruction.next

    def _expand_foreign_copies(self, block: Block) -> None:
        instruction = block.first
        while instruction is not None:
            following = instruction.next
            kind = instruction.opcode
            if kind is COPY:
                builder = self._builder_of(instruction.result)
                if builder is None or builder is not self._builder_of(instruction.operands[1].register):
                    expand_copy(instruction)
            elif is_sequence(kind):
                builder = self._builder_of(instruction.result)
                for index, operand in enumerate(instruction.operands):
                    if operand.is_use and (self._builder_of(operand.register) is not builder):
                        isolate(instruction, index, Cursor(block, instruction))
                        assert instruction.previous is not None
                        expand_copy(instruction.previous)
            instruction = following

    def _read(self, instruction: Instruction) -> None:
        kind = instruction.opcode
        if kind is COPY:
            self._read_copy(instruction)
        elif is_sequence(kind):
            self._read_sequence(instruction)
        elif kind is PHI:
            self._read_phi(instruction)
        elif kind is IMPLICIT_DEF and instruction.result.is_virtual:
            self._define(instruction, 0, self._undefined(instruction.result, instruction.result.width))
        elif not (kind.traits & Trait.META and kind in DEBUG_OPCODES):
            self._read_operands(instruction)
            return
        self.scalars.program.obsolete.append(instruction)

    def _owner(self, register: Register) -> Builder:
        builder = self._builder_of(register)
        assert builder is not None
        return builder

    def _undefined(self, register: Register, width: int) -> list[Value]:
        return self._owner(register).program.new_tuple(width, 0, Home.UNDEFINED)

    def _define(self, instruction: Instruction, index: int, values: list[Value]) -> None:
        operand = instruction.operands[index]
        if operand.sub or operand.register.definition is None:
            raise instruction.error(f"{operand.register} must be defined once and as a whole")
        while len(self.units) <= operand.register.number:
            self.units.append(_UNDEFINED)
        self.units[operand.register.number] = values

    def _values(self, operand: Operand, reader: Instruction) -> list[Value]:
        register = operand.register
        if not register.is_virtual:
            return self._owner(register).read_fixed(register, reader)
        values = self.units[register.number] if register.number < len(self.units) else _UNDEFINED
        sub = operand.sub
        if values is _UNDEFINED or operand.flags & Role.UNDEF:
            if register.definitions and not operand.flags & Role.UNDEF:
                raise reader.error(f"{register} is read before it is defined")
            return self._undefined(register, operand.width)
        if sub >= LOW_HALF:
            raise reader.error("16-bit registers are not supported")
        return values[sub_offset(sub) : sub_offset(sub) + sub_width(sub)] if sub else values

    def _read_copy(self, copy: Instruction) -> None:
        result, source = copy.result, copy.operands[1]
        builder = self._owner(result)
        values = self._values(source, copy)
        if not result.is_virtual:
            builder.copy_to_fixed(result, values, copy)
        elif source.register.is_virtual and len(values) == result.width:
            self._define(copy, 0, values if builder.program.is_tuple(values) else builder.copy(values, copy))
        else:
            padded = (values + self._undefined(result, result.width - len(values)))[: result.width]
            self._define(copy, 0, builder.copy(padded, copy))

    def _read_sequence(self, instruction: Instruction) -> None:
        operands, result = instruction.operands, instruction.result
        if instruction.opcode is EXTRACT_SUBREG:
            first = sub_offset(operands[2].sub)
            values = self._values(operands[1], instruction)[first : first + result.width]
        else:
            is_insertion = instruction.opcode is INSERT_SUBREG
            values = self._values(operands[1], instruction).copy() if is_insertion else [NOTHING] * result.width
            for index in range(1 if instruction.opcode is REG_SEQUENCE else 2, len(operands) - 1, 2):
                sub = operands[index + 1].sub
                if sub >= LOW_HALF:
                    raise instruction.error("16-bit registers are not supported")
                for offset, value in enumerate(self._values(operands[index], instruction)[: sub_width(sub)]):
                    values[sub_offset(sub) + offset] = value
        self._define(instruction, 0, self._owner(result).copy(values, instruction))

    def _read_phi(self, phi: Instruction) -> None:
        builder = self._owner(phi.result)
        program, region = builder.program, builder.region
        results = self._only_source(phi, program, region)
        if results is None:
            results = program.new_tuple(phi.result.width, region.number)
            carriers = []
            for result in results:
                carrier = program.new_value(Home.REGISTER, region.number)
                carrier.is_carrier = True
                carriers.append(carrier)
                region.steps[0].moves.append(Move(result, carrier))
            self.phis.append((phi, carriers))
        self._define(phi, 0, results)

    def _only_source(self, phi: Instruction, program: Program, region: Region) -> list[Value] | None:
        """The values that a phi always takes, unless it is undefined, if they are known on every way to it."""
        only: list[Value] | None = None
        for index in range(1, len(phi.operands), 2):
            if program.region_numbers[phi.operands[index + 1].target.number] >= region.number:
                return None
            values = self._values(phi.operands[index], phi)
            if all(value.home == Home.UNDEFINED for value in values):
                continue
            if len(values) != phi.result.width or (only is not None and only != values):
                return None
            only = values
        if only is None:
            return self._undefined(phi.result, phi.result.width)
        dominators = self.function.graph().dominators()
        for value in only:
            if not dominators.dominates(program.regions[value.region].block.number, region.block.number):
                return None
        return only

    def _fill_carriers(self, phi: Instruction, carriers: list[Value]) -> None:
        program = self._owner(phi.result).program
        for index in range(1, len(phi.operands), 2):
            step = program.region_of(phi.operands[index + 1].target.number).exit
            assert step is not None
            for offset, source in enumerate(self._values(phi.operands[index], phi)[: len(carriers)]):
                if source.home != Home.UNDEFINED:
                    step.moves.append(Move(carriers[offset], constant_or(source.origin)))

    def _read_operands(self, instruction: Instruction) -> None:
        operands = instruction.operands
        for index, operand in enumerate(operands):
            if operand.kind == Kind.REGISTER and not operand.flags & Role.DEF:
                builder = self._builder_of(operand.register)
                if builder is not None and (operand.register.is_virtual or not operand.flags & Role.UNDEF):
                    self._read_use(builder, instruction, index)
        for index, operand in enumerate(operands):
            if operand.flags & Role.DEF:
                builder = self._builder_of(operand.register)
                if builder is not None:
                    self._read_definition(builder, instruction, index)
                elif operand.register.overlaps(EXEC):
                    for lanewise in self.lanewise:
                        lanewise.batch = None
        if instruction.opcode.traits & Trait.CALL:
            if not self.function.frame.has_calls or instruction.has(Trait.TERMINATOR):
                raise instruction.error("a tail call, or a call from a frame that declares none, is not supported")
            self.clobbers.narrow(instruction)
            self.scalars.note_call(instruction, PRESERVED_SCALARS)
            self.vectors.note_call(instruction, self.clobbers.preserved_by(instruction))
            if self.accumulators is not None:
                self.accumulators.note_call(instruction, PRESERVED_ACCUMULATORS)
        elif instruction.opcode is self.fused_multiply_add and instruction.named("src2").register.is_virtual:
            self._prefer_addend(instruction)
        self.scalars.finish_step()
        for lanewise in self.lanewise:
            lanewise.finish_step()

    def _read_use(self, builder: Builder, instruction: Instruction, index: int) -> None:
        operand = instruction.operands[index]
        values = self._values(operand, instruction)
        if not operand.register.is_virtual:
            if all(value.home == Home.UNDEFINED for value in values):
                instruction.set_operand(index, operand.register.operand(operand.flags | Role.UNDEF))
            builder.step_of(instruction).reads.append(Site(NOWHERE, values))
            return
        tied_to = tie_of(instruction, index)
        if tied_to >= 0 or (len(values) > 1 and not builder.program.is_tuple(values)):
            values = builder.copy(values, instruction)
        elif len(values) == 1 and values[0].copy_of is not None:
            values = [values[0].origin]
        site = Site(index, values)
        site.tied_to = tied_to
        builder.step_of(instruction).reads.append(site)

    def _read_definition(self, builder: Builder, instruction: Instruction, index: int) -> None:
        operand = instruction.operands[index]
        register = operand.register
        step = builder.step_of(instruction)
        if not register.is_virtual:
            site = Site(NOWHERE, builder.write_fixed(register))
        elif instruction.opcode.traits & Trait.TERMINATOR:
            raise instruction.error(f"{instruction.opcode.name} must be lowered before registers are allocated")
        else:
            site = Site(index, builder.program.new_tuple(register.register_class.width, builder.region.number))
            self._define(instruction, index, site.values)
            site.values[0].may_pair = self.issues_pairs and may_pair(instruction)
            if instruction.opcode.traits & Trait.MOVES_IMMEDIATE:
                self._note_constant(instruction, step, site.values)
            elif builder is self.scalars and register.width == self.target.mask_width and makes_mask(instruction):
                site.values[0].partner = self.vcc
        site.is_early = site.is_early_clobber = is_early_clobber(instruction, index)
        for read in step.reads:
            if read.tied_to == index:
                read.tied = site
                if site.is_early:
                    _keep_apart(read, step)
                site.is_early = False
        step.writes.append(site)

    def _note_constant(self, instruction: Instruction, step: Step, values: list[Value]) -> None:
        if instruction.opcode in self.constant_makers and instruction.operands[1].is_immediate:
            step.is_constant = True
            for index, value in enumerate(values):
                value.backing = Value(Home.CONSTANT, 0, signed(instruction.operands[1].value >> 32 * index, 32))
                value.backing.copy_of = value

    def _prefer_addend(self, instruction: Instruction) -> None:
        """In its addend's register, V_FMA_F32 has a short encoding."""
        addend = instruction.named("src2")
        if addend.register.register_class.bank != Bank.SGPR and instruction.result.is_virtual:
            self.units[instruction.result.number][0].partner = self._values(addend, instruction)[0].origin


def _keep_apart(tied: Site, step: Step) -> None:
    """The copy that a tied early clobber overwrites may share no register with another source of the same bits."""
    others = {value.origin for read in step.reads if read is not tied for value in read.values}
    for value in tied.values:
        if value.origin in others:
            value.copy_of = None
