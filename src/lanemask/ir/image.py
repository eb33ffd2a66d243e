"""The bytes of a constant in memory, and the addresses in it that a loader must fill in."""

from lanemask.ir.constants import Aggregate, Bytes, Constant, Expression, Undefined, Zeros, sign_extend
from lanemask.ir.limits import IMAGE_LIMIT
from lanemask.ir.model import Alias, Global, Instruction, Value, Variable
from lanemask.ir.opcodes import OPCODE_NAMES, Op


class Reference:
    """`size` bytes at `offset` hold the address of `symbol` plus `addend`, as a pointer in `address_space`."""

    def __init__(self, symbol: Global) -> None:
        self.symbol = symbol
        self.addend = 0
        self.address_space = symbol.type.address_space
        self.offset = 0
        self.size = 0


class Evaluator:
    """Works out the constants that a variable or an alias is defined by."""

    def __init__(self, owner: Global) -> None:
        self._owner = owner
        self._layout = owner.module.layout

    def evaluate(self, constant: Value) -> Reference | int:
        while isinstance(constant, Alias):
            constant = constant.aliasee
        if isinstance(constant, Global):
            return Reference(constant)
        if isinstance(constant, Expression):
            return self._evaluate_expression(constant.instruction)
        if isinstance(constant, Constant | Undefined):
            return constant.bits if isinstance(constant, Constant) else 0
        raise self._unsupported(f"an expression of {constant.type}")

    def _evaluate_expression(self, expression: Instruction) -> Reference | int:
        opcode = expression.opcode
        value = self.evaluate(expression.operands[0])
        if opcode == Op.GEP or opcode == Op.ADD or opcode == Op.SUB:
            added = self._offset(expression) if opcode == Op.GEP else self._number(expression.operands[1])
            added = -added if opcode == Op.SUB else added
            if isinstance(value, int):
                return value + added
            bits = self._layout.bits(expression.type)
            value.addend = sign_extend(value.addend + added & (1 << bits) - 1, bits)
        elif opcode == Op.ADDRSPACECAST and isinstance(value, Reference):
            value.address_space = expression.type.address_space
        elif opcode == Op.ADDRSPACECAST:
            target = self._owner.module.target
            if value != target.null_address(expression.operands[0].type.address_space):
                raise self._unsupported("addrspacecast of a number")
            return target.null_address(expression.type.address_space)
        elif opcode not in (Op.BITCAST, Op.PTRTOINT, Op.INTTOPTR, Op.TRUNC):
            raise self._unsupported(OPCODE_NAMES[opcode])
        elif isinstance(value, int):
            return value & (1 << self._layout.bits(expression.operands[0].type)) - 1
        elif opcode == Op.INTTOPTR and expression.operands[0].type.bits < self._layout.bits(expression.type):
            raise self._unsupported(f"widening a part of the address of @{value.symbol.name}")
        return value

    def _offset(self, pointer: Instruction) -> int:
        type = pointer.subject_type
        offset = 0
        for position, operand in enumerate(pointer.operands[1:]):
            index = operand.signed if isinstance(operand, Constant) else self._number(operand)
            if position == 0:
                offset += index * self._layout.size(type)
            else:
                offset += self._layout.member_offset(type, index)
                type = type.member(index)
        return offset

    def _number(self, constant: Value) -> int:
        value = self.evaluate(constant)
        if not isinstance(value, int):
            raise self._unsupported(f"this arithmetic on the address of @{value.symbol.name}")
        return value

    def _unsupported(self, what: str) -> Exception:
        return self._owner.error(f"{what} is not supported in the initialiser of @{self._owner.name}")


class Image(Evaluator):
    """A variable's initial contents. Padding, undefined parts and references are zeros in `data`."""

    def __init__(self, variable: Variable) -> None:
        super().__init__(variable)
        size = self._layout.size(variable.value_type)
        if size > IMAGE_LIMIT and isinstance(variable.initializer, Aggregate | Bytes):
            raise variable.error(f"the initialiser of @{variable.name} has {size} bytes, and may have {IMAGE_LIMIT}")
        self.data = bytearray(size)
        self.references: list[Reference] = []  # in order of offset
        if variable.initializer is not None:
            self._place(variable.initializer, 0)

    def _place(self, constant: Value, offset: int) -> None:
        type = constant.type
        if isinstance(constant, Bytes):
            self.data[offset : offset + len(constant.data)] = constant.data
        elif isinstance(constant, Aggregate) and type.is_vector and self._layout.bits(type.element) % 8:
            bits = 0
            for member in reversed(constant.members):
                bits = bits << type.element.bits | self._number(member)
            self._place_bits(bits, offset, self._layout.store_size(type))
        elif isinstance(constant, Aggregate):
            stride = self._layout.store_size(type.element) if type.is_vector else 0
            for index, member in enumerate(constant.members):
                self._place(member, offset + (stride * index if stride else self._layout.member_offset(type, index)))
        elif not isinstance(constant, Undefined | Zeros):
            size = self._layout.store_size(type)
            content = self.evaluate(constant)
            if isinstance(content, int):
                self._place_bits(content, offset, size)
            else:
                content.offset, content.size = offset, size
                self.references.append(content)

    def _place_bits(self, bits: int, offset: int, size: int) -> None:
        self.data[offset : offset + size] = (bits & (1 << size * 8) - 1).to_bytes(size, "little")
