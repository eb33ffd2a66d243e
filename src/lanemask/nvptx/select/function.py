"""`nvptx-isel`: legal IR becomes machine IR in SSA form, with one block for each IR block.

    %p = mul i32 %a, %b          %2 = MULT32rr %0, %1
    %s = add i32 %p, 4     =>    %3 = MAD_LO_S32rri %0, %1, 4

Blocks are visited and laid out in reverse postorder, so every operand but a phi's is selected before its user. An
instruction that a user folds, such as the product of a `mad`, is selected all the same and left for
`dead-mi-elimination`. Linear.
"""

from collections.abc import Callable
from typing import Final

from lanemask.core.passes import Form
from lanemask.ir import model as ir
from lanemask.ir.analysis.trip_counts import stated_unroll_count
from lanemask.ir.constants import InlineAssembly, Undefined
from lanemask.ir.opcodes import OPCODE_NAMES, Op
from lanemask.ir.target import Space
from lanemask.mir.inline_assembly import HAS_SIDE_EFFECTS
from lanemask.mir.manager import SelectionPass
from lanemask.mir.model import Function, Instruction, Kind, Module, Operand, immediate, symbolic
from lanemask.mir.opcodes import IMPLICIT_DEF, INLINEASM, PHI
from lanemask.nvptx.assembly import NO_UNROLLING
from lanemask.nvptx.select import addresses, atomics, calls, containers, floats, integers, memory
from lanemask.nvptx.select.inline_assembly import select_assembly
from lanemask.nvptx.select.intrinsics import select_intrinsic
from lanemask.nvptx.select.selector import Selector

Rule = Callable[[Selector, ir.Instruction], None]


def select_module(module: Module) -> None:
    layout, file = module.source.layout, module.source.source
    if layout.pointer_bits(Space.FLAT) != 64 or layout.pointer_bits(Space.GLOBAL) != 64:
        raise file.error(file.text.find(f'"{layout.text}"'), "NVPTX with 32-bit pointers is not supported")
    for source in module.source.definitions():
        if source.linkage != "available_externally":
            function = Function(source, module.target)
            _select_function(Selector(function))
            module.functions.append(function)


def _select_function(select: Selector) -> None:
    calls.select_arguments(select)
    phis: list[tuple[ir.Instruction, Instruction]] = []
    order = select.source.graph().order
    for number in order:
        select.block = select.blocks[number]
        instruction = select.source.blocks[number].first
        while instruction is not None:
            select.position = instruction.position
            if instruction.opcode == Op.PHI:
                phi = select.insert(PHI, [select.new_result(select.class_of(instruction.type))])
                select.define(instruction, phi.result.use())
                phis.append((instruction, phi))
            else:
                _RULES[instruction.opcode](select, instruction)
            instruction = instruction.next
    for source, phi in phis:
        _fill_phi(select, source, phi)
    select.function.set_blocks([select.blocks[number] for number in order])
    for header in _loops_not_to_unroll(select.source):
        select.block = select.blocks[header.number]
        select.before = select.block.first_non_phi()
        select.insert(INLINEASM, [symbolic(Kind.EXTERNAL, NO_UNROLLING), immediate(HAS_SIDE_EFFECTS)])


def _loops_not_to_unroll(function: ir.Function) -> dict[ir.Block, None]:
    """The headers of those that the source or an earlier unroller has marked, at a branch that goes round."""
    headers: dict[ir.Block, None] = {}
    is_kept_small = function.attributes.asks_for_small_code
    for latch in function.blocks:
        if is_kept_small or stated_unroll_count(latch.terminator) == 1:
            for header in latch.successors:
                if function.graph().search.is_ancestor(header.number, latch.number):
                    headers[header] = None
    return headers


def _fill_phi(select: Selector, source: ir.Instruction, phi: Instruction) -> None:
    """IR has an entry for each edge, and machine IR one for each predecessor."""
    operands = [phi.operands[0]]
    for predecessor, value in dict(zip(source.targets, source.operands, strict=True)).items():
        select.block = select.blocks[predecessor.number]
        select.before = select.block.first_terminator()
        operands += [_incoming(select, value), select.block.operand()]
    phi.rewrite(PHI, operands)


def _incoming(select: Selector, value: ir.Value) -> Operand:
    """A register that nothing wrote may read differently each time, which a `freeze` further on would not stop."""
    if isinstance(value, Undefined) and not select.has_freeze:
        return select.insert(IMPLICIT_DEF, [select.new_result(select.class_of(value.type))]).result.use()
    return select.register(value)


def _select_branch(select: Selector, branch: ir.Instruction) -> None:
    first, last = select.blocks[branch.targets[0].number], select.blocks[branch.targets[-1].number]
    if first is not last:
        select.emit("CBranch", [select.operand(branch.operands[0]), first.operand()])
        select.block.add_successor(first)
    select.emit("GOTO", [last.operand()])
    select.block.add_successor(last)


def _select_unreachable(select: Selector, instruction: ir.Instruction) -> None:
    """Without an `exit`, ptxas would see an edge to the next block, and might misplace a reconvergence."""
    select.emit("EXIT", [])


def _select_call(select: Selector, call: ir.Instruction) -> None:
    callee = call.operands[-1]
    if isinstance(callee, InlineAssembly):
        select_assembly(select, call, callee)
    elif call.intrinsic:
        select_intrinsic(select, call)
    else:
        calls.select_call(select, call)


def _refuse(select: Selector, instruction: ir.Instruction) -> None:
    raise instruction.error(f"{OPCODE_NAMES[instruction.opcode]} of {instruction.type} is not supported on NVPTX")


def _rules_by_opcode() -> list[Rule]:
    groups: list[tuple[Rule, list[int]]] = [
        (calls.select_return, [Op.RET]),
        (_select_branch, [Op.BR]),
        (_select_unreachable, [Op.UNREACHABLE]),
        (_select_call, [Op.CALL]),
        (integers.select_add, [Op.ADD]),
        (integers.select_multiply, [Op.MUL]),
        (integers.select_binary, [Op.SUB, Op.UDIV, Op.SDIV, Op.UREM, Op.SREM, Op.AND, Op.OR, Op.XOR]),
        (integers.select_shift, [Op.SHL, Op.LSHR, Op.ASHR]),
        (integers.select_resize, [Op.TRUNC, Op.ZEXT, Op.SEXT]),
        (integers.select_comparison, [Op.ICMP]),
        (integers.select_choice, [Op.SELECT]),
        (integers.select_offset, [Op.GEP]),
        (floats.select_arithmetic, [Op.FADD, Op.FSUB, Op.FMUL]),
        (floats.select_division, [Op.FDIV]),
        (floats.select_negation, [Op.FNEG]),
        (floats.select_comparison, [Op.FCMP]),
        (floats.select_conversion, [Op.FPTRUNC, Op.FPEXT, Op.FPTOUI, Op.FPTOSI, Op.UITOFP, Op.SITOFP]),
        (containers.select_copy, [Op.BITCAST, Op.PTRTOINT, Op.INTTOPTR]),
        (containers.select_freeze, [Op.FREEZE]),
        (containers.select_extract, [Op.EXTRACTELEMENT, Op.EXTRACTVALUE]),
        (containers.select_insert, [Op.INSERTELEMENT, Op.INSERTVALUE]),
        (addresses.select_space_cast, [Op.ADDRSPACECAST]),
        (addresses.select_alloca, [Op.ALLOCA]),
        (memory.select_load, [Op.LOAD]),
        (memory.select_store, [Op.STORE]),
        (memory.select_fence, [Op.FENCE]),
        (atomics.select_update, [Op.ATOMICRMW]),
        (atomics.select_exchange, [Op.CMPXCHG]),
    ]
    rules: list[Rule] = [_refuse] * len(OPCODE_NAMES)
    for rule, opcodes in groups:
        for opcode in opcodes:
            rules[opcode] = rule
    return rules


_RULES: Final = _rules_by_opcode()

SELECT: Final = SelectionPass("nvptx-isel", select_module, needs=Form.LEGAL)
