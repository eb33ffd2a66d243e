"""Machine registers, operands, instructions, blocks and functions, with the one API that edits them.

Operands are immutable and shared. Read any field, but change an instruction's `operands`, a block's edges and a
function's `blocks` only through the methods here: they keep use-def chains right and drop the cached flow graph.
"""

from __future__ import annotations

from typing import Final

from lanemask.core.errors import NO_POSITION, Error
from lanemask.core.graph import FlowGraph
from lanemask.ir import model as ir
from lanemask.ir.target import Options, Target
from lanemask.mir.fields import Fields
from lanemask.mir.frame import Frame, MemoryAccess
from lanemask.mir.opcodes import PHI, Opcode, Slot, Trait
from lanemask.mir.registers import NO_CLASS, WHOLE, RegisterClass, compose, sub_width


class Kind:
    """What an operand is, and the fields that hold it."""

    REGISTER: Final = 0  # register, sub, flags
    IMMEDIATE: Final = 1  # value
    BLOCK: Final = 2  # block
    FRAME_INDEX: Final = 3  # value: an index into `Frame.objects`, or ~index into `Frame.fixed_objects`
    GLOBAL: Final = 4  # text is the IR name, value the offset, target_flag
    EXTERNAL: Final = 5  # `&name`: text, value, target_flag
    SUB_INDEX: Final = 6  # `%subreg.sub0`: sub
    REGISTER_MASK: Final = 7  # text, such as "csr_amdgpu"
    FLOAT: Final = 8  # value is the bit pattern, text the IR type's name
    OTHER: Final = 9  # text, as written in a MIR file


class Role:
    """Bits of a register operand's `flags`."""

    DEF: Final = 1
    IMPLICIT: Final = 2
    DEAD: Final = 4
    KILL: Final = 8
    UNDEF: Final = 16
    EARLY_CLOBBER: Final = 32
    RENAMABLE: Final = 64
    INTERNAL: Final = 128
    DEBUG: Final = 256
    TIED: Final = 512  # times one more than the index of its definition, for a tie that the opcode does not state


class Register:
    """A virtual register knows its definitions and users. A physical one is shared by all functions, and does not.

    A physical register covers the 32-bit units from `number` to `number + width`, so overlap is arithmetic.
    """

    def __init__(self, number: int, register_class: RegisterClass, is_virtual: bool, name: str = "") -> None:
        self.number = number
        self.register_class = register_class
        self.is_virtual = is_virtual
        self.name = name
        self.definitions: list[Instruction] = []
        self.use_count = 0
        self._users: list[Instruction] = []  # dropped uses stay until `users` is asked, so dropping one is O(1)
        self._use: Operand | None = None
        self._use_flags = 0  # all that its uses have had since `clear_kill_flags`

    def __repr__(self) -> str:
        return f"%{self.name or self.number}" if self.is_virtual else f"${self.name}"

    @property
    def width(self) -> int:
        return self.register_class.width

    @property
    def definition(self) -> Instruction | None:
        """The only instruction that writes it."""
        return self.definitions[0] if len(self.definitions) == 1 else None

    def use(self) -> Operand:
        """The plain operand that reads all of it."""
        if self._use is None:
            self._use = Operand(Kind.REGISTER, self, WHOLE, 0, 0)
        return self._use

    def operand(self, flags: int, sub: int = WHOLE) -> Operand:
        return Operand(Kind.REGISTER, self, sub, flags, 0)

    def overlaps(self, other: Register) -> bool:
        if self.is_virtual or other.is_virtual:
            return self is other
        return self.number < other.number + other.width and other.number < self.number + self.width

    def users(self) -> list[Instruction]:
        """One entry for each use. Copy the list before a loop that adds uses of this register."""
        if len(self._users) != self.use_count:
            current = []
            for user in dict.fromkeys(self._users):
                for operand in user.operands:
                    if operand.register is self and not operand.flags & Role.DEF:
                        current.append(user)
            self._users = current
        return self._users

    def replace_uses(self, replacement: Register, sub: int = WHOLE) -> None:
        """Make every user read `replacement`, or its part `sub`. The rewritten operands lose their kill flags."""
        for user in self.users().copy():
            for index, operand in enumerate(user.operands):
                if operand.register is self and not operand.flags & Role.DEF:
                    user.set_operand(index, replacement.operand(operand.flags & ~Role.KILL, compose(sub, operand.sub)))

    def clear_kill_flags(self) -> None:
        if not self._use_flags & Role.KILL:
            return
        self._use_flags = 0
        for user in self.users():
            for index, operand in enumerate(user.operands):
                if operand.register is self and operand.flags & Role.KILL:
                    user.operands[index] = self.operand(operand.flags & ~Role.KILL, operand.sub)


NO_REGISTER: Final = Register(-1, NO_CLASS, False, "noreg")


class Operand:
    """`register` is NO_REGISTER in every kind but REGISTER, so `operand.register.is_virtual` needs no other test."""

    def __init__(self, kind: int, register: Register, sub: int, flags: int, value: int) -> None:
        self.kind = kind
        self.register = register
        self.sub = sub
        self.flags = flags
        self.value = value
        self.block: Block | None = None
        self.text = ""
        self.target_flag = ""  # such as "amdgpu-rel32-lo"

    @property
    def is_register(self) -> bool:
        return self.kind == Kind.REGISTER

    @property
    def is_immediate(self) -> bool:
        return self.kind == Kind.IMMEDIATE

    @property
    def is_def(self) -> bool:
        return self.flags & Role.DEF != 0

    @property
    def is_use(self) -> bool:
        return self.kind == Kind.REGISTER and not self.flags & Role.DEF

    @property
    def width(self) -> int:
        """Of the part of its register that it names."""
        return sub_width(self.sub) or self.register.register_class.width

    @property
    def target(self) -> Block:
        assert self.block is not None
        return self.block

    def same_as(self, other: Operand) -> bool:
        """Whether both name the same thing, whatever their flags."""
        return self is other or (
            self.register is other.register
            and self.kind == other.kind
            and self.sub == other.sub
            and self.value == other.value
            and self.block is other.block
            and self.text == other.text
            and self.target_flag == other.target_flag
        )


_SMALL_IMMEDIATES: Final = [Operand(Kind.IMMEDIATE, NO_REGISTER, WHOLE, 0, value) for value in range(-16, 65)]


def immediate(value: int) -> Operand:
    """As in LLVM, a 32-bit or 64-bit pattern is held sign-extended, and a float as its bits."""
    if -16 <= value <= 64:
        return _SMALL_IMMEDIATES[value + 16]
    return Operand(Kind.IMMEDIATE, NO_REGISTER, WHOLE, 0, value)


def frame_index(index: int) -> Operand:
    return Operand(Kind.FRAME_INDEX, NO_REGISTER, WHOLE, 0, index)


def sub_index(sub: int) -> Operand:
    return Operand(Kind.SUB_INDEX, NO_REGISTER, sub, 0, 0)


def symbolic(kind: int, text: str, value: int = 0, target_flag: str = "") -> Operand:
    operand = Operand(kind, NO_REGISTER, WHOLE, 0, value)
    operand.text = text
    operand.target_flag = target_flag
    return operand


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
        if self.block is not DETACHED:
            self._drop(self.operands[index])
            self._track(operand)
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

    def erase(self) -> None:
        for operand in self.operands:
            self._drop(operand)
        self.operands = []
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
            register.definitions.append(self)
        else:
            register._users.append(self)
            register._use_flags |= operand.flags
            register.use_count += 1

    def _drop(self, operand: Operand) -> None:
        register = operand.register
        if not register.is_virtual:
            return
        if not operand.flags & Role.DEF:
            register.use_count -= 1
        elif register.definitions[-1] is self:
            register.definitions.pop()
        else:
            register.definitions.remove(self)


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
        operand = Operand(Kind.BLOCK, NO_REGISTER, WHOLE, 0, 0)
        operand.block = self
        return operand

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

    def rename_predecessor(self, old: Block, new: Block) -> None:
        """Make this block's phis name `new` wherever they name `old`."""
        for phi in self.phis():
            phi.operands = [new.operand() if operand.block is old else operand for operand in phi.operands]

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


class FunctionInfo:
    """A target's own state for one function: MIR's `machineFunctionInfo`."""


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
            register.definitions.clear()
            register._users.clear()
            register._use = None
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
            block.first = block.last = None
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
        for block in self.blocks:
            if block.number < 0:
                for instruction in block.instructions():
                    instruction.erase()
                for successor in block.successors.copy():
                    block.remove_successor(successor)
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


class MachineTarget(Target):
    """What target-independent machine code knows about the target. Each back end has a subclass."""

    def __init__(self, triple: str = "", processor: str = "", options: Options | None = None) -> None:
        super().__init__(triple, processor, options)
        self.data_layout = ""  # for a module that has none

    def find_opcode(self, name: str) -> Opcode | None:
        """One of the target's own opcodes, by its name in MIR."""
        return None

    def find_register(self, name: str) -> Register | None:
        """A physical register, by its name in MIR without the `$`."""
        return None

    def find_register_class(self, name: str) -> RegisterClass | None:
        return None

    def find_immediate(self, text: str) -> int | None:
        """The value of an immediate that MIR spells by name, beginning with a dot."""
        return None

    def new_function_info(self) -> FunctionInfo:
        return FunctionInfo()

    def read_function_info(self, function: Function, fields: Fields) -> None:
        """Take in `machineFunctionInfo`, once the rest of the function has been read."""

    def function_info_fields(self, function: Function) -> dict[str, object]:
        """What to print as `machineFunctionInfo`."""
        return {}

    def broken_rule(self, instruction: Instruction) -> str:
        """Which of the target's own rules an instruction breaks, in words; "" if none."""
        return ""

    def is_reserved(self, register: Register) -> bool:
        """Whether a write of this physical register counts even when no operand reads it."""
        return False

    def is_always_live(self, function: Function, register: Register) -> bool:
        """Whether this physical register may be read anywhere, with no definition or live-in before it."""
        return True

    def slot_width(self, slot: Slot) -> int:
        return slot.width

    def implicit_operands(self, opcode: Opcode) -> list[Operand]:
        """Those that every instruction with this opcode ends in. The list is shared."""
        return []

    def jump_opcode(self) -> Opcode:
        """The unconditional branch, whose one explicit operand is a block."""
        raise NotImplementedError

    def is_ambient(self, register: Register) -> bool:
        """Whether reading this physical register leaves an instruction free to move: `$mode`, `$exec` as a mask."""
        return False

    def is_shared_by_lanes(self, register: Register) -> bool:
        """Whether a whole wave has one copy of it, which a loop overwrites even for the lanes that have left."""
        return False


DETACHED: Final = Block(Function(ir.DETACHED.function, MachineTarget()))
