"""Where the variables and functions are that a kernel can reach."""

from typing import Final

import numpy as np

from lanemask.nvptx.isa.processors import MAX_PARAMETER_BYTES
from lanemask.runtime.memory import PRIVATE_WINDOW, SHARED_WINDOW, Allocation, Bytes, GlobalMemory
from lanemask.runtime.ptx.syntax import Function, Module, Name, Number, Variable
from lanemask.runtime.ptx.types import F32, PRED, Type
from lanemask.runtime.threads.storage import Segment, function_address

# A function's parameters are on its stack. The kernel's are told from them by having addresses from here up.
KERNEL_PARAMETERS: Final = 1 << 31
_CONSTANT_BYTES: Final = 64 * 1024
_GLOBAL_BYTES: Final = 1 << 30


def encode_number(number: Number, of_type: Type) -> bytes | None:
    """The literal as a value of that type, or None if it cannot be one."""
    value, size = number.value, of_type.size
    if of_type is PRED:
        return bytes([bool(value)])
    if number.single is not None and size == 4:
        return number.single.to_bytes(4, "little")
    if isinstance(value, int):
        return None if of_type.is_float else (value % (1 << 8 * size)).to_bytes(size, "little")
    if of_type.name in ("f64", "b64"):
        return np.float64(value).tobytes()
    return np.float32(value).tobytes() if of_type is F32 else None


class Image:
    """Decoding asks for each symbol that it meets. `functions` grows meanwhile, and is the decoder's work list."""

    def __init__(self, module: Module, kernel: Function, memory: GlobalMemory) -> None:
        self.module = module
        self._memory = memory
        self.functions = [kernel]
        self._function_addresses = {kernel: function_address(0)}
        self._globals: dict[Variable, Allocation] = {}
        self._global_bytes = 0
        self._uninitialised: list[Variable] = []
        self._constants = Segment()
        self._shared = Segment()
        self._dynamic_alignment = 16
        self.parameters = Segment()
        for parameter in kernel.parameters:
            self.parameters.place(parameter, parameter.size, parameter.alignment)
            self._limit(parameter, self.parameters.size, MAX_PARAMETER_BYTES, "parameters")
        data = np.zeros(self.parameters.size, np.uint8)
        self._arguments = memory.allocate("the kernel's parameters", data, writable=False)
        self._bank = memory.allocate("constant memory", np.zeros(_CONSTANT_BYTES, np.uint8), writable=False)
        # What turns an address in each state space into a generic one.
        self.windows = {
            "global": 0,
            "shared": SHARED_WINDOW,
            "local": PRIVATE_WINDOW,
            "const": self._bank.address,
            "param": self._arguments.address - KERNEL_PARAMETERS,
        }

    def place(self, arguments: tuple[bytes, ...], memory: GlobalMemory) -> None:
        """Give a launch's memory the variables as they are at first, once everything is decoded."""
        blank = {allocation.address for variable, allocation in self._globals.items() if not variable.initial}
        for each in self._memory.allocations:
            if each.address in blank:
                data = np.zeros(len(each.data), np.uint8)  # unlike a copy, it costs nothing until it is touched
            else:
                data = each.data.copy() if each.writable or each is self._arguments else each.data
            if each is self._arguments:
                for offset, argument in zip(self.parameters.offsets.values(), arguments, strict=True):
                    data[offset : offset + len(argument)] = np.frombuffer(argument, np.uint8)
            memory.allocate(each.name, data, writable=each.writable, address=each.address)

    @property
    def constant_bytes(self) -> int:
        return self._constants.size

    @property
    def static_shared_bytes(self) -> int:
        """Where dynamic shared memory starts. It is final once everything is decoded."""
        return self._shared.size + -self._shared.size % self._dynamic_alignment

    def address(self, symbol: Variable | Function) -> int:
        """The address in the symbol's own state space of anything that is not on a stack."""
        if isinstance(symbol, Function):
            if symbol not in self._function_addresses:
                self._function_addresses[symbol] = function_address(len(self.functions))
                self.functions.append(symbol)
            return self._function_addresses[symbol]
        if symbol.space == "param":
            return KERNEL_PARAMETERS + self.parameters.offsets[symbol]
        if symbol.space == "shared" and symbol.is_extern:
            self._dynamic_alignment = max(self._dynamic_alignment, symbol.alignment)
            return self.static_shared_bytes
        if symbol.space == "shared":
            return self._shared.place(symbol, symbol.size, symbol.alignment)
        if symbol.is_extern:
            raise self.module.source.error(symbol.position, f"{symbol.name} is used, but is not defined in the module")
        return self._place_constant(symbol) if symbol.space == "const" else self._place_global(symbol)

    def initialise(self) -> None:
        """Fill the variables placed since the last call, and those that their initialisers name."""
        while self._uninitialised:
            variable = self._uninitialised.pop()
            data, size = self._storage(variable), variable.type.size
            for index, value in variable.initial.items():
                data[index * size : (index + 1) * size] = np.frombuffer(self._encode(value, variable.type), np.uint8)

    def _place_global(self, variable: Variable) -> int:
        if variable not in self._globals:
            self._global_bytes += variable.size
            self._limit(variable, self._global_bytes, _GLOBAL_BYTES, "global memory")
            data, alignment = np.zeros(variable.size, np.uint8), max(variable.alignment, 256)
            self._globals[variable] = self._memory.allocate(f"variable {variable.name}", data, alignment=alignment)
            self._uninitialised.append(variable)
        return self._globals[variable].address

    def _place_constant(self, variable: Variable) -> int:
        if variable not in self._constants.offsets:
            self._uninitialised.append(variable)
        offset = self._constants.place(variable, variable.size, variable.alignment)
        self._limit(variable, self._constants.size, _CONSTANT_BYTES, "constant memory")
        return offset

    def _limit(self, last: Variable, size: int, limit: int, what: str) -> None:
        if size > limit:
            message = f"with {last.name} there are {size} bytes of {what}, and the limit is {limit}"
            raise self.module.source.error(last.position, message)

    def _storage(self, variable: Variable) -> Bytes:
        if variable.space == "global":
            return self._globals[variable].data
        return self._bank.data[self._constants.offsets[variable] :]

    def _encode(self, value: Number | Name, of_type: Type) -> bytes:
        number = self._address_in_initialiser(value) if isinstance(value, Name) else value
        if (data := encode_number(number, of_type)) is None:
            raise self.module.source.error(value.position, f"this is not a value of type .{of_type.name}")
        return data

    def _address_in_initialiser(self, name: Name) -> Number:
        symbol = self.module.scope.find(name.text)
        if not isinstance(symbol, Variable | Function):
            raise self.module.source.error(name.position, f"{name.text} is not declared")
        address = self.address(symbol) + name.offset
        if name.is_generic and isinstance(symbol, Variable):
            address += self.windows[symbol.space]
        return Number(name.position, address if name.byte is None else address >> 8 * name.byte & 0xFF)
