"""IR types. Equal types are one object, so `is` compares them; only a named struct is made afresh."""

from __future__ import annotations

import sys
from _thread import allocate_lock
from typing import Final


class Kind:
    VOID: Final = 0
    INTEGER: Final = 1
    FLOAT: Final = 2
    POINTER: Final = 3
    VECTOR: Final = 4
    ARRAY: Final = 5
    STRUCT: Final = 6
    FUNCTION: Final = 7
    OPAQUE: Final = 8  # label, metadata, token, and a struct without a body


class Type:
    def __init__(self, kind: int, text: str, bits: int = 0) -> None:
        self.kind = kind
        self.text = text  # as LLVM spells it
        self.bits = bits  # of an integer or a float; a pointer's width is the data layout's business
        self.address_space = 0
        self.count = 0  # of a vector or an array
        self.fields: list[Type] = []  # a struct's members; the one element type; a function's result, then parameters
        self.is_packed = False
        self.is_variadic = False
        self.is_integer = kind == Kind.INTEGER
        self.is_float = kind == Kind.FLOAT
        self.is_pointer = kind == Kind.POINTER
        self.is_vector = kind == Kind.VECTOR
        self.is_aggregate = kind == Kind.ARRAY or kind == Kind.STRUCT
        self.is_named = False  # it is, or holds, a named struct, so it belongs to one module
        self.derived: dict[object, Type] = {}  # the types that are built from this one

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return self.text

    @property
    def element(self) -> Type:
        return self.fields[0]

    @property
    def scalar(self) -> Type:
        """A vector's element; any other type itself."""
        return self.fields[0] if self.is_vector else self

    @property
    def holds_floats(self) -> bool:
        """Whether it is a float or a vector of them, or an array or a literal struct of one such type."""
        type = self
        while type.kind == Kind.ARRAY:
            type = type.element
        if type is self and self.kind == Kind.STRUCT and not self.is_named and len(set(self.fields)) == 1:
            type = self.fields[0]
        return type.scalar.is_float

    @property
    def result(self) -> Type:
        return self.fields[0]

    @property
    def parameters(self) -> list[Type]:
        return self.fields[1:]

    @property
    def member_count(self) -> int:
        return len(self.fields) if self.kind == Kind.STRUCT else self.count

    def member(self, index: int) -> Type:
        """Of a struct, an array or a vector."""
        return self.fields[index if self.kind == Kind.STRUCT else 0]

    def with_scalar(self, scalar: Type) -> Type:
        """The same shape, vector or not, with another element."""
        return vector(scalar, self.count) if self.is_vector else scalar


VOID: Final = Type(Kind.VOID, "void")
LABEL: Final = Type(Kind.OPAQUE, "label")
METADATA: Final = Type(Kind.OPAQUE, "metadata")
TOKEN: Final = Type(Kind.OPAQUE, "token")
HALF: Final = Type(Kind.FLOAT, "half", 16)
BFLOAT: Final = Type(Kind.FLOAT, "bfloat", 16)
FLOAT: Final = Type(Kind.FLOAT, "float", 32)
DOUBLE: Final = Type(Kind.FLOAT, "double", 64)
FP128: Final = Type(Kind.FLOAT, "fp128", 128)

_LEAST_SWEPT: Final = 1024


class _Interner:
    """Enters new types in their tables. Whenever their number has doubled, it drops those that nothing refers to.

    Weak references would do the same, but would make every look-up a call. Here a look-up takes no lock: one that
    misses a type which a sweep is examining comes to `add`, and waits.
    """

    def __init__(self) -> None:
        self._lock = allocate_lock()
        self._entries: list[tuple[dict[object, Type], object]] = []
        self._sweep_at = _LEAST_SWEPT

    def add(self, table: dict[object, Type], key: object, made: Type) -> Type:
        """The type under this key, which is `made` unless another thread was first."""
        with self._lock:
            known = table.setdefault(key, made)
            if known is made and not made.is_named:  # else its table is freed with its module
                self._entries.append((table, key))
                if len(self._entries) >= self._sweep_at:
                    self._sweep()
        return known

    def _sweep(self) -> None:
        """Newest first, since a type refers to its parts."""
        kept = []
        while self._entries:
            table, key = self._entries.pop()
            if _keep_if_used(table, key):
                kept.append((table, key))
        self._entries = kept[::-1]
        self._sweep_at = max(_LEAST_SWEPT, 2 * len(kept))


def _keep_if_used(table: dict[object, Type], key: object) -> bool:
    type = table.pop(key)
    unused = Type(Kind.VOID, "")
    is_used = sys.getrefcount(type) > sys.getrefcount(unused)
    if is_used:
        table[key] = type
    return is_used


_INTERNER: Final = _Interner()
_INTEGERS: Final[dict[object, Type]] = {}
_POINTERS: Final[dict[object, Type]] = {}


def integer(bits: int) -> Type:
    return _INTEGERS.get(bits) or _INTERNER.add(_INTEGERS, bits, Type(Kind.INTEGER, f"i{bits}", bits))


def pointer(address_space: int = 0) -> Type:
    known = _POINTERS.get(address_space)
    if known is not None:
        return known
    made = Type(Kind.POINTER, f"ptr addrspace({address_space})" if address_space else "ptr")
    made.address_space = address_space
    return _INTERNER.add(_POINTERS, address_space, made)


def vector(element: Type, count: int) -> Type:
    return element.derived.get(count) or _sequence(Kind.VECTOR, f"<{count} x {element.text}>", element, count, count)


def array(element: Type, count: int) -> Type:
    return element.derived.get(~count) or _sequence(Kind.ARRAY, f"[{count} x {element.text}]", element, count, ~count)


def struct(fields: list[Type], is_packed: bool = False) -> Type:
    table, key = _owner(fields).derived, (Kind.STRUCT, is_packed, tuple(fields))
    known = table.get(key)
    if known is not None:
        return known
    body = "{ " + ", ".join([field.text for field in fields]) + " }" if fields else "{}"
    made = _composite(Kind.STRUCT, f"<{body}>" if is_packed else body, fields)
    made.is_packed = is_packed
    return _INTERNER.add(table, key, made)


def function(result: Type, parameters: list[Type], is_variadic: bool = False) -> Type:
    fields = [result, *parameters]
    table, key = _owner(fields).derived, (Kind.FUNCTION, is_variadic, tuple(fields))
    known = table.get(key)
    if known is not None:
        return known
    spelled = [parameter.text for parameter in parameters] + (["..."] if is_variadic else [])
    made = _composite(Kind.FUNCTION, f"{result.text} ({', '.join(spelled)})", fields)
    made.is_variadic = is_variadic
    return _INTERNER.add(table, key, made)


def named_struct(text: str) -> Type:
    """A struct such as `%pair`, opaque until `define_struct` gives it a body."""
    made = Type(Kind.OPAQUE, text)
    made.is_named = True
    return made


def define_struct(named: Type, fields: list[Type], is_packed: bool) -> None:
    named.kind = Kind.STRUCT
    named.is_aggregate = True
    named.fields = fields
    named.is_packed = is_packed


def _sequence(kind: int, text: str, element: Type, count: int, key: int) -> Type:
    made = Type(kind, text)
    made.fields = [element]
    made.count = count
    made.is_named = element.is_named
    return _INTERNER.add(element.derived, key, made)


def _composite(kind: int, text: str, fields: list[Type]) -> Type:
    made = Type(kind, text)
    made.fields = fields.copy()
    made.is_named = _owner(fields).is_named
    return made


def _owner(fields: list[Type]) -> Type:
    """The type that keeps a type with these fields alive."""
    for field in fields:
        if field.is_named:
            return field
    return VOID


I1: Final = integer(1)
I8: Final = integer(8)
I16: Final = integer(16)
I32: Final = integer(32)
I64: Final = integer(64)
PTR: Final = pointer()
