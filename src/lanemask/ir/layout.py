"""Sizes, alignments and field offsets, from a `target datalayout` string."""

from lanemask.ir.layout_string import read_layout_string
from lanemask.ir.types import Kind, Type


def align_up(offset: int, alignment: int) -> int:
    return (offset + alignment - 1) // alignment * alignment


class DataLayout:
    """Raises ValueError with the entry, for a string that is not a little-endian data layout."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        stated = read_layout_string(text)
        self.alloca_space = stated.alloca_space
        self.global_space = stated.global_space
        self._pointer_bits = stated.pointer_bits
        self._pointer_align = stated.pointer_align
        self._index_bits = stated.index_bits
        self._integer_align = stated.integer_align
        self._vector_align = stated.vector_align
        self._struct_offsets: dict[Type, list[int]] = {}
        self._struct_align: dict[Type, int] = {}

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
