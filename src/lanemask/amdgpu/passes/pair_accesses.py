"""`si-load-store-opt`: makes one instruction of two LDS accesses, or two scalar loads, that share a base.

    %1 = DS_READ_B32 %0, 8
    %2 = DS_READ_B32 %0, 64       =>    %3 = DS_READ2_B32 %0, 2, 16     and %3.sub0, %3.sub1 for %1, %2

Needs SSA. Loads meet at the first of the two and stores at the second, so the one that moves must not conflict with
an access between them. Each access looks back at a few others: linear.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import LDS_PAIR_OFFSETS, LDS_STRIDE, GcnOpcode
from lanemask.amdgpu.isa.registers import sgpr_class, vgpr_class
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.reordering import have_one_base, is_boundary, may_conflict, orders_memory
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.ir.analysis.aliasing import Aliasing
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Block, Function, Instruction, Operand, Register, Role, immediate
from lanemask.mir.opcodes import Opcode, Trait
from lanemask.mir.registers import RegisterClass, sub_register

_ACCESSES_SEARCHED: Final = 16
_FARTHEST: Final = 96  # instructions, since a value lives the longer for it
_MEMORY: Final = Trait.LOADS | Trait.STORES | Trait.SIDE_EFFECTS | Trait.CALL
_LDS_PAIRS: Final[dict[Opcode, str]] = {
    opcode(f"DS_{verb}_B{bits}_gfx9"): f"DS_{verb}2{{}}_B{bits}_gfx9" for verb in ("READ", "WRITE") for bits in (32, 64)
}
_SCALAR_PAIRS: Final[dict[Opcode, str]] = {
    opcode(f"S_LOAD_DWORD{narrow}{mode}"): f"S_LOAD_DWORD{wide}{mode}"
    for narrow, wide in (("", "X2"), ("X2", "X4"), ("X4", "X8"), ("X8", "X16"))
    for mode in ("_IMM", "_SGPR_IMM")
}


class _Pairing:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.aliasing = Aliasing()
        self.recent: list[Instruction] = []  # the block's accesses and fences so far
        self.bases: dict[tuple[Register, int, int], Instruction] = {}  # by the old base, its part, and what is added

    def run(self, block: Block) -> None:
        self.recent, self.bases = [], {}
        number = 0
        instruction = block.first
        while instruction is not None:
            following = instruction.next
            instruction.number = number
            number += 1
            if instruction.opcode.traits & _MEMORY:
                self.recent.append(instruction)
                position = len(self.recent) - 1
                while position > 0:
                    position = self._pair(position)
            instruction = following

    def _pair(self, position: int) -> int:
        """Join a recent access with an earlier one. Returns the earlier position, or -1."""
        second = self.recent[position]
        operation = second.opcode
        if (operation not in _LDS_PAIRS and operation not in _SCALAR_PAIRS) or not _is_plain(second):
            return -1
        for earlier in range(position - 1, max(position - _ACCESSES_SEARCHED, 0) - 1, -1):
            first = self.recent[earlier]
            if second.number - first.number > _FARTHEST:
                break
            if first.opcode is operation and have_one_base(first, second) and _is_plain(first):
                is_near = _are_adjacent(first, second) if operation in _SCALAR_PAIRS else _rebase(first, second) >= 0
                if is_near and self._can_meet(earlier, position):
                    self._join(first, second)
                    self.recent.pop(earlier if first.is_erased else position)
                    return earlier if operation in _SCALAR_PAIRS else -1
        return -1

    def _can_meet(self, earlier: int, position: int) -> bool:
        first, second = self.recent[earlier], self.recent[position]
        moved = first if first.has(Trait.STORES) else second
        for other in self.recent[earlier + 1 : position]:
            if may_conflict(self.aliasing, moved, other):
                return False
        between = first.next
        while between is not None and between is not second:
            if is_boundary(between):
                return False
            between = between.next
        return True

    def _join(self, first: Instruction, second: Instruction) -> None:
        low, high = (first, second) if _offset(first) < _offset(second) else (second, first)
        kept, dropped = (second, first) if first.has(Trait.STORES) else (first, second)
        if first.opcode in _SCALAR_PAIRS:
            joined: Opcode = opcode(_SCALAR_PAIRS[first.opcode])
            explicit = [self._joint_result(low, high, sgpr_class(2 * low.result.width))]
            explicit += low.operands[1 : len(joined.slots)]
        else:
            joined, explicit = self._lds_pair(low, high, kept)
        kept.accesses = low.accesses + high.accesses
        kept.rewrite(joined, explicit + self.function.target.implicit_operands(joined))
        dropped.erase()

    def _lds_pair(self, low: Instruction, high: Instruction, place: Instruction) -> tuple[Opcode, list[Operand]]:
        added = _rebase(low, high)
        step = _element_size(low)
        is_strided = _offset(high) - added >= LDS_PAIR_OFFSETS * step
        step *= LDS_STRIDE if is_strided else 1
        address = self._base(place, added)
        if low.has(Trait.STORES):
            explicit = [address, _unkilled(low.named("data0")), _unkilled(high.named("data0"))]
        else:
            explicit = [
                self._joint_result(low, high, subtarget_of(self.function).vector_class(2 * low.result.width)),
                address,
            ]
        explicit += [
            immediate((_offset(low) - added) // step),
            immediate((_offset(high) - added) // step),
            immediate(0),
        ]
        return opcode(_LDS_PAIRS[low.opcode].format("ST64" if is_strided else "")), explicit

    def _joint_result(self, low: Instruction, high: Instruction, register_class: RegisterClass) -> Operand:
        width = low.result.width
        joint = self.function.new_register(register_class)
        low.result.replace_uses(joint, sub_register(0, width))
        high.result.replace_uses(joint, sub_register(width, width))
        return joint.operand(Role.DEF)

    def _base(self, access: Instruction, added: int) -> Operand:
        base = _unkilled(access.named("addr"))
        if not added:
            return base
        key = (base.register, base.sub, added)
        addition = self.bases.get(key)
        if addition is None or addition.number > access.number:
            result = self.function.new_register(vgpr_class(1)).operand(Role.DEF)
            addition = access.block.emit(access, opcode("V_ADD_U32_e32"), [result, immediate(added), base])
            addition.number = access.number
            self.bases[key] = addition
        return addition.result.use()


def _is_plain(access: Instruction) -> bool:
    for operand in access.operands[: len(access.opcode.slots)]:
        if operand.is_register and not operand.register.is_virtual:
            return False
    return not orders_memory(access) and not access.named("gds" if access.opcode in _LDS_PAIRS else "cpol").value


def _unkilled(operand: Operand) -> Operand:
    operand.register.clear_kill_flags()
    return operand.register.operand(operand.flags & ~Role.KILL, operand.sub)


def _offset(access: Instruction) -> int:
    return access.named("offset").value


def _element_size(access: Instruction) -> int:
    operation = access.opcode
    assert isinstance(operation, GcnOpcode)
    return operation.access_bytes


def _are_adjacent(first: Instruction, second: Instruction) -> bool:
    return abs(_offset(first) - _offset(second)) == _element_size(first)


def _rebase(first: Instruction, second: Instruction) -> int:
    """What to add to the base of two LDS accesses so that a pair's offsets reach both; -1 if nothing helps."""
    size = _element_size(first)
    low, high = min(_offset(first), _offset(second)), max(_offset(first), _offset(second))
    if low == high or low % size or high % size:
        return -1
    reach, stride = LDS_PAIR_OFFSETS * size, LDS_STRIDE * size
    if low % stride == 0 and high % stride == 0 and high < LDS_PAIR_OFFSETS * stride:
        return 0
    return low - low % reach if low // reach == high // reach else -1


def pair_accesses(function: Function) -> None:
    pairing = _Pairing(function)
    for block in function.blocks:
        pairing.run(block)


PAIR_ACCESSES: Final = MachinePass("si-load-store-opt", pair_accesses, needs=Form.SSA, optional=True)
