"""Arguments, returns and calls, all of which go through the `.param` space.

    %r = call i32 @f(i32 %a)    =>    Callseq_Start; DECLARE_PARAM_scalar &param0, 32; ...; ST_i32 %a, ..., &param0
                                      CALL_UNI @f, 1, 1; %0 = LD_i32 ..., &retval0; Callseq_End; %r = ProxyRegB32 %0

`retval0` exists only inside the call's braces. Users read the proxy, so it is the proxy that may sink, not the load.
"""

from lanemask.ir import model as ir
from lanemask.ir.effects import is_convergent
from lanemask.ir.legal_types import is_legal_scalar
from lanemask.ir.target import Space
from lanemask.mir.frame import Access
from lanemask.mir.model import Kind, Operand, immediate, symbolic
from lanemask.nvptx import abi
from lanemask.nvptx.abi import Parameter, Signature
from lanemask.nvptx.isa.modifiers import PARAMETER_SPACE
from lanemask.nvptx.isa.registers import B64, bits_of
from lanemask.nvptx.select.addresses import Address, address_of
from lanemask.nvptx.select.bundle import Bundle, Slice
from lanemask.nvptx.select.memory import load_bytes, store_bytes
from lanemask.nvptx.select.packing import pack
from lanemask.nvptx.select.selector import Selector
from lanemask.nvptx.select.writer import ZERO


def select_arguments(select: Selector) -> None:
    function = select.source
    index = 0
    for argument, parameter in zip(function.arguments, abi.signature_of(function).parameters, strict=True):
        address = _named(abi.parameter_name(function.name, index))
        index += 1 if parameter.size else 0
        if argument.use_count == 0:
            continue
        if not parameter.size:
            select.define_bundle(argument, Bundle([]))
        elif parameter.is_by_value:
            select.parameter_symbols[argument] = address.base
            select.define(argument, _flat_address(select, address.base, argument))
        else:
            select.define_bundle(argument, _load(select, address, parameter, Access.INVARIANT | Access.DEREFERENCEABLE))


def _flat_address(select: Selector, symbol: Operand, argument: ir.Argument) -> Operand:
    """Taking the address of a device function's parameter makes ptxas copy it to local memory."""
    name = "cvta_param_64" if select.source.is_kernel else "cvta_local_64"
    flat = select.compute(name, [select.in_register(symbol, B64)])
    return select.cast_pointer(flat, Space.FLAT, argument.type.address_space)


def select_return(select: Selector, instruction: ir.Instruction) -> None:
    if instruction.operands:
        if select.source.is_kernel:
            raise instruction.error("a kernel cannot return a value")
        value = instruction.operands[0]
        result = Parameter(value.type, select.source.result_attributes, select.layout, False)
        _store(select, _named(abi.CALLEE_RESULT), result, value)
    select.emit("Return", [])


def select_call(select: Selector, call: ir.Instruction) -> None:
    """A call whose type is not its callee's goes through a pointer, which ptxas does not check."""
    callee = call.operands[-1]
    direct = callee if isinstance(callee, ir.Function) and callee.value_type is call.subject_type else None
    if isinstance(callee, ir.Function) and callee.is_kernel:
        raise call.error(f"@{callee.name} is a kernel, which cannot be called")
    signature = abi.signature_at(call) if direct is None else abi.signature_of(direct)
    target = select.register(callee) if direct is None else symbolic(Kind.GLOBAL, direct.name)
    number = immediate(select.call_count)
    select.call_count += 1
    select.function.frame.has_calls = True

    select.emit("Callseq_Start", [number, ZERO])
    _pass_arguments(select, call, signature)
    result = signature.result
    if result.size:
        _declare(select, _named(abi.CALLER_RESULT), result)
    sources = [target, immediate(1 if result.size else 0), immediate(len(signature.declared))]
    suffix = "_conv" if is_convergent(call) else ""
    if direct is None:
        select.emit("CALL_PROTOTYPE", [symbolic(Kind.EXTERNAL, signature.prototype(number.value))])
        select.emit("CALL" + suffix, [*sources, number])
    else:
        select.emit("CALL_UNI" + suffix, sources)
    loaded = _load(select, _named(abi.CALLER_RESULT), result, 0) if call.use_count else Bundle([])
    select.emit("Callseq_End", [number, immediate(select.call_count)])
    if call.use_count:
        select.define_bundle(call, Bundle([_through_proxy(select, piece) for piece in loaded.slices]))


def _pass_arguments(select: Selector, call: ir.Instruction, signature: Signature) -> None:
    index = 0
    for position, parameter in enumerate(signature.parameters):
        if not parameter.size:
            continue
        address = _named(f"param{index}")
        index += 1
        _declare(select, address, parameter)
        value = call.operands[position]
        if parameter.is_by_value:
            align = call.call.argument(position).number("align") or select.layout.align(parameter.type)
            content = load_bytes(select, address_of(select, value), parameter.size, align)
            store_bytes(select, address, parameter.size, parameter.align, content)
        else:
            _store(select, address, parameter, value)


def _through_proxy(select: Selector, piece: Slice) -> Slice:
    name = f"ProxyRegB{bits_of(piece.source.register.register_class)}"
    return Slice(piece.position, piece.bits, select.compute(name, [piece.source]))


def _named(name: str) -> Address:
    return Address(PARAMETER_SPACE, symbolic(Kind.EXTERNAL, name))


def _declare(select: Selector, address: Address, parameter: Parameter) -> None:
    if parameter.is_scalar:
        select.emit("DECLARE_PARAM_scalar", [address.base, immediate(parameter.size * 8)])
    else:
        select.emit("DECLARE_PARAM_array", [address.base, immediate(parameter.align), immediate(parameter.size)])


def _load(select: Selector, address: Address, parameter: Parameter, flags: int) -> Bundle:
    size = select.layout.store_size(parameter.type)
    return load_bytes(select, address, size, parameter.align, flags).cut(0, select.bits(parameter.type))


def _store(select: Selector, address: Address, parameter: Parameter, value: ir.Value) -> None:
    """A narrow integer is extended, so that code from another compiler may rely on `signext` and `zeroext`."""
    bits = select.bits(value.type)
    size = parameter.size if parameter.is_scalar else select.layout.store_size(value.type)
    if not parameter.is_scalar or bits == size * 8:
        content = select.bundle(value)
    else:
        content = Bundle([Slice(0, size * 8, _extended(select, value, size * 8, parameter.is_signed))])
    store_bytes(select, address, size, parameter.align, content)


def _extended(select: Selector, value: ir.Value, bits: int, is_signed: bool) -> Operand:
    if is_legal_scalar(value.type):
        return select.resized(value, bits, is_signed)
    sources = [pack(select, select.bundle(value), 0, bits), ZERO, immediate(value.type.bits)]
    return select.compute(f"BFE_{'S' if is_signed else 'U'}{bits}", sources)
