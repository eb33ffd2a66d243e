"""What is finished once every label has its place and every `.set` is known. Bad text raises ValueError."""

import struct

from lanemask.amdgpu.isa.expressions import Scope, Value
from lanemask.amdgpu.isa.objects import descriptor
from lanemask.amdgpu.isa.objects.model import Binding, Relocation, RelocationType, Section, Symbol
from lanemask.amdgpu.isa.packed_fields import bounded


class Hole:
    """Bytes that hold an expression's value, once it is known. A branch has two of them."""

    def __init__(self, position: int, section: Section, offset: int, size: int, expression: str, is_branch: bool):
        self.position = position
        self.section = section
        self.offset = offset
        self.size = size
        self.expression = expression
        self.is_branch = is_branch
        self.symbol: Symbol | None = None  # whose address the value turns out to need


class KernelBlock:
    def __init__(self, position: int, kernel: Symbol) -> None:
        self.position = position
        self.kernel = kernel
        self.offset = 0  # of its descriptor
        self.fields: dict[str, tuple[int, str]] = {}  # the position and the expression of each


class Deferred:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.code = scope.code
        self.position = 0  # of the statement that is being read or finished
        self.holes: list[Hole] = []
        self.sizes: list[tuple[int, Symbol, str]] = []
        self.kernels: list[KernelBlock] = []
        self.assigned_at: dict[str, int] = {}

    def add_hole(self, section: Section, offset: int, size: int, expression: str, is_branch: bool = False) -> None:
        self.holes.append(Hole(self.position, section, offset, size, expression, is_branch))

    def first_use(self, name: str) -> int:
        """Of a symbol that a relocation names."""
        blocks = [block.position for block in self.kernels if block.kernel.name == name]
        holes = [hole.position for hole in self.holes if hole.symbol is self.code.symbols[name]]
        return min(blocks + holes)

    def store(self, section: Section, offset: int, data: bytes) -> None:
        if section is not self.code.bss:
            section.data[offset : offset + len(data)] = data
        elif data.strip(b"\0"):
            raise ValueError(".bss can hold only zeros")

    def finish(self) -> None:
        for hole in self.holes:
            self.position = hole.position
            self._fill_hole(hole, self.scope.evaluate(hole.expression))
        for position, symbol, expression in self.sizes:
            self.position = position
            symbol.size = bounded(self.scope.number(expression), 1 << 32)
        for block in self.kernels:
            self._pack_descriptor(block)
        self._settle_symbols()

    def _pack_descriptor(self, block: KernelBlock) -> None:
        fields = {}
        for name, (position, expression) in block.fields.items():
            self.position = position
            fields[name] = self.scope.number(expression)
        self.position = block.position
        for name in ("next_free_vgpr", "next_free_sgpr", "accum_offset"):
            if name not in fields and name in descriptor.fields_of(self.code.processor):
                raise ValueError(f"this kernel lacks .amdhsa_{name}")
        self.store(self.code.rodata, block.offset, descriptor.pack_descriptor(fields, self.code.processor))

    def _settle_symbols(self) -> None:
        """An exported name for a label becomes that label's twin. A name that nothing needs is dropped."""
        sections = (self.code.text, self.code.rodata, self.code.data)
        wanted = {relocation.symbol.name for section in sections for relocation in section.relocations}
        for name, symbol in list(self.code.symbols.items()):
            if name in self.scope.assignments and symbol.binding != Binding.LOCAL:
                self.position = self.assigned_at[name]
                value = self.scope.lookup(name)
                if value.symbol is not None:
                    symbol.section = value.symbol.section
                    symbol.offset = bounded(value.symbol.offset + value.number, 1 << 32)
                    symbol.size = symbol.size or value.symbol.size
            if symbol.section is None and name not in wanted:
                del self.code.symbols[name]

    def _fill_hole(self, hole: Hole, value: Value) -> None:
        symbol = hole.symbol = value.symbol
        number = value.number
        if hole.is_branch:
            if symbol is None or symbol.section is not hole.section or (symbol.offset + number) % 4:
                raise ValueError(f"there is no label {hole.expression} in .text")
            number = (symbol.offset + number - hole.offset - 4) // 4
            if not -0x8000 <= number < 0x8000:
                raise ValueError(f"{hole.expression} is too far for a branch")
        elif symbol is not None:
            if hole.size != (4 if value.relocation else 8) or hole.section is self.code.bss:
                value.absolute()
            type = value.relocation or RelocationType.ABS64
            target = self.code.external(symbol.name) if symbol.section is None else symbol
            hole.section.relocations.append(Relocation(hole.offset, type, target, number))
            return
        elif not -(1 << 8 * hole.size - 1) <= number < 1 << 8 * hole.size:
            raise ValueError(f"{number} does not fit in {hole.size} bytes")
        self.store(hole.section, hole.offset, struct.pack("<q", number)[: hole.size])
