"""What each function needs from the hardware and from LDS, for itself and for all that it may call."""

from typing import Final

from lanemask.amdgpu.abi import GRAPHICS_CONVENTION, is_entry, is_graphics
from lanemask.amdgpu.function_info import Input
from lanemask.ir.constants import InlineAssembly
from lanemask.ir.model import Function, Instruction, Module, Variable
from lanemask.ir.opcodes import Op
from lanemask.ir.target import Space

# Each input, the intrinsic that reads it, and the attribute by which a function promises that no callee does.
_INPUTS: Final = (
    (Input.DISPATCH_POINTER, "dispatch.ptr", "dispatch-ptr"),
    (Input.QUEUE_POINTER, "queue.ptr", "queue-ptr"),
    (Input.IMPLICIT_ARGUMENT_POINTER, "implicitarg.ptr", "implicitarg-ptr"),
    (Input.DISPATCH_ID, "dispatch.id", "dispatch-id"),
    (Input.WORKGROUP_ID_X, "workgroup.id.x", "workgroup-id-x"),
    (Input.WORKGROUP_ID_Y, "workgroup.id.y", "workgroup-id-y"),
    (Input.WORKGROUP_ID_Z, "workgroup.id.z", "workgroup-id-z"),
    (Input.WORKITEM_ID_X, "workitem.id.x", "workitem-id-x"),
    (Input.WORKITEM_ID_Y, "workitem.id.y", "workitem-id-y"),
    (Input.WORKITEM_ID_Z, "workitem.id.z", "workitem-id-z"),
)
INPUT_OF_INTRINSIC: Final = {f"llvm.amdgcn.{intrinsic}": name for name, intrinsic, _ in _INPUTS} | {
    "llvm.amdgcn.kernarg.segment.ptr": Input.KERNARG_POINTER
}
RETURN_ADDRESS_INPUT: Final = "returnAddress"


class Needs:
    def __init__(self) -> None:
        self.inputs: set[str] = set()
        self.lds: dict[Variable, None] = {}
        self.callers: list[Function] = []
        self.calls_unknown_code = False
        self.assembly: list[Instruction] = []  # its own inline assembly
        self.reads_return_address = False  # its own, so this need is not passed on


class CallGraph:
    def __init__(self, module: Module) -> None:
        self.needs = {function: Needs() for function in module.definitions()}
        self.lds_of_callees: dict[Variable, None] = {}  # what functions other than kernels name
        self.has_lds = any(symbol.type.address_space == Space.SHARED for symbol in module.globals.values())
        for function in self.needs:
            self._scan(function)
        work = list(self.needs)
        while work:
            callee = self.needs[work.pop()]
            for function in callee.callers:
                if _absorb(self.needs[function], callee):
                    work.append(function)

    def inputs_of_call(self, call: Instruction) -> set[str]:
        caller, callee = call.block.function, call.callee
        if callee is not None and callee in self.needs:
            return self.needs[callee].inputs
        if is_graphics(caller) or call.call.convention == GRAPHICS_CONVENTION:
            return set()
        promises = caller.attributes.strings | ({} if callee is None else callee.attributes.strings)
        return {name for name, _, promise in _INPUTS if f"amdgpu-no-{promise}" not in promises}

    def _scan(self, function: Function) -> None:
        needs = self.needs[function]
        for instruction in function.instructions():
            if self.has_lds:
                for operand in instruction.operands:
                    if isinstance(operand, Variable) and operand.type.address_space == Space.SHARED:
                        needs.lds[operand] = None
            if instruction.opcode == Op.ADDRSPACECAST:
                if instruction.operands[0].type.address_space == Space.PRIVATE:
                    needs.inputs.add(Input.FLAT_SCRATCH_INIT)
            elif instruction.opcode == Op.CALL:
                self._scan_call(instruction, needs)
        if not is_entry(function):
            self.lds_of_callees |= needs.lds

    def _scan_call(self, call: Instruction, needs: Needs) -> None:
        callee = call.callee
        if callee is not None and callee.intrinsic:
            if callee.intrinsic in INPUT_OF_INTRINSIC:
                needs.inputs.add(INPUT_OF_INTRINSIC[callee.intrinsic])
            needs.reads_return_address |= callee.intrinsic == "llvm.returnaddress"
        elif callee is not None and callee in self.needs:
            self.needs[callee].callers.append(call.block.function)
        elif isinstance(call.operands[-1], InlineAssembly):
            needs.assembly.append(call)
        else:
            needs.inputs |= self.inputs_of_call(call)
            needs.calls_unknown_code = True


def _absorb(caller: Needs, callee: Needs) -> bool:
    """Whether the caller's needs grew."""
    before = len(caller.inputs) + len(caller.lds) + caller.calls_unknown_code
    caller.inputs |= callee.inputs
    caller.lds |= callee.lds
    caller.calls_unknown_code |= callee.calls_unknown_code
    return len(caller.inputs) + len(caller.lds) + caller.calls_unknown_code > before
