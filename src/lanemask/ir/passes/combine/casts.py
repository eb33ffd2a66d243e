"""Casts that undo each other, and parts that are taken from where they were just put."""

from lanemask.ir import floats, types
from lanemask.ir.constants import Constant, Undefined, is_constant, splat
from lanemask.ir.fold import inserted_element
from lanemask.ir.legal_types import is_container, is_legal_scalar
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Flag, Op, is_fusable, is_resize
from lanemask.ir.passes.combine.combiner import Combiner, constant_operand, operand_if
from lanemask.ir.passes.combine.narrowing import low_word, only_bits
from lanemask.ir.target import Space
from lanemask.ir.types import Type


def simplify_cast(combiner: Combiner, cast: Instruction) -> Value | None:
    opcode, type, source = cast.opcode, cast.type, cast.operands[0]
    if opcode == Op.BITCAST:
        return _bitcast(combiner, source, type)
    if not is_legal_scalar(type) or not is_legal_scalar(source.type):
        return None
    if opcode == Op.TRUNC:
        return _truncated(combiner, source, type)
    if opcode == Op.ZEXT or opcode == Op.SEXT:
        return _extended(combiner, cast)
    if not isinstance(source, Instruction) or not source.operands:
        return None
    inner, original = source.opcode, source.operands[0]
    if opcode == Op.FREEZE:
        return source if inner == Op.FREEZE else None
    if opcode == Op.ADDRSPACECAST:
        undoes = inner == opcode and source.type.address_space == Space.FLAT
    else:
        undoes = (opcode, inner) in ((Op.FPTRUNC, Op.FPEXT), (Op.PTRTOINT, Op.INTTOPTR), (Op.INTTOPTR, Op.PTRTOINT))
    return original if undoes and original.type is type else None


def simplify_extraction(combiner: Combiner, extraction: Instruction) -> Value | None:
    vector, index = extraction.operands[0], extraction.operands[1]
    if not isinstance(index, Constant):
        return None
    element = inserted_element(vector, index.bits)
    source = operand_if(vector, Op.BITCAST)
    if element is not None or source is None or not is_legal_scalar(extraction.type):
        return element
    type = extraction.type
    if isinstance(source, Constant):
        return Constant(type, source.bits >> index.bits * type.bits)
    if source.type.count == vector.type.count:
        element = inserted_element(source, index.bits)
    return None if element is None else combiner.cast(Op.BITCAST, element, type)


def simplify_insertion(insertion: Instruction) -> Value | None:
    """A vector that is rebuilt from its own elements."""
    type = insertion.type
    original = operand_if(insertion.operands[1], Op.EXTRACTELEMENT)
    if original is None or original.type is not type or not is_constant(insertion.operands[2], type.count - 1):
        return None
    link: Value = insertion
    for index in range(type.count - 1, -1, -1):
        if not isinstance(link, Instruction) or link.opcode != Op.INSERTELEMENT:
            return None
        element = link.operands[1]
        if not is_constant(link.operands[2], index) or constant_operand(element, Op.EXTRACTELEMENT) != index:
            return None
        if operand_if(element, Op.EXTRACTELEMENT) is not original:
            return None
        link = link.operands[0]
    return original


def simplify_pair(combiner: Combiner, operation: Instruction) -> Value | None:
    """Float arithmetic on two elements needs only one if the other is undefined or a NaN, and so may give a NaN."""
    type = operation.type
    if type.count != 2 or not is_fusable(operation.opcode):
        return None
    left, right = operation.operands
    for kept in range(2):
        if _may_be_nan(inserted_element(left, 1 - kept)) or _may_be_nan(inserted_element(right, 1 - kept)):
            index = Constant(types.I64, kept)
            first = combiner.emit(Op.EXTRACTELEMENT, type.element, [left, index])
            second = combiner.emit(Op.EXTRACTELEMENT, type.element, [right, index])
            result = combiner.binary(operation.opcode, first, second, operation.flags)
            return combiner.emit(Op.INSERTELEMENT, type, [splat(type, floats.quiet_nan(type.element)), result, index])
    return None


def _may_be_nan(value: Value | None) -> bool:
    return isinstance(value, Undefined) or (isinstance(value, Constant) and floats.is_nan(value.type, value.bits))


def _bitcast(combiner: Combiner, source: Value, type: Type) -> Value | None:
    if source.type is type:
        return source
    original = operand_if(source, Op.BITCAST)
    if original is not None and _is_ordinary(original.type) and _is_ordinary(type):
        return combiner.cast(Op.BITCAST, original, type)
    if not source.type.is_vector or not is_legal_scalar(type):
        return None
    bits = 0
    for index in range(source.type.count):
        element = inserted_element(source, index)
        if isinstance(element, Constant):
            bits |= element.bits << index * element.type.bits
        elif not isinstance(element, Undefined):
            return None
    return Constant(type, bits)


def _is_ordinary(type: Type) -> bool:
    return is_legal_scalar(type) or is_container(type)


def _extended(combiner: Combiner, extension: Instruction) -> Value | None:
    opcode, type, source = extension.opcode, extension.type, extension.operands[0]
    if isinstance(source, Instruction) and is_resize(source.opcode) and is_legal_scalar(source.operands[0].type):
        original = source.operands[0]
        if source.opcode == opcode or source.opcode == Op.ZEXT:
            return combiner.cast(source.opcode, original, type)
        if source.opcode == Op.TRUNC and original.type is type:
            if opcode == Op.SEXT and combiner.known.sign_bits(original) > type.bits - source.type.bits:
                return original
            if opcode == Op.ZEXT and combiner.known.maximum(original) >> source.type.bits == 0:
                return original
            if opcode == Op.ZEXT and type is types.I32:
                return combiner.with_constant(Op.AND, original, (1 << source.type.bits) - 1)
    if opcode == Op.SEXT and combiner.known.is_non_negative(source):
        return combiner.emit(Op.ZEXT, type, [source], Flag.NNEG)
    return None


def _truncated(combiner: Combiner, source: Value, type: Type) -> Value | None:
    if not isinstance(source, Instruction):
        return None
    if is_resize(source.opcode):
        original = source.operands[0]
        return combiner.resize(original, type, source.opcode) if is_legal_scalar(original.type) else None
    simpler = only_bits(combiner, source, (1 << type.bits) - 1)
    if simpler is not source:
        return combiner.resize(simpler, type)
    element = _packed_element(source, type.bits)
    if element is not None:
        return combiner.resize(combiner.cast(Op.BITCAST, element, types.integer(element.type.bits)), type)
    return low_word(combiner, source) if type is types.I32 and source.use_count == 1 else None


def _packed_element(value: Instruction, width: int) -> Value | None:
    """The element that holds the low `width` bits of an integer that was cast from a vector, and perhaps shifted."""
    shift = max(constant_operand(value, Op.LSHR), 0)
    vector = operand_if(value.operands[0] if shift else value, Op.BITCAST)
    if vector is None or not is_container(vector.type):
        return None
    bits = vector.type.element.bits
    return inserted_element(vector, shift // bits) if shift % bits == 0 and width <= bits else None
