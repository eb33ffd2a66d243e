"""Which VGPRs survive a call, as its register mask says.

A call to a function that is already allocated gets a mask of its own, which spares the VGPRs that the callee never
writes. Without that, one value that lives across a call would take a kernel to 41 registers. SGPRs cost no occupancy,
and keep to the convention.
"""

from typing import Final

from lanemask.amdgpu.bit_sets import members, span
from lanemask.amdgpu.convention import ALL_VECTORS, PRESERVED_ACCUMULATORS, PRESERVED_SCALARS, PRESERVED_VECTORS
from lanemask.amdgpu.isa.processors import Feature
from lanemask.amdgpu.occupancy import shares_vector_file
from lanemask.amdgpu.target import Subtarget, subtarget_of
from lanemask.core.dominators import DepthFirstSearch
from lanemask.core.patterns import regex
from lanemask.mir.model import Function, Instruction, Kind, Module, Operand, symbolic
from lanemask.mir.opcodes import Trait

# They keep the same VGPRs.
_CONVENTIONS: Final = ("csr_amdgpu", "csr_amdgpu_si_gfx", "csr_amdgpu_gfx90ainsts", "csr_amdgpu_si_gfx_gfx90ainsts")
_EXACT_LINKAGES: Final = ("", "internal", "private")  # the linker puts no other body in their place


def calls_in(function: Function) -> list[Instruction]:
    if not function.frame.has_calls:
        return []
    return [instruction for instruction in function.instructions() if instruction.has(Trait.CALL)]


def _mask_index(call: Instruction) -> int:
    for index, operand in enumerate(call.operands):
        if operand.kind == Kind.REGISTER_MASK and (operand.text in _CONVENTIONS or operand.text.startswith("Custom")):
            return index
    raise call.error("a call with this calling convention is not supported")


def _callee_name(call: Instruction) -> str:
    callee = call.operands[2]
    return callee.text if callee.kind == Kind.GLOBAL else ""


class Clobbers:
    def __init__(self) -> None:
        self._masks: dict[str, Operand] = {}  # by the callee's name
        self._spelled: dict[int, Operand] = {}  # by the VGPRs that it preserves
        self._preserved = dict.fromkeys(_CONVENTIONS, PRESERVED_VECTORS)  # by the mask's text

    def preserved_by(self, call: Instruction) -> int:
        text = call.operands[_mask_index(call)].text
        if text not in self._preserved:
            self._preserved[text] = sum({1 << int(number) for number in regex(r"vgpr(\d{1,3})").findall(text)})
        return self._preserved[text]

    def preserved_by_all(self, calls: list[Instruction]) -> int:
        preserved = ALL_VECTORS
        for call in calls:
            preserved &= self.preserved_by(call)
        return preserved

    def narrow(self, call: Instruction) -> None:
        mask = self._masks.get(_callee_name(call))
        if mask is not None:
            call.set_operand(_mask_index(call), mask)

    def record(self, function: Function, untouched: int) -> None:
        """Note the VGPRs that neither an allocated function nor its callees write."""
        if function.source.linkage in _EXACT_LINKAGES and function.target.options.optimize:
            preserved = untouched | PRESERVED_VECTORS
            if preserved not in self._spelled:
                mask = self._spelled[preserved] = _spelled_mask(subtarget_of(function), preserved)
                self._preserved[mask.text] = preserved
            self._masks[function.name] = self._spelled[preserved]


def _spelled_mask(target: Subtarget, preserved: int) -> Operand:
    descriptor = 0 if target.has(Feature.FLAT_SCRATCH) else span(0, 4)
    names = [f"$sgpr{number}" for number in members(descriptor | PRESERVED_SCALARS)]
    names += [f"$vgpr{number}" for number in members(preserved)]
    if shares_vector_file(target):
        names += [f"$agpr{number}" for number in members(PRESERVED_ACCUMULATORS)]
    return symbolic(Kind.REGISTER_MASK, f"CustomRegMask({','.join(names)})")


def callees_first(module: Module) -> list[Function]:
    """The functions, each after those that it calls, as far as recursion allows."""
    functions = module.functions
    numbers = {function.name: number for number, function in enumerate(functions)}
    callees = []
    for function in functions:
        names = [_callee_name(call) for call in calls_in(function)]
        callees.append([numbers[name] for name in names if name in numbers])
    search = DepthFirstSearch([*callees, list(range(len(functions)))], len(functions))
    return [functions[number] for number in search.postorder[:-1]]
