"""The registers and the stack that a function needs, with all that it calls.

One walk over each function, and one over the call graph in postorder. A call whose depth cannot be known (through a
pointer, recursive, or out of the module) makes the stack dynamic. All but recursion may reach any function.
"""

from typing import Final

from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa.registers import FIRST_AGPR, FIRST_VGPR, SGPR_COUNT, VCC_HI
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.occupancy import (
    accumulator_limit,
    extra_sgprs,
    scalar_register_limit,
    vector_footprint,
    vector_register_limit,
)
from lanemask.amdgpu.target import Subtarget, subtarget_of
from lanemask.core.dominators import DepthFirstSearch
from lanemask.ir import model as ir
from lanemask.mir.frame import Access
from lanemask.mir.model import Function, Kind, Module, Register
from lanemask.mir.opcodes import Trait

_ASSUMED_DYNAMIC_STACK: Final = 16384
_WRITE_LANE: Final = opcode("V_WRITELANE_B32")


class Resources:
    def __init__(self, target: Subtarget) -> None:
        self.target = target
        self.vgprs = 0
        self.agprs = 0
        self.numbered_sgprs = 0
        self.uses_vcc = False
        self.stack = 0  # bytes for each lane, as far as they are known
        self.has_dynamic_stack = False
        self.recurses = False
        self.calls_unknown = False
        self.calls_outside = False

    @property
    def sgprs(self) -> int:
        return self.numbered_sgprs + extra_sgprs(self.target, self.uses_vcc)

    @property
    def footprint(self) -> int:
        """VGPRs and AGPRs together."""
        return vector_footprint(self.target, self.vgprs, self.agprs)

    @property
    def assumed_stack(self) -> int:
        """For a runtime that cannot be told that the stack is dynamic."""
        return self.stack + (_ASSUMED_DYNAMIC_STACK if self.has_dynamic_stack else 0)

    def count(self, register: Register) -> None:
        first = register.number
        if first >= FIRST_VGPR:
            if first < FIRST_AGPR:
                self.vgprs = max(self.vgprs, first + register.register_class.width - FIRST_VGPR)
            else:
                self.agprs = max(self.agprs, first + register.register_class.width - FIRST_AGPR)
        elif first < SGPR_COUNT:
            self.numbered_sgprs = max(self.numbered_sgprs, first + register.register_class.width)
        elif first <= VCC_HI.number:
            self.uses_vcc = True

    def include(self, other: "Resources") -> None:
        """All but the size of its stack."""
        self.vgprs = max(self.vgprs, other.vgprs)
        self.agprs = max(self.agprs, other.agprs)
        self.numbered_sgprs = max(self.numbered_sgprs, other.numbered_sgprs)
        self.uses_vcc |= other.uses_vcc
        self.has_dynamic_stack |= other.has_dynamic_stack
        self.recurses |= other.recurses
        self.calls_unknown |= other.calls_unknown
        self.calls_outside |= other.calls_outside


def module_resources(module: Module, target: Subtarget) -> list[Resources]:
    """For each of `module.functions`."""
    numbers = {function.name: number for number, function in enumerate(module.functions)}
    totals = [Resources(subtarget_of(function)) for function in module.functions]
    callees = [_scan(function, totals[number], numbers) for number, function in enumerate(module.functions)]
    entries = [number for number, function in enumerate(module.functions) if info_of(function).is_entry]
    others = [number for number, function in enumerate(module.functions) if not info_of(function).is_entry]
    any_callee = Resources(target)
    for number in others:
        any_callee.include(totals[number])
    root = len(totals)
    is_done = [False] * root
    reentered: list[Resources] = []
    # The search takes the last edge first, so it enters a cycle where a kernel does, and counts each frame once.
    for number in DepthFirstSearch([*callees, others + entries], root).postorder[:-1]:
        total = totals[number]
        deepest = 0
        for callee in callees[number]:
            if is_done[callee]:
                total.include(totals[callee])
                deepest = max(deepest, totals[callee].stack)
            else:
                total.recurses = total.has_dynamic_stack = total.uses_vcc = True
                reentered.append(totals[callee])
        total.stack += deepest
        is_done[number] = True
    any_cycle = Resources(target)  # all that a call back into a cycle can reach
    for total in reentered:
        any_cycle.include(total)
    for number, total in enumerate(totals):
        if total.recurses:
            total.include(any_cycle)
        if total.calls_unknown:
            _assume_the_worst(module.functions[number], total, any_callee)
    return totals


def own_resources(function: Function) -> Resources:
    """Without what it calls."""
    own = Resources(subtarget_of(function))
    _scan(function, own, {})
    return own


def count_spills(function: Function) -> tuple[int, int]:
    """The VGPRs that its instructions store to spill slots, and the SGPRs that they write to lanes."""
    frame, holders = function.frame, info_of(function).whole_wave_registers
    vectors = scalars = 0
    for instruction in function.instructions() if holders or frame.objects else []:
        if instruction.opcode is _WRITE_LANE and instruction.result in holders:
            scalars += 1
        for access in instruction.accesses:
            index = access.frame_index
            if access.flags & Access.STORE and index is not None and frame.at(index).kind == "spill-slot":
                vectors += access.size // 4
    return vectors, scalars


def _scan(function: Function, own: Resources, numbers: dict[str, int]) -> list[int]:
    """Fill in what the function itself uses, and return the functions of the module that it calls directly."""
    own.stack = function.frame.size
    own.has_dynamic_stack = "variable-sized" in [stack_object.kind for stack_object in function.frame.objects]
    callees = []
    for block in function.blocks:
        instruction = block.first
        while instruction is not None:
            traits = instruction.opcode.traits
            if not traits & Trait.META:
                for operand in instruction.operands:
                    if operand.kind == Kind.REGISTER:
                        own.count(operand.register)
            if traits & Trait.CALL:
                name = instruction.named("callee").text if "callee" in instruction.opcode.indices else ""
                if name in numbers:
                    callees.append(numbers[name])
                else:
                    own.calls_unknown = True
                    own.calls_outside |= isinstance(function.source.module.globals.get(name), ir.Function)
            instruction = instruction.next
    return callees


def _assume_the_worst(function: Function, total: Resources, any_callee: Resources) -> None:
    total.include(any_callee)
    total.has_dynamic_stack = total.uses_vcc = True
    if total.calls_outside and info_of(function).is_entry:
        target = subtarget_of(function)
        total.vgprs = max(total.vgprs, vector_register_limit(target, function.source))
        total.agprs = max(total.agprs, accumulator_limit(target, function.source))
        total.numbered_sgprs = max(total.numbered_sgprs, scalar_register_limit(target, function.source))
