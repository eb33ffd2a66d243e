"""The instructions that move 32 bits between registers, spill slots and constants, in each file. None changes SCC."""

from typing import Final

from lanemask.amdgpu.allocate.cursor import Cursor
from lanemask.amdgpu.allocate.foreign_copies import lane_move
from lanemask.amdgpu.allocate.parallel_copy import Transfer, sequence
from lanemask.amdgpu.allocate.program import Home, Move, Program, Value
from lanemask.amdgpu.allocate.scratch import scratch_of
from lanemask.amdgpu.convention import frame_base
from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.constants import is_inline_integer
from lanemask.amdgpu.isa.registers import EXEC, physical, sgpr
from lanemask.amdgpu.target import subtarget_of
from lanemask.mir.frame import StackObject
from lanemask.mir.model import Function, Operand, Register, Role, immediate

_FIRST_SLOT: Final = 256  # registers and slots are numbered as one range of places


def write_lane(at: Cursor, source: Operand, holders: list[Register], slot: int, wave_size: int) -> None:
    holder = holders[slot // wave_size]
    at.assign("V_WRITELANE_B32", holder, [source, immediate(slot % wave_size), holder.use()])


def read_lane(at: Cursor, result: Register, holders: list[Register], slot: int, wave_size: int) -> None:
    at.assign("V_READLANE_B32", result, [holders[slot // wave_size].use(), immediate(slot % wave_size)])


def slots_needed(program: Program) -> int:
    """One more than hold values, for the cycles of parallel copies."""
    return program.slot_count + 1 if program.slot_count else 0


class StackSlots:
    """Words of each lane's stack, after all that the frame has so far."""

    def __init__(self, function: Function, count: int, spare_scalar: Register) -> None:
        frame = function.frame
        self.scratch = scratch_of(function)
        self.spare_scalar = spare_scalar
        self.base = frame_base(function)
        self.area = StackObject(4 * count, 4, "spill-slot")
        self.area.offset = frame.size
        self.frame_index = frame.add(self.area)
        frame.size += self.area.size

    def store(self, at: Cursor, register: Register, slot: int) -> None:
        base, offset = self._address(at, slot)
        access = self.scratch.store(at, register, base, offset).accesses[0]
        access.frame_index, access.offset = self.frame_index, 4 * slot

    def load(self, at: Cursor, register: Register, slot: int) -> None:
        base, offset = self._address(at, slot)
        self.scratch.load(at, register, base, offset)

    def _address(self, at: Cursor, slot: int) -> tuple[Register, int]:
        offset = self.area.offset + 4 * slot
        if self.scratch.reaches(offset):
            return self.base, offset
        self.scratch.rebase(at, self.spare_scalar, self.base, offset)
        return self.spare_scalar, 0


class Mover:
    """Each file has a subclass."""

    def __init__(self, program: Program, move_name: str) -> None:
        self.file = program.file
        self.move_name = move_name
        self.cycle_breaker = _FIRST_SLOT + program.slot_count if program.slot_count else self.file.spare

    def emit(self, at: Cursor, moves: list[Move]) -> None:
        sources = {}
        constants = {}
        for move in moves:
            if move.source.home == Home.CONSTANT:
                constants[_place(move.target)] = move.source.location
            else:
                sources[_place(move.target)] = _place(move.source)
        self._transfer_all(at, sequence(sources, self.cycle_breaker))
        self._set_all(at, constants)

    def _register(self, place: int) -> Register:
        return physical(self.file.first_unit + place)

    def _transfer_all(self, at: Cursor, transfers: list[Transfer]) -> None:
        for transfer in transfers:
            self._transfer(at, transfer)

    def _set_all(self, at: Cursor, constants: dict[int, int]) -> None:
        for place, bits in constants.items():
            self._set(at, place, bits)

    def _transfer(self, at: Cursor, transfer: Transfer) -> None:
        target, source = transfer.target, transfer.source
        if transfer.is_swap:
            first, second = self._register(target), self._register(source)
            at.assign("V_SWAP_B32", first, [second.operand(Role.DEF), second.use(), first.use()])
        elif source < _FIRST_SLOT and target < _FIRST_SLOT:
            at.assign(self.move_name, self._register(target), [self._register(source).use()])
        elif source < _FIRST_SLOT:
            self._store(at, self._register(source), target - _FIRST_SLOT)
        elif target < _FIRST_SLOT:
            self._load(at, self._register(target), source - _FIRST_SLOT)
        else:
            self._load(at, self._register(self.file.spare), source - _FIRST_SLOT)
            self._store(at, self._register(self.file.spare), target - _FIRST_SLOT)

    def _set(self, at: Cursor, place: int, bits: int) -> None:
        register = self._register(place if place < _FIRST_SLOT else self.file.spare)
        at.assign(self.move_name, register, [immediate(bits)])
        if place >= _FIRST_SLOT:
            self._store(at, register, place - _FIRST_SLOT)

    def _store(self, at: Cursor, register: Register, slot: int) -> None:
        raise NotImplementedError

    def _load(self, at: Cursor, register: Register, slot: int) -> None:
        raise NotImplementedError


def _place(value: Value) -> int:
    return _FIRST_SLOT + value.location if value.home == Home.SLOT else value.location


class ScalarMover(Mover):
    """A slot is one lane of a VGPR. If those run out, the last VGPR ferries the rest to the first lane's stack."""

    def __init__(self, program: Program, function: Function) -> None:
        super().__init__(program, "S_MOV_B32")
        self.target = subtarget_of(function)
        self.wave_size = self.target.wave_size
        self.holders = info_of(function).whole_wave_registers
        self.lane_count = len(self.holders) * self.wave_size
        self.overflow: StackSlots | None = None
        if slots_needed(program) > self.lane_count:
            self.lane_count -= self.wave_size
            self.overflow = StackSlots(function, slots_needed(program) - self.lane_count, sgpr(self.file.spare))

    def _transfer_all(self, at: Cursor, transfers: list[Transfer]) -> None:
        index = 0
        while index < len(transfers):
            transfer = transfers[index]
            index += 1
            if index < len(transfers) and _are_halves(transfer, transfers[index]):
                at.assign("S_MOV_B64", sgpr(transfer.target & ~1, 2), [sgpr(transfer.source & ~1, 2).use()])
                index += 1
            else:
                self._transfer(at, transfer)

    def _set_all(self, at: Cursor, constants: dict[int, int]) -> None:
        for place, bits in constants.items():
            low, high = constants.get(place & ~1), constants.get(place | 1)
            if place >= _FIRST_SLOT or low is None or not is_inline_integer(low) or high != low >> 32:
                self._set(at, place, bits)
            elif place % 2 == 0:
                at.assign("S_MOV_B64", sgpr(place, 2), [immediate(low)])

    def _store(self, at: Cursor, register: Register, slot: int) -> None:
        write_lane(at, register.use(), self.holders, min(slot, self.lane_count), self.wave_size)
        if self.overflow is not None and slot >= self.lane_count:
            self._run_first_lane_only(at)
            self.overflow.store(at, self.holders[-1], slot - self.lane_count)
            self._restore_lanes(at)

    def _load(self, at: Cursor, register: Register, slot: int) -> None:
        if self.overflow is not None and slot >= self.lane_count:
            self._run_first_lane_only(at)
            self.overflow.load(at, self.holders[-1], slot - self.lane_count)
            self._restore_lanes(at)
        read_lane(at, register, self.holders, min(slot, self.lane_count), self.wave_size)

    def _run_first_lane_only(self, at: Cursor) -> None:
        """`exec` waits in the lanes after the first."""
        for half in range(self.target.mask_width):
            write_lane(at, physical(EXEC.number + half).use(), self.holders, self.lane_count + 1 + half, self.wave_size)
        at.assign(self.target.mask_opcode("S_MOV").name, self.target.exec, [immediate(1)])

    def _restore_lanes(self, at: Cursor) -> None:
        spare = sgpr(self.file.spare)
        for half in range(self.target.mask_width):
            read_lane(at, spare, self.holders, self.lane_count + 1 + half, self.wave_size)
            at.assign("S_MOV_B32", physical(EXEC.number + half), [spare.use()])


def _are_halves(first: Transfer, second: Transfer) -> bool:
    return (
        first.target ^ second.target == 1
        and first.source ^ second.source == 1
        and (first.target ^ first.source) & 1 == 0
        and max(first.target, first.source) < _FIRST_SLOT
    )


class VectorMover(Mover):
    """For VGPRs or AGPRs. The first slots are the registers of `shelf`, and the others words of each lane's stack."""

    def __init__(self, program: Program, function: Function, spare_scalar: Register, shelf: list[Register]) -> None:
        first = physical(program.file.first_unit)
        super().__init__(program, lane_move(first, first))
        self.shelf = shelf
        on_stack = slots_needed(program) - len(shelf)
        self.slots = StackSlots(function, on_stack, spare_scalar) if on_stack > 0 else None

    def _transfer_all(self, at: Cursor, transfers: list[Transfer]) -> None:
        index = 0
        while index < len(transfers):
            transfer = transfers[index]
            count = self._words_in_a_row(transfers, index)
            index += count
            if count == 1:
                self._transfer(at, transfer)
            elif transfer.target >= _FIRST_SLOT:
                self._store(at, physical(self.file.first_unit + transfer.source, count), transfer.target - _FIRST_SLOT)
            else:
                self._load(at, physical(self.file.first_unit + transfer.target, count), transfer.source - _FIRST_SLOT)

    def _words_in_a_row(self, transfers: list[Transfer], index: int) -> int:
        """How many transfers, from this one on, one access to the stack can do."""
        first = transfers[index]
        register, slot = min(first.target, first.source), max(first.target, first.source) - _FIRST_SLOT
        if self.slots is None or register >= _FIRST_SLOT or slot < len(self.shelf) or register % self.file.alignment(2):
            return 1
        count = 1
        for following in transfers[index + 1 : index + min(self.slots.scratch.widest, _FIRST_SLOT - register)]:
            if following.target != first.target + count or following.source != first.source + count:
                break
            count += 1
        return count

    def _store(self, at: Cursor, register: Register, slot: int) -> None:
        if slot < len(self.shelf):
            at.assign(lane_move(self.shelf[slot], register), self.shelf[slot], [register.use()])
        else:
            assert self.slots is not None
            self.slots.store(at, register, slot - len(self.shelf))

    def _load(self, at: Cursor, register: Register, slot: int) -> None:
        if slot < len(self.shelf):
            at.assign(lane_move(register, self.shelf[slot]), register, [self.shelf[slot].use()])
        else:
            assert self.slots is not None
            self.slots.load(at, register, slot - len(self.shelf))
