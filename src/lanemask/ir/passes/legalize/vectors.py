"""Cuts vector operations into scalars, or into the pieces that the target keeps."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.constants import Constant, Undefined
from lanemask.ir.legal_types import is_container, is_legal_width
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Flag, Op, Predicate, is_bitwise
from lanemask.ir.passes.legalize.bundles import Bundle, Slicer, Span
from lanemask.ir.passes.legalize.emitter import Emitter
from lanemask.ir.passes.legalize.rules import Rules, arguments_of
from lanemask.ir.types import Type

REDUCTION_PREFIX: Final = "llvm.vector.reduce."
_LEAST_FOR_A_TREE: Final = 8
_REDUCING_OPCODES: Final = {
    "add": Op.ADD,
    "mul": Op.MUL,
    "and": Op.AND,
    "or": Op.OR,
    "xor": Op.XOR,
    "fadd": Op.FADD,
    "fmul": Op.FMUL,
}
_REDUCING_FLOAT_INTRINSICS: Final = {"fmax": "maxnum", "fmin": "minnum", "fmaximum": "maximum", "fminimum": "minimum"}


def piece_length(rules: Rules, instruction: Instruction) -> int:
    if not is_container(instruction.type):
        return 1
    for operand in instruction.operands:
        if operand.type.is_vector and not is_container(operand.type):
            return 1
    return rules.piece_length(instruction)


def piece_types(type: Type, length: int) -> list[Type]:
    if length == 1:
        return [type.element] * type.count
    return [types.vector(type.element, length)] * (type.count // length) + [type.element] * (type.count % length)


def split_elementwise(emit: Emitter, slicer: Slicer, instruction: Instruction, length: int) -> Value:
    results: list[Value] = []
    index = 0
    for type in piece_types(instruction.type, length):
        results.append(emit.repeat(type, _arguments_at(slicer, instruction, index, type)))
        index += length if type.is_vector else 1
    return slicer.concatenate(instruction.type, results)


def split_into_words(emit: Emitter, slicer: Slicer, instruction: Instruction) -> Value | None:
    """A bitwise operation or a select on narrow elements that are already packed in words; None for any other."""
    type, opcode = instruction.type, instruction.opcode
    bits = slicer.layout.bits(type)
    ignores_elements = is_bitwise(opcode) or (opcode == Op.SELECT and instruction.operands[0].type is types.I1)
    if not ignores_elements or not is_container(type) or type.element.bits >= 32 or bits % 32:
        return None
    shared, vectors = instruction.operands[:-2], instruction.operands[-2:]
    for vector in vectors:
        if any(span.width % 32 and not isinstance(span.source, Constant) for span in slicer.spans(vector, 0, bits)):
            return None
    words: list[Value] = []
    for start in range(0, bits, 32):
        words.append(emit.emit(opcode, types.I32, shared + [slicer.slice(v, start, types.I32) for v in vectors]))
    return slicer.concatenate(type, words)


def split_paired(emit: Emitter, slicer: Slicer, instruction: Instruction) -> Value:
    """An elementwise intrinsic that returns a struct of vectors, such as an add with overflow."""
    vectors = instruction.type.fields
    scalars = types.struct([vector.element for vector in vectors])
    results = [emit.repeat(scalars, _arguments_at(slicer, instruction, i, scalars)) for i in range(vectors[0].count)]
    members = [
        slicer.concatenate(vector, [emit.extract_value(result, field) for result in results])
        for field, vector in enumerate(vectors)
    ]
    return slicer.group(instruction.type, members)


def _arguments_at(slicer: Slicer, instruction: Instruction, index: int, piece: Type) -> list[Value]:
    arguments = []
    for argument in arguments_of(instruction):
        if argument.type.is_vector:
            element = argument.type.element
            argument = slicer.slice(argument, index * slicer.layout.bits(element), piece.with_scalar(element))
        arguments.append(argument)
    return arguments


def extract_element(emit: Emitter, slicer: Slicer, instruction: Instruction) -> Value | None:
    vector, index = instruction.operands
    type = instruction.type
    if isinstance(index, Constant):
        if index.bits >= vector.type.count:
            return Undefined(type)
        if isinstance(vector, Instruction) and not isinstance(vector, Bundle):
            return None
        return slicer.element(vector, index.bits)
    bits = slicer.layout.bits(vector.type)
    if type.bits in (8, 16) and is_legal_width(bits):
        packed = slicer.slice(vector, 0, types.integer(bits))
        shifted = emit.lshr(packed, emit.shl(emit.resize(index, packed.type), type.bits.bit_length() - 1))
        return emit.cast(Op.BITCAST, emit.resize(shifted, types.integer(type.bits)), type)
    elements = slicer.elements(vector)
    if len(elements) >= _LEAST_FOR_A_TREE and index.type.bits >= 32 and not _is_also_written_at(index):
        return _choose_by_bits(emit, elements, emit.resize(index, types.I32))
    result = elements[0]
    for position in range(1, min(len(elements), 1 << index.type.bits)):
        result = emit.select(emit.test(Predicate.EQ, index, position), elements[position], result)
    return result


def _is_also_written_at(index: Value) -> bool:
    """Then each position is compared with it anyway."""
    return index.use_count <= _LEAST_FOR_A_TREE and any(user.opcode == Op.INSERTELEMENT for user in index.users())


def _choose_by_bits(emit: Emitter, elements: list[Value], index: Value) -> Value:
    """A tree of selects takes one test for each bit of the index. It is built depth first, so few values live."""
    bits = [emit.test(Predicate.NE, emit.and_(index, 1 << bit), 0) for bit in range((len(elements) - 1).bit_length())]
    trees: list[tuple[Value, int]] = []  # with their heights, which fall from each to the next
    for position, tree in enumerate(elements):
        height = 0
        while trees and (trees[-1][1] == height or position == len(elements) - 1):
            lower, height = trees.pop()
            tree = emit.select(bits[height], tree, lower)
            height += 1
        trees.append((tree, height))
    return trees[0][0]


def insert_element(emit: Emitter, slicer: Slicer, instruction: Instruction) -> Value:
    vector, element, index = instruction.operands
    type = instruction.type
    if isinstance(index, Constant):
        if index.bits >= type.count:
            return Undefined(type)
        return _overwrite(slicer, vector, element, index.bits)
    bits, width = slicer.layout.bits(type), element.type.bits
    if width in (8, 16) and is_legal_width(bits) and type.count >= 4:
        packed = emit.emit(Op.FREEZE, types.integer(bits), [slicer.slice(vector, 0, types.integer(bits))])
        start = emit.shl(emit.resize(index, packed.type), width.bit_length() - 1)
        field = emit.resize(emit.emit(Op.FREEZE, types.integer(width), [emit.bits_of(element)]), packed.type)
        hole = emit.xor(emit.shl(Constant(packed.type, (1 << width) - 1), start), -1)
        return bitcast(slicer, emit.or_(emit.and_(packed, hole), emit.shl(field, start)), type)
    elements = slicer.elements(vector)
    for position in range(min(len(elements), 1 << index.type.bits)):
        elements[position] = emit.select(emit.test(Predicate.EQ, index, position), element, elements[position])
    return slicer.concatenate(type, elements)


def _overwrite(slicer: Slicer, vector: Value, part: Value, index: int) -> Value:
    """A bundle that nothing else uses is changed in place, so that a chain of insertions is linear."""
    start = index * slicer.layout.bits(vector.type.element)
    end = start + slicer.layout.bits(part.type)
    is_element = not part.type.is_vector  # bundles of vectors must not nest, since `gather` recurses into them
    if isinstance(vector, Bundle) and vector.use_count == 1 and is_element and vector.overwrite(start, end, part):
        return vector
    spans = slicer.spans(vector, 0, start)
    slicer.gather(part, 0, end - start, spans)
    slicer.gather(vector, end, slicer.layout.bits(vector.type) - end, spans)
    return slicer.from_spans(vector.type, spans)


def shuffle(slicer: Slicer, type: Type, sources: list[Value], mask: list[int]) -> Value:
    count = sources[0].type.count
    width = slicer.layout.bits(type.element)
    spans: list[Span] = []
    for index in mask:
        if index < 0:
            spans.append(Span(Undefined(type.element), 0, width))
        else:
            slicer.gather(sources[index // count], index % count * width, width, spans)
    return slicer.from_spans(type, spans)


def bitcast(slicer: Slicer, value: Value, type: Type) -> Value:
    """Narrow elements that are cast to wider ones are packed here, rather than at each use."""
    result = slicer.slice(value, 0, type)
    if is_container(type) and value.type.is_vector and type.element.bits > value.type.element.bits:
        return slicer.concatenate(type, slicer.elements(result))
    return result


def rearrange(slicer: Slicer, call: Instruction) -> Value | None:
    """The intrinsics that only make or move elements; None for any other."""
    name, type, arguments = call.intrinsic, call.type, arguments_of(call)
    if name == "llvm.stepvector":
        return slicer.concatenate(type, [Constant(type.element, index) for index in range(type.count)])
    if name == "llvm.vector.reverse":
        return shuffle(slicer, type, arguments, list(range(type.count))[::-1])
    if name.startswith("llvm.vector.interleave"):
        ways, count = len(arguments), arguments[0].type.count
        return shuffle(slicer, type, arguments, [i // ways + i % ways * count for i in range(type.count)])
    if name.startswith("llvm.vector.deinterleave"):
        ways, count = len(type.fields), arguments[0].type.count
        return slicer.group(
            type, [shuffle(slicer, type.fields[i], arguments, list(range(i, count, ways))) for i in range(ways)]
        )
    index = arguments[-1] if arguments else call
    if not isinstance(index, Constant):
        return None
    if name == "llvm.vector.insert" and index.bits + arguments[1].type.count <= type.count:
        return _overwrite(slicer, arguments[0], arguments[1], index.bits)
    if name == "llvm.vector.extract" and index.bits + type.count <= arguments[0].type.count:
        return shuffle(slicer, type, arguments, list(range(index.bits, index.bits + type.count)))
    if name.startswith("llvm.vector.splice.") and index.bits <= type.count:
        start = index.bits if name.endswith("left") else type.count - index.bits
        return shuffle(slicer, type, arguments, list(range(start, start + type.count)))
    return None


def mask_below(emit: Emitter, slicer: Slicer, call: Instruction) -> Value:
    """`llvm.get.active.lane.mask`: whether the base plus each element's index, without wrapping, is below the end."""
    base, end = arguments_of(call)
    room = emit.apply("llvm.usub.sat", [end, base])
    flags = [
        Constant(types.I1, 0) if index >> room.type.bits else emit.test(Predicate.UGT, room, index)
        for index in range(call.type.count)
    ]
    return slicer.concatenate(call.type, flags)


def reduce(emit: Emitter, slicer: Slicer, call: Instruction) -> Value:
    """A balanced tree, except for a float sum or product that must be taken in order."""
    kind = call.intrinsic.removeprefix(REDUCTION_PREFIX)
    arguments = arguments_of(call)
    values = arguments[:-1] + slicer.elements(arguments[-1])
    if len(arguments) == 2 and not call.flags & Flag.REASSOC:
        result = values[0]
        for value in values[1:]:
            result = _combine(emit, kind, result, value)
        return result
    while len(values) > 1:
        combined = [_combine(emit, kind, values[index], values[index + 1]) for index in range(0, len(values) - 1, 2)]
        values = combined + values[2 * len(combined) :]
    return values[0]


def _combine(emit: Emitter, kind: str, left: Value, right: Value) -> Value:
    flags = emit.replaced.flags
    if kind in _REDUCING_OPCODES:
        return emit.binary(_REDUCING_OPCODES[kind], left, right, flags)
    return emit.intrinsic("llvm." + _REDUCING_FLOAT_INTRINSICS.get(kind, kind), left.type, [left, right], flags)
