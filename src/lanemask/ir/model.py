"""Values, instructions, blocks, functions and modules, with the one API that edits them.

Read any field, but change `operands`, `targets`, `predecessors`, `blocks` and the links between instructions only
through the methods here: they keep use-def chains and edges right, and drop the cached flow graph.
"""

from __future__ import annotations

from typing import Final

from lanemask.core.errors import NO_POSITION, Error, Source
from lanemask.core.graph import FlowGraph
from lanemask.ir import types
from lanemask.ir.attributes import NO_ATTRIBUTES, Attributes
from lanemask.ir.layout import DataLayout
from lanemask.ir.opcodes import Effect, Op, Ordering, is_terminator
from lanemask.ir.target import Target
from lanemask.ir.types import Type

_WIDE: Final = 16  # operands. A phi may have thousands, which must not be searched once for each
_WIDE_JOIN: Final = 128  # edges


class Value:
    def __init__(self, type: Type, name: str = "") -> None:
        self.type = type
        self.name = name  # without its sigil; "" for a numbered value. The printer makes local names unique
        self.number = -1  # of arguments and instructions, from the last `Function.number_values`
        self.use_count = 0
        # Dropped uses stay until `users` is asked, so dropping one is O(1). Most values have one user, and no list.
        self._user: Instruction | None = None
        self._users: list[Instruction] | None = None
        self._wide_index = 0  # where it last became an operand of a wide instruction

    def users(self) -> list[Instruction]:
        """One entry for each use. Copy the list before a loop that adds uses of this value."""
        users = self._users
        if users is None:
            user = self._user
            users = [] if user is None or not self.use_count else [user]
        elif len(users) != self.use_count:
            current = self._current_users(users, True)
            users = current if len(current) == self.use_count else self._current_users(users, False)
        self._users = users
        return users

    def replace_uses(self, replacement: Value) -> None:
        if replacement is self:
            return
        users, last = self._users, self._user
        if users is not None:
            last = None
            for user in users:
                if user is not last and self.use_count:
                    last = user if self._hand_over(user, replacement) else None
        elif last is not None and self.use_count:
            self._hand_over(last, replacement)
        self._forget_users()

    def _hand_over(self, user: Instruction, replacement: Value) -> bool:
        """Replace at least one use in `user`, if it has any. Whether it is certain to have no more."""
        operands = user.operands
        is_located = self._is_at_wide_index(operands)
        start = self._wide_index if is_located else 0
        for index in range(start, start + 1 if is_located else len(operands)):
            if operands[index] is self:
                user.set_operand(index, replacement)
        return not is_located

    def _current_users(self, users: list[Instruction], assumes_one_wide_use: bool) -> list[Instruction]:
        current = []
        for user in users:
            if user.is_marked:
                continue
            user.is_marked = True
            if assumes_one_wide_use and self._is_at_wide_index(user.operands):
                current.append(user)
                continue
            for operand in user.operands:
                if operand is self:
                    current.append(user)
        for user in users:
            user.is_marked = False
        return current

    def _is_at_wide_index(self, operands: list[Value]) -> bool:
        return _WIDE <= self._wide_index < len(operands) and operands[self._wide_index] is self

    def _add_use(self, user: Instruction, index: int) -> None:
        users, first = self._users, self._user
        if not self.use_count:
            self._user = user
            self._users = None
        elif users is not None:
            users.append(user)
        elif first is not None:
            self._users = [first, user]
        if index >= _WIDE:
            self._wide_index = index
        self.use_count += 1

    def _forget_users(self) -> None:
        self._user = None
        self._users = None
        self.use_count = 0


class Metadata:
    """A tuple `!{...}`, or with a `kind` a specialised node such as `!DILocation(line: 3)`."""

    def __init__(self, operands: list[Metadata | Value | str | None], kind: str = "") -> None:
        self.operands = operands
        self.kind = kind
        self.fields: dict[str, Metadata | str] = {}  # a specialised node's; a str is the field's text as written
        self.is_distinct = False


NO_METADATA: Final[dict[str, Metadata]] = {}
NO_BLOCKS: Final[list[Block]] = []
NO_INDICES: Final[list[int]] = []
_NO_OPERANDS: Final[list[Value]] = []


class CallSite:
    """What a call says beyond its operands. Immutable, and shared between calls."""

    def __init__(
        self, convention: str, tail: str, function: Attributes, result: Attributes, arguments: list[Attributes]
    ):
        self.convention = convention  # "" is the C convention
        self.tail = tail  # "", "tail", "musttail" or "notail"
        self.function = function
        self.result = result
        self._arguments = arguments

    def argument(self, index: int) -> Attributes:
        return self._arguments[index] if index < len(self._arguments) else NO_ATTRIBUTES

    def without_tail(self) -> CallSite:
        return CallSite(self.convention, "", self.function, self.result, self._arguments) if self.tail else self


PLAIN_CALL: Final = CallSite("", "", NO_ATTRIBUTES, NO_ATTRIBUTES, [])


class Instruction(Value):
    """`Op` says which fields each opcode uses. `indices` and `metadata` may be shared: replace them, never edit."""

    def __init__(self, opcode: int, type: Type, operands: list[Value], targets: list[Block] | None = None) -> None:
        super().__init__(type)
        self.opcode = opcode
        self.operands = operands
        self.targets = NO_BLOCKS if targets is None else targets
        self.block = DETACHED
        self.previous: Instruction | None = None
        self.next: Instruction | None = None
        self.flags = 0
        self.variant = 0
        self.align = 0
        self.ordering = Ordering.NONE
        self.scope = ""  # the `syncscope`; "" is the system
        self.subject_type = types.VOID
        self.indices = NO_INDICES
        self.call = PLAIN_CALL
        self.metadata = NO_METADATA  # without `!dbg`, which is part of the position
        self.position = NO_POSITION
        self.is_marked = False  # for one routine, which clears it again before it asks for any `users`
        for index in range(len(operands)):
            operands[index]._add_use(self, index)

    @property
    def is_erased(self) -> bool:
        """Whether it is in no block."""
        return self.block is DETACHED

    @property
    def callee(self) -> Function | None:
        """The function that this calls directly."""
        if self.opcode != Op.CALL:
            return None
        callee = self.operands[-1]
        return callee if isinstance(callee, Function) else None

    @property
    def intrinsic(self) -> str:
        """For a call of `llvm.fabs.f32`, "llvm.fabs"; "" for anything that calls no intrinsic."""
        callee = self.callee
        return "" if callee is None else callee.intrinsic

    @property
    def pointer(self) -> Value:
        """The address of a load, a store or an atomic."""
        return self.operands[1 if self.opcode == Op.STORE else 0]

    @property
    def access_type(self) -> Type:
        """What a load, a store or an atomic moves."""
        return self.type if self.opcode == Op.LOAD else self.operands[0 if self.opcode == Op.STORE else 1].type

    def error(self, message: str) -> Error:
        function = self.block.function
        return function.module.source.error(function.position if self.position < 0 else self.position, message)

    def clone(self, operands: list[Value], targets: list[Block] | None = None) -> Instruction:
        """The same operation on other operands, in no block."""
        copy = Instruction(self.opcode, self.type, operands, targets)
        copy.flags = self.flags
        copy.variant = self.variant
        copy.align = self.align
        copy.ordering = self.ordering
        copy.scope = self.scope
        copy.subject_type = self.subject_type
        copy.indices = self.indices
        copy.call = self.call
        copy.metadata = self.metadata
        copy.position = self.position
        return copy

    def set_operand(self, index: int, value: Value) -> None:
        self.operands[index].use_count -= 1
        self.operands[index] = value
        value._add_use(self, index)

    def set_operands(self, operands: list[Value]) -> None:
        for operand in self.operands:
            operand.use_count -= 1
        self.operands = operands
        for index in range(len(operands)):
            operands[index]._add_use(self, index)

    def set_target(self, index: int, block: Block) -> None:
        """Redirect a terminator's edge, or rename a phi's predecessor. The phis of the successors are the caller's."""
        if is_terminator(self.opcode) and not self.is_erased:
            self.targets[index]._drop_predecessor(self.block)
            block._add_predecessor(self.block)
        self.targets[index] = block

    def incoming(self, predecessor: Block) -> Value:
        """A phi's value on the edge from `predecessor`."""
        return self.operands[self._index_of(predecessor)]

    def _index_of(self, predecessor: Block) -> int:
        index = _find_near(predecessor, self.targets, self.block._last_entry)
        if index < 0:
            raise self.error("this phi has no value for one of its block's predecessors")
        self.block._last_entry = index
        return index

    def add_incoming(self, value: Value, predecessor: Block) -> None:
        if self.targets is NO_BLOCKS:
            self.targets = []
        self.targets.append(predecessor)
        value._add_use(self, len(self.operands))
        self.operands.append(value)

    def set_incoming(self, values: list[Value], predecessors: list[Block]) -> None:
        self.set_operands(values)
        self.targets = predecessors

    def remove_incoming(self, predecessor: Block) -> Value:
        """Drop one of a phi's entries for `predecessor`, and return its value."""
        index = self._index_of(predecessor)
        self.targets.pop(index)
        value = self.operands.pop(index)
        value.use_count -= 1
        return value

    def detach(self) -> None:
        """Take it out of its block with its operands and users intact, to be inserted elsewhere."""
        block = self.block
        if self.previous is None:
            block.first = self.next
        else:
            self.previous.next = self.next
        if self.next is None:
            block.last = self.previous
        else:
            self.next.previous = self.previous
        if is_terminator(self.opcode):
            for target in self.targets:
                target._drop_predecessor(block)
        self.block = DETACHED
        self.previous = self.next = None

    def erase(self) -> None:
        self.detach()
        self.set_operands([])

    def replace_with(self, replacement: Value) -> None:
        self.replace_uses(replacement)
        self.erase()


class Block:
    def __init__(self, function: Function, name: str = "") -> None:
        self.function = function
        self.name = name
        self.number = -1  # its index in `function.blocks`
        self.first: Instruction | None = None
        self.last: Instruction | None = None
        self.predecessors: list[Block] = []  # one entry for each edge
        self._edge_indices: dict[Block, int] | None = None  # for a wide join, where to look for each of those
        self._last_entry = 0  # the index last found among a phi's predecessors
        self.position = NO_POSITION

    @property
    def terminator(self) -> Instruction:
        assert self.last is not None
        return self.last

    @property
    def successors(self) -> list[Block]:
        last = self.last
        return last.targets if last is not None and is_terminator(last.opcode) else NO_BLOCKS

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
        while instruction is not None and instruction.opcode == Op.PHI:
            listed.append(instruction)
            instruction = instruction.next
        return listed

    def first_non_phi(self) -> Instruction | None:
        instruction = self.first
        while instruction is not None and instruction.opcode == Op.PHI:
            instruction = instruction.next
        return instruction

    def insert(self, instruction: Instruction, before: Instruction | None = None) -> Instruction:
        """Put a detached instruction before `before`, or at the end."""
        previous = self.last if before is None else before.previous
        instruction.block = self
        instruction.previous = previous
        instruction.next = before
        self.function._opcodes |= 1 << instruction.opcode
        if previous is None:
            self.first = instruction
        else:
            previous.next = instruction
        if before is None:
            self.last = instruction
        else:
            before.previous = instruction
        if is_terminator(instruction.opcode):
            for target in instruction.targets:
                target._add_predecessor(self)
        return instruction

    def rename_predecessor(self, old: Block, new: Block) -> None:
        """Make this block's phis name `new` wherever they name `old`."""
        phi = self.first
        while phi is not None and phi.opcode == Op.PHI:
            targets = phi.targets
            for index in range(len(targets)):
                if targets[index] is old:
                    targets[index] = new
            phi = phi.next

    def rename_edge(self, old: Block, new: Block) -> None:
        """As `rename_predecessor`, for just one edge, and without reading the whole of a wide phi."""
        phi = self.first
        while phi is not None and phi.opcode == Op.PHI:
            phi.targets[phi._index_of(old)] = new
            phi = phi.next

    def split_before(self, instruction: Instruction, name: str = "") -> Block:
        """Move `instruction` and all after it to a new block. This block is left without a terminator.

        The entry block keeps its allocas of constant size, which anywhere else would be made at run time.
        """
        tail = self.function.add_block(name)
        moved: Instruction | None = instruction
        while moved is not None:
            following = moved.next
            moved.detach()
            is_in_frame = moved.opcode == Op.ALLOCA and self.number == 0
            if is_in_frame and not isinstance(moved.operands[0], (Instruction, Argument)):
                self.insert(moved, self.first)
            else:
                tail.insert(moved)
            moved = following
        for successor in tail.successors:
            successor.rename_predecessor(self, tail)
        return tail

    def _add_predecessor(self, block: Block) -> None:
        if self._edge_indices is not None:
            self._edge_indices[block] = len(self.predecessors)
        self.predecessors.append(block)
        self.function._graph = None

    def _drop_predecessor(self, block: Block) -> None:
        """A wide join fills the gap with its last edge; any other keeps its order."""
        predecessors, indices = self.predecessors, self._edge_indices
        if indices is None and len(predecessors) > _WIDE_JOIN:
            indices = self._edge_indices = {each: index for index, each in enumerate(predecessors)}
        index = _find_near(block, predecessors, 0 if indices is None else indices.get(block, 0))
        assert index >= 0
        if indices is None:
            predecessors.pop(index)
        else:
            last = predecessors.pop()
            if index < len(predecessors):
                predecessors[index] = last
                indices[last] = index
        self.function._graph = None

    def _release(self, addresses: list[Instruction]) -> None:
        """Unlink its instructions. Those that give a pointer keep their operands, and are added to `addresses`."""
        instruction = self.first
        while instruction is not None:
            following = instruction.next
            instruction._forget_users()
            instruction.previous = instruction.next = None
            instruction.targets = NO_BLOCKS
            instruction.block = DETACHED
            if instruction.type.is_pointer:
                addresses.append(instruction)
            else:
                instruction.operands = _NO_OPERANDS
            instruction = following
        self.first = self.last = None
        self.predecessors = NO_BLOCKS
        self._edge_indices = None


def _find_near(block: Block, blocks: list[Block], start: int) -> int:
    """Its index, or -1. Passes take the edges of a wide join in some order, so the next is near the last."""
    count = len(blocks)
    for distance in range(count):
        index = (start + (-(distance >> 1) - 1 if distance & 1 else distance >> 1)) % count
        if blocks[index] is block:
            return index
    return -1


class Argument(Value):
    def __init__(self, type: Type, index: int, function: Function) -> None:
        super().__init__(type)
        self.index = index
        self.function = function
        self.attributes = NO_ATTRIBUTES


class Global(Value):
    """Its value is its address. `users` has instructions and constant expressions, but not aggregate constants."""

    def __init__(self, module: Module, name: str, value_type: Type, address_space: int) -> None:
        super().__init__(types.pointer(address_space), name)
        self.module = module
        self.value_type = value_type
        self.linkage = ""  # "" is external
        self.visibility = ""
        self.qualifiers: list[str] = []  # `dso_local`, `unnamed_addr`, `externally_initialized` and the like
        self.section = ""
        self.comdat = ""
        self.align = 0
        self.metadata = NO_METADATA
        self.position = NO_POSITION

    @property
    def is_local(self) -> bool:
        return self.linkage == "internal" or self.linkage == "private"

    def error(self, message: str) -> Error:
        return self.module.source.error(self.position, message)


class Variable(Global):
    def __init__(self, module: Module, name: str, value_type: Type, address_space: int) -> None:
        super().__init__(module, name, value_type, address_space)
        self.initializer: Value | None = None
        self.is_constant = False


class Alias(Global):
    def __init__(self, module: Module, name: str, value_type: Type, aliasee: Value) -> None:
        super().__init__(module, name, value_type, aliasee.type.address_space)
        self.aliasee = aliasee


class Function(Global):
    def __init__(self, module: Module, name: str, signature: Type, address_space: int = 0) -> None:
        super().__init__(module, name, signature, address_space)
        self.convention = ""  # "" is the C convention
        self.intrinsic = ""
        self.effects = Effect.UNKNOWN  # of an intrinsic; `ir.effects` also reads attributes
        self.attributes = NO_ATTRIBUTES
        self.result_attributes = NO_ATTRIBUTES
        self.blocks: list[Block] = []
        self._graph: FlowGraph | None = None
        self._opcodes = 0  # a bit for each that it has ever held
        self.arguments = [Argument(type, index, self) for index, type in enumerate(signature.parameters)]

    @property
    def is_declaration(self) -> bool:
        return not self.blocks

    @property
    def is_kernel(self) -> bool:
        return self.convention in ("amdgpu_kernel", "ptx_kernel", "spir_kernel")

    def instructions(self) -> list[Instruction]:
        """A snapshot in block order."""
        listed = []
        for block in self.blocks:
            instruction = block.first
            while instruction is not None:
                listed.append(instruction)
                instruction = instruction.next
        return listed

    def instructions_with(self, opcode: int) -> list[Instruction]:
        """A snapshot in block order. It costs nothing if the function has never held one."""
        listed: list[Instruction] = []
        if self._opcodes >> opcode & 1:
            for block in self.blocks:
                instruction = block.first
                while instruction is not None:
                    if instruction.opcode == opcode:
                        listed.append(instruction)
                    instruction = instruction.next
        return listed

    def number_values(self) -> int:
        """Give the arguments and instructions dense numbers, in order, and return how many there are."""
        for argument in self.arguments:
            argument.number = argument.index
        count = len(self.arguments)
        for block in self.blocks:
            instruction = block.first
            while instruction is not None:
                instruction.number = count
                count += 1
                instruction = instruction.next
        return count

    def add_block(self, name: str = "") -> Block:
        block = Block(self, name)
        block.number = len(self.blocks)
        self.blocks.append(block)
        self._graph = None
        return block

    def set_blocks(self, blocks: list[Block]) -> None:
        """Reorder the blocks, erasing any that are left out. Phis must no longer name those."""
        for block in self.blocks:
            block.number = -1
        for number, block in enumerate(blocks):
            block.number = number
        for block in self.blocks:
            while block.number < 0 and block.last is not None:
                block.last.erase()
        self.blocks = blocks
        self._graph = None

    def graph(self) -> FlowGraph:
        """The CFG over block numbers."""
        if self._graph is None:
            self._graph = FlowGraph([[target.number for target in block.successors] for block in self.blocks])
        return self._graph


class Module:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.source_filename = ""
        self.triple = ""
        self.layout = DataLayout()
        self.target = Target()
        self.assembly: list[str] = []  # `module asm` lines
        self.structs: list[Type] = []
        self.globals: dict[str, Global] = {}  # in order of definition
        self.comdats: dict[str, str] = {}  # each one's selection kind
        self.intrinsic_cache: dict[tuple[str, Type], Function] = {}  # of `declare_intrinsic`
        self.named_metadata: dict[str, list[Metadata]] = {}
        self.numbered_metadata: dict[str, Metadata] = {}  # as the text had it, for the machine code that follows
        self.locations = [Metadata([])]  # the `!dbg` of instructions, from 1 on: see `ir.lines`
        self._addresses: list[Instruction] = []  # what `release_bodies` has left

    def functions(self) -> list[Function]:
        return [symbol for symbol in self.globals.values() if isinstance(symbol, Function)]

    def definitions(self) -> list[Function]:
        return [function for function in self.functions() if function.blocks]

    def variables(self) -> list[Variable]:
        return [symbol for symbol in self.globals.values() if isinstance(symbol, Variable)]

    def flag(self, name: str) -> Metadata | Value | str | None:
        """The value of an entry of `!llvm.module.flags`."""
        for entry in self.named_metadata.get("llvm.module.flags", []):
            if len(entry.operands) == 3 and entry.operands[1] == name:
                return entry.operands[2]
        return None

    def release_bodies(self) -> None:
        """Free the code, but for where its pointers come from, which machine passes ask. A definition stays one."""
        for symbol in self.globals.values():
            symbol._user = symbol._users = None
            if isinstance(symbol, Function):
                for block in symbol.blocks:
                    block._release(self._addresses)
                for argument in symbol.arguments:
                    argument._user = argument._users = None
                symbol.blocks = symbol.blocks[:1]
                symbol._graph = None

    def release(self) -> None:
        """Cut the cycles of references, so that the module is freed without the cycle collector. It is useless then."""
        self.release_bodies()
        for address in self._addresses:
            address.operands = _NO_OPERANDS
        for function in self.functions():
            function.blocks = NO_BLOCKS
            function.arguments = []
        self._addresses = []
        self.globals = {}
        self.intrinsic_cache = {}
        self.named_metadata = {}
        self.numbered_metadata = {}


DETACHED: Final = Block(Function(Module(Source("", "")), "", types.function(types.VOID, [])))
