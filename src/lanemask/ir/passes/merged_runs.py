"""Finds the runs of adjacent accesses in a group that `merge_accesses` may reorder freely, and rewrites them."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.addresses import align_at, offset_type, split_address
from lanemask.ir.analysis.known_bits import KnownBits
from lanemask.ir.builder import Builder, before
from lanemask.ir.constants import Constant, Undefined
from lanemask.ir.fold import inserted_element
from lanemask.ir.model import Function, Instruction, Metadata, Value, Variable
from lanemask.ir.opcodes import Op
from lanemask.ir.target import Space
from lanemask.ir.types import Type

_WIDEST: Final = 16
_CHAIN_LIMIT: Final = 16
_KEPT_IF_SHARED: Final = ("invariant.load", "nontemporal", "amdgpu.noclobber")


class Access:
    def __init__(self, instruction: Instruction, order: int, offset: int, size: int) -> None:
        self.instruction = instruction
        self.order = order
        self.offset = offset
        self.size = size


class RunMerger:
    def __init__(self, function: Function) -> None:
        self.has_merged = False
        self._layout = function.module.layout
        self._target = function.module.target
        self._known = KnownBits(function)

    def merge(self, group: list[Access]) -> None:
        accesses = sorted(group, key=_offset_of)
        anchor = max(accesses, key=_alignment_of)
        start = 0
        while start < len(accesses):
            run = self._adjacent(accesses, start)
            start += self._merge_prefix(run, anchor) if len(run) > 1 else 1

    def _adjacent(self, accesses: list[Access], start: int) -> list[Access]:
        run = [accesses[start]]
        unit = self._unit(run[0])
        for access in accesses[start + 1 : start + _WIDEST]:
            if access.offset != run[-1].offset + run[-1].size or access.offset + access.size > run[0].offset + _WIDEST:
                break
            if self._unit(access) != unit:
                break
            run.append(access)
        return run

    def _unit(self, access: Access) -> int:
        """The bytes in which it can be put together with others."""
        return 4 if access.size % 4 == 0 else self._layout.store_size(access.instruction.access_type.scalar)

    def _merge_prefix(self, run: list[Access], anchor: Access) -> int:
        """Merge as many as one access can take, and say how many are dealt with."""
        first = run[0].instruction
        space, is_store = first.pointer.type.address_space, first.opcode == Op.STORE
        base = split_address(first.pointer)[0]  # read afresh: it may be a load that has been merged since
        origin, possible = self._origin(base)
        stated = max(first.align, align_at(anchor.instruction.align, abs(run[0].offset - anchor.offset)))
        possible = align_at(possible, abs(run[0].offset))
        align = max(stated, min(possible, self._known.alignment(origin)))
        can_raise = _can_realign(origin)
        while len(run) > 1:
            size = run[-1].offset + run[-1].size - run[0].offset
            wanted = min(possible, 1 << (size - 1).bit_length())
            best = max(align, wanted) if can_raise else align
            if self._target.access_bytes(space, size, best, is_store) == size:
                if best > align:
                    _realign(origin, best)
                self._rewrite(run, base, size, best)
                break
            run.pop()
        return len(run)

    def _origin(self, pointer: Value) -> tuple[Value, int]:
        """Where a chain of address steps starts, and the alignment that the steps keep."""
        align = _WIDEST
        for _ in range(_CHAIN_LIMIT):
            if not isinstance(pointer, Instruction) or pointer.opcode != Op.GEP:
                break
            align = min(align, self._known.alignment(pointer.operands[1]))
            pointer = pointer.operands[0]
        return pointer, align

    def _rewrite(self, run: list[Access], base: Value, size: int, align: int) -> None:
        self.has_merged = True
        is_store = run[0].instruction.opcode == Op.STORE
        build = before((max(run, key=_order_of) if is_store else min(run, key=_order_of)).instruction)
        element = self._element_type(run)
        type = types.vector(element, 8 * size // element.bits)
        offset = Constant(offset_type(self._layout, base.type), run[0].offset)
        pointer = build.offset(base, offset) if offset.bits else base
        if is_store:
            merged = build.store(self._joined(build, run, type), pointer, align)
        else:
            merged = build.load(type, pointer, align)
            for access in run:
                index = 8 * (access.offset - run[0].offset) // element.bits
                access.instruction.replace_uses(self._part(before(access.instruction), merged, index, access))
        merged.metadata = _shared_metadata(run)
        for access in run:
            access.instruction.erase()

    def _element_type(self, run: list[Access]) -> Type:
        scalar = run[0].instruction.access_type.scalar
        for access in run:
            if scalar.is_pointer or access.instruction.access_type.scalar is not scalar:
                return types.integer(8 * self._unit(access))
        # Whole words move as words, so that packed pairs need no taking apart.
        return types.I32 if scalar.bits < 32 and self._unit(run[0]) == 4 else scalar

    def _pieces_type(self, access: Access, element: Type) -> Type:
        count = 8 * access.size // element.bits
        return element if count == 1 else types.vector(element, count)

    def _part(self, build: Builder, merged: Value, start: int, access: Access) -> Value:
        pieces = self._pieces_type(access, merged.type.element)
        value: Value = Undefined(pieces) if pieces.is_vector else build.extract_element(merged, start)
        for index in range(pieces.count):
            value = build.insert_element(value, build.extract_element(merged, start + index), index)
        type = access.instruction.type
        plain = types.integer(8 * access.size) if type.is_pointer else type
        return build.cast(Op.INTTOPTR, build.cast(Op.BITCAST, value, plain), type)

    def _joined(self, build: Builder, run: list[Access], type: Type) -> Value:
        elements: list[Value] = []
        for access in run:
            value = access.instruction.operands[0]
            if value.type.is_pointer:
                value = build.cast(Op.PTRTOINT, value, types.integer(8 * access.size))
            value = build.cast(Op.BITCAST, value, self._pieces_type(access, type.element))
            if not value.type.is_vector:
                elements.append(value)
            for index in range(value.type.count):
                elements.append(inserted_element(value, index) or build.extract_element(value, index))
        joined: Value = Undefined(type)
        for index, element in enumerate(elements):
            joined = build.insert_element(joined, element, index)
        return joined


def _offset_of(access: Access) -> int:
    return access.offset


def _order_of(access: Access) -> int:
    return access.order


def _alignment_of(access: Access) -> int:
    return access.instruction.align


def _can_realign(origin: Value) -> bool:
    if isinstance(origin, Variable):
        is_placed = "absolute_symbol" in origin.metadata or origin.initializer is None
        return origin.type.address_space == Space.SHARED and not is_placed
    return isinstance(origin, Instruction) and origin.opcode == Op.ALLOCA


def _realign(origin: Value, align: int) -> None:
    if isinstance(origin, Variable):
        origin.align = max(origin.align or origin.module.layout.align(origin.value_type), align)
    elif isinstance(origin, Instruction):
        origin.align = max(origin.align, align)


def _shared_metadata(run: list[Access]) -> dict[str, Metadata]:
    return {
        kind: node
        for kind, node in run[0].instruction.metadata.items()
        if kind in _KEPT_IF_SHARED and all(kind in access.instruction.metadata for access in run)
    }
