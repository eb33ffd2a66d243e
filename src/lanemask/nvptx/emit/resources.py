"""What each kernel takes and uses, for `Program.kernels`. Registers are for ptxas to decide."""

from lanemask.core.dominators import DepthFirstSearch
from lanemask.core.program import Argument, Kernel
from lanemask.ir import model as ir
from lanemask.ir.layout import align_up
from lanemask.ir.target import Space
from lanemask.mir.model import Function
from lanemask.nvptx import abi
from lanemask.nvptx.emit.names import Names
from lanemask.nvptx.emit.variables import alignment_of
from lanemask.nvptx.isa.processors import MAX_LOCAL_BYTES, MAX_PARAMETER_BYTES, MAX_SHARED_BYTES


def describe_kernels(
    functions: list[Function], mentions: list[list[ir.Global]], in_tables: list[ir.Global], names: Names
) -> dict[str, Kernel]:
    """A function may call those that it names, in `mentions`, and those that initialisers name, `in_tables`."""
    numbers: dict[ir.Global, int] = {function.source: number for number, function in enumerate(functions)}
    callees = [
        [numbers[symbol] for symbol in symbols + (in_tables if function.frame.has_calls else []) if symbol in numbers]
        for function, symbols in zip(functions, mentions, strict=True)
    ]
    kernels = {}
    for number, function in enumerate(functions):
        if function.source.is_kernel:
            reached = DepthFirstSearch(callees, number).postorder if callees[number] else [number]
            depths: dict[int, int] = {}  # a recursive call counts nothing, as its depth is unknown
            for caller in reached:
                depths[caller] = functions[caller].frame.size + max([0] + [depths.get(n, 0) for n in callees[caller]])
            shared = _shared_bytes([symbol for caller in reached for symbol in mentions[caller]])
            source = function.source
            kernels[source.name] = Kernel(names.of(source), _arguments(source), depths[number], shared)
            _check_limits(source, kernels[source.name])
    for function in functions:  # also those that only another module calls
        _check_size(function.source, "local memory", function.frame.size, MAX_LOCAL_BYTES)
    return kernels


def _check_limits(source: ir.Function, kernel: Kernel) -> None:
    parameter_bytes = max([0] + [argument.offset + argument.size for argument in kernel.arguments])
    _check_size(source, "arguments", parameter_bytes, MAX_PARAMETER_BYTES)
    _check_size(source, "local memory", kernel.scratch, MAX_LOCAL_BYTES)
    _check_size(source, "shared memory", kernel.lds, MAX_SHARED_BYTES)


def _check_size(source: ir.Function, what: str, size: int, limit: int) -> None:
    if size > limit:
        raise source.error(f"@{source.name} needs {size} bytes of {what}, and NVIDIA's GPUs allow {limit}")


def _arguments(kernel: ir.Function) -> list[Argument]:
    arguments = []
    end = 0
    for argument, parameter in zip(kernel.arguments, abi.signature_of(kernel).parameters, strict=True):
        if parameter.size:
            offset = align_up(end, parameter.align)
            arguments.append(Argument(argument.name, parameter.type.text, offset, parameter.size))
            end = offset + parameter.size
    return arguments


def _shared_bytes(symbols: list[ir.Global]) -> int:
    size = 0
    for symbol in dict.fromkeys(symbols):
        if isinstance(symbol, ir.Variable) and symbol.type.address_space == Space.SHARED and symbol.initializer:
            size = align_up(size, alignment_of(symbol)) + symbol.module.layout.size(symbol.value_type)
    return size
