"""Where a launch puts a module's variables and functions, and what its address spaces mean."""

from functools import cached_property
from typing import Final

import numpy as np

from lanemask.amdgpu.kernarg import HIDDEN_ARGUMENTS, KernargLayout, code_object_version
from lanemask.amdgpu.target import Subtarget
from lanemask.ir.constants import Undefined, Zeros
from lanemask.ir.image import Image as Contents
from lanemask.ir.layout import align_up
from lanemask.ir.model import Function, Global, Value, Variable
from lanemask.ir.references import references
from lanemask.ir.target import Space
from lanemask.runtime.amdgpu import hsa
from lanemask.runtime.dispatch import Dispatch
from lanemask.runtime.floats import Array
from lanemask.runtime.ir.forms import ADDRESS, Form
from lanemask.runtime.memory import Allocation, GlobalMemory
from lanemask.runtime.ptx.image import Image as PtxImage
from lanemask.runtime.ptx.reader import MAX_VARIABLE_BYTES, read_module
from lanemask.runtime.threads.spaces import WINDOWS
from lanemask.runtime.threads.state import WARP_SIZE
from lanemask.runtime.threads.storage import Segment, function_address

_COMMON_SPACES: Final = {
    Space.FLAT: "generic",
    Space.GLOBAL: "global",
    Space.SHARED: "shared",
    Space.CONSTANT: "global",
    Space.PRIVATE: "local",
}
_AMDGPU_SPACES: Final = _COMMON_SPACES | {6: "global"}  # constants with addresses of 32 bits
_NVPTX_SPACES: Final = _COMMON_SPACES | {7: "shared", 101: "local"}  # a cluster's; `byval` parameters, on the stack
_SHORT_STRIDE: Final = 1 << 20  # between the variables whose addresses have 32 bits
_DYNAMIC_ALIGNMENT: Final = 16


class Image:
    """Binding asks for each symbol that it meets. `functions` grows meanwhile, and is the binder's work list."""

    def __init__(self, kernel: Function, dispatch: Dispatch, memory: GlobalMemory) -> None:
        self.kernel = kernel
        self.module = kernel.module
        self.layout = kernel.module.layout
        self.dispatch = dispatch
        self.memory = memory
        target = self.module.target
        self.subtarget = target if isinstance(target, Subtarget) else None
        self.clamps_half_overflow = False  # AMDGPU's MODE.FP16_OVFL, for the code that is bound from now on
        self.wave_size = WARP_SIZE if self.subtarget is None else self.subtarget.wave_size
        self.spaces = _NVPTX_SPACES if self.subtarget is None else _AMDGPU_SPACES  # each one's memory
        self.functions: list[Function] = []
        self._addresses: dict[Global, int] = {}
        self._unlinked: list[tuple[Allocation, Contents]] = []
        self._short_top = _SHORT_STRIDE
        self._variable_bytes = 0
        self.static_shared_bytes = self._place_shared()

    def address(self, symbol: Global) -> int:
        """In the symbol's own address space."""
        if symbol not in self._addresses:
            if self._is_absent(symbol):
                self._addresses[symbol] = 0
            elif isinstance(symbol, Function):
                self._addresses[symbol] = function_address(len(self.functions))
                self.functions.append(symbol)
            elif isinstance(symbol, Variable):
                self._addresses[symbol] = self._place(symbol)
        return self._addresses[symbol]

    def link(self) -> None:
        """Fill in the addresses in the variables placed since the last call, and in those that they name."""
        while self._unlinked:
            allocation, contents = self._unlinked.pop()
            for reference in contents.references:
                own = np.array([(self.address(reference.symbol) + reference.addend) & ADDRESS.ones], np.uint64)
                pointer = self.cast(own, reference.symbol.type.address_space, reference.address_space)
                form = Form(8 * reference.size)
                allocation.data[reference.offset :][: reference.size] = form.to_bytes(form.wrap(pointer))[0]

    def cast(self, pointer: Array, source: int, target: int) -> Array:
        """An `addrspacecast`, before truncation. On AMDGPU the null of shared and private memory is all ones."""
        before, after = (WINDOWS.get(self.spaces.get(space, ""), 0) for space in (source, target))
        moved = pointer.astype(np.uint64) + (before - after & ADDRESS.ones)
        if self.subtarget is None or before == after:
            return moved
        short_null = (1 << self.layout.pointer_bits(source if before else target)) - 1
        return np.where(pointer == short_null, 0, moved) if before else np.where(pointer == 0, short_null, moved)

    @cached_property
    def kernarg_layout(self) -> KernargLayout:
        return KernargLayout(self.kernel)

    @cached_property
    def kernarg(self) -> int:
        """The address of AMDGPU's segment of arguments."""
        layout, waiver = self.kernarg_layout, HIDDEN_ARGUMENTS[hsa.HOSTCALL_BUFFER].waiver
        values = hsa.hidden_arguments(self.dispatch, self.memory, waiver not in self.kernel.attributes.strings)
        segment = bytearray(hsa.kernarg_room(layout.size))
        for placed, data in zip(layout.arguments, self.dispatch.arguments, strict=True):
            segment[placed.offset : placed.offset + len(data)] = data
        has_values = code_object_version(self.module) > 4  # in older ones, all hidden arguments are zero
        for kind, hidden in HIDDEN_ARGUMENTS.items():
            if has_values and hidden.offset + hidden.size <= layout.hidden_size:
                start = layout.implicit_offset + hidden.offset
                segment[start : start + hidden.size] = values.get(kind, 0).to_bytes(hidden.size, "little")
        return hsa.place(self.memory, "the kernel's arguments", bytes(segment))

    @cached_property
    def dispatch_packet(self) -> int:
        shared_bytes = self.static_shared_bytes + self.dispatch.shared_bytes
        packet = hsa.dispatch_packet(self.dispatch, self.kernarg, 0, shared_bytes)
        return hsa.place(self.memory, "the dispatch packet", packet)

    @cached_property
    def queue(self) -> int:
        return hsa.place(self.memory, "the queue", hsa.QUEUE)

    @cached_property
    def ptx(self) -> PtxImage:
        """What PTX instructions are decoded against: a kernel without parameters or variables."""
        module = read_module(".version 8.0 .entry empty() {}", self.module.source.name)
        return PtxImage(module, module.kernels["empty"], self.memory)

    def _is_absent(self, symbol: Global) -> bool:
        """AMD's loader makes a null pointer of a weak symbol that nothing defines."""
        return symbol.linkage == "extern_weak" and self.subtarget is not None

    def _place_shared(self) -> int:
        """Variables that have no size, or no definition, all lie at the start of the dynamic part."""
        segment, dynamic, alignment = Segment(), [], _DYNAMIC_ALIGNMENT
        named = _named_by(self.kernel)
        for variable in self.module.variables():
            if variable.type.address_space != Space.SHARED or variable not in named:
                continue
            size, own = self.layout.size(variable.value_type), self._alignment(variable)
            if size and (variable.initializer is not None or self.subtarget is not None):
                self._addresses[variable] = segment.place(variable, size, own)
            else:
                dynamic.append(variable)
                alignment = max(alignment, own)
        end = align_up(segment.size, alignment) if dynamic else segment.size
        self._addresses |= dict.fromkeys(dynamic, end)
        return end

    def _alignment(self, variable: Variable) -> int:
        return variable.align or self.layout.preferred_align(variable.value_type)

    def _place(self, variable: Variable) -> int:
        space, size = variable.type.address_space, self.layout.size(variable.value_type)
        if variable.initializer is None:
            raise variable.error(f"@{variable.name} is used, but is not defined in the module")
        if self.spaces.get(space) not in ("generic", "global"):
            raise variable.error(f"the interpreter does not model a variable in address space {space}")
        self._variable_bytes += size
        if self._variable_bytes > MAX_VARIABLE_BYTES:
            total = f"with @{variable.name}, the variables take {self._variable_bytes} bytes"
            raise variable.error(f"{total}, and the limit is {MAX_VARIABLE_BYTES}")
        address = None
        if self.layout.pointer_bits(space) < ADDRESS.bits:
            address = self._short_top
            self._short_top = align_up(self._short_top + size + _SHORT_STRIDE, _SHORT_STRIDE)
        contents = None if isinstance(variable.initializer, Zeros | Undefined) else Contents(variable)
        allocation = self.memory.allocate(
            f"variable {variable.name}",
            np.zeros(size, np.uint8) if contents is None else np.frombuffer(contents.data, np.uint8),
            writable=not variable.is_constant and space != Space.CONSTANT,
            alignment=max(self._alignment(variable), 256),
            address=address,
        )
        if contents is not None:
            self._unlinked.append((allocation, contents))
        return allocation.address


def _named_by(kernel: Function) -> set[Value]:
    """The globals and constants that it names, directly or through others."""
    named: set[Value] = {kernel}
    work: list[Value] = [kernel]
    while work:
        fresh = set(references(work.pop())) - named
        named |= fresh
        work += fresh
    return named
