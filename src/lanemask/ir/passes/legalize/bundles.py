"""Stands in for a value whose type is not legal, and reads any part of one.

A vector or an integer is a string of bits, held as spans of other values. Shuffles, bitcasts, truncations and the like
only rearrange spans. Code is written when a legal value is asked for, and it goes straight to the spans' sources.
"""

from bisect import bisect_right

from lanemask.ir import types
from lanemask.ir.builder import before
from lanemask.ir.constants import Aggregate, Constant, Undefined, member_of
from lanemask.ir.legal_types import is_container, is_legal_scalar, is_legal_width, next_legal_width
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Op
from lanemask.ir.types import Type


class Span:
    """`width` bits of `source`, from bit `start`."""

    def __init__(self, source: Value, start: int, width: int) -> None:
        self.source = source
        self.start = start
        self.width = width


class Bundle(Instruction):
    """The members of an aggregate, or the sources of a string of bits.

    It is an instruction in no block, so that a part which is itself replaced later stays up to date.
    """

    def __init__(self, type: Type, parts: list[Value]) -> None:
        super().__init__(Op.UNREACHABLE, type, parts)
        self.starts: list[int] = []  # in each source
        self.ends: list[int] = []  # in the string

    def overwrite(self, start: int, end: int, part: Value) -> bool:
        """Put `part` in place of some bits, if they come from one source. Its users all see the change."""
        index = bisect_right(self.ends, start)
        low, high = self.ends[index - 1] if index else 0, self.ends[index]
        if end > high:
            return False
        source, source_start = self.operands[index], self.starts[index]
        self.set_operand(index, part)
        self.starts[index], self.ends[index] = 0, end
        if end < high:
            self._insert(index + 1, source, source_start + end - low, high)
        if low < start:
            self._insert(index, source, source_start, start)
        return True

    def _insert(self, index: int, source: Value, start: int, end: int) -> None:
        self.operands.insert(index, source)
        source._add_use(self, index)
        self.starts.insert(index, start)
        self.ends.insert(index, end)


class Slicer:
    """Writes before one instruction. What it writes is legal, and is not looked at again."""

    def __init__(self, place: Instruction, bundles: list[Bundle]) -> None:
        self.build = before(place)
        self.layout = place.block.function.module.layout
        self.bundles = bundles

    def group(self, type: Type, members: list[Value]) -> Bundle:
        bundle = Bundle(type, members)
        self.bundles.append(bundle)
        return bundle

    def member(self, aggregate: Value, index: int) -> Value:
        if isinstance(aggregate, Bundle):
            return aggregate.operands[index]
        return member_of(aggregate, index) or self.build.extract_value(aggregate, index)

    def concatenate(self, type: Type, parts: list[Value]) -> Value:
        """The low bits of `parts`, end to end. Unless `type` is a legal scalar, they need not be legalised yet."""
        spans = []
        left = self.layout.bits(type)
        for part in parts:
            spans.append(Span(part, 0, min(left, self.layout.bits(part.type))))
            left -= spans[-1].width
        return self.from_spans(type, spans)

    def from_spans(self, type: Type, spans: list[Span]) -> Value:
        """If the spans are shorter than a legal `type`, its upper bits are arbitrary."""
        if is_legal_scalar(type):
            flat: list[Span] = []
            for span in spans:
                self.gather(span.source, span.start, span.width, flat)
            return self._scalar(type, flat)
        if len(spans) == 1 and spans[0].source.type is type and spans[0].start == 0:
            return spans[0].source
        bundle = self.group(type, [span.source for span in spans])
        end = 0
        for span in spans:
            end += span.width
            bundle.starts.append(span.start)
            bundle.ends.append(end)
        return bundle

    def spans(self, value: Value, start: int, width: int) -> list[Span]:
        spans: list[Span] = []
        self.gather(value, start, width, spans)
        return spans

    def gather(self, value: Value, start: int, width: int, spans: list[Span]) -> None:
        """Append the spans of some bits of `value`, none of which has a bundle for its source."""
        end = start + width
        if isinstance(value, Bundle):
            index = bisect_right(value.ends, start)
            while start < end:
                taken = min(end, value.ends[index]) - start
                skipped = start - (value.ends[index - 1] if index else 0)
                self.gather(value.operands[index], value.starts[index] + skipped, taken, spans)
                start += taken
                index += 1
        elif isinstance(value, Aggregate):
            step = self.layout.bits(value.type.element)
            while start < end:
                taken = min(end - start, step - start % step)
                spans.append(Span(value.members[start // step], start % step, taken))
                start += taken
        elif spans and spans[-1].source is value and spans[-1].start + spans[-1].width == start:
            spans[-1].width += width
        elif width:
            spans.append(Span(value, start, width))

    def slice(self, value: Value, start: int, type: Type) -> Value:
        """Bits of `value` from `start`, as a `type`. Where that reaches past the end, the upper bits are arbitrary."""
        width = self.layout.bits(type)
        present = min(width, self.layout.bits(value.type) - start)
        if isinstance(value, Constant) and type.is_integer:
            return Constant(type, value.bits >> start)
        spans = self.spans(value, start, present)
        if is_legal_scalar(type):
            return self._scalar(type, spans)
        if type.is_integer and all(isinstance(span.source, Constant) for span in spans):
            return self._integer(type, spans)
        if present < width:
            spans.append(Span(Undefined(type), 0, width - present))
        return self.from_spans(type, spans)

    def element(self, vector: Value, index: int) -> Value:
        type = vector.type.element
        return self.slice(vector, index * self.layout.bits(type), type)

    def elements(self, vector: Value) -> list[Value]:
        return [self.element(vector, index) for index in range(vector.type.count)]

    def limbs(self, value: Value) -> list[Value]:
        return [self.slice(value, start, types.I64) for start in range(0, value.type.bits, 64)]

    def whole(self, value: Value) -> Value:
        """A real value of the same type, for a use that cannot be split."""
        if not isinstance(value, Bundle):
            return value
        type = value.type
        if type.is_aggregate:
            aggregate: Value = Undefined(type)
            for index, member in enumerate(value.operands):
                if not isinstance(member, Undefined):
                    aggregate = self.build.insert_value(aggregate, self.whole(member), index)
            return aggregate
        if type.is_vector:
            return self._vector(value)
        if type.bits < 64:
            return self.build.resize(self.slice(value, 0, types.integer(next_legal_width(type.bits))), type)
        limbs = self.limbs(value)
        padded = types.integer(64 * len(limbs))
        packed = self._pack(types.vector(types.I64, len(limbs)), limbs)
        if type.is_float:
            return self.build.cast(Op.BITCAST, packed, type)
        return self.build.resize(self.build.cast(Op.BITCAST, packed, padded), type)

    def _vector(self, bundle: Bundle) -> Value:
        type = bundle.type
        if is_container(type):
            bits = self.layout.bits(type)
            spans = self.spans(bundle, 0, bits)
            source = spans[0].source
            is_real = not isinstance(source, (Constant, Undefined))
            if is_real and spans[0].width == bits == self.layout.bits(source.type) and _can_bitcast(source.type):
                return self.build.cast(Op.BITCAST, source, type)
            if type.element.bits < 32 and bits % 32 == 0 and is_real and all(s.width % 32 == 0 for s in spans):
                words = [self.slice(bundle, start, types.I32) for start in range(0, bits, 32)]
                packed = words[0] if bits == 32 else self._pack(types.vector(types.I32, len(words)), words)
                return self.build.cast(Op.BITCAST, packed, type)
        return self._pack(type, [self.whole(element) for element in self.elements(bundle)])

    def _pack(self, type: Type, elements: list[Value]) -> Value:
        if all(isinstance(element, (Constant, Undefined)) for element in elements):
            return Aggregate(type, elements)
        vector: Value = Undefined(type, is_poison=False)
        for index, element in enumerate(elements):
            if not isinstance(element, Undefined):
                vector = self.build.insert_element(vector, element, index)
        return vector

    def _scalar(self, type: Type, spans: list[Span]) -> Value:
        while spans and isinstance(spans[-1].source, Undefined):
            spans.pop()
        if not spans:
            return Undefined(type, is_poison=False)
        if len(spans) > 1 or spans[0].source.type is not type:
            narrowed: list[Span] = []
            for span in spans:
                self._narrow(span, narrowed)
            spans = narrowed
        if len(spans) == 1 and spans[0].source.type is type and spans[0].start == 0:
            return spans[0].source
        number = self._integer(types.integer(self.layout.bits(type)), spans)
        if isinstance(number, Constant) and (not type.is_pointer or number.bits == 0):
            return Constant(type, number.bits)
        return self.build.cast(Op.INTTOPTR if type.is_pointer else Op.BITCAST, number, type)

    def _narrow(self, span: Span, spans: list[Span]) -> None:
        """Append the same bits as spans of legal scalars and constants."""
        source, start, end = span.source, span.start, span.start + span.width
        type = source.type
        if isinstance(source, (Constant, Undefined)) or (is_legal_scalar(type) and self.layout.bits(type) <= 64):
            spans.append(span)
            return
        if type.is_pointer:
            source = self.build.cast(Op.PTRTOINT, source, types.integer(self.layout.bits(type)))
            type = source.type
        if not type.is_vector:
            width = next_legal_width(type.bits)
            source = source if type.is_float else self.build.resize(source, types.integer(width))
            if width > 64:
                source = self.build.cast(Op.BITCAST, source, types.vector(types.I64, width // 64))
            self._narrow(Span(source, start, span.width), spans)
            return
        bits, step = self.layout.bits(type), self.layout.bits(type.element)
        word = span.width
        if word > step and is_container(type) and is_legal_width(word) and start % word == 0 and bits % word == 0:
            words = types.integer(word) if bits == word else types.vector(types.integer(word), bits // word)
            self._narrow(Span(self.build.cast(Op.BITCAST, source, words), start, word), spans)
            return
        while start < end:
            taken = min(end - start, step - start % step)
            self._narrow(Span(self.build.extract_element(source, start // step), start % step, taken), spans)
            start += taken

    def _integer(self, type: Type, spans: list[Span]) -> Value:
        """Spans of legal scalars and constants, side by side."""
        build = self.build
        if _are_equal_parts(spans, type.bits):
            element = types.integer(spans[0].width)
            parts = [self._shifted_down(span, element) for span in spans]
            return build.cast(Op.BITCAST, self._pack(types.vector(element, len(parts)), parts), type)
        result: Value | None = None
        constant = position = 0
        for span in spans:
            source = span.source
            if isinstance(source, Constant):
                constant |= (source.bits >> span.start & (1 << span.width) - 1) << position
            elif not isinstance(source, Undefined):
                part = self._shifted_down(span, type)
                if span is not spans[-1] and span.start + span.width < self.layout.bits(source.type):
                    part = build.with_constant(Op.AND, part, (1 << span.width) - 1)
                if position:
                    part = build.with_constant(Op.SHL, part, position)
                result = part if result is None else build.binary(Op.OR, result, part)
            position += span.width
        if result is None:
            return Constant(type, constant)
        return build.with_constant(Op.OR, result, constant) if constant else result

    def _shifted_down(self, span: Span, type: Type) -> Value:
        source = span.source
        opcode = Op.PTRTOINT if source.type.is_pointer else Op.BITCAST
        number = self.build.cast(opcode, source, types.integer(self.layout.bits(source.type)))
        if span.start:
            number = self.build.with_constant(Op.LSHR, number, span.start)
        return self.build.resize(number, type)


def _can_bitcast(type: Type) -> bool:
    return is_container(type) or is_legal_width(type.bits)


def _are_equal_parts(spans: list[Span], bits: int) -> bool:
    """Whether the spans make a container, which a selector packs better than it does shifts and masks."""
    width = spans[0].width
    if len(spans) < 2 or width * len(spans) != bits or width < 8:
        return False
    return all(span.width == width and not isinstance(span.source, (Constant, Undefined)) for span in spans)
