"""What a compilation gives back."""

from collections.abc import Callable


class Argument:
    """A kernel's parameter. `type` is its LLVM type; `offset` and `size` place it among the others, in bytes."""

    def __init__(self, name: str, type: str, offset: int, size: int) -> None:
        self.name = name
        self.type = type
        self.offset = offset
        self.size = size

    def __repr__(self) -> str:
        return f"Argument({self.name!r}, {self.type!r}, offset={self.offset}, size={self.size})"

    def __reduce__(self) -> tuple[object, ...]:
        return Argument, (self.name, self.type, self.offset, self.size)


class Kernel:
    """What a kernel takes and uses. PTX leaves all from `registers` on to ptxas, so there they are None."""

    def __init__(
        self,
        name: str,
        arguments: list[Argument],
        scratch: int,
        lds: int,
        registers: int | None = None,
        scalar_registers: int | None = None,
        occupancy: int | None = None,
        occupancy_limit: str | None = None,
        spills: int | None = None,
        scalar_spills: int | None = None,
        code_size: int | None = None,
    ) -> None:
        self.name = name
        self.arguments = arguments
        self.scratch = scratch  # bytes for each work-item
        self.lds = lds  # bytes for each workgroup, without the dynamic part
        self.registers = registers  # VGPRs
        self.scalar_registers = scalar_registers
        self.occupancy = occupancy  # waves on each SIMD
        self.occupancy_limit = occupancy_limit  # what keeps more waves out, in words
        self.spills = spills  # VGPRs that the code stores to the stack, counted at each store
        self.scalar_spills = scalar_spills  # likewise, SGPRs that it writes to lanes of VGPRs
        self.code_size = code_size  # bytes, without the functions that it calls

    def __repr__(self) -> str:
        return (
            f"Kernel({self.name!r}, {len(self.arguments)} arguments, registers={self.registers}, "
            f"scratch={self.scratch}, lds={self.lds}, occupancy={self.occupancy})"
        )

    def __reduce__(self) -> tuple[object, ...]:
        figures = (self.registers, self.scalar_registers, self.occupancy, self.occupancy_limit)
        costs = (self.spills, self.scalar_spills, self.code_size)
        return Kernel, (self.name, self.arguments, self.scratch, self.lds, *figures, *costs)


class Program:
    """A compiled module: `text` is assembly or PTX, and `binary` the loadable code object, or None for PTX."""

    def __init__(
        self, target: str, kernels: dict[str, Kernel], binary: bytes | None, text: Callable[[], str] | str
    ) -> None:
        """`text` may be a function that prints it, which is called on first use."""
        self.target = target
        self.kernels = kernels
        self.binary = binary
        self._text = text
        self._loaded: object = None  # the runtime's, once a kernel has been launched

    def __repr__(self) -> str:
        return f"Program({self.target!r}, kernels={list(self.kernels)})"

    def __reduce__(self) -> tuple[object, ...]:
        return Program, (self.target, self.kernels, self.binary, self.text)

    @property
    def text(self) -> str:
        text = self._text
        if not isinstance(text, str):
            self._text = text = text()
        return text
