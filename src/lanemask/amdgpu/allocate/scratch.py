"""How a lane reaches its stack: by `scratch_*` instructions, or through a buffer descriptor."""

from typing import Final

from lanemask.amdgpu.abi import MERGED_SHADERS
from lanemask.amdgpu.allocate.cursor import Cursor
from lanemask.amdgpu.attributes import attribute_integer
from lanemask.amdgpu.convention import SCRATCH_DESCRIPTOR
from lanemask.amdgpu.function_info import Input, info_of
from lanemask.amdgpu.isa.constants import hardware_field, signed
from lanemask.amdgpu.isa.opcodes import Unit, unit_of
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.isa.registers import SCC, sgpr, vgpr_class
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.target import subtarget_of
from lanemask.ir.target import Space
from lanemask.mir.frame import Access, MemoryAccess
from lanemask.mir.model import (
    NO_REGISTER,
    Block,
    Function,
    Instruction,
    Kind,
    Operand,
    Register,
    immediate,
    symbolic,
)

_WHOLE_FLAT_SCRATCH_LOW: Final = signed(hardware_field(20, 32), 16)  # the high half is the next register
_NEAR_THE_CODE: Final = 0xFFFFFFFF
_SWIZZLED_WORDS: Final = 0x31C16000  # a scratch descriptor's last word, for 32 lanes
_STRIDE_OF_64: Final = 21  # the bit of that word


class Scratch:
    """Offsets are in bytes for one lane, from a base register or, with NO_REGISTER, from 0."""

    def __init__(self, function: Function, unit: int, scale: int) -> None:
        self.function = function
        self.target = subtarget_of(function)
        self.unit = unit
        self.widest = 4 if unit == Unit.SCRATCH else 1  # words in one access
        self.scale = scale  # of the stack registers
        self.limit = (1 << 29) // self.target.wave_size  # on a frame's size
        self._scc_is_live_before: dict[Block, set[Instruction]] = {}

    def reaches(self, offset: int) -> bool:
        return offset >= 0 and self.target.fits_offset(self.unit, offset)

    def store(self, at: Cursor, register: Register, base: Register, offset: int) -> Instruction:
        store = at.emit(
            self._opcode_name("STORE" + _size_name(register), base), [register.use(), *self._address(base, offset)]
        )
        store.accesses = [MemoryAccess(Access.STORE, 4 * register.width, 4, Space.PRIVATE)]
        return store

    def load(self, at: Cursor, register: Register, base: Register, offset: int) -> None:
        load = at.assign(self._opcode_name("LOAD" + _size_name(register), base), register, self._address(base, offset))
        load.accesses = [MemoryAccess(Access.LOAD, 4 * register.width, 4, Space.PRIVATE)]

    def rebase(self, at: Cursor, result: Register, base: Register, offset: int) -> None:
        """Set `result` to a base that lies `offset` further on. A live SCC rides in the sum's lowest bit."""
        distance = immediate(offset * self.scale)
        if base is NO_REGISTER:
            at.assign("S_MOV_B32", result, [distance])
        elif not self._is_scc_live(at):
            at.assign("S_ADD_I32", result, [base.use(), distance])
        else:
            at.assign("S_ADDC_U32", result, [base.use(), distance])
            at.emit("S_BITCMP1_B32", [result.use(), immediate(0)])
            at.assign("S_BITSET0_B32", result, [immediate(0), result.use()])

    def _is_scc_live(self, at: Cursor) -> bool:
        live_before = self._scc_is_live_before.get(at.block)
        if live_before is None:
            live_before = self._scc_is_live_before[at.block] = set()
            is_live = any(SCC in successor.live_ins for successor in at.block.successors)
            for instruction in reversed(at.block.instructions()):
                is_live = instruction.reads(SCC) or (is_live and not instruction.writes(SCC))
                if is_live:
                    live_before.add(instruction)
        return at.before in live_before

    def address_object(self, access: Instruction, index: int, base: Register, offset: int) -> bool:
        """Make an access reach the object at `offset`, if the frame index at `index` can go without a trace."""
        raise NotImplementedError

    def set_up(self, at: Cursor) -> None:
        """A kernel is given the scratch memory of the whole dispatch, and its wave's offset in it."""
        raise NotImplementedError

    def _opcode_name(self, access: str, base: Register) -> str:
        raise NotImplementedError

    def _address(self, base: Register, offset: int) -> list[Operand]:
        raise NotImplementedError


class _FlatScratch(Scratch):
    """The stack registers count the bytes of one lane."""

    def __init__(self, function: Function) -> None:
        super().__init__(function, Unit.SCRATCH, 1)
        if not self.target.has(Feature.GFX10_3_INSTRUCTIONS) and not self.target.has(Feature.GFX940_INSTRUCTIONS):
            raise function.source.error(f"flat scratch on {self.target.processor} is not supported")

    def address_object(self, access: Instruction, index: int, base: Register, offset: int) -> bool:
        indices = access.opcode.indices
        if unit_of(access) != Unit.SCRATCH or indices.get("saddr") != index:
            return False
        total = offset + access.named("offset").value
        if not self.reaches(total):
            return False
        operands = access.operands.copy()
        operands[indices["offset"]] = immediate(total)
        name = access.opcode.name
        if base is NO_REGISTER:
            del operands[index]
            name = name.replace("_SADDR", "_ST").replace("_SVS", "")
        else:
            operands[index] = base.use()
        access.rewrite(opcode(name), operands)
        return True

    def set_up(self, at: Cursor) -> None:
        if self.target.has(Feature.ARCHITECTED_SCRATCH):
            return
        inputs = info_of(self.function).inputs
        if Input.FLAT_SCRATCH_INIT not in inputs or Input.SCRATCH_WAVE_OFFSET not in inputs:
            raise self.function.source.error("flat scratch without a preloaded base and wave offset is not supported")
        _set_flat_scratch(at, inputs[Input.FLAT_SCRATCH_INIT], inputs[Input.SCRATCH_WAVE_OFFSET])

    def _opcode_name(self, access: str, base: Register) -> str:
        return f"SCRATCH_{access}_{'ST' if base is NO_REGISTER else 'SADDR'}"

    def _address(self, base: Register, offset: int) -> list[Operand]:
        fields = [immediate(offset), immediate(0)]
        return fields if base is NO_REGISTER else [base.use(), *fields]


class _BufferScratch(Scratch):
    """A buffer instruction's scalar offset counts the bytes of a whole wave, and so do the stack registers."""

    def __init__(self, function: Function) -> None:
        super().__init__(function, Unit.MUBUF, subtarget_of(function).wave_size)

    def address_object(self, access: Instruction, index: int, base: Register, offset: int) -> bool:
        indices = access.opcode.indices
        if unit_of(access) != Unit.MUBUF or indices.get("vaddr") != index:
            return False
        if not access.named("soffset").same_as(immediate(0)):
            raise access.error("an access to a stack object with a scalar offset is not supported")
        operands = access.operands.copy()
        operands[indices["soffset"]] = _base_operand(base)
        total = offset + access.named("offset").value
        if self.reaches(total):
            operands[indices["offset"]] = immediate(total)
            del operands[indices["vaddr"]]
            access.rewrite(opcode(access.opcode.name.replace("_OFFEN", "_OFFSET")), operands)
        else:
            address = self.function.new_register(vgpr_class(1))
            Cursor(access.block, access).assign("V_MOV_B32_e32", address, [immediate(offset)])
            operands[indices["vaddr"]] = address.use()
            access.rewrite(access.opcode, operands)
        return True

    def set_up(self, at: Cursor) -> None:
        info = info_of(self.function)
        inputs = info.inputs
        wave_offset = inputs.get(Input.SCRATCH_WAVE_OFFSET)
        is_preloaded = inputs.get(Input.PRIVATE_SEGMENT_BUFFER) is SCRATCH_DESCRIPTOR
        if wave_offset is None or not (is_preloaded or info.builds_descriptor):
            raise self.function.source.error("a stack without a preloaded descriptor and wave offset is not supported")
        if info.builds_descriptor and is_preloaded:
            for half in (0, 2):
                at.assign("S_MOV_B64", sgpr(info.scratch_descriptor.number + half, 2), [sgpr(half, 2).use()])
        elif info.builds_descriptor:
            (self._load_descriptor if self.target.is_pal else self._link_descriptor)(at, info.scratch_descriptor)
        flat = inputs.get(Input.FLAT_SCRATCH_INIT)
        if flat is not None:
            _set_flat_scratch(at, flat, wave_offset)
        _add_to_pair(at, info.scratch_descriptor, wave_offset)

    def _load_descriptor(self, at: Cursor, descriptor: Register) -> None:
        """PAL keeps it in a table, and passes the low half of that table's address. It is written for waves of 64."""
        source = self.function.source
        table, last = sgpr(descriptor.number, 2), sgpr(descriptor.number + 3)
        high = attribute_integer(source, "amdgpu-git-ptr-high", _NEAR_THE_CODE)
        if high == _NEAR_THE_CODE:
            at.assign("S_GETPC_B64", table, [])
        else:
            at.assign("S_MOV_B32", sgpr(table.number + 1), [immediate(signed(high, 32))])
        low = sgpr(8 if source.convention in MERGED_SHADERS else 0)
        if not any(low.overlaps(other) for other in at.block.live_ins):
            at.block.live_ins = [*at.block.live_ins, low]
        at.assign("S_MOV_B32", sgpr(table.number), [low.use()])
        entry = immediate(16 if source.convention == "amdgpu_cs" else 0)
        load = at.assign("S_LOAD_DWORDX4_IMM", descriptor, [table.use(), entry, immediate(0)])
        load.accesses = [MemoryAccess(Access.LOAD | Access.INVARIANT, 16, 4, Space.CONSTANT)]
        if self.target.wave_size == 32:
            at.assign("S_BITSET0_B32", last, [immediate(_STRIDE_OF_64), last.use()])

    def _link_descriptor(self, at: Cursor, descriptor: Register) -> None:
        """With no system, the driver fills in the address as it loads the code."""
        words = [symbolic(Kind.EXTERNAL, f"SCRATCH_RSRC_DWORD{index}", 0, "amdgpu-abs32-lo") for index in range(2)]
        words += [immediate(-1), immediate(_SWIZZLED_WORDS | (self.target.wave_size == 64) << _STRIDE_OF_64)]
        for index, word in enumerate(words):
            at.assign("S_MOV_B32", sgpr(descriptor.number + index), [word])

    def _opcode_name(self, access: str, base: Register) -> str:
        return f"BUFFER_{access}_OFFSET"

    def _address(self, base: Register, offset: int) -> list[Operand]:
        descriptor = info_of(self.function).scratch_descriptor
        return [descriptor.use(), _base_operand(base), immediate(offset), immediate(0), immediate(0)]


def scratch_of(function: Function) -> Scratch:
    return _FlatScratch(function) if subtarget_of(function).has(Feature.FLAT_SCRATCH) else _BufferScratch(function)


def _set_flat_scratch(at: Cursor, base: Register, wave_offset: Register) -> None:
    _add_to_pair(at, base, wave_offset)
    for half in range(2):
        at.emit("S_SETREG_B32", [sgpr(base.number + half).use(), immediate(_WHOLE_FLAT_SCRATCH_LOW + half)])


def _size_name(register: Register) -> str:
    return "_DWORD" if register.width == 1 else f"_DWORDX{register.width}"


def _base_operand(base: Register) -> Operand:
    return immediate(0) if base is NO_REGISTER else base.use()


def _add_to_pair(at: Cursor, pair: Register, addend: Register) -> None:
    low, high = sgpr(pair.number), sgpr(pair.number + 1)
    at.assign("S_ADD_U32", low, [low.use(), addend.use()])
    at.assign("S_ADDC_U32", high, [high.use(), immediate(0)])
