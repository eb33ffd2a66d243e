"""Calls, and the stack: `alloca`, arguments that are passed in memory, and the extra ones of variadic functions."""

from functools import partial
from typing import Final

import numpy as np

from lanemask.ir.constants import Constant, InlineAssembly
from lanemask.ir.model import Argument, Instruction
from lanemask.ir.types import PTR, Type
from lanemask.runtime.floats import Array
from lanemask.runtime.ir.forms import ADDRESS, form_of
from lanemask.runtime.ir.instructions import accesses, assembly, nvvm
from lanemask.runtime.ir.instructions.accesses import Place
from lanemask.runtime.ir.operands import Operand, Register, Semantics, splat
from lanemask.runtime.ir.site import Bind, Site, named
from lanemask.runtime.memory import PRIVATE_WINDOW
from lanemask.runtime.threads import spaces
from lanemask.runtime.threads.state import Lanes
from lanemask.runtime.threads.steps import Call, Receiver, Sender, decisive
from lanemask.runtime.threads.storage import Segment


def sender(operand: Operand) -> Sender:
    return lambda lanes, _: operand.read_bytes(lanes)


def receiver(register: Register) -> Receiver:
    return Receiver(register.form.size, register.write_bytes)


def _call(site: Site) -> None:
    callee = site.instruction.operands[-1]
    if isinstance(callee, InlineAssembly):
        assembly.bind_inline(site, callee)
        return
    if callee.name in nvvm.REFLECTIONS and site.image.subtarget is None:
        nvvm.reflect(site)
        return
    signature, results = site.instruction.subject_type, site.body.registers(site.type)
    passed = [operand for value in site.arguments[: len(signature.parameters)] for operand in site.operands(value)]
    if signature.is_variadic:
        passed.append(_pass_extra_arguments(site, len(signature.parameters)))
    site.body.storage.has_dynamic_stack = True
    site.emit(Call(site.operands(callee)[0], list(map(sender, passed)), list(map(receiver, results))))
    site.define(*results)


def _window(site: Site, pointer_type: Type) -> int:
    """What turns an offset in the stack into a pointer of this type."""
    space = site.image.spaces.get(pointer_type.address_space)
    if space not in ("generic", "local"):
        raise site.not_modelled(f"with a stack in address space {pointer_type.address_space}")
    return PRIVATE_WINDOW if space == "generic" else 0


def _allocate_in_frame(site: Site, variable: object, size: int, alignment: int, pointer_type: Type) -> Operand:
    start = site.body.storage.stack.place(variable, size, alignment) + _window(site, pointer_type)
    return site.observe(form_of(pointer_type, site.layout), lambda lanes: lanes.frame.base[lanes.index] + start)


def allocate_argument(site: Site, argument: Argument) -> Operand:
    """Room for the function's own copy of a `byval` argument."""
    type = argument.attributes.types["byval"]
    alignment = max(argument.attributes.number("align"), site.layout.align(type))
    return _allocate_in_frame(site, argument, site.layout.size(type), alignment, argument.type)


def _allocate(site: Site) -> None:
    alloca, count = site.instruction, site.arguments[0]
    size = site.layout.size(alloca.subject_type)
    alignment = alloca.align or site.layout.preferred_align(alloca.subject_type)
    if isinstance(count, Constant) and alloca.block is site.body.function.blocks[0]:
        site.define(_allocate_in_frame(site, alloca, size * count.bits, alignment, site.type))
        return
    window, [counts] = _window(site, site.type), site.numbers
    site.body.storage.has_dynamic_stack = True

    def grow(lanes: Lanes) -> Array:
        sizes = decisive(counts, lanes, "an allocation's size").astype(np.float64) * size
        return spaces.grow_stack(lanes, sizes, alignment) + window

    site.define(site.observe(site.form, grow))


def _save_stack(site: Site) -> None:
    window = _window(site, site.type)
    site.define(site.observe(site.form, lambda lanes: lanes.batch.stack_top[lanes.index] + window))


def _restore_stack(site: Site) -> None:
    window, [saved] = _window(site, site.arguments[0].type), site.inputs
    site.emit(lambda lanes: spaces.shrink_stack(lanes, decisive(saved, lanes, "the stack pointer") - window))


def _forget(start: int, size: int, lanes: Lanes) -> None:
    lanes.batch.private.forget(lanes.threads, lanes.frame.base[lanes.index] + start, size)


def _mark_lifetime(site: Site) -> None:
    """A variable's contents are undefined when its life starts, and once it has ended."""
    alloca, offsets = site.arguments[-1], site.body.storage.stack.offsets
    if isinstance(alloca, Instruction) and alloca in offsets and isinstance(count := alloca.operands[0], Constant):
        start, size = offsets[alloca], site.layout.size(alloca.subject_type) * count.bits
        if size:
            site.emit(partial(_forget, start, size))


def _extra_alignment(site: Site, type: Type) -> int:
    return site.image.module.target.variadic_align or site.layout.align(type)


def _pass_extra_arguments(site: Site, first: int) -> Operand:
    """They lie in the caller's frame, aligned as the target says, and a `va_list` is a pointer to the next."""
    segment, extras = Segment(), list(enumerate(site.arguments))[first:]
    pointees = {index: site.instruction.call.argument(index).types.get("byval") for index, _ in extras}
    for index, value in extras:
        type = pointees[index] or value.type
        segment.place(index, site.layout.size(type), _extra_alignment(site, type))
    buffer = _allocate_in_frame(site, site.instruction, segment.size, segment.alignment, PTR)
    for index, value in extras:
        place = Place(buffer, "generic", offset=segment.offsets[index])
        if pointee := pointees[index]:
            accesses.transfer(site, place, accesses.place_of(site, value), splat(ADDRESS, site.layout.size(pointee)))
        else:
            accesses.store_value(site, place, value)
    return buffer


def _start_list(site: Site) -> None:
    if site.body.extra_arguments is None:
        raise site.error("llvm.va_start is in a function that is not variadic")
    accesses.store(site, accesses.place_of(site, site.arguments[0]), site.body.extra_arguments)


def _copy_list(site: Site) -> None:
    target, source = (accesses.place_of(site, argument) for argument in site.arguments)
    accesses.store(site, target, accesses.load(site, source, ADDRESS))


def _next_argument(site: Site) -> None:
    cursor = accesses.place_of(site, site.arguments[0])
    size, alignment = site.layout.size(site.type), _extra_alignment(site, site.type)
    unaligned = accesses.load(site, cursor, ADDRESS)
    start = site.compute(ADDRESS, Semantics(lambda at: at + (-at & alignment - 1)), [unaligned])
    accesses.store(site, cursor, site.compute(ADDRESS, Semantics(lambda at: at + size), [start]))
    site.define(*accesses.load_value(site, Place(start, "generic"), site.type))


BINDERS: Final[dict[str, Bind]] = {"call": _call, "alloca": _allocate, "va_arg": _next_argument} | named(
    "llvm.",
    {
        "stacksave": _save_stack,
        "stackrestore": _restore_stack,
        "lifetime.start lifetime.end": _mark_lifetime,
        "va_start": _start_list,
        "va_copy": _copy_list,
        "va_end": lambda _: None,
    },
)
