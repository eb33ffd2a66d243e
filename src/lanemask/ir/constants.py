"""Values that are known without running the program. They are not interned: compare them with `same_value`."""

from lanemask.ir import floats, types
from lanemask.ir.model import Instruction, Metadata, Value
from lanemask.ir.types import Type


class Constant(Value):
    """An integer, a float or a null pointer, as its unsigned bit pattern."""

    def __init__(self, type: Type, bits: int) -> None:
        super().__init__(type)
        self.bits = bits & (1 << type.bits) - 1 if bits >> type.bits else bits  # a 64-bit mask is a slow integer

    @property
    def signed(self) -> int:
        return sign_extend(self.bits, self.type.bits)


class Undefined(Value):
    def __init__(self, type: Type, is_poison: bool = True) -> None:
        super().__init__(type)
        self.is_poison = is_poison


class Aggregate(Value):
    """A vector, an array or a struct of constants. Splats and zero vectors are of this class too."""

    def __init__(self, type: Type, members: list[Value]) -> None:
        super().__init__(type)
        self.members = members


class Zeros(Value):
    """`zeroinitializer` of an array or a struct."""


class Bytes(Value):
    """An array of i8, written `c"..."`."""

    def __init__(self, type: Type, data: bytes) -> None:
        super().__init__(type)
        self.data = data


class Expression(Value):
    """A constant expression: an instruction in no block, whose operands are constants or globals."""

    def __init__(self, instruction: Instruction) -> None:
        super().__init__(instruction.type)
        self.instruction = instruction


class InlineAssembly(Value):
    """The callee of a `call asm`."""

    def __init__(self, template: str, constraints: str, qualifiers: list[str]) -> None:
        super().__init__(types.PTR)
        self.template = template
        self.constraints = constraints
        self.qualifiers = qualifiers  # `sideeffect`, `alignstack`


class MetadataArgument(Value):
    """Metadata that is passed to an intrinsic."""

    def __init__(self, content: Metadata | Value | str) -> None:
        super().__init__(types.METADATA)
        self.content = content


def sign_extend(bits: int, width: int) -> int:
    return bits - (1 << width) if width and bits >> width - 1 else bits


def splat(type: Type, bits: int) -> Value:
    """A scalar with these bits, or a vector of such scalars."""
    scalar = Constant(type.scalar, bits)
    return Aggregate(type, [scalar] * type.count) if type.is_vector else scalar


def zero(type: Type) -> Value:
    return Zeros(type) if type.is_aggregate else splat(type, 0)


def float_constant(type: Type, number: float) -> Value:
    """The nearest to `number` that the type holds, as a scalar or a splat."""
    return splat(type, floats.encode(type.scalar, number))


def member_of(constant: Value, index: int) -> Value | None:
    """One member of a constant vector, array or struct; None if `constant` is anything else."""
    if isinstance(constant, Aggregate):
        return constant.members[index]
    if isinstance(constant, Undefined):
        return Undefined(constant.type.member(index), constant.is_poison)
    if isinstance(constant, Zeros):
        return zero(constant.type.member(index))
    if isinstance(constant, Bytes):
        return Constant(types.I8, constant.data[index])
    return None


def is_constant(value: Value, bits: int) -> bool:
    """Whether `value` is the scalar with these bits; -1 stands for all ones."""
    return isinstance(value, Constant) and value.bits == (bits if bits >= 0 else bits + (1 << value.type.bits))


def same_value(first: Value, second: Value) -> bool:
    return first is second or (
        isinstance(first, Constant) and first.type is second.type and is_constant(second, first.bits)
    )
