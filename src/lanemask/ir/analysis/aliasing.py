"""Whether two pointers may reach the same bytes, judged by their address spaces and the objects that they come from."""

from typing import Final

from lanemask.ir.addresses import pointer_sources
from lanemask.ir.constants import Undefined
from lanemask.ir.model import Argument, Instruction, Value, Variable
from lanemask.ir.opcodes import Op
from lanemask.ir.target import Space

_SEARCH_LIMIT: Final = 24
_DISJOINT_SPACES: Final = (Space.GLOBAL, Space.SHARED, Space.PRIVATE)


class Aliasing:
    def __init__(self) -> None:
        self._objects: dict[Value, Value] = {}

    def may_alias(self, first: Value, second: Value) -> bool:
        memory, other_memory = _memory_of(first), _memory_of(second)
        if memory != other_memory and memory != Space.FLAT and other_memory != Space.FLAT:
            return False
        one, other = self.object_of(first), self.object_of(second)
        return one is other or not (_is_apart(one, other) or _is_apart(other, one))

    def object_of(self, pointer: Value) -> Value:
        """What a pointer is derived from by address arithmetic, casts, phis and selects; itself if that is unclear."""
        found = self._objects.get(pointer)
        if found is None:
            found = self._objects[pointer] = self._search(pointer)
        return found

    def _search(self, pointer: Value) -> Value:
        found: Value | None = None
        seen = [pointer]
        for value in seen:
            sources = [] if value in self._objects else pointer_sources(value)
            if not sources or len(sources) >= _SEARCH_LIMIT:
                sources = []
                origin = self._objects.get(value, value)
                if found is not None and origin is not found:
                    return pointer
                found = origin
            seen += [source for source in sources if source not in seen and not isinstance(source, Undefined)]
            if len(seen) > _SEARCH_LIMIT:
                return pointer
        return pointer if found is None else found


def _memory_of(pointer: Value) -> int:
    space = pointer.type.address_space
    return space if space in _DISJOINT_SPACES else Space.GLOBAL if space == Space.CONSTANT else Space.FLAT


def _is_local_object(value: Value) -> bool:
    """Whether no argument and no global can point into it."""
    if isinstance(value, Argument):
        return value.attributes.has("noalias")
    return isinstance(value, Instruction) and value.opcode == Op.ALLOCA


def _is_apart(one: Value, other: Value) -> bool:
    if _is_local_object(one):
        return isinstance(other, (Argument, Variable)) or _is_local_object(other)
    # Every external variable in shared memory is the same dynamic allocation.
    return isinstance(one, Variable) and isinstance(other, Variable) and one.initializer is not None
