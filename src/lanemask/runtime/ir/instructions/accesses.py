"""Addresses, loads, stores and atomics. Every access completes at once, so a fence has nothing to do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from lanemask.amdgpu.attributes import attribute_integer
from lanemask.ir.constants import Aggregate, Constant
from lanemask.ir.model import Value
from lanemask.ir.opcodes import RMW_NAMES, Flag
from lanemask.ir.types import Kind, Type
from lanemask.runtime import overhangs
from lanemask.runtime.faults import LaneFault
from lanemask.runtime.floats import Array
from lanemask.runtime.ir.forms import ADDRESS, FLAG, Form, leaves
from lanemask.runtime.ir.instructions import floating, integers
from lanemask.runtime.ir.operands import Operand, Register, Semantics, copy, splat
from lanemask.runtime.ir.site import Bind, Site, named
from lanemask.runtime.memory import Indices
from lanemask.runtime.regions import Atomic
from lanemask.runtime.threads import spaces, undefined
from lanemask.runtime.threads.state import Lanes
from lanemask.runtime.threads.steps import decisive
from lanemask.runtime.threads.undefined import Function

_SHORT_CONSTANTS: Final = 6  # AMDGPU's address space whose upper address bits are the function's to give
_MAX_TRANSFER_BYTES: Final = 1 << 30  # by all the threads at one memcpy or memset
_FLOAT_UPDATES: Final = {"fmax": "maxnum", "fmin": "minnum", "fmaximum": "maximum", "fminimum": "minimum"}
_KINDS: Final = {"xchg": Atomic.REPLACES, "cmpxchg": Atomic.COMPARES}
_UPDATES: Final[dict[str, Function]] = {
    **integers.ARITHMETIC,
    **integers.LOGIC,
    "xchg": lambda _, new: new,
    "nand": lambda old, value: ~(old & value),
    "uinc_wrap": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "udec_wrap": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
    "usub_cond": lambda old, value: np.where(old >= value, old - value, old),
    "usub_sat": lambda old, value: old - np.minimum(old, value),
    "cmpxchg": lambda old, expected, new: np.asarray(np.where(old == expected, new, old)),
}


@dataclass(slots=True)
class Place:
    """`offset` bytes after a pointer, which the instruction promises to be a multiple of `align`."""

    pointer: Operand
    space: str
    align: int = 1
    offset: int = 0
    is_atomic: bool = False
    guard: Operand | None = None  # threads for which it is false make no access

    def at(self, offset: int) -> "Place":
        return self if offset == self.offset else replace(self, offset=offset)

    def address(self, lanes: Lanes) -> Array:
        address = decisive(self.pointer, lanes, "an address").astype(np.uint64, copy=False)
        if self.align > 1:
            spaces.require_aligned(address, self.align, "to the promised")
        return address + self.offset if self.offset else address


def space_of(site: Site, pointer: Value) -> str:
    number = pointer.type.scalar.address_space
    if number not in site.image.spaces:
        raise site.not_modelled(f"in address space {number}")
    return site.image.spaces[number]


def place_of(site: Site, pointer: Value) -> Place:
    """A volatile access counts as atomic in the search for races, and so does a compare-and-swap's first guess."""
    instruction = site.instruction
    is_atomic = bool(instruction.ordering or instruction.flags & Flag.VOLATILE) or instruction in site.body.guesses
    return Place(site.operands(pointer)[0], space_of(site, pointer), instruction.align or 1, 0, is_atomic)


def _argument_place(site: Site, index: int) -> Place:
    return replace(place_of(site, site.arguments[index]), align=site.instruction.call.argument(index).number("align"))


def _output(site: Site, place: Place, form: Form, otherwise: Operand | None) -> Register:
    output = site.body.register(form)
    if place.guard is not None:
        site.emit(copy([output], [otherwise or splat(form, 0)]))
    return output


def _global_loader(site: Site, place: Place, size: int) -> overhangs.Loader:
    if site.instruction in site.body.guesses:
        return overhangs.load_guess
    return overhangs.load_widened if place.align >= size > 1 else overhangs.load_exactly


def load(site: Site, place: Place, form: Form, otherwise: Operand | None = None) -> Operand:
    """Threads that the guard leaves out get `otherwise`, or zero."""
    output, size = _output(site, place, form, otherwise), form.size
    load_global = _global_loader(site, place, size)

    def run(lanes: Lanes) -> None:
        lanes.batch.polls += place.is_atomic
        data, mask = spaces.load(lanes, place.space, place.address(lanes), size, place.is_atomic, load_global)
        output.write_bytes(lanes, data, mask)

    site.emit(run, place.guard, place.space)
    return output


def store(site: Site, place: Place, value: Operand) -> None:
    def run(lanes: Lanes) -> None:
        spaces.store(lanes, place.space, place.address(lanes), *value.read_bytes(lanes), place.is_atomic)

    site.emit(run, place.guard, place.space)


def load_value(site: Site, place: Place, type: Type) -> list[Operand]:
    parts = leaves(type, site.layout, place.offset)
    return [load(site, place.at(offset), form) for offset, form in parts]


def store_value(site: Site, place: Place, value: Value) -> None:
    """The padding of an aggregate keeps its contents."""
    for (offset, _), part in zip(leaves(value.type, site.layout, place.offset), site.operands(value), strict=True):
        store(site, place.at(offset), part)


def update_function(site: Site, form: Form, name: str) -> Function:
    if name in _UPDATES:
        return _UPDATES[name]
    if name in ("min", "max", "umin", "umax"):
        return integers.extreme(form, name if name[0] == "u" else f"s{name}")
    function, dtype = floating.FUNCTIONS.get(_FLOAT_UPDATES.get(name, name)), form.floating
    if function is None or dtype is None:
        raise site.not_modelled(f"with {name} on {form.bits} bits")
    return lambda old, value: function(old.view(dtype), value.view(dtype))


def update(site: Site, place: Place, name: str, operands: Sequence[Operand]) -> Operand:
    """An atomic operation, by its name in `atomicrmw`, or "cmpxchg". Returns what it found."""
    form = operands[0].form
    function, output = update_function(site, form, name), _output(site, place, form, None)
    raw, kind = np.dtype(f"V{form.size}"), _KINDS.get(name, Atomic.COMBINES)

    def decode(rows: Array) -> Array:
        return form.from_bytes(rows.view(np.uint8).reshape(-1, form.size))

    def run(lanes: Lanes) -> None:
        values = [decisive(operand, lanes, "an atomic update") for operand in operands]

        def apply(old: Array, at: Indices) -> Array:
            return form.to_bytes(form.wrap(function(decode(old), *(value[at] for value in values)))).view(raw)[:, 0]

        found, mask = spaces.atomic(lanes, place.space, place.address(lanes), raw, lambda _: apply, kind)
        lanes.batch.polls += apply(found, np.arange(lanes.count)).tobytes() == found.tobytes()
        output.write_bytes(lanes, found, mask)

    site.emit(run, place.guard, place.space)
    return output


def _read_modify_write(site: Site) -> None:
    site.define(update(site, place_of(site, site.arguments[0]), RMW_NAMES[site.instruction.variant], site.inputs[1:]))


def _compare_exchange(site: Site) -> None:
    found = update(site, place_of(site, site.arguments[0]), "cmpxchg", site.inputs[1:])
    site.define(found, site.compute(FLAG, Semantics(np.equal), [found, site.inputs[1]]))


def transfer(site: Site, target: Place, source: Place | Operand, length: Operand) -> None:
    """Threads that move the same number of bytes go together. Each reads all of its bytes before it writes any."""

    def move(lanes: Lanes, size: int) -> None:
        if size * lanes.count > _MAX_TRANSFER_BYTES:
            raise LaneFault(0, f"{lanes.count} threads move {size} bytes each, and the limit is {_MAX_TRANSFER_BYTES}")
        if isinstance(source, Place):
            data, mask = spaces.load(lanes, source.space, source.address(lanes), size, False)
        else:
            byte, mask = source.read_bytes(lanes)
            data = byte.repeat(size, axis=1)
            mask = None if mask is None else mask.repeat(size, axis=1)
        spaces.store(lanes, target.space, target.address(lanes), data, mask, False)

    def run(lanes: Lanes) -> None:
        for size, part in lanes.partition(decisive(length, lanes, "a length")):
            try:
                if size:
                    move(part, size)
            except LaneFault as fault:
                raise LaneFault(int(np.searchsorted(lanes.threads, part.threads[fault.index])), fault.cause) from None

    site.emit(run, space=target.space)


def _copy_or_set(site: Site) -> None:
    source = site.inputs[1] if "memset" in site.name else _argument_place(site, 1)
    transfer(site, _argument_place(site, 0), source, site.inputs[2])


def _masked(site: Site) -> None:
    """Element by element. Those that an expanding load or a compressing store touches are consecutive."""
    word = site.name.rpartition(".")[2]
    is_load = word in ("load", "gather", "expandload")
    whole = _argument_place(site, 0 if is_load else 1)
    mask, data = site.inputs[-2:] if is_load else (site.inputs[-1], site.inputs[0])  # a load's data fills the gaps
    form, cursor, loaded = data.form.scalar, whole.pointer, []
    if form.bits % 8:
        raise site.not_modelled("on elements that are not whole bytes")
    advance = Semantics(lambda pointer, is_taken: pointer + is_taken.astype(pointer.dtype) * form.size)
    for index in range(data.form.count or 0):
        if word in ("gather", "scatter"):
            place = replace(whole, pointer=cursor.element(index), guard=mask.element(index))
        elif word in ("load", "store"):
            place = replace(whole, offset=index * form.size, guard=mask.element(index))
        else:
            place = Place(cursor, whole.space, guard=mask.element(index))
            cursor = site.compute(cursor.form, advance, [cursor, mask.element(index)])
        if is_load:
            loaded.append(load(site, place, form, data.element(index)))
        else:
            store(site, place, data.element(index))
    if is_load:
        site.define(site.vector(loaded))


def _element_pointer(site: Site) -> None:
    """Whether the result stays in bounds is not checked: an access through it is."""
    form, type, constant, terms = site.form, site.instruction.subject_type, 0, []
    for position, (index, operand) in enumerate(zip(site.arguments[1:], site.inputs[1:], strict=True)):
        if position and type.kind == Kind.STRUCT:
            field = index.members[0] if isinstance(index, Aggregate) else index
            assert isinstance(field, Constant)
            constant = constant + site.layout.member_offset(type, field.bits)
            type = type.member(field.bits)
            continue
        type = type.element if position else type
        if isinstance(index, Constant):
            constant += index.signed * site.layout.size(type)
        else:
            terms.append((operand, site.layout.size(type) & form.ones))

    def function(base: Array, *indices: Array) -> Array:
        for index, (operand, stride) in zip(indices, terms, strict=True):
            base = base + form.wrap(operand.form.signed(index)) * stride
        return base + (constant & form.ones) if constant else base

    inputs = [site.inputs[0], *(operand for operand, _ in terms)]
    site.apply(Semantics(function), [operand.as_column() for operand in inputs] if form.count else inputs)


def _cast_space(site: Site) -> None:
    source = site.arguments[0].type.scalar.address_space
    target = site.type.scalar.address_space
    if source not in site.image.spaces or target not in site.image.spaces:
        raise site.not_modelled(f"from address space {source} to {target}")
    high = 0
    if source == _SHORT_CONSTANTS:
        high = attribute_integer(site.body.function, "amdgpu-32bit-address-high-bits", 0) % (1 << 32) << 32
    site.apply(Semantics(lambda pointer: site.image.cast(pointer, source, target) | high))


def _mask_pointer(site: Site) -> None:
    site.apply(Semantics(np.bitwise_and, undefined.bitwise))


def space_test(memory: str) -> Bind:
    return lambda site: site.apply(Semantics(lambda pointer: spaces.lies_in(ADDRESS.wrap(pointer), memory)))


BINDERS: Final[dict[str, Bind]] = named(
    "",
    {
        "load": lambda site: site.define(*load_value(site, place_of(site, site.arguments[0]), site.type)),
        "store": lambda site: store_value(site, place_of(site, site.arguments[1]), site.arguments[0]),
        "atomicrmw": _read_modify_write,
        "cmpxchg": _compare_exchange,
        "fence": lambda _: None,
        "getelementptr": _element_pointer,
        "addrspacecast": _cast_space,
    },
) | named(
    "llvm.",
    {
        "memcpy memcpy. memmove memmove. memset memset.": _copy_or_set,
        "masked.load masked.store masked.gather masked.scatter masked.expandload masked.compressstore": _masked,
        "ptrmask": _mask_pointer,
    },
)
