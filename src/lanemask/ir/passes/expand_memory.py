"""`expand-memory-intrinsics`: turns memcpy, memmove and memset into loads and stores.

Needs nothing. Leaves no call of those intrinsics, since there is no library to call. A short constant length becomes
the widest accesses that the target allows. Any other is a loop over such accesses, then the bytes left over. An
unrolled move loads everything before it stores anything; a looping one runs backwards when the destination is the
higher address. Only the calls are visited.

    call @llvm.memcpy(ptr align 4 %d, ptr align 4 %s, i64 6)   =>   %a = load i32, ptr %s
                                                                    %b = load i16, ptr %s + 4
                                                                    store %a, ptr %d
                                                                    store %b, ptr %d + 4
"""

from typing import Final

from lanemask.ir import types
from lanemask.ir.addresses import advance, align_at, offset_type
from lanemask.ir.constants import Constant, Undefined, splat
from lanemask.ir.intrinsics import MEMORY_TRANSFERS
from lanemask.ir.model import Instruction, Module, Value
from lanemask.ir.opcodes import Flag, Op, Predicate
from lanemask.ir.passes.kinds import ModulePass
from lanemask.ir.passes.legalize.accesses import type_for_bytes
from lanemask.ir.passes.legalize.emitter import Emitter
from lanemask.ir.target import Space
from lanemask.ir.types import Type

_EVERY_BYTE: Final = 0x01010101
_WIDEST: Final = 16
_MAX_UNROLLED_ACCESSES: Final = 32
_MAX_BYTES_IN_FLIGHT: Final = 128  # loaded and not yet stored, which costs registers


def expand_memory_intrinsics(module: Module) -> None:
    for declaration in module.functions():
        if declaration.intrinsic in MEMORY_TRANSFERS:
            for call in declaration.users()[::-1]:  # last first, so that splitting a block moves little
                if call.callee is declaration and not call.is_erased:
                    _Transfer(call).expand()
                    call.erase()


class _Transfer:
    def __init__(self, call: Instruction) -> None:
        self.emit = Emitter(call)
        self.module = call.block.function.module
        self.destination = call.operands[0]
        self.source = call.operands[1]  # for a memset, the byte
        self.length = call.operands[2]
        self.is_fill = not self.source.type.is_pointer
        self.destination_align = max(call.call.argument(0).number("align"), 1)
        self.source_align = max(call.call.argument(1).number("align"), 1)
        volatile = call.operands[3]
        self.flags = Flag.VOLATILE if isinstance(volatile, Constant) and volatile.bits else 0
        self.may_overlap = call.intrinsic == "llvm.memmove" and _may_alias(self.destination.type, self.source.type)
        self.word = self._repeat_byte() if self.is_fill else self.source

    def expand(self) -> None:
        length = self.length
        step = self._access_bytes(_WIDEST, 0)
        if isinstance(length, Constant) and length.bits <= step * _MAX_UNROLLED_ACCESSES:
            self._unroll(0, length.bits)
        elif self.may_overlap:
            self._move(step)
        else:
            self._loop_over_all(step, backwards=False)

    def _access_bytes(self, size: int, offset: int) -> int:
        """Legalisation splits whichever side cannot take the access of the other."""
        target = self.module.target
        space = self.destination.type.address_space
        stored = target.access_bytes(space, size, align_at(self.destination_align, offset), True)
        if self.is_fill:
            return stored
        space = self.source.type.address_space
        return max(stored, target.access_bytes(space, size, align_at(self.source_align, offset), False))

    def _repeat_byte(self) -> Value:
        byte = self.source
        if isinstance(byte, Constant):
            return Constant(types.I32, byte.bits * _EVERY_BYTE)
        return self.emit.multiply(self.emit.resize(byte, types.I32), _EVERY_BYTE)

    def _fill_value(self, type: Type) -> Value:
        word = self.word
        if isinstance(word, Constant):
            return splat(type, word.bits)
        if not type.is_vector:
            return self.emit.resize(word, type)
        vector: Value = Undefined(type)
        for index in range(type.count):
            vector = self.emit.insert_element(vector, word, index)
        return vector

    def _load(self, size: int, pointer: Value, align: int) -> Value:
        load = self.emit.load(type_for_bytes(size), pointer, align)
        load.flags = self.flags
        return load

    def _store(self, value: Value, pointer: Value, align: int) -> None:
        self.emit.store(value, pointer, align).flags = self.flags

    def _unroll(self, start: int, end: int) -> None:
        while start < end:
            values: list[tuple[int, Value]] = []
            limit = end if self.may_overlap else min(end, start + _MAX_BYTES_IN_FLIGHT)
            while start < limit:
                size = self._access_bytes(min(end - start, _WIDEST), start)
                if self.is_fill:
                    value = self._fill_value(type_for_bytes(size))
                else:
                    value = self._load(size, advance(self.emit, self.source, start), align_at(self.source_align, start))
                values.append((start, value))
                start += size
            for offset, value in values:
                pointer = advance(self.emit, self.destination, offset)
                self._store(value, pointer, align_at(self.destination_align, offset))

    def _move(self, step: int) -> None:
        emit = self.emit
        destination, source = self.destination, self.source
        if destination.type is not source.type:
            destination = emit.cast(Op.ADDRSPACECAST, destination, types.PTR)
            source = emit.cast(Op.ADDRSPACECAST, source, types.PTR)
        is_upwards = emit.compare(Predicate.UGT, destination, source)
        for backwards in (True, False):
            outer = self._begin_if(is_upwards if backwards else self.emit.xor(is_upwards, 1), "memmove")
            self._loop_over_all(step, backwards)
            self.emit = Emitter(outer)

    def _begin_if(self, condition: Value, name: str) -> Instruction:
        """Write in a guarded block, in which loops may nest. Returns the instruction to go on before afterwards."""
        outer = self.emit.replaced
        self.emit.begin_if(condition, name)
        self.emit = Emitter(self.emit.jump(outer.block))
        return outer

    def _loop_over_all(self, step: int, backwards: bool) -> None:
        length = self.length
        type = self._counter_type()
        if isinstance(length, Constant):
            whole = length.bits & -step
            if backwards:
                self._unroll(whole, length.bits)
            self._loop(Constant(type, 0), Constant(type, whole), step, backwards)
            if not backwards:
                self._unroll(whole, length.bits)
            return
        length = self.emit.resize(length, type)
        middle = length if step == 1 else self.emit.and_(length, -step)
        if backwards and step > 1:
            self._guarded_loop(middle, length, 1, backwards)
        self._guarded_loop(Constant(type, 0), middle, step, backwards)
        if not backwards and step > 1:
            self._guarded_loop(middle, length, 1, backwards)

    def _counter_type(self) -> Type:
        """32 bits where the length or an address space leaves no room for more."""
        length = self.length
        bits = length.bits.bit_length() if isinstance(length, Constant) else length.type.bits
        for pointer in [self.destination] if self.is_fill else [self.destination, self.source]:
            bits = min(bits, offset_type(self.module.layout, pointer.type).bits)
        return types.I32 if bits <= 32 else types.I64

    def _guarded_loop(self, start: Value, end: Value, step: int, backwards: bool) -> None:
        outer = self._begin_if(self.emit.compare(Predicate.NE, start, end), "transfer")
        self._loop(start, end, step, backwards)
        self.emit = Emitter(outer)

    def _loop(self, start: Value, end: Value, step: int, backwards: bool) -> None:
        """Over the offsets from `start` up to `end`, of which there is at least one."""
        emit = self.emit
        filler = self._fill_value(type_for_bytes(step)) if self.is_fill else None
        entry = emit.begin_loop("transfer.loop")
        counter = emit.loop_variable(end if backwards else start, entry)
        following = emit.add(counter, -step if backwards else step)
        offset = following if backwards else counter
        value = filler or self._load(step, self._at(self.source, offset), min(self.source_align, step))
        self._store(value, self._at(self.destination, offset), min(self.destination_align, step))
        counter.add_incoming(following, emit.block)
        emit.end_loop(emit.compare(Predicate.NE, following, start if backwards else end))

    def _at(self, pointer: Value, offset: Value) -> Value:
        index = self.emit.resize(offset, offset_type(self.module.layout, pointer.type))
        return self.emit.offset(pointer, index, Flag.INBOUNDS | Flag.NUSW | Flag.NUW)


def _may_alias(first: Type, second: Type) -> bool:
    """Shared and private memory overlap only with themselves and with flat addresses."""
    if first is second or first is types.PTR or second is types.PTR:
        return True
    separate = (Space.SHARED, Space.PRIVATE)
    return first.address_space not in separate and second.address_space not in separate


EXPAND_MEMORY: Final = ModulePass("expand-memory-intrinsics", expand_memory_intrinsics)
