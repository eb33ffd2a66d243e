"""A listing as the executor sees it: its lines have addresses, and a fault names the MIR instruction behind one."""

from typing import Final

from lanemask.core.errors import Location
from lanemask.core.passes import Form
from lanemask.ir.opcodes import Ordering
from lanemask.mir.model import Instruction, Kind, Module, Operand, immediate
from lanemask.runtime.amdgpu.code import Code
from lanemask.runtime.amdgpu.image import BASE
from lanemask.runtime.amdgpu.stage.listing import Line, Listing
from lanemask.runtime.amdgpu.stage.symbols import Symbols
from lanemask.runtime.amdgpu.waves import WaveFault
from lanemask.runtime.memory import GlobalMemory
from lanemask.runtime.origins import describe_origin, locate_origin

_LINE_BYTES: Final = 8
_WORD_BYTES: Final = 4
_FARTHEST_GETPC: Final = 8  # lines before a symbol that is relative to it
_SYMBOLS: Final = (Kind.GLOBAL, Kind.EXTERNAL)
_UNRESOLVED: Final = (Kind.BLOCK, *_SYMBOLS)


def address_of(index: int) -> int:
    return BASE + _LINE_BYTES * index


class ListedCode(Code):
    outlasts_launch = False  # its symbols get their addresses as they are met

    def __init__(self, module: Module, listing: Listing, has_waits: bool, memory: GlobalMemory) -> None:
        self.has_waits = has_waits
        self.has_hazards = all(function.form & Form.SPACED for function in module.functions)
        self._listing = listing
        functions = {name: address_of(index) for name, index in listing.functions.items()}
        self._symbols = Symbols(module.source, functions, memory)

    def fetch(self, address: int) -> tuple[Instruction, int]:
        instruction = self._line(address).instruction
        if any(operand.kind in _UNRESOLVED for operand in instruction.operands):
            instruction = Instruction(
                instruction.opcode, [self._resolve(each, address) for each in instruction.operands]
            )
        return instruction, address + _LINE_BYTES

    def describe(self, address: int) -> str:
        line = self._line(address)
        return describe_origin(line.block, line.origin)

    def locate(self, address: int) -> Location | None:
        line = self._line(address)
        return locate_origin(line.block, line.origin)

    def prepares_atomic(self, address: int) -> bool:
        origin = self._line(address).origin
        is_atomic = origin is not None and any(access.ordering != Ordering.NONE for access in origin.accesses)
        return is_atomic or super().prepares_atomic(address)

    def _line(self, address: int) -> Line:
        index, rest = divmod(address - BASE, _LINE_BYTES)
        if rest or not 0 <= index < len(self._listing.lines):
            raise WaveFault(f"control passes to {address:#x}, where there is no code")
        return self._listing.lines[index]

    def _resolve(self, operand: Operand, address: int) -> Operand:
        if operand.kind == Kind.BLOCK:
            return immediate((address_of(self._listing.blocks[operand.target]) - address - _LINE_BYTES) // 4)
        if operand.kind in _SYMBOLS:
            return immediate(self._symbols.value(operand, self._literal_place(address)))
        return operand

    def _literal_place(self, address: int) -> int:
        """Where a line's literal would be if the lines since S_GETPC_B64 had their real sizes, as addends assume."""
        distance = _WORD_BYTES
        farthest = max(address - _LINE_BYTES * _FARTHEST_GETPC, BASE - 1)
        for earlier in range(address - _LINE_BYTES, farthest, -_LINE_BYTES):
            instruction = self._line(earlier).instruction
            if instruction.opcode.name.startswith("S_GETPC_B64"):
                return earlier + _LINE_BYTES + distance
            distance += _WORD_BYTES * (1 + any(operand.kind in _SYMBOLS for operand in instruction.operands))
        return address + _WORD_BYTES
