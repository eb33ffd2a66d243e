"""Finds every access of an alloca, or finds that it cannot be promoted. Nothing is changed here."""

from typing import Final

from lanemask.ir.addresses import split_offset
from lanemask.ir.constants import Constant, is_constant
from lanemask.ir.effects import is_plain_access
from lanemask.ir.intrinsics import MEMORY_TRANSFERS
from lanemask.ir.layout import DataLayout
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Op

_SIZE_LIMIT: Final = 1024  # bytes in one access
_WIDEST_INDEXED: Final = 8  # bytes
_TERM_LIMIT: Final = 64  # variable indices in one address


class Place:
    """A pointer that is `offset` bytes into the alloca, plus each index of `terms` times its stride."""

    def __init__(self, pointer: Value, offset: int, terms: list[tuple[Value, int]]) -> None:
        self.pointer = pointer
        self.offset = offset
        self.terms = terms


class Use:
    """A load, a store, or a copy or fill of known size."""

    def __init__(self, instruction: Instruction, place: Place, size: int) -> None:
        self.instruction = instruction
        self.place = place
        self.size = size


class Uses:
    def __init__(self, alloca: Instruction, size: int) -> None:
        self.alloca = alloca
        self.size = size
        self.accesses: list[Use] = []
        self.markers: list[Instruction] = []  # of its lifetime
        self.indexed_size = 0  # of each access at a variable offset


def find_uses(alloca: Instruction) -> Uses | None:
    module = alloca.block.function.module
    layout = module.layout
    count = alloca.operands[0]
    if not isinstance(count, Constant):
        return None
    uses = Uses(alloca, layout.size(alloca.subject_type) * count.bits)
    places = [Place(alloca, 0, [])]
    transfers: set[Instruction] = set()
    for place in places:
        for user in place.pointer.users():
            if user.opcode == Op.ADDRSPACECAST or user.opcode == Op.BITCAST or user.opcode == Op.GEP:
                if not user.type.is_pointer or len(place.terms) > _TERM_LIMIT:
                    return None
                places.append(_derived(place, user, layout))
            elif user.intrinsic.startswith("llvm.lifetime."):
                uses.markers.append(user)
            else:
                size = _access_size(user, place.pointer, layout)
                if size < 0 or user in transfers or not _record(uses, Use(user, place, size)):
                    return None
                if user.opcode == Op.CALL:
                    transfers.add(user)
    return uses if not uses.indexed_size or _suits_selects(uses, module.target.indexed_cell_limit) else None


def _derived(place: Place, user: Instruction, layout: DataLayout) -> Place:
    if user.opcode != Op.GEP:
        return Place(user, place.offset, place.terms)
    step = split_offset(layout, user)
    return Place(user, place.offset + step.constant, place.terms + step.terms)


def _access_size(user: Instruction, pointer: Value, layout: DataLayout) -> int:
    """-1 for a use that is no access, or that must stay one."""
    if user.opcode == Op.LOAD or (user.opcode == Op.STORE and user.operands[0] is not pointer):
        return layout.store_size(user.access_type) if is_plain_access(user) else -1
    if user.intrinsic in MEMORY_TRANSFERS and is_constant(user.operands[3], 0):
        size = user.operands[2]
        return size.bits if isinstance(size, Constant) else -1
    return -1


def _record(uses: Uses, use: Use) -> bool:
    uses.accesses.append(use)
    place = use.place
    if not place.terms:
        return use.size <= _SIZE_LIMIT and 0 <= place.offset <= uses.size - use.size
    size = use.size
    if use.instruction.opcode == Op.CALL or use.instruction.access_type.is_aggregate:
        return False
    if size == 0 or place.offset % size or uses.indexed_size not in (0, size):
        return False
    uses.indexed_size = size
    return all(stride % size == 0 for _, stride in place.terms)


def _suits_selects(uses: Uses, cell_limit: int) -> bool:
    size = uses.indexed_size
    words = uses.size // size * max(size // 4, 1)  # a narrower element takes a whole one
    if size > _WIDEST_INDEXED or uses.size % size or not 0 < words <= cell_limit:
        return False
    return all(
        use.size % size == 0 and use.place.offset % size == 0 and not _is_aggregate(use) for use in uses.accesses
    )


def _is_aggregate(use: Use) -> bool:
    return use.instruction.opcode != Op.CALL and use.instruction.access_type.is_aggregate
