"""`si-peephole-sdwa`: lets an instruction pick the bytes or halves of its source itself.

    %1 = V_LSHRREV_B32 16, %0
    %2 = V_CVT_F32_F16 %1       =>    %2 = V_CVT_F32_F16_sdwa %0, src0_sel:WORD_1

SDWA picks a byte or a half, a packed instruction picks its halves with `op_sel`, V_FMA_MIX_F32 widens a half, and
V_PERM_B32 picks any bytes of two words. An extraction is merged only if all of its users, in its own block, can take
it. Needs SSA. One walk.
"""

from __future__ import annotations

from typing import Final

from lanemask.amdgpu.isa.constants import signed
from lanemask.amdgpu.isa.opcodes import Extension, Format, GcnOpcode, Modifier, Selection, ValueType, sources_of
from lanemask.amdgpu.isa.registers import Bank, sgpr_class, vgpr_class
from lanemask.amdgpu.isa.table import find_opcode, opcode
from lanemask.amdgpu.operands import is_legal, reshaped
from lanemask.amdgpu.passes.fold_operands.moves import constant_of
from lanemask.amdgpu.passes.mixed_precision import merge_widening, narrow_into_high_half, widen_high_half
from lanemask.amdgpu.passes.peephole import is_unmodified, replace_sources
from lanemask.amdgpu.target import Subtarget, subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.mobility import Mobility
from lanemask.mir.model import Function, Instruction, Operand, Register, Role, immediate

_PERMUTE: Final = "V_PERM_B32"
_WIDEN: Final = "V_CVT_F32_F16"
_FROM_WORDS: Final = ("V_CVT_F32_U32", "V_CVT_F32_I32")
_SIGNED_FIELDS: Final = ("V_ASHRREV_I32", "V_BFE_I32")
_MOVES_BYTES: Final = (_PERMUTE, "V_LSHRREV_B32", "V_LSHLREV_B32", "V_AND_B32", "V_BFE_U32")
_PRODUCERS: Final = frozenset([*_MOVES_BYTES, *_SIGNED_FIELDS, _WIDEN])
_ZERO_BYTE: Final = 12  # in V_PERM_B32's selector, where 0 to 3 are src1's bytes and 4 to 7 are src0's


class _Shuffle:
    """A word as V_PERM_B32 would make it."""

    def __init__(self, low: Operand, high: Operand, picks: list[int]) -> None:
        self.low = low
        self.high = high
        self.picks = picks

    def source_of(self, pick: int) -> Operand:
        return self.low if pick < 4 else self.high


class _Part:
    """What an instruction extracts from `source`."""

    def __init__(self, source: Operand) -> None:
        self.source = source

    def form_for(self, target: Subtarget, operation: GcnOpcode) -> GcnOpcode | None:
        """The form of an operation that can extract it."""
        raise NotImplementedError

    def extract(self, form: GcnOpcode, operands: list[Operand], index: int) -> bool:
        """Set the fields that make the source at `index` extract it, if they are free."""
        raise NotImplementedError


class _Field(_Part):
    def __init__(self, source: Operand, selector: int, is_signed: bool) -> None:
        super().__init__(source)
        self.selector = selector
        self.is_signed = is_signed

    def form_for(self, target: Subtarget, operation: GcnOpcode) -> GcnOpcode | None:
        if operation.extension == Extension.SDWA:
            return operation
        if (
            operation.long_form is operation
            and operation.base in _FROM_WORDS
            and self.selector < Selection.WORD_0
            and not self.is_signed
        ):
            return opcode(f"V_CVT_F32_UBYTE{self.selector}_e64")
        form = find_opcode(operation.base + "_sdwa") if operation.long_form is operation else None
        is_bound_to_vcc = form is not None and len(form.implicit_wave64) != len(operation.implicit_wave64)
        return None if is_bound_to_vcc or target.generation < 9 else form

    def extract(self, form: GcnOpcode, operands: list[Operand], index: int) -> bool:
        slot = form.gcn_slots[index]
        if form.extension != Extension.SDWA:
            return True
        field = form.indices[slot.name + "_sel"]
        is_integer = slot.type in (ValueType.I16, ValueType.I32)
        is_half = slot.type == ValueType.F16 and self.selector >= Selection.WORD_0
        if operands[field].value != Selection.DWORD or not (is_integer or is_half):
            return False
        operands[field] = immediate(self.selector)
        if is_integer:
            operands[slot.modifiers] = immediate(Modifier.SEXT if self.is_signed else 0)
        return True


class _Halves(_Part):
    def __init__(self, source: Operand, is_high: list[bool]) -> None:
        super().__init__(source)
        self.is_high = is_high  # for each half of the result

    def form_for(self, target: Subtarget, operation: GcnOpcode) -> GcnOpcode | None:
        return operation if operation.format == Format.VOP3P and operation.base.startswith("V_PK_") else None

    def extract(self, form: GcnOpcode, operands: list[Operand], index: int) -> bool:
        slot = form.gcn_slots[index]
        if slot.type not in (ValueType.V2I16, ValueType.V2F16):
            return False
        old = operands[slot.modifiers].value
        new = old & ~Modifier.HALF_SELECTORS
        for bit in (Modifier.OP_SEL, Modifier.OP_SEL_HIGH):
            new |= bit if self.is_high[1 if old & bit else 0] else 0
        operands[slot.modifiers] = immediate(new)
        return True


def select_parts(function: Function) -> None:
    target, mobility = subtarget_of(function), Mobility(function)
    for instruction in function.instructions():
        operation = instruction.opcode
        if isinstance(operation, GcnOpcode) and operation.base in _PRODUCERS and not instruction.is_erased:
            if operation.base == _WIDEN:
                _merge_widening(target, mobility, instruction, operation)
                continue
            if operation.base == _PERMUTE:
                _merge_shuffles(target, instruction, operation)
                if target.generation >= 10 and narrow_into_high_half(target, mobility, instruction):
                    continue  # gfx9 would need a wait state after it
            part = _part_of(instruction, operation)
            if part is not None and part.source.register.is_virtual and instruction.result.is_virtual:
                _merge_into_users(target, instruction, part)


def _merge_into_users(target: Subtarget, producer: Instruction, part: _Part) -> None:
    changes: list[tuple[Instruction, GcnOpcode, list[Operand]]] = []
    for user in dict.fromkeys(producer.result.users()):
        operation = user.opcode
        if user.block is not producer.block or not isinstance(operation, GcnOpcode):
            return
        form = part.form_for(target, operation)
        if form is None or not target.supports(form):
            return
        operands = _with_part(target, user, operation, form, producer.result, part)
        if operands is None:
            return
        changes.append((user, form, operands))
    for user, form, operands in changes:
        replace_sources(user, form, operands)


def _with_part(
    target: Subtarget, user: Instruction, operation: GcnOpcode, form: GcnOpcode, value: Register, part: _Part
) -> list[Operand] | None:
    operands = reshaped(target, operation, user.operands, form)
    if operands is None:
        return None
    for name in ("dst_sel", "src0_sel", "src1_sel"):
        if name in form.indices and name not in operation.indices:
            operands[form.indices[name]] = immediate(Selection.DWORD)
    for index in form.sources:
        if operands[index].register is value:
            if operands[index].sub or not part.extract(form, operands, index):
                return None
            operands[index] = part.source
    return operands if is_legal(target, form, operands) else None


def _part_of(instruction: Instruction, operation: GcnOpcode) -> _Part | None:
    if operation.base in _SIGNED_FIELDS:
        shuffle = _shifted(instruction, operation) if is_unmodified(instruction, operation) else None
    else:
        shuffle = _shuffle_of(instruction)
    if shuffle is None:
        return None
    first, second, third, fourth = shuffle.picks
    source = shuffle.source_of(first)
    starts_half = first % 2 == 0 and second == first + 1
    if first != _ZERO_BYTE and third == fourth == _ZERO_BYTE and (starts_half or second == _ZERO_BYTE):
        selector = Selection.WORD_0 + first % 4 // 2 if starts_half else first % 4
        return _Field(source, selector, operation.base in _SIGNED_FIELDS)
    if starts_half and third % 2 == 0 and fourth == third + 1 and source.same_as(shuffle.source_of(third)):
        return _Halves(source, [first % 4 == 2, third % 4 == 2])
    return None


def _merge_widening(target: Subtarget, mobility: Mobility, widening: Instruction, operation: GcnOpcode) -> None:
    half = widening.named("src0")
    if not half.register.is_virtual or not widening.result.is_virtual:
        return
    if operation.extension == Extension.SDWA:
        fields = [widening.named(name).value for name in ("src0_modifiers", "clamp", "omod", "dst_sel")]
        selector = widening.named("src0_sel").value
        if fields == [0, 0, 0, Selection.DWORD] and selector >= Selection.WORD_0:
            merge_widening(target, mobility, widening, half, selector == Selection.WORD_1)
    elif is_unmodified(widening, operation):
        shift = half.register.definition
        shuffle = None if shift is None or half.sub or shift.block is not widening.block else _shuffle_of(shift)
        if shuffle is None or shuffle.picks[:2] != [2, 3] or not shuffle.low.register.is_virtual:
            merge_widening(target, mobility, widening, half, False)
        elif not merge_widening(target, mobility, widening, shuffle.low, True) and half.register.use_count == 1:
            widen_high_half(target, mobility, widening, shuffle.low)


def _shuffle_of(instruction: Instruction) -> _Shuffle | None:
    operation = instruction.opcode
    if not isinstance(operation, GcnOpcode) or operation.base not in _MOVES_BYTES:
        return None
    if operation.base != _PERMUTE and operation.base != "V_AND_B32":
        return _shifted(instruction, operation) if is_unmodified(instruction, operation) else None
    sources = sources_of(instruction)
    if operation.base != _PERMUTE and constant_of(sources[0]) is not None:
        sources.reverse()
    constant = constant_of(sources[-1])
    if constant is None or not is_unmodified(instruction, operation):
        return None
    fields = [constant.value >> 8 * index & 0xFF for index in range(4)]
    if operation.base == _PERMUTE:
        is_plain = all(pick < 8 or pick == _ZERO_BYTE for pick in fields)
        return _Shuffle(sources[1], sources[0], fields) if is_plain else None
    if not all(field in (0, 0xFF) for field in fields):
        return None
    return _Shuffle(sources[0], sources[0], [index if field else _ZERO_BYTE for index, field in enumerate(fields)])


def _shifted(instruction: Instruction, operation: GcnOpcode) -> _Shuffle | None:
    """Of a shift or a bit field, by whole bytes. A signed one's upper bytes count as zeros."""
    sources = sources_of(instruction)
    value, start, length = sources if len(sources) == 3 else [sources[1], sources[0], immediate(32)]
    if not start.is_immediate or not length.is_immediate or (start.value | length.value) % 8:
        return None
    if not 0 <= start.value < 32 or (len(sources) == 3 and not 0 < length.value < 32):
        return None
    first = -start.value // 8 if operation.base == "V_LSHLREV_B32" else start.value // 8
    is_kept = [0 <= first + index < 4 and 8 * index < length.value for index in range(4)]
    return _Shuffle(value, value, [first + index if is_kept[index] else _ZERO_BYTE for index in range(4)])


def _merge_shuffles(target: Subtarget, permute: Instruction, operation: GcnOpcode) -> None:
    """Take each byte from where the sources took it, as long as two words hold them all."""
    for name in ("src0", "src1"):
        outer = _shuffle_of(permute)
        joint = permute.named(name)
        producer = joint.register.definition
        if outer is None or producer is None or joint.sub or producer.block is not permute.block:
            continue
        inner = _shuffle_of(producer)
        merged = None if inner is None else _composed(outer, joint, inner)
        if merged is not None:
            _replace_shuffle(target, permute, operation, merged)


def _replace_shuffle(target: Subtarget, permute: Instruction, operation: GcnOpcode, shuffle: _Shuffle) -> None:
    """Where the encoding takes no literal, the new selector goes in a register, as the old one did."""
    high_at, low_at, selector_at = operation.sources
    selector = immediate(signed(sum([pick << 8 * index for index, pick in enumerate(shuffle.picks)]), 32))
    operands = permute.operands.copy()
    old = operands[selector_at]
    operands[high_at], operands[low_at] = shuffle.high, shuffle.low
    operands[selector_at] = old if old.is_register else selector
    if not is_legal(target, operation, operands):
        return
    if old.is_register:
        is_scalar = old.register.register_class.bank == Bank.SGPR
        register = permute.block.function.new_register(sgpr_class(1) if is_scalar else vgpr_class(1))
        move = opcode("S_MOV_B32" if is_scalar else "V_MOV_B32_e32")
        permute.block.emit(permute, move, [register.operand(Role.DEF), selector])
        operands[selector_at] = register.use()
    replace_sources(permute, operation, operands)


def _composed(outer: _Shuffle, joint: Operand, inner: _Shuffle) -> _Shuffle | None:
    words: list[Operand] = []
    picks = []
    for outer_pick in outer.picks:
        source, pick = outer.source_of(outer_pick), outer_pick
        if pick != _ZERO_BYTE and source.same_as(joint):
            pick = inner.picks[pick % 4]
            source = inner.source_of(pick)
        if pick != _ZERO_BYTE:
            if not any(source.same_as(word) for word in words):
                words.append(source)
            pick = pick % 4 + (0 if source.same_as(words[0]) else 4)
        picks.append(pick)
    return _Shuffle(words[0], words[-1], picks) if 1 <= len(words) <= 2 else None


SELECT_PARTS: Final = MachinePass("si-peephole-sdwa", select_parts, needs=Form.SSA, optional=True)
