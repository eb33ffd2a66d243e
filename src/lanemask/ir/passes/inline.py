"""`inline`: replaces calls by the bodies of their callees, and drops the functions that nothing needs any more.

Needs nothing. A call on a GPU costs registers and hides address spaces, so every direct call is inlined unless the
callee is `noinline`, recursive, variadic or replaceable at link time, or the caller would grow too large. Callees
are finished before their callers. All the functions that are not kernels share one limit, since a chain of calls would
otherwise grow with the square of its length. Linear in the code that results.

    define internal i32 @twice(i32 %x) { %y = shl %x, 1; ret %y }
    %b = call i32 @twice(i32 %a)                                    =>   %b = shl %a, 1
"""

from typing import Final

from lanemask.core.graph import FlowGraph
from lanemask.ir import types
from lanemask.ir.addresses import is_static_alloca
from lanemask.ir.builder import Builder, at_start, before
from lanemask.ir.constants import Constant, Undefined
from lanemask.ir.floats import denormal_modes
from lanemask.ir.lines import LOCATION_SHIFT, inlined_at, location_at, with_location
from lanemask.ir.model import NO_METADATA, Block, Function, Global, Instruction, Module, Value
from lanemask.ir.opcodes import Op
from lanemask.ir.passes.kinds import ModulePass
from lanemask.ir.passes.remove_unreachable import remove_unreachable_blocks
from lanemask.ir.passes.simplify_cfg import simplify_cfg
from lanemask.ir.references import references

_GROWTH_LIMIT: Final = 20_000  # instructions that a kernel takes in by choice
_FORCED_GROWTH_LIMIT: Final = 200_000  # and for `alwaysinline`
_DISCARDABLE: Final = ("internal", "private", "linkonce", "linkonce_odr", "available_externally")
_INTERPOSABLE: Final = ("weak", "linkonce")
_TIED_TO_THE_CALLEE: Final = ("alias.scope", "noalias", "llvm.loop", "DIAssignID")


def inline_calls(module: Module) -> None:
    functions = module.definitions()
    if len(functions) > 1:
        _inline_bottom_up(functions)
    if any(function.linkage in _DISCARDABLE for function in functions):
        _drop_unused_functions(module)


def _inline_bottom_up(functions: list[Function]) -> None:
    nodes = {function: index + 1 for index, function in enumerate(functions)}  # node 0 calls them all
    callees: list[list[int]] = [list(nodes.values())] + [[] for _ in functions]
    for callee, node in nodes.items():
        for call in callee.users():
            if call.callee is callee and call.block.function in nodes:
                callees[nodes[call.block.function]].append(node)
    graph = FlowGraph(callees)
    sizes: dict[Function, int] = {}  # of the functions that may be inlined
    shared_growth = 0
    for node in graph.search.postorder[:-1]:
        function = functions[node - 1]
        if callees[node] and function.is_kernel:
            _inline_into(function, sizes, 0)
        elif callees[node]:
            shared_growth += _inline_into(function, sizes, shared_growth)
        if function.use_count and graph.cycles().innermost[node] is None and _can_inline(function):
            remove_unreachable_blocks(function)
            sizes[function] = function.number_values()


def _can_inline(callee: Function) -> bool:
    if callee.attributes.has("noinline") or callee.attributes.has("naked") or callee.is_kernel:
        return False
    if callee.value_type.is_variadic or callee.linkage in _INTERPOSABLE:
        return False
    return all(is_static_alloca(alloca) for alloca in callee.instructions_with(Op.ALLOCA))


def _inline_into(caller: Function, sizes: dict[Function, int], spent: int) -> int:
    """How much it has grown. `spent` counts against the limits too."""
    growth = 0
    for call in reversed(caller.instructions_with(Op.CALL)):  # so that splitting a block moves each instruction once
        callee = call.callee
        if callee is None or callee not in sizes or callee.value_type is not call.subject_type:
            continue
        if callee.attributes.has("alwaysinline") or call.call.function.has("alwaysinline"):
            limit = _FORCED_GROWTH_LIMIT
        else:
            limit = _GROWTH_LIMIT if _share_float_modes(caller, callee) else 0
        if spent + growth + sizes[callee] <= limit and not call.call.function.has("noinline"):
            growth += sizes[callee]
            _inline(call, callee)
    if growth:
        simplify_cfg(caller)
        caller.set_blocks([caller.blocks[number] for number in caller.graph().order])
    return growth


def _share_float_modes(caller: Function, callee: Function) -> bool:
    given, wanted = _float_modes(caller), _float_modes(callee)
    return all(mode == given[index] or mode == "dynamic" for index, mode in enumerate(wanted))


def _float_modes(function: Function) -> list[str]:
    """What becomes of denormal results and inputs, in general and in floats; and whether NaNs are quieted."""
    attributes = function.attributes
    quiets_nans = attributes.strings.get("amdgpu-ieee", "true")
    return [*denormal_modes(attributes, types.DOUBLE), *denormal_modes(attributes, types.FLOAT), quiets_nans]


def _inline(call: Instruction, callee: Function) -> None:
    caller = call.block.function
    values: dict[Value, Value] = {argument: _passed(call, callee, argument.index) for argument in callee.arguments}
    head = call.block
    tail = head.split_before(call)
    blocks = [caller.add_block(block.name) for block in callee.blocks]
    Builder(head).jump(blocks[0])
    result = None if call.type is types.VOID else before(call).phi(call.type)
    copies = []
    locations: dict[int, int] = {}
    for original in callee.instructions():
        block = blocks[original.block.number]
        if original.opcode == Op.RET:
            Builder(block).jump(tail)
            if result is not None:
                result.add_incoming(original.operands[0], block)
        elif not original.intrinsic.startswith(("llvm.dbg.", "llvm.experimental.noalias.")):
            copy = values[original] = _copy(original, blocks)
            if call.position >> LOCATION_SHIFT > 0:
                copy.position = _position_inside(call, original.position, locations)
            copies.append(copy)
            if copy.opcode == Op.ALLOCA:
                caller.blocks[0].insert(copy, caller.blocks[0].first)
            else:
                block.insert(copy)
    for copy in copies if result is None else [*copies, result]:
        copy.set_operands([values.get(operand, operand) for operand in copy.operands])
    call.replace_with(Undefined(call.type) if result is None else result)


def _copy(original: Instruction, blocks: list[Block]) -> Instruction:
    copy = original.clone(original.operands, [blocks[target.number] for target in original.targets])
    copy.name = original.name
    copy.call = original.call.without_tail()  # its arguments may now point into the caller's frame
    if original.metadata:
        kept = {kind: node for kind, node in original.metadata.items() if kind not in _TIED_TO_THE_CALLEE}
        copy.metadata = kept or NO_METADATA
    return copy


def _position_inside(call: Instruction, position: int, numbers: dict[int, int]) -> int:
    """Code without a debug location takes the call's. `numbers` has the locations made for this call so far."""
    module = call.block.function.module
    location, site = location_at(module, position), location_at(module, call.position)
    if location is None or site is None:
        return call.position if position < 0 else with_location(position, call.position >> LOCATION_SHIFT)
    number = numbers.setdefault(position >> LOCATION_SHIFT, len(module.locations))
    if number == len(module.locations):
        module.locations.append(inlined_at(location, site))
    return with_location(position, number)


def _passed(call: Instruction, callee: Function, index: int) -> Value:
    """The callee's view of an argument: for `byval`, a copy."""
    value = call.operands[index]
    attributes = callee.arguments[index].attributes
    copied = attributes.types.get("byval")
    if copied is None:
        return value
    layout = callee.module.layout
    align = max(attributes.number("align"), layout.align(copied))
    slot = at_start(call.block.function.blocks[0]).alloca(copied, align, layout.alloca_space)
    build = before(call)
    size = Constant(types.I64, layout.size(copied))
    build.intrinsic("llvm.memcpy", types.VOID, [slot, value, size, Constant(types.I1, 0)])
    return build.cast(Op.ADDRSPACECAST, slot, value.type)


def _drop_unused_functions(module: Module) -> None:
    symbols = list(module.globals.values())
    work: list[Value] = [symbol for symbol in symbols if not _is_discardable(symbol)]
    seen = set(work)
    while work:
        for value in references(work.pop()):
            if value not in seen:
                seen.add(value)
                work.append(value)
    for symbol in symbols:
        if isinstance(symbol, Function) and symbol not in seen:
            symbol.set_blocks([])
            del module.globals[symbol.name]


def _is_discardable(symbol: Global) -> bool:
    return isinstance(symbol, Function) and symbol.linkage in _DISCARDABLE and not symbol.is_kernel


INLINE: Final = ModulePass("inline", inline_calls, optional=True)
