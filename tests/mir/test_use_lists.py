"""What registers know of their definitions and users, against a search of the code."""

import random

import pytest
from mir_text import read

from lanemask.mir.model import Role
from lanemask.mir.opcodes import IMPLICIT_DEF, PHI
from lanemask.mir.ssa_updater import SsaUpdater


def scratch_function(count):
    function = read("bb.0:\n  %v:vgpr_32 = IMPLICIT_DEF\n  S_ENDPGM 0").functions[0]
    return function, [function.new_register(function.registers[0].register_class) for _ in range(count)]


@pytest.mark.parametrize("inputs", [3, 40])
def test_a_phi_knows_where_it_reads_each_register_after_any_edit(inputs):
    function, (result, *registers) = scratch_function(6)
    block, chance = function.blocks[0], random.Random(inputs)

    def operands():
        pairs = [(chance.choice(registers).use(), block.operand()) for _ in range(inputs)]
        return [result.operand(Role.DEF), *[operand for pair in pairs for operand in pair]]

    phi = block.emit(block.first, PHI, operands())
    for step in range(60):
        old, new = chance.sample(registers, 2)
        if step % 10 == 9:
            phi.rewrite(PHI, operands())
        elif step % 3:
            phi.set_operand(2 * chance.randrange(inputs) + 1, new.use())
        else:
            old.replace_uses(new)
        for register in registers:
            found = [index for index, operand in enumerate(phi.operands) if operand.register is register]
            assert sorted(phi.reads_of(register)) == found
            assert register.users() == [phi] * len(found)


def test_a_register_has_its_definition_only_while_there_is_one():
    function, [register] = scratch_function(1)
    writes = [function.blocks[0].emit(None, IMPLICIT_DEF, [register.operand(Role.DEF)]) for _ in range(4)]
    for index in (1, 2, 0, 0):
        assert register.definitions == writes
        assert register.definition is (writes[0] if len(writes) == 1 else None)
        writes.pop(index).erase()
    assert (register.definitions, register.definition) == ([], None)


def test_the_frontiers_of_nested_loops_grow_only_with_their_number():
    function, _ = scratch_function(0)
    depth = 50
    blocks = [function.blocks[0], *[function.add_block() for _ in range(2 * depth)]]
    for number in range(2 * depth):
        blocks[number].add_successor(blocks[number + 1])
    for level in range(depth):
        blocks[-1 - level].add_successor(blocks[1 + level])
    assert sum(map(len, SsaUpdater(function).frontiers)) <= 3 * depth
