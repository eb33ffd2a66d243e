"""`amdgpu-move-accumulators`: keeps the sums of matrix products in AGPRs, where the VGPRs cannot hold everything.

Needs SSA, and keeps it. A chain is a web of matrix instructions, each of which adds to another's result, with the
phis, copies and sequences between them. The busiest chains move, whole, for as long as the AGPRs would hold them all at
once. Whatever else reads or feeds a chain does so through a copy. Linear.

    %2:vreg_128 = V_MFMA_F32_4X4X1F32_vgprcd_e64 %a, %b, %1        %2:areg_128 = V_MFMA_F32_4X4X1F32_e64 %a, %b, %1
    GLOBAL_STORE_DWORDX4 %p, %2                                    %3:vreg_128 = COPY %2
                                                                   GLOBAL_STORE_DWORDX4 %p, %3
"""

from typing import Final

from lanemask.amdgpu.allocate.cursor import Cursor
from lanemask.amdgpu.allocate.foreign_copies import isolate, new_in_file
from lanemask.amdgpu.allocate.program import frequency
from lanemask.amdgpu.isa.registers import Bank, agpr_class
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.occupancy import accumulator_limit, vector_register_limit
from lanemask.amdgpu.pressure import Pressure
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.manager import MachinePass
from lanemask.mir.model import Function, Instruction, Register, Role
from lanemask.mir.opcodes import COPY, PHI, REG_SEQUENCE

_IN_VGPRS: Final = "_vgprcd"


class _Chain:
    def __init__(self) -> None:
        self.registers: list[Register] = []
        self.products: list[Instruction] = []
        self.width = 0
        self.weight = 0  # how often its products run

    def is_worth_moving(self) -> bool:
        """In a loop, a sum that does not go round with it would be copied in and out on each trip."""
        if self.weight == len(self.products):
            return self.weight > 1
        return any(register.definitions[0].opcode is PHI for register in self.registers)


def _is_product(instruction: Instruction) -> bool:
    return _IN_VGPRS in instruction.opcode.name


def _only_forwards(instruction: Instruction) -> bool:
    kind = instruction.opcode
    return (kind is PHI or kind is COPY or kind is REG_SEQUENCE) and _is_vector(instruction.result)


def _is_vector(register: Register) -> bool:
    return register.is_virtual and register.register_class.bank == Bank.VGPR and len(register.definitions) == 1


def _carried_sums(products: list[Instruction]) -> set[Register]:
    """The products' results and addends, and the registers on any way from the one to the other."""
    reached = [product.result for product in products]
    seen = set(reached)
    for register in reached:
        for user in register.users():
            if _only_forwards(user) and user.result not in seen:
                seen.add(user.result)
                reached.append(user.result)
    addends = [product.named("src2").register for product in products]
    work = [register for register in addends if register in seen]
    carried = {product.result for product in products} | set(work)
    for register in work:
        definition = register.definitions[0]
        for operand in definition.operands[1:] if _only_forwards(definition) else []:
            if operand.register in seen and operand.register not in carried:
                carried.add(operand.register)
                work.append(operand.register)
    return carried


def _sources(definition: Instruction) -> list[int]:
    """The operands whose bits, or whose sum, an instruction of a chain passes on."""
    indices = [definition.opcode.indices["src2"]] if _is_product(definition) else range(1, len(definition.operands))
    return [index for index in indices if definition.operands[index].is_register]


def _chains(function: Function, products: list[Instruction]) -> list[_Chain]:
    unvisited = _carried_sums(products)
    cycles = function.graph().cycles()
    chains = []
    for product in products:
        if product.result not in unvisited:
            continue
        chain = _Chain()
        chains.append(chain)
        unvisited.remove(product.result)
        chain.registers.append(product.result)
        for register in chain.registers:
            definition = register.definitions[0]
            if _is_product(definition):
                cycle = cycles.innermost[definition.block.number]
                chain.products.append(definition)
                chain.width = max(chain.width, register.width)
                chain.weight += frequency(0 if cycle is None else cycle.depth)
            neighbours = [definition.operands[index].register for index in _sources(definition)]
            neighbours += [user.result for user in register.users() if _passes_on(user, register)]
            for neighbour in neighbours:
                if neighbour in unvisited:
                    unvisited.remove(neighbour)
                    chain.registers.append(neighbour)
    return chains


def _passes_on(user: Instruction, register: Register) -> bool:
    return user.named("src2").register is register if _is_product(user) else _only_forwards(user)


def _move(function: Function, chain: _Chain) -> None:
    members = set(chain.registers)
    for register in chain.registers:
        register.register_class = agpr_class(register.width, 2)
    for register in chain.registers:
        definition = register.definitions[0]
        for index in _sources(definition):
            if definition.operands[index].register not in members and definition.opcode is not COPY:
                isolate(definition, index, _before_use(definition, index))
        for user in register.users():
            inside = _sources(user) if user.opcode.def_count and user.result in members else []
            for index, operand in enumerate(user.operands):
                if operand.register is register and operand.is_use and index not in inside and user.opcode is not COPY:
                    at = _before_use(user, index)
                    copied = new_in_file(function, Bank.VGPR, operand.width)
                    at.block.emit(at.before, COPY, [copied.operand(Role.DEF), register.operand(0, operand.sub)])
                    user.set_operand(index, copied.operand(operand.flags))
    for product in chain.products:
        product.rewrite(opcode(product.opcode.name.replace(_IN_VGPRS, "")), product.operands.copy())


def _before_use(user: Instruction, index: int) -> Cursor:
    block = user.block_of_use(index)
    return Cursor(block, block.first_terminator() if user.opcode is PHI else user)


def move_accumulators(function: Function) -> None:
    target, source = subtarget_of(function), function.source
    room = accumulator_limit(target, source) - 1  # one is kept for copies
    vector_limit = vector_register_limit(target, source)
    if room <= 0 or function.frame.has_calls or vector_register_limit(target, source, True) < vector_limit:
        return
    products = [each for each in function.instructions() if _is_product(each) and _is_vector(each.result)]
    if not products or Pressure(function).peak <= vector_limit:
        return
    for chain in sorted(_chains(function, products), key=lambda chain: -chain.weight):
        if chain.is_worth_moving() and chain.width <= room:
            room -= chain.width
            _move(function, chain)


MOVE_ACCUMULATORS: Final = MachinePass("amdgpu-move-accumulators", move_accumulators, needs=Form.SSA, optional=True)
