"""Joins the registers on the two sides of the copies that replaced phis, since ptxas keeps many moves.

Two registers interfere where both are live and hold different values (Boissinot et al., "Revisiting out-of-SSA
translation"). Every register but the carriers is still in SSA form, and so is its own value. Liveness is found only for
the registers of these copies, by walking up from their uses. One that is live in very many blocks is left alone, and
the smaller set is always joined to the larger, so the cost is nearly linear.
"""

from typing import Final

from lanemask.mir.model import Block, Function, Instruction, Register, Role
from lanemask.mir.opcodes import COPY, INLINEASM

_MOST_BLOCKS: Final = 128
_END: Final = 1 << 40  # of any block, which starts at 0
_JOINED: Final = 0  # the number of a copy whose two sides have become one


class Tie:
    """A copy gives the register `output` of inline assembly the value that it starts with."""

    def __init__(self, copy: Instruction, output: Register) -> None:
        self.copy = copy
        self.output = output


class _Segment:
    """Within one block. Instruction n reads at time 2n and writes at 2n + 1, and `end` is excluded."""

    def __init__(self, start: int, end: int, value: int) -> None:
        self.start = start
        self.end = end
        self.value = value
        self.next: _Segment | None = None  # of the same web in the same block


class _Web:
    """Registers that will be one."""

    def __init__(self, register: Register) -> None:
        self.registers = [register]
        self.segments: dict[int, _Segment] = {}  # the first in each block, by its number
        self.is_too_long = False

    def add(self, number: int, first: _Segment) -> None:
        last = first
        while last.next is not None:
            last = last.next
        last.next = self.segments.get(number)
        self.segments[number] = first

    def interferes(self, larger: "_Web") -> bool:
        for number, first in self.segments.items():
            other = larger.segments.get(number)
            while other is not None:
                segment: _Segment | None = first
                while segment is not None:
                    if segment.start < other.end and other.start < segment.end and segment.value != other.value:
                        return True
                    segment = segment.next
                other = other.next
        return False


def coalesce(function: Function, carriers: list[Register], ties: list[Tie]) -> None:
    """Each carrier has one user, the copy at the top of its block, and is written at the ends of the predecessors."""
    for number, instruction in enumerate(function.instructions()):
        instruction.number = number + 1
    webs: list[_Web | None] = [None] * len(function.registers)
    forest = function.graph().cycles()
    writes: dict[int, list[Instruction]] = {}  # by the depth of their loop
    copies = [tie.copy for tie in ties]
    for tie in ties:
        webs[tie.output.number] = webs[tie.copy.result.number] = _tied_web(tie)
    for carrier in carriers:
        copies.append(carrier.users()[0])
        webs[carrier.number] = _carrier_web(carrier, copies[-1])
        for write in carrier.definitions:
            if write.opcode is COPY:
                writes.setdefault(forest.depth(write.block.number), []).append(write)
    for depth in sorted(writes, reverse=True):
        copies.extend(writes[depth])
    for copy in [copy for copy in copies if _join(copy.result, copy.operands[1].register, webs)]:
        copy.number = _JOINED
    for register in function.registers:
        if webs[register.number] is not None:
            _erase_joined_copies(register)
    for register in function.registers:
        web = webs[register.number]
        if web is not None:
            register.clear_kill_flags()
            if register is not web.registers[0]:
                _rename(register, web.registers[0])


def _carrier_web(carrier: Register, reader: Instruction) -> _Web:
    web = _Web(carrier)
    web.add(reader.block.number, _Segment(0, 2 * reader.number + 1, reader.result.number))
    for write in carrier.definitions:
        value = write.operands[1].register.number if write.opcode is COPY else -write.number
        web.add(write.block.number, _Segment(2 * write.number + 1, _END, value))
    return web


def _tied_web(tie: Tie) -> _Web:
    web, copy = _value_web(tie.output), tie.copy
    end = web.segments[copy.block.number].start + 1
    web.add(copy.block.number, _Segment(2 * copy.number + 1, end, copy.operands[1].register.number))
    web.registers.append(copy.result)
    return web


def _value_web(register: Register) -> _Web:
    web = _Web(register)
    definition = register.definition
    if definition is None:
        web.is_too_long = True
        return web
    # Inline assembly may write an output before it has read its inputs.
    start = 2 * definition.number + (0 if definition.opcode is INLINEASM else 1)
    web.segments[definition.block.number] = _Segment(start, 2 * definition.number + 2, register.number)
    live_out: list[Block] = []
    for user in register.users():
        _extend(web, user.block, 2 * user.number + 1, live_out)
        while live_out and len(web.segments) <= _MOST_BLOCKS:
            _extend(web, live_out.pop(), _END, live_out)
        if live_out:
            web.is_too_long = True
            break
    return web


def _extend(web: _Web, block: Block, end: int, live_out: list[Block]) -> None:
    segment = web.segments.get(block.number)
    if segment is None:
        web.segments[block.number] = _Segment(0, end, web.registers[0].number)
        live_out.extend(block.predecessors)
    elif segment.end < end:
        segment.end = end


def _web_of(register: Register, webs: list[_Web | None]) -> _Web:
    web = webs[register.number]
    if web is None:
        web = webs[register.number] = _value_web(register)
    return web


def _join(first: Register, second: Register, webs: list[_Web | None]) -> bool:
    if not second.is_virtual:
        return False
    smaller, larger = _web_of(first, webs), _web_of(second, webs)
    if smaller is larger:
        return True
    if len(smaller.segments) + len(smaller.registers) > len(larger.segments) + len(larger.registers):
        smaller, larger = larger, smaller
    if smaller.is_too_long or larger.is_too_long or smaller.interferes(larger):
        return False
    for number, segment in smaller.segments.items():
        larger.add(number, segment)
    for register in smaller.registers:
        webs[register.number] = larger
    larger.registers.extend(smaller.registers)
    return True


def _erase_joined_copies(register: Register) -> None:
    """Only the last of a register's definitions is cheap to drop, so the others stand aside until all are through."""
    definition = register.definition
    if definition is not None:
        if definition.number == _JOINED:
            definition.erase()
        return
    aside = Register(register.number, register.register_class, True)
    for write in register.definitions[::-1]:
        if write.number == _JOINED:
            write.erase()
        else:
            _rename_result(write, register, aside)
    for write in aside.definitions[::-1]:
        _rename_result(write, aside, register)


def _rename(register: Register, new: Register) -> None:
    register.replace_uses(new)
    while register.definitions:
        _rename_result(register.definitions[-1], register, new)


def _rename_result(definition: Instruction, register: Register, new: Register) -> None:
    for index, operand in enumerate(definition.operands):
        if operand.register is register and operand.is_def:
            definition.set_operand(index, new.operand(operand.flags & ~Role.DEAD))
