"""What the names in one function's MIR stand for."""

from typing import Final

from lanemask.core.errors import Error, Source
from lanemask.ir import model as ir
from lanemask.ir.text.print_values import local_names
from lanemask.ir.text.spelling import spelled_name
from lanemask.mir.frame import StackObject
from lanemask.mir.model import NO_REGISTER, Block, Function, Register, RegisterNote
from lanemask.mir.registers import NO_CLASS
from lanemask.mir.text.pieces import unquoted

ID_LIMIT: Final = 1_000_000


class Scope:
    """As in LLVM, registers that the header does not list are numbered in the order of their first mention.

    Lists are indexed by id, so ids that a file skips take memory. `room` is how many entries it may still ask for.
    """

    def __init__(self, function: Function, source: Source, room: int) -> None:
        self.room = room
        self.function = function
        self.source = source
        self.blocks: dict[int, Block] = {}
        self._registers: dict[str, Register] = {}
        self._first_mentions: dict[Register, int] = {}
        self._next_number = 0
        self._values: dict[str, ir.Value] = {}

    def error(self, position: int, message: str) -> Error:
        return self.source.error(position, message)

    def bounded(self, number: int, position: int) -> int:
        if not 0 <= number < ID_LIMIT:
            raise self.error(position, f"an id must be below {ID_LIMIT}, found {number}")
        return number

    def alignment(self, number: int, position: int, most_bits: int) -> int:
        if number <= 0 or number.bit_count() != 1 or number > 1 << most_bits:
            raise self.error(position, f"an alignment must be a power of two, up to 2^{most_bits}")
        return number

    def _entries_missing(self, number: int, present: int, position: int) -> range:
        missing = range(present, self.bounded(number, position) + 1)
        self.room -= len(missing)
        if self.room < 0:
            raise self.error(position, f"the id {number} is too large for a file of this size: number from 0 on")
        return missing

    def list_register(self, number: int, position: int) -> Register:
        """One from the header, which keeps its number."""
        if str(number) in self._registers:
            raise self.error(position, f"redefinition of virtual register '%{number}'")
        for _ in self._entries_missing(number, len(self.function.registers), position):
            self.function.new_register(NO_CLASS)
        return self._mention(str(number), self.function.registers[number], position)

    def register(self, text: str, position: int) -> Register:
        """`text` is `%name`, `$name` or `_`."""
        name = text[1:]
        if text.startswith("%"):
            return self._registers.get(name) or self._mention(name, self._unused_register(), position)
        if text == "_" or text == "$noreg" or text == "":
            return NO_REGISTER
        physical = self.function.target.find_register(name) if text.startswith("$") else None
        if physical is None:
            raise self.error(position, f"unknown register '{text}'")
        return physical

    def set_class(self, register: Register, name: str, position: int) -> None:
        register_class = self.function.target.find_register_class(name)
        if name == "_":
            raise self.error(position, "generic virtual registers, which are GlobalISel's, are not supported")
        if register_class is None:
            raise self.error(position, f"unknown register class '{name}'")
        if not register.is_virtual:
            raise self.error(position, f"only a virtual register takes a class, not {register!r}")
        if register.register_class is not NO_CLASS and register.register_class is not register_class:
            raise self.error(position, f"conflicting register classes: '{name}' was '{register.register_class.name}'")
        register.register_class = register_class

    def require_classes(self) -> None:
        for name, register in self._registers.items():
            if register.register_class is NO_CLASS:
                raise self.error(self._first_mentions[register], f"virtual register '%{name}' has no class")

    def note(self, register: Register) -> RegisterNote:
        return self.function.notes.setdefault(register, RegisterNote())

    def block(self, label: int, position: int) -> Block:
        if label not in self.blocks:
            raise self.error(position, f"use of undefined block '%bb.{label}'")
        return self.blocks[label]

    def frame_index(self, is_fixed: bool, number: int, position: int) -> int:
        """An object that the header does not list is dead: LLVM prints uses of those."""
        objects = self.function.frame.fixed_objects if is_fixed else self.function.frame.objects
        objects += [StackObject(0, 1, "dead") for _ in self._entries_missing(number, len(objects), position)]
        return ~number if is_fixed else number

    def local_value(self, spelled: str, position: int) -> ir.Value:
        if not self._values:
            names = local_names(self.function.source)
            self._values = {name: value for value, name in names.items() if isinstance(value, ir.Value)}
        value = self._values.get(spelled if spelled.isdecimal() else spelled_name(unquoted(spelled)))
        if value is None:
            raise self.error(position, f"use of undefined IR value '%ir.{spelled}'")
        return value

    def global_value(self, spelled: str, position: int) -> ir.Global:
        name = f"__unnamed_{spelled}" if spelled.isdecimal() else unquoted(spelled)
        symbol = self.function.source.module.globals.get(name)
        if symbol is None:
            raise self.error(position, f"use of undefined global value '@{spelled}'")
        return symbol

    def _unused_register(self) -> Register:
        registers = self.function.registers
        while self._next_number < len(registers) and registers[self._next_number] in self._first_mentions:
            self._next_number += 1
        if self._next_number == len(registers):
            self.function.new_register(NO_CLASS)
        return registers[self._next_number]

    def _mention(self, name: str, register: Register, position: int) -> Register:
        register.name = "" if name.isdecimal() else name
        self._registers[name] = register
        self._first_mentions[register] = position
        return register
