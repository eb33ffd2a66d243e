"""Instructions, and the blocks and functions that hold them."""

from __future__ import annotations

from typing import Final

from lanemask.core.errors import NO_POSITION, Error
from lanemask.core.graph import FlowGraph
from lanemask.ir import model as ir
from lanemask.mir.frame import Frame, MemoryAccess
from lanemask.mir.model.operands import NO_REGISTER, Kind, Operand, Register, Role
from lanemask.mir.model.target import MachineTarget
from lanemask.mir.opcodes import PHI, Opcode, Trait
from lanemask.mir.registers import WHOLE, RegisterClass


class Mark:
    """Bits of `Instruction.flags`, above those that it shares with `ir.opcodes.Flag` (`nsw`, `contract`, ...)."""

    NO_FP_EXCEPT: Final = 1 << 20
    FRAME_SETUP: Final = 1 << 21
    FRAME_DESTROY: Final = 1 << 22
    BUNDLED: Final = 1 << 23  # with the instruction before it
    NO_CONVERGENT: Final = 1 << 24
    UNPREDICTABLE: Final = 1 << 25
    NO_MERGE: Final = 1 << 26


NO_ACCESSES: Final[list[MemoryAccess]] = []
_FEW_OPERANDS: Final = 32


class Instruction:
    """Operands are in LLVM's order: definitions, explicit uses, implicit operands.

    It counts among its registers' definitions and users while it is in a block.
    """

    def __init__(self, opcode: Opcode, operands: list[Operand]) -> None:
        self.opcode = opcode
        self.operands = operands
        self.flags = 0
        self.accesses = NO_ACCESSES  # may be shared: replace it, never edit it
        self.block = DETACHED
        self.previous: Instruction | None = None
        self.next: Instruction | None = None
        self.number = 0  # free for the running pass
        self.position = NO_POSITION
        self.trailer = ""  # `debug-location !7` and the like, as written in a MIR file
        self._reads: dict[Register, list[int]] | None = None

    @property
    def is_erased(self) -> bool:
        """Whether it is in no block."""
        return self.block is DETACHED

    @property
    def result(self) -> Register:
        return self.operands[0].register

    def has(self, traits: int) -> bool:
        """Whether its opcode has any of these traits."""
        return self.opcode.traits & traits != 0

    def named(self, name: str) -> Operand:
        return self.operands[self.opcode.indices[name]]

    def block_of_use(self, index: int) -> Block:
        """Where an operand is read: a phi reads each input at the end of its predecessor."""
        return self.operands[index + 1].target if self.opcode is PHI else self.block

    def reads_of(self, virtual: Register) -> list[int]:
        """The indices of the operands that read it. A wide phi keeps them, so that its inputs can all be asked for."""
        if len(self.operands) <= _FEW_OPERANDS:
            return [index for index, each in enumerate(self.operands) if each.register is virtual and each.is_use]
        if self._reads is None:
            self._reads = {}
            for index, operand in enumerate(self.operands):
                if operand.register.is_virtual and operand.is_use:
                    self._reads.setdefault(operand.register, []).append(index)
        return self._reads.get(virtual, []).copy()

    def read_count(self, virtual: Register) -> int:
        if len(self.operands) > _FEW_OPERANDS:
            return len(self.reads_of(virtual))
        return sum(each.register is virtual and each.is_use for each in self.operands)

    def reads(self, register: Register) -> bool:
        """Whether an operand reads any part of it."""
        for operand in self.operands:
            if not operand.flags & Role.DEF and operand.register.overlaps(register):
                return True
        return False

    def writes(self, register: Register) -> bool:
        """Whether an operand writes any part of it. A call's register mask does not count."""
        for operand in self.operands:
            if operand.flags & Role.DEF and operand.register.overlaps(register):
                return True
        return False

    def error(self, message: str) -> Error:
        source = self.block.function.source
        return source.module.source.error(source.position if self.position < 0 else self.position, message)

    def derive(self, opcode: Opcode, operands: list[Operand]) -> Instruction:
        """A detached instruction with this one's flags, accesses and place in the source."""
        derived = Instruction(opcode, operands)
        derived.flags = self.flags
        derived.accesses = self.accesses
        derived.position = self.position
        derived.trailer = self.trailer
        return derived

    def set_operand(self, index: int, operand: Operand) -> None:
        old = self.operands[index]
        if self.block is not DETACHED:
            self._drop(old)
            self._track(operand)
        if self._reads is not None:
            if old.register.is_virtual and old.is_use:
                self._reads[old.register].remove(index)
            if operand.register.is_virtual and operand.is_use:
                self._reads.setdefault(operand.register, []).append(index)
        self.operands[index] = operand

    def rewrite(self, opcode: Opcode, operands: list[Operand]) -> None:
        """Become another instruction, in one step. `operands` must be a new list."""
        if self.block is not DETACHED:
            for operand in self.operands:
                self._drop(operand)
            for operand in operands:
                self._track(operand)
        self.opcode = opcode
        self.operands = operands
        self._reads = None

    def erase(self) -> None:
        for operand in self.operands:
            self._drop(operand)
        self.operands = []
        self._reads = None
        self._unlink()

    def move(self, block: Block, before: Instruction | None) -> None:
        self._unlink()
        block._link(self, before)

    def _unlink(self) -> None:
        if self.previous is None:
            self.block.first = self.next
        else:
            self.previous.next = self.next
        if self.next is None:
            self.block.last = self.previous
        else:
            self.next.previous = self.previous
        self.block = DETACHED
        self.previous = self.next = None

    def _track(self, operand: Operand) -> None:
        register = operand.register
        if not register.is_virtual:
            return
        if operand.flags & Role.DEF:
            register._add_definition(self)
        else:
            register._users.append(self)
            register._use_flags |= operand.flags
            register.use_count += 1

    def _drop(self, operand: Operand) -> None:
        register = operand.register
        if not register.is_virtual:
            return
        if operand.flags & Role.DEF:
            register._remove_definition(self)
        else:
            register.use_count -= 1


class Block:
    """As in LLVM, edges are explicit and distinct, and a block that ends in no barrier falls through to the next."""

    def __init__(self, function: Function, name: str = "") -> None:
        self.function = function
        self.name = name  # of the IR block that it came from
        self.number = -1  # its index in `function.blocks`
        self.label = -1  # the N of `bb.N`, which survives changes of layout
        self.first: Instruction | None = None
        self.last: Instruction | None = None
        self.successors: list[Block] = []
        self.predecessors: list[Block] = []
        self.probabilities: dict[Block, int] = {}  # out of 2**31, for the successors that have one
        self.live_ins: list[Register] = []
        self.properties: list[str] = []  # `align 16`, `address-taken` and the like
        self._operand: Operand | None = None

    def instructions(self) -> list[Instruction]:
        """A snapshot, so the loop that reads it may edit the block."""
        listed = []
        instruction = self.first
        while instruction is not None:
            listed.append(instruction)
            instruction = instruction.next
        return listed

    def phis(self) -> list[Instruction]:
        listed = []
        instruction = self.first
        while instruction is not None and instruction.opcode is PHI:
            listed.append(instruction)
            instruction = instruction.next
        return listed

    def first_non_phi(self) -> Instruction | None:
        instruction = self.first
        while instruction is not None and instruction.opcode is PHI:
            instruction = instruction.next
        return instruction

    def first_terminator(self) -> Instruction | None:
        found = None
        instruction = self.last
        while instruction is not None and instruction.has(Trait.TERMINATOR):
            found = instruction
            instruction = instruction.previous
        return found

    def operand(self) -> Operand:
        if self._operand is None:
            self._operand = Operand(Kind.BLOCK, NO_REGISTER, WHOLE, 0, 0)
            self._operand.block = self
        return self._operand

    def insert(self, instruction: Instruction, before: Instruction | None = None) -> Instruction:
        """Put a new instruction before `before`, or at the end."""
        for operand in instruction.operands:
            instruction._track(operand)
        self._link(instruction, before)
        return instruction

    def emit(self, before: Instruction | None, opcode: Opcode, explicit: list[Operand]) -> Instruction:
        """Insert an instruction with the implicit operands that its opcode always has. It takes over the list."""
        explicit.extend(self.function.target.implicit_operands(opcode))
        instruction = Instruction(opcode, explicit)
        if before is not None:
            instruction.position = before.position
        return self.insert(instruction, before)

    def add_successor(self, successor: Block) -> None:
        if successor not in self.successors:
            self.successors.append(successor)
            successor.predecessors.append(self)
            self.function._graph = None

    def remove_successor(self, successor: Block) -> None:
        self.successors.remove(successor)
        self.probabilities.pop(successor, 0)
        successor.predecessors.remove(self)
        self.function._graph = None

    def redirect(self, old: Block, new: Block) -> None:
        """Make the edge to `old`, and the branches that name it, lead to `new`. Phis are the caller's."""
        if new in self.successors:
            self.remove_successor(old)
        else:
            self.successors[self.successors.index(old)] = new
            old.predecessors.remove(self)
            new.predecessors.append(self)
            if old in self.probabilities:
                self.probabilities[new] = self.probabilities.pop(old)
            self.function._graph = None
        branch = self.first_terminator()
        while branch is not None:
            branch.operands = [new.operand() if operand.block is old else operand for operand in branch.operands]
            branch = branch.next

    def rename_predecessors(self, renamed: dict[Block, Block]) -> None:
        """Make this block's phis name each value wherever they name its key."""
        for phi in self.phis():
            for index in range(2, len(phi.operands), 2):
                new = renamed.get(phi.operands[index].target)
                if new is not None:
                    phi.operands[index] = new.operand()

    def _link(self, instruction: Instruction, before: Instruction | None) -> None:
        previous = self.last if before is None else before.previous
        instruction.block = self
        instruction.previous = previous
        instruction.next = before
        if previous is None:
            self.first = instruction
        else:
            previous.next = instruction
        if before is None:
            self.last = instruction
        else:
            before.previous = instruction


class RegisterNote:
    """What a MIR file said about a register that only the printer needs."""

    def __init__(self) -> None:
        self.type = ""  # the `s32` of `%0:vgpr_32(s32)`
        self.preferred = NO_REGISTER
        self.flags: list[str] = []
        self.live_lanes: dict[Block, str] = {}  # the mask of `liveins: $vgpr0_vgpr1:0xC`


class Function:
    def __init__(self, source: ir.Function, target: MachineTarget) -> None:
        self.source = source
        self.name = source.name
        self.target = target
        self.blocks: list[Block] = []
        self.registers: list[Register] = []  # the virtual ones, by number
        self.frame = Frame()
        self.info = target.new_function_info()
        self.form = 0  # the `Form` bits that hold
        self.tracks_liveness = True
        self.live_ins: dict[Register, Register] = {}  # a MIR file's physical inputs, and their copies or NO_REGISTER
        self.label_count = 0
        self.header: dict[str, object] = {}  # what else a MIR file said about it, kept for printing
        self.notes: dict[Register, RegisterNote] = {}
        self._graph: FlowGraph | None = None

    def new_register(self, register_class: RegisterClass) -> Register:
        register = Register(len(self.registers), register_class, True)
        self.registers.append(register)
        return register

    def drop_registers(self) -> None:
        """Forget the virtual registers, which no instruction may read or write from now on."""
        for register in self.registers:
            register._forget()
        self.registers = []

    def release(self) -> None:
        """Cut the cycles of references, so that it is freed without the cycle collector. It is useless then."""
        self.drop_registers()
        for block in self.blocks:
            instruction = block.first
            while instruction is not None:
                following = instruction.next
                instruction.previous = instruction.next = None
                instruction = following
            block.first = block.last = block._operand = None
            block.successors.clear()
            block.predecessors.clear()
            block.probabilities.clear()
        self.blocks = []

    def add_block(self, name: str = "") -> Block:
        """A new block at the end of the layout."""
        block = Block(self, name)
        block.number = len(self.blocks)
        block.label = self.label_count
        self.label_count += 1
        self.blocks.append(block)
        self._graph = None
        return block

    def set_blocks(self, blocks: list[Block]) -> None:
        """Change the layout, erasing any block that is left out. Fall-throughs and phis are the caller's."""
        for block in self.blocks:
            block.number = -1
        for number, block in enumerate(blocks):
            block.number = number
        bereft: dict[Block, None] = {}
        for block in self.blocks:
            if block.number < 0:
                for instruction in block.instructions():
                    instruction.erase()
                bereft |= dict.fromkeys(block.successors)
                block.successors, block.probabilities, block._operand = [], {}, None
        for block in bereft:
            block.predecessors = [each for each in block.predecessors if each.number >= 0]
        self.blocks = blocks
        self._graph = None

    def instructions(self) -> list[Instruction]:
        """A snapshot in layout order."""
        listed = []
        for block in self.blocks:
            instruction = block.first
            while instruction is not None:
                listed.append(instruction)
                instruction = instruction.next
        return listed

    def graph(self) -> FlowGraph:
        """The CFG over block numbers."""
        if self._graph is None:
            self._graph = FlowGraph([[successor.number for successor in block.successors] for block in self.blocks])
        return self._graph


class Module:
    """What a pipeline works on: the IR, and from selection on a machine function for each IR definition."""

    def __init__(self, source: ir.Module, target: MachineTarget) -> None:
        source.target = target
        self.source = source
        self.target = target
        self.functions: list[Function] = []
        self.source_text = ""  # the IR as a MIR file embedded it, whose metadata numbers the machine code names

    def release(self) -> None:
        """Free it now, at a third of what the cycle collector would take. It is useless then."""
        for function in self.functions:
            function.release()
        self.source.release()


DETACHED: Final = Block(Function(ir.DETACHED.function, MachineTarget()))
