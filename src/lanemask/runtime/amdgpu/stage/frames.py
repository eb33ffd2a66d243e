"""What a function's prologue and epilogue will do, for the stages at which it has none.

They keep to the calling convention, so a caller that relies on more than it promises fails here too.
"""

from lanemask.amdgpu import convention
from lanemask.amdgpu.bit_sets import members, span
from lanemask.amdgpu.convention import BASE_POINTER, FRAME_POINTER, RETURN_ADDRESS, STACK_ALIGNMENT, STACK_POINTER
from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import FIRST_AGPR, FIRST_VGPR, physical, sgpr_class
from lanemask.amdgpu.target import Subtarget, subtarget_of
from lanemask.ir.layout import align_up
from lanemask.mir.frame import StackObject
from lanemask.mir.model import Function, Operand, immediate
from lanemask.runtime.amdgpu.stage.listing import Writer
from lanemask.runtime.amdgpu.stage.steps import DISPLACE, MOVE, RESTORE, SAVE


def stack_scale(target: Subtarget) -> int:
    """The stack pointer counts one lane's bytes with flat scratch, and the whole wave's with a buffer descriptor."""
    return 1 if target.has(Feature.FLAT_SCRATCH) else target.wave_size


class FrameLayout:
    """The offset of each stack object, and the frame's size, in bytes for one lane."""

    def __init__(self, function: Function) -> None:
        frame = function.frame
        self.offsets = {stack_object: stack_object.offset for stack_object in frame.objects + frame.fixed_objects}
        self.size = frame.size
        if not frame.size and not frame.is_finished:
            self._place(function)
        if convention.grows_stack(function):
            self.size = align_up(self.size, STACK_ALIGNMENT)

    def _place(self, function: Function) -> None:
        frame = function.frame
        ends = [fixed.offset + fixed.size for fixed in frame.fixed_objects]
        self.size = start = align_up(
            max([info_of(function).stack_argument_bytes, *ends]), convention.frame_alignment(function)
        )
        for stack_object in sorted(frame.objects, key=lambda stack_object: _local_offset(stack_object) is None):
            local = _local_offset(stack_object)
            offset = align_up(self.size, stack_object.align) if local is None else start + local
            self.offsets[stack_object] = offset
            self.size = max(self.size, align_up(offset + stack_object.size, 4))


def _local_offset(stack_object: StackObject) -> int | None:
    """LLVM packs some objects into a block early, and then reaches one from the address of another."""
    text = str(stack_object.header.get("local-offset", ""))
    return int(text) if text.isdecimal() else None


class Activation:
    """One run of a function: where its stack objects are, and what it gives back to its caller."""

    def __init__(self, function: Function, writer: Writer) -> None:
        self._function = function
        self._writer = writer
        self._layout = FrameLayout(function)
        self._is_implied = not function.frame.is_finished and not info_of(function).is_entry
        self._arguments = self._objects = immediate(0)  # where they start, as one lane's addresses
        self._transfers: list[int] = []  # the lines that save and restore

    def enter(self) -> None:
        if not self._is_implied:
            return
        emit, scale = self._writer.emit, stack_scale(subtarget_of(self._function))
        incoming, frame, top = BASE_POINTER.use(), FRAME_POINTER.use(), STACK_POINTER.use()
        alignment = convention.frame_alignment(self._function) * scale
        shift = immediate(scale.bit_length() - 1)
        self._arguments, self._objects = (self._writer.variable(sgpr_class(1)) for _ in range(2))
        self._transfers.append(len(self._writer.listing.lines))
        emit(SAVE)
        emit(MOVE, incoming, top)
        emit(DISPLACE, frame, top, immediate(alignment - 1))
        emit("S_AND_B32", frame, frame, immediate(-alignment))
        emit("S_LSHR_B32", self._arguments, incoming, shift)
        emit("S_LSHR_B32", self._objects, frame, shift)
        if convention.grows_stack(self._function):
            emit(DISPLACE, top, frame, immediate(self._layout.size * scale))

    def leave(self) -> None:
        if self._is_implied:
            self._transfers.append(len(self._writer.listing.lines))
            self._writer.emit(RESTORE)

    def address_of(self, frame_index: int) -> Operand:
        address = self._writer.temporary(sgpr_class(1))
        offset = self._layout.offsets[self._function.frame.at(frame_index)]
        self._writer.emit(DISPLACE, address, self._objects if frame_index >= 0 else self._arguments, immediate(offset))
        return address

    def finish(self) -> None:
        """Only now are all the virtual registers known. A function that calls may be entered again."""
        if self._transfers:
            saved = _preserved(self._function) + (self._writer.registers if self._function.frame.has_calls else [])
            for index in self._transfers:
                self._writer.listing.lines[index].instruction.operands = saved


def _preserved(function: Function) -> list[Operand]:
    """The physical registers that the function writes, and whose values its caller may rely on."""
    written = {RETURN_ADDRESS, STACK_POINTER, FRAME_POINTER, BASE_POINTER}
    for instruction in function.instructions():
        written.update(operand.register for operand in instruction.operands if operand.is_def)
    units = 0
    for register in written:
        units |= 0 if register.is_virtual or register.number < 0 else span(register.number, register.width)
    vectors = convention.PRESERVED_VECTORS << FIRST_VGPR | convention.PRESERVED_ACCUMULATORS << FIRST_AGPR
    units &= convention.scalars_to_preserve(function) | vectors
    registers = [physical(unit) for unit in members(units)] + info_of(function).whole_wave_registers
    return [register.use() for register in registers]
