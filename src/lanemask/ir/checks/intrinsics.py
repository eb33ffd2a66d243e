"""The rules for an intrinsic's types and immediates that its row in `intrinsics.tsv` cannot state."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.constants import Constant
from lanemask.ir.intrinsics import find_intrinsic
from lanemask.ir.model import Function, Value
from lanemask.ir.types import Type

_ELEMENTWISE: Final = frozenset(
    f"llvm.{name}"
    for name in "fptosi.sat fptoui.sat fptrunc.round frexp lround llround lrint llrint scmp ucmp is.fpclass".split()  # noqa: SIM905
)
# The largest value of each immediate, in their order.
_IMMEDIATE_LIMITS: Final = {"llvm.is.fpclass": [1023], "llvm.prefetch": [1, 3, 1]}


def signature_problem(intrinsic: Function) -> str:
    known = find_intrinsic(intrinsic.intrinsic)
    signature = intrinsic.value_type
    if known is None or _is_older_form(intrinsic, len(known.patterns) - known.result_count):
        return ""
    if known.overloads(signature) is not None and (not known.is_overloaded or _overloads_agree(intrinsic)):
        return ""
    return f"the intrinsic @{intrinsic.name} cannot have the type {signature}"


def arguments_problem(callee: Function, operands: list[Value]) -> str:
    """`operands` are those of a call with the callee's own signature."""
    name = callee.intrinsic
    known = find_intrinsic(name) if len(operands) > 1 else None
    if known is None or not known.immediates or len(known.patterns) - known.result_count != len(operands) - 1:
        return ""
    limits = _IMMEDIATE_LIMITS.get(name)
    for order in range(len(known.immediates)):
        index = known.immediates[order]
        immediate = operands[index]
        if not isinstance(immediate, Constant):
            return f"argument {index + 1} of @{callee.name} must be a literal"
        if limits is not None and immediate.bits > limits[order]:
            return f"argument {index + 1} of @{callee.name} must be from 0 to {limits[order]}"
        if name == "llvm.vector.extract" or name == "llvm.vector.insert":
            part = callee.value_type.result if name == "llvm.vector.extract" else operands[1].type
            if not _is_part(part, operands[0].type, immediate.bits):
                return f"{operands[0].type} has no part {part} at {immediate.bits}"
    return ""


def _is_part(part: Type, whole: Type, start: int) -> bool:
    is_inside = part.is_vector and start + part.count <= whole.count
    return is_inside and part.scalar is whole.scalar and start % part.count == 0


def _is_older_form(intrinsic: Function, parameter_count: int) -> bool:
    """NVVM's bfloat intrinsics once took integers."""
    return (
        len(intrinsic.arguments) == parameter_count
        and intrinsic.name.startswith("llvm.nvvm.")
        and "bf16" in intrinsic.name
    )


def _overloads_agree(intrinsic: Function) -> bool:
    """Its signature fits its row."""
    name, signature = intrinsic.intrinsic, intrinsic.value_type
    result, first = signature.result, signature.fields[min(1, len(signature.fields) - 1)]
    if name in _ELEMENTWISE or name.endswith(".with.overflow"):
        return _results_match_elements(name, result, first)
    if name.startswith("llvm.vector."):
        return _vectors_agree(name, signature)
    if name.startswith("llvm.masked."):
        return _mask_agrees(name, signature)
    if name == "llvm.ldexp" or name == "llvm.powi":
        return not signature.fields[2].is_vector or signature.fields[2].count == result.count
    if name == "llvm.bswap":
        return result.scalar.bits % 16 == 0
    if name == "llvm.stepvector":
        return result.element.is_integer and result.element.bits >= 8
    if name == "llvm.get.active.lane.mask":
        return result.element is types.I1
    if name == "llvm.ptrmask":
        mask = signature.fields[2]
        index_bits = intrinsic.module.layout.index_bits(first.scalar.address_space)
        return first.scalar.is_pointer and mask.count == first.count and mask.scalar.bits == index_bits
    return True


def _results_match_elements(name: str, result: Type, first: Type) -> bool:
    results = result.fields if result.is_aggregate else [result]
    if name == "llvm.is.fpclass" or name.endswith(".with.overflow"):
        return (result if name == "llvm.is.fpclass" else results[-1]) is first.with_scalar(types.I1)
    if (name == "llvm.scmp" or name == "llvm.ucmp") and result.scalar is types.I1:
        return False
    return results[0].count == first.count and results[-1].count == first.count


def _vectors_agree(name: str, signature: Type) -> bool:
    result, last = signature.result, signature.fields[-1]
    if name.startswith("llvm.vector.reduce."):
        element = last.scalar
        is_of_its_kind = element.is_float if name.startswith("llvm.vector.reduce.f") else element.is_integer
        return is_of_its_kind and all(each is element for each in signature.fields[:-1])
    if name.startswith("llvm.vector.interleave"):
        return _are_equal_parts(signature.parameters, result)
    return not name.startswith("llvm.vector.deinterleave") or _are_equal_parts(result.fields, last)


def _are_equal_parts(parts: list[Type], whole: Type) -> bool:
    part = parts[0]
    is_of_its_kind = len(set(parts)) == 1 and part.is_vector and part.element is whole.element
    return is_of_its_kind and len(parts) * part.count == whole.count


def _mask_agrees(name: str, signature: Type) -> bool:
    is_store = signature.result is types.VOID
    data, address, mask = signature.fields[1:4] if is_store else signature.fields[0:3]
    is_scattered = name == "llvm.masked.gather" or name == "llvm.masked.scatter"
    if is_scattered and not (address.scalar.is_pointer and address.count == data.count):
        return False
    return mask is data.with_scalar(types.I1)
