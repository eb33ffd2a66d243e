"""Intrinsics. Most are one instruction, which the table's recipe names; the others become inline assembly."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.constants import Constant, InlineAssembly
from lanemask.ir.intrinsics import find_intrinsic
from lanemask.ir.model import Instruction, Value
from lanemask.ir.opcodes import Flag
from lanemask.ir.types import Type
from lanemask.mir.model import Operand, immediate
from lanemask.mir.opcodes import Accepts
from lanemask.mir.registers import NO_CLASS
from lanemask.nvptx.isa import table
from lanemask.nvptx.isa.opcodes import Family, PtxSlot
from lanemask.nvptx.isa.registers import ENVIRONMENT
from lanemask.nvptx.isa.requirements import Requirement, requirement_of
from lanemask.nvptx.isa.spelled import spelled_ptx
from lanemask.nvptx.isa.table import Recipe
from lanemask.nvptx.select.addresses import address_of
from lanemask.nvptx.select.bundle import Bundle, Slice
from lanemask.nvptx.select.floats import float_name
from lanemask.nvptx.select.inline_assembly import select_assembly
from lanemask.nvptx.select.selector import Selector

_CONSTRAINTS: Final = {1: "b", 16: "h", 32: "r", 64: "l"}  # by the bits of a value


def recipe_for(intrinsic: str, first_type: Type) -> Recipe | None:
    """An overloaded intrinsic is found by the type of its first argument."""
    scalar = first_type.scalar
    suffix = f"p{scalar.address_space}" if scalar.is_pointer else float_name(scalar) or scalar.text
    if first_type.is_vector:
        suffix = f"v{first_type.count}{suffix}"
    return table.find_recipe(f"{intrinsic}.{suffix}") or table.find_recipe(intrinsic)


def select_intrinsic(select: Selector, call: Instruction) -> None:
    arguments = call.operands[:-1]
    recipe = _choose_recipe(select, call, arguments)
    if recipe is None:
        _select_as_assembly(select, call)
        return
    family = recipe.family
    _require(select, call, recipe.needs)
    sources: list[Operand] = []
    for word in recipe.sources:
        if word == "*":
            for argument in arguments:
                _add_argument(select, call, family, argument, sources)
        elif word == "ftz":
            sources.append(select.flush)
        elif word.startswith("="):
            terms = [select.flush_mode if term == "ftz" else int(term) for term in word[1:].split("+")]
            sources.append(immediate(sum(terms)))
        elif word.startswith("$"):
            sources.append(ENVIRONMENT[word[1:]].use())
        elif int(word) < len(arguments):
            _add_argument(select, call, family, arguments[int(word)], sources)
    result_count = call.type.member_count if call.type.is_aggregate else 0 if call.type is types.VOID else 1
    if result_count != family.result_count or result_count + len(sources) != len(family.slots):
        raise _wrong_type(call)
    results = select.emit_family(family, sources).operands
    if call.type.is_aggregate:
        slices = [
            Slice(select.member_position(call.type, index), select.bits(call.type.member(index)), result.register.use())
            for index, result in enumerate(results[:result_count])
        ]
        select.define_bundle(call, Bundle(slices))
    elif result_count:
        select.define(call, select.fit(results[0].register.use(), select.class_of(call.type)))


def _choose_recipe(select: Selector, call: Instruction, arguments: list[Value]) -> Recipe | None:
    name = call.intrinsic
    if name == "llvm.sqrt" and call.flags & Flag.AFN and call.type is types.FLOAT:
        name = "llvm.nvvm.sqrt.approx.ftz.f" if select.flush.value else "llvm.nvvm.sqrt.approx.f"
    first_type = arguments[0].type if arguments else types.VOID
    recipe = recipe_for(name, first_type)
    for flag in arguments:
        if recipe is None and isinstance(flag, Constant) and flag.type is types.I1:
            recipe = recipe_for(name + (".true" if flag.bits else ".false"), first_type)
    return recipe


def _require(select: Selector, call: Instruction, needs: Requirement) -> None:
    if not select.target.supports(needs):
        needed = f"sm_{needs.architecture}{'a' if needs.is_specific else ' or later'}"
        raise call.error(f"{call.operands[-1].name} needs {needed}, and the target is {select.target.processor}")


def _select_as_assembly(select: Selector, call: Instruction) -> None:
    template, known = spelled_ptx(call), find_intrinsic(call.intrinsic)
    if template is None or known is None:
        raise call.error(f"the intrinsic {call.operands[-1].name} is not supported on NVPTX")
    _require(select, call, requirement_of(template))
    results = call.type.fields if known.result_count > 1 else [call.type] * known.result_count
    constraints = ["=" + _CONSTRAINTS[select.bits(type)] for type in results]
    for index, argument in enumerate(call.operands[:-1]):
        constraints.append("n" if index in known.immediates else _CONSTRAINTS[select.bits(argument.type)])
    select_assembly(select, call, InlineAssembly(template, ",".join([*constraints, "~{memory}"]), ["sideeffect"]))


def _add_argument(select: Selector, call: Instruction, family: Family, argument: Value, sources: list[Operand]) -> None:
    index = family.result_count + len(sources)
    if index >= len(family.slots):
        raise _wrong_type(call)
    slot = family.slots[index]
    if slot.is_address and argument.type.is_pointer:
        address = address_of(select, argument, keeps_space=True)
        sources += [address.base, immediate(address.offset)]
    elif slot.register_class is NO_CLASS:
        if slot.accepts != Accepts.IMMEDIATE or not isinstance(argument, Constant):
            raise call.error(f"{call.operands[-1].name} needs a constant for this argument")
        sources.append(immediate(argument.bits))
    else:
        sources.append(_source(select, call, slot, argument))


def _source(select: Selector, call: Instruction, slot: PtxSlot, argument: Value) -> Operand:
    if argument.type.is_pointer:
        return select.fit(select.register(argument), slot.register_class)
    if select.class_of(argument.type) is not slot.register_class:
        raise _wrong_type(call)
    return select.operand(argument)


def _wrong_type(call: Instruction) -> Exception:
    return call.error(f"the intrinsic {call.operands[-1].name} does not have the type {call.subject_type}")
