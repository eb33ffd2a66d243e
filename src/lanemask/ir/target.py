"""What target-independent IR passes know about the target, and the options of one compilation."""

from typing import Final


class Space:
    """Address spaces that the two targets number alike."""

    FLAT: Final = 0
    GLOBAL: Final = 1
    SHARED: Final = 3
    CONSTANT: Final = 4
    PRIVATE: Final = 5


class Options:
    """A register limit of 0 leaves the choice to the target and the function's attributes."""

    def __init__(
        self,
        optimize: bool = True,
        fp_contract: str = "on",
        max_vector_registers: int = 0,
        max_scalar_registers: int = 0,
        disabled: list[str] | None = None,
    ) -> None:
        self.optimize = optimize
        self.fp_contract = fp_contract  # "on" fuses what the IR marks `contract`, "fast" all, "off" nothing
        self.max_vector_registers = max_vector_registers
        self.max_scalar_registers = max_scalar_registers
        self.disabled = disabled or []  # optional passes, by name
        self.sink_to_avoid_spills = False


class Target:
    """Each back end has a subclass. This class itself stands for a module that has no target yet."""

    def __init__(self, triple: str = "", processor: str = "", options: Options | None = None) -> None:
        self.triple = triple
        self.processor = processor
        self.options = options or Options()
        self.register_bits = 64  # wider integer arithmetic takes several instructions
        self.constants_are_global = False  # the constant address space is a part of the global one
        self.short_pointer_spaces: tuple[int, ...] = ()  # where a module's data layout may ask for 32-bit pointers
        self.variadic_align = 0  # of each variable argument in its buffer; 0 is that of its type
        self.indexed_cell_limit = 0  # up to this many words, indexing an array by selects beats private memory

    def null_address(self, address_space: int) -> int:
        """What a flat null pointer is cast to."""
        return 0

    def access_bytes(self, address_space: int, size: int, align: int, is_store: bool) -> int:
        """The widest single access, of at most `size` bytes, that is allowed at an address with this alignment."""
        return min(1 << size.bit_length() - 1, align, 16)
