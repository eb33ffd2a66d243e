"""`licm`: moves computations whose operands do not change in a loop to just before it.

Needs the legal form, and keeps it. The front end has done this for its own code; what is left came from expansions,
such as the reciprocal of a divisor. An operation that folds into its user moves only with a user that moves. One walk
of the blocks in loops, in reverse postorder; each instruction moves once, out of up to eight loops.

    loop: %r = call @llvm.amdgcn.rcp(%d)        entry: %r = call @llvm.amdgcn.rcp(%d)
          %q = fmul %x, %r                =>    loop:  %q = fmul %x, %r
"""

from typing import Final

from lanemask.core.cycles import Cycle
from lanemask.core.passes import Form
from lanemask.ir.builder import Builder
from lanemask.ir.constants import Constant
from lanemask.ir.effects import is_speculatable
from lanemask.ir.model import Block, Function, Instruction, Value
from lanemask.ir.opcodes import Op
from lanemask.ir.passes.kinds import FunctionPass

_FOLDABLE: Final = (
    *(Op.TRUNC, Op.ZEXT, Op.SEXT, Op.BITCAST, Op.PTRTOINT, Op.INTTOPTR, Op.FREEZE, Op.FNEG),
    *(Op.EXTRACTELEMENT, Op.INSERTELEMENT, Op.EXTRACTVALUE, Op.INSERTVALUE),
)
_HOISTED_LIMIT: Final = 48  # for one loop, since each result may hold a register throughout
_LEVEL_LIMIT: Final = 8


class _Hoister:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._blocks = function.blocks.copy()
        self._graph = function.graph()
        self._cycles = self._graph.cycles()
        self._left: dict[Instruction, Cycle] = {}  # the outermost loop that an instruction does not vary in
        self._counts = [0] * len(self._cycles.cycles)
        self._entries = [self._entry(cycle) for cycle in self._cycles.cycles]
        self._preheaders: dict[Cycle, Block] = {}

    def run(self) -> None:
        invariants = []
        for number in self._graph.order:
            cycle = self._cycles.innermost[number]
            if cycle is not None:
                invariants += [each for each in self._blocks[number].instructions() if self._classify(each, cycle)]
        moved: set[Value] = set()
        for instruction in reversed(invariants):
            if instruction in moved or not _is_foldable(instruction):
                moved.add(instruction)
                moved.update(instruction.operands)
        for instruction in invariants:
            if instruction in moved:
                preheader = self._preheader(self._left[instruction])
                instruction.detach()
                preheader.insert(instruction, preheader.terminator)

    def _classify(self, instruction: Instruction, innermost: Cycle) -> bool:
        left: Cycle | None = None
        cycle: Cycle | None = innermost
        for _ in range(_LEVEL_LIMIT):
            if cycle is None or not self._is_invariant(instruction, cycle) or not self._has_room(cycle):
                break
            left = cycle
            cycle = cycle.parent
        if left is None or not is_speculatable(instruction):
            return False
        self._left[instruction] = left
        self._counts[left.number] += 0 if _is_foldable(instruction) else 1
        return True

    def _is_invariant(self, instruction: Instruction, cycle: Cycle) -> bool:
        for operand in instruction.operands:
            if isinstance(operand, Instruction) and self._cycles.contains(cycle, operand.block.number):
                left = self._left.get(operand)
                if left is None or not left.encloses(cycle):
                    return False
        return True

    def _has_room(self, cycle: Cycle) -> bool:
        return self._counts[cycle.number] < _HOISTED_LIMIT and self._entries[cycle.number] is not None

    def _entry(self, cycle: Cycle) -> Block | None:
        """The block that enters a loop, if only one edge does."""
        outside = [node for node in self._graph.predecessors[cycle.header] if not self._cycles.contains(cycle, node)]
        return self._blocks[outside[0]] if len(outside) == 1 and cycle.is_reducible else None

    def _preheader(self, cycle: Cycle) -> Block:
        preheader = self._preheaders.get(cycle)
        if preheader is None:
            entry, header = self._entries[cycle.number], self._blocks[cycle.header]
            assert entry is not None
            preheader = entry
            if len(entry.successors) > 1:
                preheader = self._function.add_block("preheader")
                entry.terminator.set_target(entry.successors.index(header), preheader)
                Builder(preheader).jump(header)
                header.rename_predecessor(entry, preheader)
            self._preheaders[cycle] = preheader
        return preheader


def _is_foldable(instruction: Instruction) -> bool:
    if instruction.opcode == Op.GEP:
        return isinstance(instruction.operands[1], Constant)
    return instruction.opcode in _FOLDABLE or instruction.intrinsic == "llvm.fabs"


def hoist_invariants(function: Function) -> None:
    if len(function.blocks) > 1 and function.graph().cycles().cycles:
        _Hoister(function).run()


HOIST_INVARIANTS: Final = FunctionPass("licm", hoist_invariants, needs=Form.LEGAL, optional=True)
