"""The rules for module flags, and for the metadata that makes a promise about a value.

What lanemask never reads is not checked: type-based and scoped aliasing, profiles, and most debug information.
"""

from typing import Final

from lanemask.ir import floats, types
from lanemask.ir.constants import Constant
from lanemask.ir.model import Instruction, Metadata, Module
from lanemask.ir.opcodes import Op
from lanemask.ir.types import Type

_ABOUT_POINTERS: Final = ("nonnull", "align", "dereferenceable", "dereferenceable_or_null")
_CHECKED: Final = frozenset([*_ABOUT_POINTERS, "range", "fpmath", "noalias.addrspace"])
# The behaviours of a module flag, which say how it is merged.
_REQUIRE: Final = 3
_APPEND: Final = 5
_MAX: Final = 7
_MIN: Final = 8


def attachments_problem(instruction: Instruction) -> str:
    for kind, node in instruction.metadata.items():
        problem = _attachment_problem(instruction, kind, node) if kind in _CHECKED else ""
        if problem:
            return f"!{kind} {problem}"
    return ""


def _attachment_problem(instruction: Instruction, kind: str, node: Metadata) -> str:
    opcode, type = instruction.opcode, instruction.type
    if kind == "range":
        is_placed = opcode == Op.LOAD or opcode == Op.CALL
        return ranges_problem(node, type.scalar) if is_placed else "is for a load or a call"
    if kind == "noalias.addrspace":
        is_placed = Op.LOAD <= opcode <= Op.CMPXCHG or opcode == Op.CALL
        return ranges_problem(node, types.I32) if is_placed else "is for a memory access or a call"
    if kind == "fpmath":
        if not type.holds_floats:
            return f"is for a result of floats, not {type}"
        return "" if 0 < _only_literal(node, types.FLOAT) < floats.infinity(types.FLOAT) else "takes one positive float"
    if not type.is_pointer or not (opcode == Op.LOAD or (opcode == Op.INTTOPTR and kind.startswith("deref"))):
        return "is for a load of a pointer"
    if kind == "nonnull":
        return "takes no operands" if node.operands else ""
    number = _only_literal(node, types.I64)
    if kind == "align":
        return "" if 0 < number <= 1 << 32 and not number & number - 1 else "takes one i64, a power of two"
    return "" if number >= 0 else "takes one i64"


def _only_literal(node: Metadata, type: Type) -> int:
    """Its bits; -1 if the node has anything else."""
    operand = node.operands[0] if len(node.operands) == 1 else None
    return operand.bits if isinstance(operand, Constant) and operand.type is type else -1


def ranges_problem(node: Metadata, type: Type, allows_everything: bool = False) -> str:
    """A list of half-open ranges, of which any may wrap around."""
    bounds = [bound.signed for bound in node.operands if isinstance(bound, Constant) and bound.type is type]
    if not type.is_integer or not bounds or len(bounds) % 2 or len(bounds) != len(node.operands):
        return f"takes pairs of integers of the type {type}"
    if allows_everything and bounds == [-1, -1]:
        return ""
    modulus = 1 << type.bits
    for index in range(0, len(bounds), 2):
        start = bounds[index]
        end = start + (bounds[index + 1] - start) % modulus
        if start == end or end >= (bounds[index + 2] if index + 2 < len(bounds) else bounds[0] + modulus):
            return "takes ranges that are in order, not empty, and apart from each other"
    return ""


def module_flags_problem(module: Module) -> str:
    names: set[str] = set()
    for flag in module.named_metadata.get("llvm.module.flags", []):
        problem = _flag_problem(flag, names)
        if problem:
            return problem
    return ""


def _flag_problem(flag: Metadata, earlier_names: set[str]) -> str:
    if len(flag.operands) != 3:
        return "a module flag has a behaviour, a name and a value"
    behaviour, name, value = flag.operands
    if not isinstance(name, str):
        return "the name of a module flag is a string"
    if not isinstance(behaviour, Constant) or not behaviour.type.is_integer or not 1 <= behaviour.bits <= _MIN:
        return f'the behaviour of the module flag "{name}" must be a number from 1 to {_MIN}'
    if behaviour.bits >= _MAX and not (isinstance(value, Constant) and value.type.is_integer):
        return f'the module flag "{name}" must be an integer'
    if (behaviour.bits == _REQUIRE or _APPEND <= behaviour.bits < _MAX) and not isinstance(value, Metadata):
        return f'the module flag "{name}" must be a node'
    if behaviour.bits != _REQUIRE:
        if name in earlier_names:
            return f'the module flag "{name}" is given twice'
        earlier_names.add(name)
    return ""
