"""Cuts an alloca into cells, and rewrites each of its accesses as reads and writes of whole cells."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.addresses import advance, align_at, split_offset
from lanemask.ir.builder import Builder, before
from lanemask.ir.constants import Constant, Undefined
from lanemask.ir.fold import inserted_member
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Op, Predicate
from lanemask.ir.passes.promote.ssa import Variables
from lanemask.ir.passes.promote.uses import Use, Uses
from lanemask.ir.types import Type

_WORD: Final = 4


class Cells:
    """Cell `n` holds the bytes from `cuts[n]` to `cuts[n + 1]`."""

    def __init__(self, uses: Uses, variables: Variables) -> None:
        self._uses = uses
        self._variables = variables
        self._layout = uses.alloca.block.function.module.layout
        self._hints: dict[int, Type] = {}  # the best type that is accessed at an offset
        self._cuts: list[int] = []
        self._cell_at: dict[int, int] = {}  # by its first byte
        self._cell_types: list[Type] = []  # void until it is asked for
        self._variable_of: list[int] = []  # by cell; -1 until it is accessed

    def rewrite(self) -> None:
        for marker in self._uses.markers:
            marker.erase()
        if self._is_one_scalar():
            variable = self._variables.add(self._uses.accesses[0].instruction.access_type)
            for use in self._uses.accesses:
                self._variables.attach(use.instruction, variable)
            return
        self._cut()
        for use in self._uses.accesses:
            instruction = use.instruction
            build = before(instruction)
            if use.place.terms:
                self._rewrite_indexed(build, use)
            elif instruction.opcode == Op.LOAD:
                instruction.replace_uses(self._read(build, instruction.type, use.place.offset))
            elif instruction.opcode == Op.STORE:
                self._write(build, instruction.operands[0], use.place.offset)
            else:
                self._rewrite_transfer(build, use)
            instruction.erase()

    def _is_one_scalar(self) -> bool:
        type = self._uses.alloca.subject_type
        for use in self._uses.accesses:
            if use.instruction.opcode == Op.CALL or use.instruction.access_type is not type:
                return False
            if use.place.offset or use.place.terms:
                return False
        return not type.is_aggregate and len(self._uses.accesses) > 0

    def _cut(self) -> None:
        uses = self._uses
        cuts = set(range(0, uses.size + 1, uses.indexed_size)) if uses.indexed_size else set[int]()
        transfers = []
        for use in uses.accesses:
            if use.instruction.opcode == Op.CALL:
                cuts.update((use.place.offset, use.place.offset + use.size))
                transfers.append(use)
            elif use.place.terms:
                for offset in range(0, uses.size, use.size):
                    self._note(use.instruction.access_type, offset, cuts)
            else:
                self._note(use.instruction.access_type, use.place.offset, cuts)
        if transfers and not uses.indexed_size:
            self._cut_untyped(transfers, cuts)
        self._cuts = sorted(cuts)
        self._cell_at = {offset: cell for cell, offset in enumerate(self._cuts)}
        self._cell_types = [types.VOID] * len(self._cuts)
        self._variable_of = [-1] * len(self._cuts)

    def _cut_untyped(self, transfers: list[Use], cuts: set[int]) -> None:
        """Bytes that are only copied move as words."""
        typed = {
            byte
            for offset, type in self._hints.items()
            for byte in range(offset, offset + self._layout.store_size(type))
        }
        for transfer in transfers:
            start, end = transfer.place.offset, transfer.place.offset + transfer.size
            cuts.update([byte for byte in range(start + -start % _WORD, end, _WORD) if byte not in typed])

    def _note(self, type: Type, offset: int, cuts: set[int]) -> None:
        if type.is_aggregate:
            for index in range(self._member_count(type)):
                self._note(type.member(index), offset + self._layout.member_offset(type, index), cuts)
            return
        size = self._layout.store_size(type)
        known = self._hints.get(offset)
        if known is type:
            return
        cuts.add(offset)
        cuts.add(offset + size)
        if (
            known is None
            or size < self._layout.store_size(known)
            or (type.is_pointer and size == self._layout.store_size(known))
        ):
            self._hints[offset] = type

    def _member_count(self, aggregate: Type) -> int:
        """None of one without bytes, which may have any number."""
        return aggregate.member_count if self._layout.size(aggregate) else 0

    def _cell_type(self, cell: int) -> Type:
        if self._cell_types[cell] is types.VOID:
            self._cell_types[cell] = self._best_type(cell)
        return self._cell_types[cell]

    def _best_type(self, cell: int) -> Type:
        size = self._cuts[cell + 1] - self._cuts[cell]
        hint = self._hints.get(self._cuts[cell], types.VOID)
        if self._layout.bits(hint) == 8 * size:
            return hint
        return hint.scalar if self._layout.bits(hint.scalar) == 8 * size else types.integer(8 * size)

    def _variable(self, cell: int) -> int:
        if self._variable_of[cell] < 0:
            self._variable_of[cell] = self._variables.add(self._cell_type(cell))
        return self._variable_of[cell]

    def _read_cell(self, build: Builder, cell: int) -> Value:
        load = build.load(self._cell_type(cell), self._uses.alloca, 1)
        self._variables.attach(load, self._variable(cell))
        return load

    def _write_cell(self, build: Builder, value: Value, cell: int) -> None:
        store = build.store(self._convert(build, value, self._cell_type(cell)), self._uses.alloca, 1)
        self._variables.attach(store, self._variable(cell))

    def _covered(self, offset: int, size: int) -> list[int]:
        """Every access begins and ends at a cut."""
        return [cell for cell in range(self._cell_at[offset], self._cell_at[offset + size])]  # noqa: C416

    def _has_a_cell_per_element(self, type: Type, cells: list[int]) -> bool:
        bits = self._layout.bits(type.scalar)
        return len(cells) == type.count and all(8 * (self._cuts[cell + 1] - self._cuts[cell]) == bits for cell in cells)

    def _read(self, build: Builder, type: Type, offset: int) -> Value:
        value: Value = Undefined(type)
        if type.is_aggregate:
            for index in range(self._member_count(type)):
                member = self._read(build, type.member(index), offset + self._layout.member_offset(type, index))
                value = build.insert_value(value, member, index)
            return value
        size = self._layout.store_size(type)
        cells = self._covered(offset, size)
        if len(cells) == 1:
            return self._convert(build, self._read_cell(build, cells[0]), type)
        if self._has_a_cell_per_element(type, cells):
            for index, cell in enumerate(cells):
                element = self._convert(build, self._read_cell(build, cell), type.element)
                value = build.insert_element(value, element, index)
            return value
        wide = types.integer(8 * size)
        for cell in cells:
            # Bytes that were never written must not spoil the others.
            frozen = build.emit(Op.FREEZE, self._cell_type(cell), [self._read_cell(build, cell)])
            part = self._convert(build, frozen, wide)
            shift = 8 * (self._cuts[cell] - offset)
            value = build.binary(Op.OR, value, build.with_constant(Op.SHL, part, shift)) if shift else part
        return self._convert(build, value, type)

    def _write(self, build: Builder, value: Value, offset: int) -> None:
        type = value.type
        if type.is_aggregate:
            for index in range(self._member_count(type)):
                member = inserted_member(value, [index]) or build.extract_value(value, index)
                self._write(build, member, offset + self._layout.member_offset(type, index))
            return
        size = self._layout.store_size(type)
        cells = self._covered(offset, size)
        if len(cells) == 1:
            self._write_cell(build, value, cells[0])
        elif self._has_a_cell_per_element(type, cells):
            for index, cell in enumerate(cells):
                self._write_cell(build, build.extract_element(value, index), cell)
        else:
            if type.is_vector:
                value = build.emit(Op.FREEZE, type, [value])
            wide = self._convert(build, value, types.integer(8 * size))
            for cell in cells:
                shift = 8 * (self._cuts[cell] - offset)
                self._write_cell(build, build.with_constant(Op.LSHR, wide, shift) if shift else wide, cell)

    def _convert(self, build: Builder, value: Value, type: Type) -> Value:
        """The same low bits in another type."""
        if value.type is type:
            return value
        if isinstance(value, Undefined):
            return Undefined(type, value.is_poison)
        if isinstance(value, Constant) and not type.is_vector and (value.bits == 0 or not type.is_pointer):
            return Constant(type, value.bits)
        if value.type.scalar.is_pointer:
            value = build.cast(Op.PTRTOINT, value, self._as_integers(value.type))
        plain = self._as_integers(type) if type.scalar.is_pointer else type
        if self._layout.bits(value.type) != self._layout.bits(type):
            value = build.cast(Op.BITCAST, value, types.integer(self._layout.bits(value.type)))
            value = build.resize(value, types.integer(self._layout.bits(type)))
        return build.cast(Op.INTTOPTR, build.cast(Op.BITCAST, value, plain), type)

    def _as_integers(self, type: Type) -> Type:
        return type.with_scalar(types.integer(self._layout.bits(type.scalar)))

    def _rewrite_transfer(self, build: Builder, use: Use) -> None:
        call = use.instruction
        is_written = call.operands[0] is use.place.pointer
        other = 1 if is_written else 0
        align = max(call.call.argument(other).number("align"), 1)
        for cell in self._covered(use.place.offset, use.size):
            offset = self._cuts[cell] - use.place.offset
            if call.intrinsic.startswith("llvm.memset"):
                self._write_cell(build, self._repeated(build, call.operands[1], cell), cell)
                continue
            pointer = advance(build, call.operands[other], offset)
            if is_written:
                self._write_cell(build, build.load(self._cell_type(cell), pointer, align_at(align, offset)), cell)
            else:
                build.store(self._read_cell(build, cell), pointer, align_at(align, offset))

    def _repeated(self, build: Builder, byte: Value, cell: int) -> Value:
        type = types.integer(8 * (self._cuts[cell + 1] - self._cuts[cell]))
        ones = ((1 << type.bits) - 1) // 255
        if isinstance(byte, Constant):
            return Constant(type, byte.bits * ones)
        return build.with_constant(Op.MUL, build.resize(byte, type), ones)

    def _rewrite_indexed(self, build: Builder, use: Use) -> None:
        """An index outside the array is undefined, so a load gives the first cell for it, and a store does nothing."""
        access = use.instruction
        index = _cell_index(build, access.pointer, use.size, self._uses.alloca)
        first = use.place.offset // use.size
        loaded: Value | None = None
        for cell in range(len(self._cuts) - 1):
            value = self._convert(build, self._read_cell(build, cell), access.access_type)
            is_chosen = build.compare(Predicate.EQ, index, Constant(types.I32, cell - first))
            if access.opcode == Op.STORE:
                self._write_cell(build, build.select(is_chosen, access.operands[0], value), cell)
            else:
                loaded = value if loaded is None else build.select(is_chosen, value, loaded)
        if loaded is not None:
            access.replace_uses(loaded)


def _cell_index(build: Builder, pointer: Value, size: int, alloca: Instruction) -> Value:
    """The variable part of an address, in cells. It is read afresh, since rewriting may have replaced an index."""
    total: Value | None = None
    layout = alloca.block.function.module.layout
    while pointer is not alloca:
        assert isinstance(pointer, Instruction)
        if pointer.opcode == Op.GEP:
            for index, stride in split_offset(layout, pointer).terms:
                term = build.resize(index, types.I32, is_signed=True)
                term = term if stride == size else build.with_constant(Op.MUL, term, stride // size)
                total = term if total is None else build.binary(Op.ADD, total, term)
        pointer = pointer.operands[0]
    assert total is not None
    return total
