"""Sizes, alignments and field offsets, from a `target datalayout` string."""

from typing import Final

from lanemask.ir.types import Kind, Type

_MANGLINGS: Final = ("m:e", "m:l", "m:m", "m:o", "m:w", "m:x", "m:a")


def align_up(offset: int, alignment: int) -> int:
    return (offset + alignment - 1) // alignment * alignment


def _are_alignments(bits: list[int]) -> bool:
    """The least alignment, and perhaps a preferred one."""
    for each in bits:
        if each < 8 or each & each - 1 or each >= 1 << 16:
            return False
    return 1 <= len(bits) <= 2 and bits[0] <= bits[-1]


class DataLayout:
    """Raises ValueError with the entry, for a string that is not a little-endian data layout."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        self.alloca_space = 0
        self.global_space = 0
        self._pointer_bits = {0: 64}
        self._pointer_align = {0: 8}
        self._index_bits = {0: 64}
        self._integer_align = {1: 1, 8: 1, 16: 2, 32: 4, 64: 4}
        self._vector_align: dict[int, int] = {}
        self._struct_offsets: dict[Type, list[int]] = {}
        self._struct_align: dict[Type, int] = {}
        if text:
            for entry in text.split("-"):
                if entry != "e" and entry not in _MANGLINGS and not self._take(entry[:1], entry[1:].split(":")):
                    raise ValueError(entry)

    def _take(self, letter: str, fields: list[str]) -> bool:
        """Whether the entry is well formed."""
        if letter == "p" or letter == "a":
            fields[0] = fields[0].lstrip("ue").partition("(")[0] or "0"  # flags, a space, and a name for it
        elif letter == "n" and fields[0] == "i":
            fields = fields[1:]
        elif letter == "F" and fields[0].startswith(("i", "n")):
            letter, fields[0] = "S", fields[0][1:]
        numbers = [int(field) if len(field) < 9 and field.isascii() and field.isdigit() else -1 for field in fields]
        if not numbers or min(numbers) < 0 or max(numbers) >= 1 << 24:
            return False
        if letter == "p":
            return self._take_pointer(numbers)
        if letter == "i" or letter == "v" or letter == "f":
            if not numbers[0] or not _are_alignments(numbers[1:]) or (letter == "i" and numbers[0] == 8 != numbers[1]):
                return False
            if letter != "f":
                (self._integer_align if letter == "i" else self._vector_align)[numbers[0]] = numbers[1] // 8
        elif letter == "a":
            return not numbers[0] and _are_alignments([number or 8 for number in numbers[1:]])
        elif letter == "n":
            return min(numbers) > 0
        elif letter == "S":
            return len(numbers) == 1 and _are_alignments([numbers[0] or 8])
        elif letter == "A" and len(numbers) == 1:
            self.alloca_space = numbers[0]
        elif letter == "G" and len(numbers) == 1:
            self.global_space = numbers[0]
        else:
            return letter == "s" or (letter == "P" and len(numbers) == 1)
        return True

    def _take_pointer(self, numbers: list[int]) -> bool:
        """A space, a size and an alignment; then perhaps a preferred alignment, and the size of an index."""
        if not 3 <= len(numbers) <= 5 or not _are_alignments(numbers[2:4]):
            return False
        space = numbers[0]
        self._pointer_bits[space] = numbers[1]
        self._pointer_align[space] = numbers[2] // 8
        self._index_bits[space] = numbers[4 if len(numbers) == 5 else 1]
        return 0 < self._index_bits[space] <= numbers[1]

    def index_bits(self, address_space: int) -> int:
        return self._index_bits.get(address_space) or self._index_bits[0]

    def pointer_bits(self, address_space: int) -> int:
        return self._pointer_bits.get(address_space) or self._pointer_bits[0]

    def bits(self, type: Type) -> int:
        """The bits of a value: exact for scalars and vectors, with padding for aggregates."""
        if type.bits:
            return type.bits
        if type.is_pointer:
            return self.pointer_bits(type.address_space)
        if type.is_vector:
            return self.bits(type.element) * type.count
        if type.kind == Kind.ARRAY:
            return self.size(type.element) * type.count * 8
        return self.field_offsets(type)[-1] * 8 if type.kind == Kind.STRUCT else 0

    def store_size(self, type: Type) -> int:
        """The bytes that a load or a store touches."""
        return (self.bits(type) + 7) // 8

    def size(self, type: Type) -> int:
        """The bytes from one array element to the next."""
        if type.kind == Kind.STRUCT:
            return self.field_offsets(type)[-1]
        return align_up(self.store_size(type), self.align(type))

    def align(self, type: Type) -> int:
        if type.is_integer:
            return self._integer_align.get(type.bits) or self._odd_integer_align(type.bits)
        if type.is_float:
            return type.bits // 8
        if type.is_pointer:
            return self._pointer_align.get(type.address_space) or self._pointer_align[0]
        if type.is_vector:
            return self._vector_align.get(self.bits(type)) or 1 << (self.store_size(type) - 1).bit_length()
        if type.kind == Kind.ARRAY:
            return self.align(type.element)
        if type.kind != Kind.STRUCT or type.is_packed:
            return 1
        if type not in self._struct_align:
            self._struct_align[type] = max([1] + [self.align(field) for field in type.fields])
        return self._struct_align[type]

    def preferred_align(self, type: Type) -> int:
        """That of an alloca which names none."""
        if type.kind == Kind.ARRAY:
            return self.preferred_align(type.element)
        return max(self.align(type), 8 if type.kind == Kind.STRUCT or type.bits > 32 else 1)

    def field_offsets(self, struct: Type) -> list[int]:
        """Each field's offset, and then the struct's size."""
        offsets = self._struct_offsets.get(struct)
        if offsets is None:
            offsets = []
            end = 0
            for field in struct.fields:
                offsets.append(end if struct.is_packed else align_up(end, self.align(field)))
                end = offsets[-1] + self.size(field)
            offsets.append(align_up(end, self.align(struct)))
            self._struct_offsets[struct] = offsets
        return offsets

    def member_offset(self, aggregate: Type, index: int) -> int:
        if aggregate.kind == Kind.STRUCT:
            return self.field_offsets(aggregate)[index]
        return self.size(aggregate.element) * index

    def _odd_integer_align(self, bits: int) -> int:
        wider = [width for width in self._integer_align if width > bits]
        return self._integer_align[min(wider) if wider else max(self._integer_align)]
