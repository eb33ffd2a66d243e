"""Builds the `Program` of one register file, block by block."""

from typing import Final

from lanemask.amdgpu.allocate.program import NO_MOVES, File, Home, Move, Program, Region, Step, Value
from lanemask.mir.model import Function, Instruction, Register


class Builder:
    """The program of one file, as far as it has been read."""

    def __init__(self, function: Function, file: File) -> None:
        graph = function.graph()
        cycles = graph.cycles()
        program = Program(file, len(function.blocks))
        for block_number in graph.order:
            number = program.region_numbers[block_number] = len(program.regions)
            program.regions.append(Region(function.blocks[block_number], number, cycles.innermost[block_number]))
        for region in program.regions:
            region.successors = [program.region_of(successor.number) for successor in region.block.successors]
        program.is_reducible = all(cycle.is_reducible for cycle in cycles.cycles)
        self.program: Final = program
        self.region = program.regions[0]
        self.fixed: dict[int, Value] = {}  # what each physical register holds in this block
        self.batch: Step | None = None  # moves that the next copy may join
        self.batch_number = 0
        self.step: Step | None = None  # of the instruction being read

    def enter(self, number: int, phis_before: Instruction | None) -> None:
        self.region = self.program.regions[number]
        self.region.steps.append(Step(phis_before, []))
        self.fixed.clear()
        self.batch = None

    def leave(self, before: Instruction | None) -> None:
        self.region.exit = Step(before, [])
        self.region.steps.append(self.region.exit)
        self.batch = None

    def moves_for(self, sources: list[Value], before: Instruction) -> list[Move]:
        """Neighbouring copies happen at once, unless one reads what another writes."""
        batch = self.batch
        for source in sources:
            if source.batch == self.batch_number:
                batch = None
        if batch is None:
            batch = self.batch = Step(before, [])
            self.batch_number += 1
            self.region.steps.append(batch)
        return batch.moves

    def copy(self, sources: list[Value], before: Instruction) -> list[Value]:
        """It reads what each source was copied from, which may leave that copy unread."""
        sources = [source.origin for source in sources]
        targets = self.program.copy_tuple(sources, self.region.number, self.moves_for(sources, before))
        for target in targets:
            target.batch = self.batch_number
        return targets

    def copy_to_fixed(self, register: Register, sources: list[Value], before: Instruction) -> None:
        sources = [constant_or(source.origin) for source in sources]
        moves = self.moves_for(sources, before)
        for index, target in enumerate(self.write_fixed(register)):
            if index >= len(sources) or sources[index].home == Home.UNDEFINED:
                target.home = Home.UNDEFINED
            else:
                moves.append(Move(target, sources[index]))
                target.batch = self.batch_number

    def tracked_numbers(self, register: Register) -> list[int]:
        file = self.program.file
        first = register.number - file.first_unit
        return [number for number in range(first, first + register.width) if file.tracked >> number & 1]

    def write_fixed(self, register: Register) -> list[Value]:
        return [self._new_fixed(number) for number in self.tracked_numbers(register)]

    def _new_fixed(self, number: int) -> Value:
        value = self.fixed[number] = self.program.new_value(Home.FIXED, self.region.number, number)
        self.program.named |= 1 << number
        self.program.fixed.append(value)
        return value

    def read_fixed(self, register: Register, reader: Instruction) -> list[Value]:
        values = []
        for number in self.tracked_numbers(register):
            value = self.fixed.get(number)
            if value is None:
                if self.region.number:
                    raise reader.error(f"{register} is read in a block that neither sets it nor has it live in")
                value = self._new_fixed(number)
                self.program.inputs.append(value)
            values.append(value)
        return values

    def step_of(self, instruction: Instruction) -> Step:
        step = self.step
        if step is None:
            step = self.step = Step(instruction, NO_MOVES)
            step.reads = []
            step.writes = []
        return step

    def note_call(self, call: Instruction, preserved: int) -> None:
        clobbers = self.step_of(call).clobbers = self.program.file.tracked & ~preserved
        self.program.clobbered |= clobbers

    def finish_step(self) -> None:
        if self.step is not None:
            self.region.steps.append(self.step)
            self.step = self.batch = None


def constant_or(value: Value) -> Value:
    """A move of a constant needs no register to read it from."""
    return value if value.backing is None else value.backing
