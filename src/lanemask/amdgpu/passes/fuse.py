"""`si-fuse-operations`: merges an instruction into its only user, where one instruction does the work of both.

    %1 = V_LSHLREV_B32 2, %0
    %3 = V_ADD_U32 %1, %2       =>    %3 = V_LSHL_ADD_U32 %0, 2, %2

Needs SSA. All that is merged lies in one block, so it ran under the same `exec`. One walk.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import GcnOpcode, gcn_opcode
from lanemask.amdgpu.isa.registers import SCC
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.operands import is_legal
from lanemask.amdgpu.passes.dot_products import BYTE_PRODUCTS, fuse_dot_products
from lanemask.amdgpu.passes.peephole import is_unmodified, plain_operation, replace_sources
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.mobility import may_be_read
from lanemask.mir.model import Function, Instruction, Mark, Operand, immediate
from lanemask.mir.opcodes import Trait

# By the outer operation, then the inner one: the fused operation, whose sources are the inner two and then the other.
_TRIPLES: Final = {
    "V_ADD_U32": {
        "V_LSHLREV_B32": "V_LSHL_ADD_U32",
        "V_MUL_U32_U24": "V_MAD_U32_U24",
        "V_MUL_I32_I24": "V_MAD_I32_I24",
        "V_XOR_B32": "V_XAD_U32",
        "V_ADD_U32": "V_ADD3_U32",
    },
    "V_OR_B32": {"V_LSHLREV_B32": "V_LSHL_OR_B32", "V_AND_B32": "V_AND_OR_B32", "V_OR_B32": "V_OR3_B32"},
    "V_XOR_B32": {"V_XOR_B32": "V_XOR3_B32"},
    "V_LSHLREV_B32": {"V_ADD_U32": "V_ADD_LSHL_U32"},
} | {
    f"V_{extreme}_{type}": {f"V_{extreme}_{type}": f"V_{extreme}3_{type}"}
    for extreme in ("MIN", "MAX")
    for type in ("I32", "U32", "F32")
}
_OPPOSITE_BOUNDS: Final = {
    f"V_{outer}_{type}": f"V_{inner}_{type}"
    for outer, inner in (("MIN", "MAX"), ("MAX", "MIN"))
    for type in ("I32", "U32")
}
# A scalar operation's form with its second source inverted, and with its result inverted.
_INVERSIONS: Final = {
    f"S_{plain}_B{bits}": (f"S_{with_source}_B{bits}", f"S_{with_result}_B{bits}")
    for plain, with_source, with_result in (("AND", "ANDN2", "NAND"), ("OR", "ORN2", "NOR"), ("XOR", "XNOR", "XNOR"))
    for bits in (32, 64)
}
_BIT_TESTS: Final = {"S_CMP_EQ_U32": "S_BITCMP0_B32", "S_CMP_LG_U32": "S_BITCMP1_B32"}
_JOINS: Final = ("V_OR_B32", "V_XOR_B32", "V_ADD_U32")  # all the same, on values that share no bit
_XORS: Final = ("V_XOR_B32", "S_XOR_B32", "S_XOR_B64")
_OUTER: Final = frozenset([*_TRIPLES, *_INVERSIONS, *_BIT_TESTS, "V_AND_B32", "V_MUL_LO_U32", "S_ADD_I32"])
_INNER: Final = frozenset([*_TRIPLES["V_ADD_U32"], *_OUTER, "V_BFI_B32", "S_LSHL_B32"])
_SIGNED_FIELD: Final = "V_BFE_I32"
_STARTS: Final = frozenset([*_OUTER, *BYTE_PRODUCTS, _SIGNED_FIELD])
_REVERSED: Final = "V_LSHLREV_B32"  # its first source is the amount
_SHIFT_RIGHT: Final = opcode("V_LSHRREV_B32_e64")
_WORD: Final = 0xFFFFFFFF


def fuse_operations(function: Function) -> None:
    searched: set[Instruction] = set()
    for instruction in function.instructions():
        outer = instruction.opcode
        if not isinstance(outer, GcnOpcode) or outer.base not in _STARTS or instruction.is_erased:
            continue
        if outer.base in BYTE_PRODUCTS:
            fuse_dot_products(instruction, searched)
        elif outer.base == _SIGNED_FIELD:
            _fuse_field(instruction)
        else:
            _fuse_either(instruction, outer)


def _fuse_field(field: Instruction) -> None:
    """A field of a shifted word is a field of the word."""
    value, start, width = field.named("src0"), field.named("src1"), field.named("src2")
    shift = value.register.definition
    if shift is None or shift.opcode is not _SHIFT_RIGHT or shift.block is not field.block or value.sub:
        return
    amount, word = shift.named("src0"), shift.named("src1")
    if amount.is_immediate and start.is_immediate and width.is_immediate and word.register.is_virtual:
        end = amount.value + start.value + width.value
        if min(amount.value, start.value, width.value - 1) >= 0 and end <= 32:
            _become(field, "V_BFE_I32_e64", [word, immediate(amount.value + start.value), width])


def _fuse_either(user: Instruction, outer: GcnOpcode) -> None:
    first, second = _sources(user)
    if outer.base == "V_MUL_LO_U32":
        _reduce_product(user, outer, first, second)
        return
    first_inner = _private_operation(user, first)
    second_inner = _private_operation(user, second) if outer.traits & Trait.COMMUTES else ""
    if not (first_inner or second_inner) or not is_unmodified(user, outer):
        return
    base = outer.base
    if base in _JOINS and first_inner == "V_AND_B32" and _fuse_blend(user, base, first, second):
        return
    if base in _JOINS and second_inner == "V_AND_B32" and _fuse_blend(user, base, second, first):
        return
    if not (first_inner and _fuse(user, base, first_inner, first, second)) and second_inner:
        _fuse(user, base, second_inner, second, first)


def _fuse(user: Instruction, outer: str, inner: str, joint: Operand, other: Operand) -> bool:
    left, right = _sources(joint.register.definitions[0])
    if outer in _TRIPLES and inner in _TRIPLES[outer]:
        return _become(user, _TRIPLES[outer][inner] + "_e64", [left, right, other])
    if _OPPOSITE_BOUNDS.get(outer) == inner:
        return _fuse_median(user, outer, left, right, other) or _fuse_median(user, outer, right, left, other)
    inverted = None if inner not in _XORS else left if _is_all_ones(right) else right if _is_all_ones(left) else None
    if outer in ("V_AND_B32", "V_OR_B32") and inverted is not None:
        sources = [immediate(0), other] if outer == "V_AND_B32" else [other, immediate(-1)]
        return _become(user, "V_BFI_B32_e64", [inverted, *sources])
    if outer in _INVERSIONS and inverted is not None:
        return _become(user, _INVERSIONS[outer][0], [other, inverted])
    if outer.startswith("S_XOR") and inner in _INVERSIONS and _is_all_ones(other):
        return _become(user, _INVERSIONS[inner][1], [left, right])
    if outer == "S_ADD_I32" and inner == "S_LSHL_B32" and right.is_immediate and 1 <= right.value <= 4:
        return not may_be_read(SCC, user) and _become(user, f"S_LSHL{right.value}_ADD_U32", [left, other])
    if outer in _BIT_TESTS and inner == "S_AND_B32" and other.is_immediate and other.value == 0:
        bit = right.value & _WORD if right.is_immediate else 0
        is_single = bit != 0 and bit & bit - 1 == 0
        return is_single and _become(user, _BIT_TESTS[outer], [left, immediate(bit.bit_length() - 1)])
    return False


def _fuse_blend(user: Instruction, outer: str, joint: Operand, other: Operand) -> bool:
    left, right = _sources(joint.register.definitions[0])
    return _fuse_masked(user, outer, left, right, other) or _fuse_masked(user, outer, right, left, other)


def _fuse_masked(user: Instruction, outer: str, factor: Operand, cofactor: Operand, other: Operand) -> bool:
    """`(factor & cofactor) + other`, in the three ways in which one value chooses between the bits of two others."""
    if _base(user, factor) == "V_XOR_B32":
        left, right = _sources(factor.register.definitions[0])
        if outer == "V_XOR_B32" and (other.same_as(left) or other.same_as(right)):  # ((a ^ b) & m) ^ b
            return _become(user, "V_BFI_B32_e64", [cofactor, right if other.same_as(left) else left, other])
        if _is_and_of(user, other, left, right):  # the majority: ((a ^ b) & c) | (a & b)
            return _become(user, "V_BFI_B32_e64", [factor, cofactor, left])
    if _private_operation(user, other) == "V_BFI_B32":  # (m & a) | (~m & b), whose second half is fused already
        half = other.register.definitions[0]
        if half.named("src0").same_as(factor) and half.named("src1").same_as(immediate(0)):
            return _become(user, "V_BFI_B32_e64", [factor, cofactor, half.named("src2")])
    return False


def _fuse_median(user: Instruction, outer: str, value: Operand, inner_bound: Operand, outer_bound: Operand) -> bool:
    if not inner_bound.is_immediate or not outer_bound.is_immediate:
        return False
    low, high = (inner_bound, outer_bound) if outer.startswith("V_MIN") else (outer_bound, inner_bound)
    is_ordered = low.value <= high.value if outer.endswith("I32") else low.value & _WORD <= high.value & _WORD
    return is_ordered and _become(user, f"V_MED3_{outer[-3:]}_e64", [value, low, high])


def _reduce_product(user: Instruction, product: GcnOpcode, first: Operand, second: Operand) -> None:
    """A multiplication takes four times as long as a shift with an addition."""
    value, factor = (second, first) if first.is_immediate else (first, second)
    power = factor.value - 1 if factor.is_immediate else 0
    if power > 0 and power & power - 1 == 0 and is_unmodified(user, product):
        _become(user, "V_LSHL_ADD_U32_e64", [value, immediate(power.bit_length() - 1), value])


def _become(user: Instruction, name: str, sources: list[Operand]) -> bool:
    target = subtarget_of(user.block.function)
    fused = opcode(name)
    operands = user.operands[: fused.def_count] + [immediate(0)] * (len(fused.slots) - fused.def_count)
    operands += user.operands[len(user.opcode.slots) :]
    for index, source in enumerate(sources):
        operands[fused.sources[index]] = source
    if not target.supports(fused) or not is_legal(target, fused, operands):
        return False
    user.flags &= Mark.NO_FP_EXCEPT
    replace_sources(user, fused, operands)
    return True


def _base(user: Instruction, operand: Operand) -> str:
    """The unmodified operation of `_INNER` that defines all of `operand` in the user's block, or ""."""
    producer = operand.register.definition
    operation = None if producer is None or operand.sub else gcn_opcode(producer)
    return plain_operation(user, producer) if operation is not None and operation.base in _INNER else ""


def _private_operation(user: Instruction, operand: Operand) -> str:
    """`_base`, if the user alone needs that instruction."""
    if operand.register.use_count != 1:
        return ""
    base = _base(user, operand)
    return "" if base.startswith("S_") and may_be_read(SCC, operand.register.definitions[0]) else base


def _is_and_of(user: Instruction, operand: Operand, one: Operand, other: Operand) -> bool:
    if _base(user, operand) != "V_AND_B32":
        return False
    left, right = _sources(operand.register.definitions[0])
    return (left.same_as(one) and right.same_as(other)) or (left.same_as(other) and right.same_as(one))


def _is_all_ones(operand: Operand) -> bool:
    return operand.is_immediate and operand.value == -1


def _sources(instruction: Instruction) -> tuple[Operand, Operand]:
    operation = instruction.opcode
    assert isinstance(operation, GcnOpcode)
    first, second = instruction.operands[operation.sources[0]], instruction.operands[operation.sources[1]]
    return (second, first) if operation.base == _REVERSED else (first, second)


FUSE_OPERATIONS: Final = MachinePass("si-fuse-operations", fuse_operations, needs=Form.SSA, optional=True)
