"""Code as the executor sees it: the instruction at an address, and its name in a message."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import cache
from typing import Final

from lanemask.amdgpu.isa.decoder import Decoder
from lanemask.amdgpu.isa.opcodes import Fact, GcnOpcode, Unit
from lanemask.amdgpu.isa.printer import Printer
from lanemask.amdgpu.target import Subtarget
from lanemask.core.errors import Error, Location
from lanemask.mir.model import Instruction
from lanemask.runtime.amdgpu.image import Image
from lanemask.runtime.amdgpu.waves import WaveFault
from lanemask.runtime.faults import Place
from lanemask.runtime.lazy import lazy

_FARTHEST_UPDATE: Final = 100  # instructions from a load to the atomic update that it prepares
_MOST_REMEMBERED: Final = 1 << 15


def branch_target(instruction: Instruction, next_address: int) -> int:
    return next_address + 4 * instruction.operands[instruction.opcode.def_count].value


class Code(ABC):
    has_waits = True  # until a compiler has placed them, every access is complete at once
    has_hazards = True  # likewise, until it has kept the instructions apart
    outlasts_launch = True  # its instructions are the same in every launch

    @abstractmethod
    def fetch(self, address: int) -> tuple[Instruction, int]:
        """The instruction, and the address of the next."""

    @abstractmethod
    def describe(self, address: int) -> str:
        """The place of an instruction that has been fetched, and its text."""

    @abstractmethod
    def locate(self, address: int) -> Location | None:
        """The line of the user's source, or without debug information a place in the input."""

    def place(self, address: int) -> Place:
        return self.locate(address), self.describe(address)

    def may_reach(self, start: int, goal: int) -> bool:
        """Whether a path leads from one instruction to the other. A call or a return may lead anywhere."""
        if (start, goal) not in self._reaches:
            self._reaches[start, goal] = self._search(start, goal)
        return self._reaches[start, goal]

    @lazy
    def _reaches(self) -> dict[tuple[int, int], bool]:
        return {}

    def _search(self, start: int, goal: int) -> bool:
        seen, work = {start}, [start]
        while work and goal not in seen:
            try:
                instruction, following = self.fetch(work.pop())
            except WaveFault:
                continue
            name = instruction.opcode.name
            if name.startswith(("S_SETPC", "S_SWAPPC", "S_CALL")):
                return True
            successors = set() if name.startswith(("S_BRANCH", "S_ENDPGM")) else {following}
            if name.startswith(("S_BRANCH", "S_CBRANCH")):
                successors.add(branch_target(instruction, following))
            work += successors - seen
            seen |= successors
        return goal in seen

    def identity(self, instruction: Instruction) -> Hashable:
        """The same for instructions that do the same, in any code for this generation and size of wave."""
        parts: list[Hashable] = [instruction.opcode]
        for operand in instruction.operands:
            register = operand.register
            parts += operand.kind, operand.value, operand.sub, operand.flags
            parts += (register.number, register.register_class) if register.is_virtual else (register,)
        return tuple(parts)

    def prepares_atomic(self, address: int) -> bool:
        """Whether an atomic update that can reach LDS soon follows this load, with no barrier between them.

        An atomic load of LDS is encoded as a plain one. This finds the first guess of a compare-and-swap loop,
        and the look that tells whether an update is needed.
        """
        return any(opcode.unit & (Unit.DS | Unit.FLAT) for opcode in self._atomics_after(address))

    def prepares_swap(self, address: int) -> bool:
        """Likewise, for a compare-and-swap in any memory."""
        return any("_CMPS" in opcode.base for opcode in self._atomics_after(address))

    def _atomics_after(self, address: int) -> Iterator[GcnOpcode]:
        with suppress(WaveFault):  # the code ends
            address = self.fetch(address)[1]
            for _ in range(_FARTHEST_UPDATE):
                instruction, address = self.fetch(address)
                opcode = instruction.opcode
                if opcode.name.startswith(("S_BARRIER", "S_ENDPGM", "S_SETPC")):
                    return
                if isinstance(opcode, GcnOpcode) and opcode.has(Fact.ATOMIC):
                    yield opcode


class _RememberingDecoder(Decoder):
    """No instruction's bytes begin another's, so what has been decoded once is found by its one to three words."""

    def __init__(self, generation: int, wave_size: int) -> None:
        super().__init__(generation, wave_size)
        self._known: dict[bytes, tuple[Instruction, int]] = {}

    def decode(self, code: bytes, offset: int) -> tuple[Instruction, int]:
        for size in (4, 8, 12):
            if known := self._known.get(code[offset : offset + size]):
                return known
        decoded = super().decode(code, offset)
        if len(self._known) >= _MOST_REMEMBERED:
            self._known.clear()
        return self._known.setdefault(code[offset : offset + decoded[1]], decoded)


_decoder: Final = cache(_RememberingDecoder)


class MachineCode(Code):
    def __init__(self, image: Image, target: Subtarget, location: Location) -> None:
        self._image = image
        self._location = location
        self._decoder = _decoder(target.generation, target.wave_size)
        self._printer = Printer(target.generation, target.wave_size)
        self._decoded: dict[int, tuple[Instruction, int]] = {}

    def fetch(self, address: int) -> tuple[Instruction, int]:
        if address not in self._decoded:
            segment = self._image.segment_at(address)
            if segment is None or not segment.is_executable or address % 4:
                raise WaveFault(f"control passes to {address:#x}, where there is no code")
            try:
                instruction, size = self._decoder.decode(segment.data, address - segment.address)
            except Error as error:
                raise WaveFault(f"at {self._image.place(address)}: {error.message}") from error
            self._decoded[address] = instruction, address + size
        return self._decoded[address]

    def identity(self, instruction: Instruction) -> Hashable:
        """The decoder gives one object for the same bytes."""
        return instruction

    def describe(self, address: int) -> str:
        known = self._decoded.get(address)
        return self._image.place(address) + (
            "" if known is None else f": {self._printer.instruction(known[0]).strip()}"
        )

    def locate(self, address: int) -> Location:
        return self._image.lines.at(address) or self._location
