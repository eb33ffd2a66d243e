"""Registers, and the operands that name them and everything else. Operands are immutable and shared."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from lanemask.mir.registers import NO_CLASS, WHOLE, RegisterClass, compose, sub_width

if TYPE_CHECKING:
    from lanemask.mir.model.code import Block, Instruction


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
        self.is_virtual: Final = is_virtual
        self.name = name
        self.definition: Instruction | None = None  # the only instruction that writes it
        self.use_count = 0
        self._several_definitions: list[Instruction] | None = None
        self._users: list[Instruction] = []  # dropped uses stay until `users` is asked, so dropping one is O(1)
        self._use: Operand | None = None
        self._use_flags = 0  # all that its uses have had since `clear_kill_flags`

    def __repr__(self) -> str:
        return f"%{self.name or self.number}" if self.is_virtual else f"${self.name}"

    @property
    def width(self) -> int:
        return self.register_class.width

    @property
    def definitions(self) -> list[Instruction]:
        """One entry for each write. `definition` is cheaper."""
        if self._several_definitions is not None:
            return self._several_definitions
        return [] if self.definition is None else [self.definition]

    def use(self) -> Operand:
        """The plain operand that reads all of it."""
        if self._use is None:
            self._use = Operand(Kind.REGISTER, self, WHOLE, 0, 0)
        return self._use

    def operand(self, flags: int, sub: int = WHOLE) -> Operand:
        return Operand(Kind.REGISTER, self, sub, flags, 0) if flags or sub else self.use()

    def overlaps(self, other: Register) -> bool:
        if self.is_virtual or other.is_virtual:
            return self is other
        return self.number < other.number + other.width and other.number < self.number + self.width

    def users(self) -> list[Instruction]:
        """One entry for each use. Copy the list before a loop that adds uses of this register."""
        if len(self._users) != self.use_count:
            current = []
            for user in self._users if len(self._users) < 2 else list(dict.fromkeys(self._users)):
                for _ in range(user.read_count(self)):
                    current.append(user)
            self._users = current
        return self._users

    def replace_uses(self, replacement: Register, sub: int = WHOLE) -> None:
        """Make every user read `replacement`, or its part `sub`. The rewritten operands lose their kill flags."""
        for user in self.users().copy():
            for index in user.reads_of(self):
                operand = user.operands[index]
                user.set_operand(index, replacement.operand(operand.flags & ~Role.KILL, compose(sub, operand.sub)))

    def clear_kill_flags(self) -> None:
        if not self._use_flags & Role.KILL:
            return
        self._use_flags = 0
        for user in dict.fromkeys(self.users()):
            for index in user.reads_of(self):
                operand = user.operands[index]
                user.operands[index] = self.operand(operand.flags & ~Role.KILL, operand.sub)

    def _add_definition(self, instruction: Instruction) -> None:
        if self._several_definitions is not None:
            self._several_definitions.append(instruction)
        elif self.definition is None:
            self.definition = instruction
        else:
            self._several_definitions, self.definition = [self.definition, instruction], None

    def _remove_definition(self, instruction: Instruction) -> None:
        several = self._several_definitions
        if several is None:
            self.definition = None
            return
        if several[-1] is instruction:
            several.pop()
        else:
            several.remove(instruction)
        if len(several) == 1:
            self._several_definitions, self.definition = None, several[0]

    def _forget(self) -> None:
        """Refer to nothing that refers back."""
        self.definition = self._several_definitions = self._use = None
        self._users.clear()
        self.use_count = 0


NO_REGISTER: Final = Register(-1, NO_CLASS, False, "noreg")


class Operand:
    """`register` is NO_REGISTER in every kind but REGISTER, so `operand.register.is_virtual` needs no other test."""

    def __init__(self, kind: int, register: Register, sub: int, flags: int, value: int) -> None:
        self.kind: Final = kind
        self.register: Final = register
        self.sub: Final = sub
        self.flags: Final = flags
        self.value: Final = value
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
