"""`prologepilog`: a kernel sets up its stack, and a function saves and restores what its caller relies on.

Needs physical registers. Leaves no call-frame pseudo and no SI_RETURN, and the frame's final size. Registers are
saved after the objects and spill slots, addressed from the incoming stack pointer; SGPRs go to the lanes of a VGPR,
which is itself saved with every lane on. `vcc` is free at both ends of a function, and keeps `exec` meanwhile. Linear.

    SI_RETURN             $sgpr32 = S_MOV_B32 $sgpr33
                          $vgpr40 = BUFFER_LOAD_DWORD_OFFSET $sgpr0_sgpr1_sgpr2_sgpr3, $sgpr32, 0, 0, 0
                          S_SETPC_B64_return $sgpr30_sgpr31
"""

from typing import Final

from lanemask.amdgpu.allocate.clobbers import Clobbers, calls_in
from lanemask.amdgpu.allocate.cursor import Cursor
from lanemask.amdgpu.allocate.movers import read_lane, write_lane
from lanemask.amdgpu.allocate.scratch import scratch_of
from lanemask.amdgpu.bit_sets import members, span
from lanemask.amdgpu.convention import (
    ALL_SCALARS,
    BASE_POINTER,
    FRAME_POINTER,
    PRESERVED_ACCUMULATORS,
    PRESERVED_SCALARS,
    PRESERVED_VECTORS,
    RETURN_ADDRESS,
    STACK_ALIGNMENT,
    STACK_POINTER,
    frame_alignment,
    frame_base,
    grows_stack,
    is_realigned,
    scalars_to_preserve,
)
from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import FIRST_AGPR, FIRST_VGPR, agpr, sgpr, vgpr
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.ir.layout import align_up
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Block, Function, Kind, Register, Role, immediate


def _erase_call_frames(function: Function) -> int:
    """Arguments go just above the stack pointer, which stays where it is. Returns the most bytes that they take."""
    if not function.frame.has_calls:
        return 0
    up, down = opcode("ADJCALLSTACKUP"), opcode("ADJCALLSTACKDOWN")
    most = 0
    for instruction in function.instructions():
        if instruction.opcode is up or instruction.opcode is down:
            most = max(most, instruction.operands[0].value)
            instruction.erase()
    return most


def _add_live_ins(block: Block, registers: list[Register]) -> None:
    known = block.live_ins
    block.live_ins = known + [new for new in registers if not any(new.overlaps(old) for old in known)]


def _finish_kernel(function: Function, argument_bytes: int) -> None:
    frame = function.frame
    has_stack_pointer = grows_stack(function)
    if frame.size == 0 and not has_stack_pointer:
        return
    scratch = scratch_of(function)
    entry = function.blocks[0]
    at = Cursor(entry, entry.first)
    scratch.set_up(at)
    if not scratch.target.has(Feature.ARCHITECTED_SCRATCH):
        _add_live_ins(entry, list(info_of(function).inputs.values()))
    if has_stack_pointer:
        frame.size = align_up(frame.size + argument_bytes, STACK_ALIGNMENT)
        at.assign("S_MOV_B32", STACK_POINTER, [immediate(frame.size * scratch.scale)])


class _CalleeFrame:
    def __init__(self, function: Function, argument_bytes: int) -> None:
        info, frame = info_of(function), function.frame
        self.function = function
        self.target = subtarget_of(function)
        self.has_frame_pointer = frame_base(function) is FRAME_POINTER
        self.is_realigned = is_realigned(function)
        named, written = _registers_in_use(function)
        if self.has_frame_pointer:
            written |= 1 << FRAME_POINTER.number
        if self.is_realigned:
            written |= 1 << BASE_POINTER.number
        if frame.has_calls:
            written |= ALL_SCALARS & ~PRESERVED_SCALARS
        saved = written & scalars_to_preserve(function) & ~(1 << STACK_POINTER.number)
        self.scalars = [sgpr(number) for number in members(saved)]
        holder_count = align_up(len(self.scalars), self.target.wave_size) // self.target.wave_size
        free = members(Clobbers().preserved_by_all(calls_in(function)) & ~(named >> FIRST_VGPR))
        if len(free) < holder_count:
            raise function.source.error(
                f"@{function.name} needs {holder_count} VGPRs to save its caller's SGPRs in, and has {len(free)} free"
            )
        self.holders = [vgpr(number) for number in free[:holder_count]]
        self.whole = info.whole_wave_registers = info.whole_wave_registers + self.holders
        preserved = [vgpr(number) for number in members(written >> FIRST_VGPR & PRESERVED_VECTORS)]
        preserved += [agpr(number) for number in members(written >> FIRST_AGPR & PRESERVED_ACCUMULATORS)]
        self.vectors = [register for register in preserved if register not in self.whole]
        self.save_start = frame.size + (frame_alignment(function) if self.is_realigned else 0)
        frame.size = self.save_start + 4 * (len(self.whole) + len(self.vectors))
        if self.has_frame_pointer:
            frame.size = align_up(frame.size + argument_bytes, STACK_ALIGNMENT)

    def finish(self) -> None:
        blocks = self.function.blocks
        self._enter(Cursor(blocks[0], blocks[0].first))
        _add_live_ins(blocks[0], self.scalars + self.vectors)
        for block in blocks:
            _add_live_ins(block, [RETURN_ADDRESS, *self.holders])
            last = block.last
            if last is not None and last.opcode is opcode("SI_RETURN"):
                self._leave(Cursor(block, last))
                last.rewrite(opcode("S_SETPC_B64_return"), [RETURN_ADDRESS.use(), *last.operands])

    def _enter(self, at: Cursor) -> None:
        self._transfer_vectors(at, is_saving=True)
        for slot, register in enumerate(self.scalars):
            write_lane(at, register.use(), self.holders, slot, self.target.wave_size)
        if not self.has_frame_pointer:
            return
        scale = scratch_of(self.function).scale
        if self.is_realigned:
            alignment = frame_alignment(self.function) * scale
            at.assign("S_MOV_B32", BASE_POINTER, [STACK_POINTER.use()])
            at.assign("S_ADD_I32", FRAME_POINTER, [STACK_POINTER.use(), immediate(alignment - scale)])
            at.assign("S_AND_B32", FRAME_POINTER, [FRAME_POINTER.use(), immediate(-alignment)])
        else:
            at.assign("S_MOV_B32", FRAME_POINTER, [STACK_POINTER.use()])
        _move_stack_pointer(at, self.function.frame.size * scale)

    def _leave(self, at: Cursor) -> None:
        if self.has_frame_pointer:
            at.assign("S_MOV_B32", STACK_POINTER, [(BASE_POINTER if self.is_realigned else FRAME_POINTER).use()])
        for slot, register in enumerate(self.scalars):
            read_lane(at, register, self.holders, slot, self.target.wave_size)
        self._transfer_vectors(at, is_saving=False)

    def _transfer_vectors(self, at: Cursor, is_saving: bool) -> None:
        if not self.vectors and not self.whole:
            return
        target, scratch = self.target, scratch_of(self.function)
        registers = self.vectors + self.whole
        detour = 0 if scratch.reaches(self.save_start + 4 * len(registers)) else self.save_start
        _move_stack_pointer(at, detour * scratch.scale)
        for index, register in enumerate(registers):
            if index == len(self.vectors):
                at.assign(target.mask_opcode("S_OR_SAVEEXEC").name, target.vcc, [immediate(-1)])
            offset = self.save_start - detour + 4 * index
            if is_saving:
                scratch.store(at, register, STACK_POINTER, offset)
            else:
                scratch.load(at, register, STACK_POINTER, offset)
        if self.whole:
            at.assign(target.mask_opcode("S_MOV").name, target.exec, [target.vcc.use()])
        _move_stack_pointer(at, -detour * scratch.scale)


def _move_stack_pointer(at: Cursor, distance: int) -> None:
    if distance:
        at.assign("S_ADD_I32", STACK_POINTER, [STACK_POINTER.use(), immediate(distance)])


def _registers_in_use(function: Function) -> tuple[int, int]:
    """The units that any instruction names, and those that any writes."""
    flags: dict[Register, int] = {}
    for instruction in function.instructions():
        for operand in instruction.operands:
            if operand.kind == Kind.REGISTER and operand.register.number >= 0:
                flags[operand.register] = flags.get(operand.register, 0) | operand.flags
    named = written = 0
    for register, seen in flags.items():
        named |= span(register.number, register.width)
        if seen & Role.DEF:
            written |= span(register.number, register.width)
    return named, written


def finish_frame(function: Function) -> None:
    argument_bytes = _erase_call_frames(function)
    if info_of(function).is_entry:
        _finish_kernel(function, argument_bytes)
    else:
        _CalleeFrame(function, argument_bytes).finish()
    function.frame.is_finished = True


FINISH_FRAME: Final = MachinePass("prologepilog", finish_frame, needs=Form.ALLOCATED | Form.MOVABLE)
