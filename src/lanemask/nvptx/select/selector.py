"""The state of one function's selection: which registers hold each IR value."""

from typing import Final

from lanemask.ir import model as ir
from lanemask.ir import types
from lanemask.ir.constants import Aggregate, Bytes, Constant, Undefined, Zeros, sign_extend
from lanemask.ir.floats import denormal_modes
from lanemask.ir.legal_types import is_legal_scalar
from lanemask.ir.opcodes import Op
from lanemask.ir.target import Space
from lanemask.ir.types import Type
from lanemask.mir.model import Function, Kind, Operand, immediate, symbolic
from lanemask.mir.registers import RegisterClass
from lanemask.nvptx.abi import storage_space
from lanemask.nvptx.isa.modifiers import FLUSH, SPACE_NAMES, Mode
from lanemask.nvptx.isa.registers import B1, class_for
from lanemask.nvptx.select.bundle import Bundle, Slice
from lanemask.nvptx.select.packing import pack
from lanemask.nvptx.select.writer import ZERO, Writer
from lanemask.nvptx.target import ptx_target

_UNSELECTED: Final = symbolic(Kind.OTHER, "")


class Selector(Writer):
    def __init__(self, function: Function) -> None:
        source = function.source
        self.blocks = [function.add_block(block.name) for block in source.blocks]
        super().__init__(function, self.blocks[0])
        self.source = source
        self.target = ptx_target(source.module)
        self.layout = source.module.layout
        self.call_count = 0
        self.has_freeze = False
        self.parameter_symbols: dict[ir.Value, Operand] = {}  # of the arguments that are passed by value
        flushes = denormal_modes(source.attributes, types.FLOAT)[0] == "preserve-sign"
        self.flush = immediate(FLUSH if flushes else 0)  # the `ftz` operand of float arithmetic
        self.flush_mode = Mode.FLUSH if flushes else 0  # and the same in the mode of a conversion
        self._operands = [_UNSELECTED] * source.number_values()
        self._addresses: dict[ir.Global, Operand] = {}
        self._bundles: dict[int, Bundle] = {}

    def error(self, message: str) -> Exception:
        return self.source.module.source.error(self.source.position if self.position < 0 else self.position, message)

    def bits(self, type: Type) -> int:
        return type.bits or self.layout.bits(type)

    def class_of(self, type: Type) -> RegisterClass:
        return B1 if type is types.I1 else class_for(self.bits(type))

    def define(self, value: ir.Value, operand: Operand) -> None:
        """An immediate is put in a register, because its spelling depends on the type that it had."""
        if operand.kind != Kind.REGISTER:
            operand = self.in_register(operand, self.class_of(value.type))
        self._operands[value.number] = operand

    def define_bundle(self, value: ir.Value, bundle: Bundle) -> None:
        if is_legal_scalar(value.type):
            self.define(value, pack(self, bundle, 0, self.bits(value.type)))
        else:
            self._bundles[value.number] = bundle

    def operand(self, value: ir.Value) -> Operand:
        """A register or an immediate that holds a value of at most 64 bits."""
        if value.number >= 0:
            operand = self._operands[value.number]
            if operand is not _UNSELECTED:
                return operand
        if isinstance(value, Constant):
            if value.type.is_float:
                return symbolic(Kind.FLOAT, value.type.text, value.bits)
            return immediate(value.signed)
        if isinstance(value, ir.Global):
            return self._address_of(value)
        if isinstance(value, Undefined):
            return symbolic(Kind.FLOAT, value.type.text, 0) if value.type.is_float else ZERO
        return pack(self, self.bundle(value), 0, self.bits(value.type))

    def register(self, value: ir.Value) -> Operand:
        return self.in_register(self.operand(value), self.class_of(value.type))

    def bundle(self, value: ir.Value) -> Bundle:
        """The caller must not change it."""
        known = self._bundles.get(value.number)
        if known is not None:
            return known
        slices: list[Slice] = []
        self._add_slices(value, 0, slices)
        return Bundle(slices)

    def own_bundle(self, value: ir.Value) -> Bundle:
        """A bundle for the asking instruction to change. The last user of a value gets the value's own."""
        bundle = self.bundle(value)
        return bundle if value.use_count == 1 else Bundle(bundle.slices.copy())

    def member_position(self, type: Type, index: int) -> int:
        return self.bits(type.element) * index if type.is_vector else self.layout.member_offset(type, index) * 8

    def resized(self, value: ir.Value, bits: int, is_signed: bool) -> Operand:
        """An integer, extended or truncated."""
        if isinstance(value, Constant):
            return immediate(sign_extend((value.signed if is_signed else value.bits) & (1 << bits) - 1, bits))
        own_bits = self.bits(value.type)
        if isinstance(value, ir.Instruction):
            is_extension = value.opcode == Op.ZEXT or value.opcode == Op.SEXT
            if is_extension and value.operands[0].type.bits == bits < own_bits:
                return self.operand(value.operands[0])
        return self.convert(self.operand(value), own_bits, bits, is_signed)

    def cast_pointer(self, pointer: Operand, from_space: int, to_space: int) -> Operand:
        """A cast between two specific spaces goes through the flat one."""
        pointer = self.convert(pointer, self.layout.pointer_bits(from_space), 64)
        if from_space != Space.FLAT:
            pointer = self.compute(f"cvta_{self._space_name(from_space)}_64", [pointer])
        if to_space != Space.FLAT:
            pointer = self.compute(f"cvta_to_{self._space_name(to_space)}_64", [pointer])
        return self.convert(pointer, 64, self.layout.pointer_bits(to_space))

    def check_space(self, space: int) -> None:
        if space != Space.FLAT and space not in SPACE_NAMES:
            raise self.error(f"address space {space} is not supported on NVPTX")

    def _space_name(self, space: int) -> str:
        self.check_space(space)
        return SPACE_NAMES[space].replace("::", "_")

    def _address_of(self, symbol: ir.Global) -> Operand:
        """It is taken once, in the entry block: a shared address costs ptxas three instructions each time."""
        space = storage_space(symbol)
        if symbol not in self._addresses:
            entry = Writer(self.function, self.blocks[0])
            entry.before = entry.block.first
            name = symbolic(Kind.GLOBAL, symbol.name)
            self._addresses[symbol] = entry.in_register(name, class_for(self.layout.pointer_bits(space)))
        address = self._addresses[symbol]
        return address if space == symbol.type.address_space else self.cast_pointer(address, space, Space.FLAT)

    def _add_slices(self, value: ir.Value, position: int, slices: list[Slice]) -> None:
        bits = self.bits(value.type)
        if isinstance(value, Aggregate):
            for index, member in enumerate(value.members):
                self._add_slices(member, position + self.member_position(value.type, index), slices)
        elif isinstance(value, Constant):
            slices.append(Slice(position, bits, immediate(value.bits)))
        elif isinstance(value, Bytes):
            slices.append(Slice(position, bits, immediate(int.from_bytes(value.data, "little"))))
        elif isinstance(value, Zeros):
            slices.append(Slice(position, bits, ZERO))
        elif isinstance(value, ir.Global) or value.number >= 0:
            slices.append(Slice(position, bits, self.operand(value)))
        elif not isinstance(value, Undefined):
            raise self.error(f"this constant of type {value.type} is not supported as an operand")
