"""Phis and branches. A divergent branch becomes SI_IF, SI_ELSE or SI_LOOP, as `Structure` classifies it."""

from typing import Final

from lanemask.amdgpu.abi import leaves
from lanemask.amdgpu.isa.registers import VREG_1, Bank
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.select import booleans
from lanemask.amdgpu.select.emitter import UNDEFINED, ZERO, any_in_vgpr, parts_of
from lanemask.amdgpu.select.selector import Selector
from lanemask.ir import types
from lanemask.ir.analysis.structure import Structure
from lanemask.ir.analysis.uniformity import only_value
from lanemask.ir.model import Block, Instruction, Value
from lanemask.mir import model as mir
from lanemask.mir.model import Operand, Register, Role
from lanemask.mir.opcodes import COPY, IMPLICIT_DEF, PHI
from lanemask.mir.registers import RegisterClass

_FEW_INPUTS: Final = 8


class _Phi:
    """A machine phi, whose inputs arrive as its predecessors are selected."""

    def __init__(self, result: Register, block: mir.Block, is_boolean: bool) -> None:
        self.result = result
        self.is_boolean = is_boolean
        self.block = block
        self.operands = [result.operand(Role.DEF)]

    def add(self, value: Operand, predecessor: mir.Block) -> None:
        self.operands.append(value)
        self.operands.append(predecessor.operand())


class Branches:
    def __init__(self, select: Selector) -> None:
        self._select = select
        self._blocks = select.function.blocks
        self._structure = Structure(select.source, select.uniformity)
        self._phis: dict[Instruction, list[_Phi]] = {}
        self._merging: dict[Block, list[Instruction]] = {}  # the phis that become machine phis
        self._incoming: dict[Instruction, dict[Block, int]] = {}  # only for wide phis
        self._departed: dict[Block, _Phi] = {}  # for each divergent loop's header, the lanes that have left it
        self._saved: dict[Block, Operand] = {}  # for each guard and latch, the lanes to switch on again

    def enter(self, block: Block) -> None:
        select = self._select
        select.block = self._blocks[block.number]
        select.shifted_bases.clear()
        opener = self._structure.guard_of_join.get(block) or self._structure.latch_of_exit.get(block)
        if opener is not None and not self._structure.is_else(block):
            select.emit(opcode("SI_END_CF"), [self._saved[opener]])
        for phi in block.phis():
            if phi not in self._phis:
                value = self._stand_in(phi)
                if value is not None and phi.use_count:
                    select.define(phi, select.parts(value))
                continue
            parts: list[Operand] = []
            for piece in self._phis[phi]:
                result = piece.result.use()
                if piece.result.register_class is VREG_1:
                    result = select.compute(COPY, select.target.mask_class, [result])
                parts += [result] if piece.is_boolean else parts_of(result)
            select.define(phi, parts)

    def leave(self, branch: Instruction) -> None:
        select = self._select
        block = branch.block
        is_jump = branch.targets[0] is branch.targets[-1]
        for successor in branch.targets[:1] if is_jump else branch.targets:
            select.block.add_successor(self._blocks[successor.number])
            self._feed_phis(block, successor)
        targets = [self._blocks[successor.number].operand() for successor in branch.targets]
        if is_jump:
            select.emit(opcode("S_BRANCH"), [targets[0]])
        elif not select.is_divergent(branch):
            inverse = booleans.negated(branch.operands[0])
            booleans.set_scc(select, inverse or branch.operands[0])
            select.emit(opcode("S_CBRANCH_SCC1" if inverse is None else "S_CBRANCH_SCC0"), [targets[0]])
            select.emit(opcode("S_BRANCH"), [targets[1]])
        else:
            self._change_lanes(branch, targets[1])
            select.emit(opcode("S_BRANCH"), [targets[0]])

    def finish(self) -> None:
        for phi in reversed([*self._departed.values(), *[piece for pieces in self._phis.values() for piece in pieces]]):
            phi.block.insert(mir.Instruction(PHI, phi.operands), phi.block.first)

    def _change_lanes(self, branch: Instruction, far: Operand) -> None:
        select = self._select
        block = branch.block
        mask_class = select.target.mask_class
        if self._structure.is_else(block):
            skipped = self._saved[self._structure.guard_of_join[block]]
            self._saved[block] = select.compute(opcode("SI_ELSE"), mask_class, [skipped, far])
            return
        condition = select.to_mask_register(select.part(branch.operands[0]))
        if branch.targets[1].number > block.number:
            self._saved[block] = select.compute(opcode("SI_IF"), mask_class, [condition, far])
            return
        departed = self._departed[branch.targets[1]]
        self._saved[block] = select.compute(opcode("SI_IF_BREAK"), mask_class, [condition, departed.result.use()])
        departed.add(self._saved[block], select.block)
        select.emit(opcode("SI_LOOP"), [self._saved[block], far])

    def _feed_phis(self, block: Block, successor: Block) -> None:
        select = self._select
        if successor.number > block.number and successor in self._structure.latch_of_header:
            if successor not in self._departed:
                self._departed[successor] = self._new_phi(select.target.mask_class, successor, True)
            self._departed[successor].add(select.to_mask_register(ZERO), select.block)
        merging = self._merging.get(successor)
        if merging is None:
            merging = self._merging[successor] = [phi for phi in successor.phis() if self._merges(phi)]
        for phi in merging:
            parts = select.parts(phi.operands[self._edge_index(phi, block)])
            pieces = self._phis.get(phi)
            if pieces is None:
                pieces = self._phis[phi] = self._new_pieces(phi, parts)
            for index, piece in enumerate(pieces):
                piece.add(self._input(piece, parts if len(pieces) == 1 else [parts[index]]), select.block)

    def _merges(self, phi: Instruction) -> bool:
        return phi.use_count > 0 and not self._is_else_condition(phi) and self._stand_in(phi) is None

    def _edge_index(self, phi: Instruction, source: Block) -> int:
        if len(phi.targets) <= _FEW_INPUTS:
            return phi.targets.index(source)
        if phi not in self._incoming:
            self._incoming[phi] = {predecessor: index for index, predecessor in enumerate(phi.targets)}
        return self._incoming[phi][source]

    def _stand_in(self, phi: Instruction) -> Value | None:
        """%v for a uniform `phi [%v, %guard], [poison, %body]`: the wave comes along both edges, and must keep %v."""
        select = self._select
        value = only_value(phi) if select.uniformity.is_join(phi.block) and not select.is_divergent(phi) else None
        if not isinstance(value, Instruction):
            return value
        is_earlier = select.source.graph().dominators().dominates(value.block.number, phi.block.number)
        return value if is_earlier and value.block is not phi.block else None

    def _input(self, piece: _Phi, parts: list[Operand]) -> Operand:
        select = self._select
        register_class = piece.result.register_class
        if all(part is UNDEFINED for part in parts):
            return select.compute(IMPLICIT_DEF, register_class, [])
        if not piece.is_boolean:
            return select.vgprs(parts) if register_class.bank == Bank.VGPR else select.sgprs(parts)
        mask = select.to_mask_register(parts[0])
        return select.compute(COPY, VREG_1, [mask]) if register_class is VREG_1 else mask

    def _new_pieces(self, phi: Instruction, first_input: list[Operand]) -> list[_Phi]:
        """A value that is no scalar may hold booleans, and be wider than any register, so each part gets a phi."""
        type = phi.type
        if type.is_pointer or 0 < type.bits <= 64:
            return [self._new_phi(self._class_of(phi, type is types.I1, first_input), phi.block, type is types.I1)]
        are_booleans = [leaf is types.I1 for leaf in leaves(type) for _ in range(self._select.part_count(leaf))]
        return [
            self._new_phi(self._class_of(phi, is_boolean, [first_input[index]]), phi.block, is_boolean)
            for index, is_boolean in enumerate(are_booleans)
        ]

    def _is_else_condition(self, phi: Instruction) -> bool:
        if phi.type is not types.I1 or phi.use_count > 1 or phi.users()[0] is not phi.block.last:
            return False
        return self._structure.is_else(phi.block)

    def _class_of(self, phi: Instruction, is_boolean: bool, first_input: list[Operand]) -> RegisterClass:
        select = self._select
        is_join = select.uniformity.is_join(phi.block)
        if is_boolean:
            # Elsewhere all lanes come along one edge, and no masks need merging.
            return VREG_1 if is_join else select.target.mask_class
        # At a join, a VGPR would hold a uniform value only in the lanes that brought it.
        prefers_vector = not is_join and (phi.type.scalar.is_float or any_in_vgpr(first_input))
        return select.register_class(len(first_input), select.is_divergent(phi) or prefers_vector)

    def _new_phi(self, register_class: RegisterClass, block: Block, is_boolean: bool) -> _Phi:
        return _Phi(self._select.function.new_register(register_class), self._blocks[block.number], is_boolean)
