"""Loads, stores, atomics and fences.

Every access completes at once, so memory is sequentially consistent and a fence has nothing to do.
"""

from typing import Final

import numpy as np

from lanemask.runtime import floats, overhangs
from lanemask.runtime.faults import forbid
from lanemask.runtime.floats import Array
from lanemask.runtime.memory import Bytes, Update
from lanemask.runtime.ptx.decoder import Decode, Decoder
from lanemask.runtime.ptx.image import KERNEL_PARAMETERS
from lanemask.runtime.ptx.instructions.addresses import SPACES, address_reader, state_space
from lanemask.runtime.ptx.instructions.bits import LOGIC
from lanemask.runtime.ptx.instructions.floating import HALVES, canonical
from lanemask.runtime.ptx.operands import Input, gather_bytes, scatter_bytes
from lanemask.runtime.ptx.syntax import Name
from lanemask.runtime.ptx.types import F32, Type
from lanemask.runtime.regions import Atomic
from lanemask.runtime.threads import spaces
from lanemask.runtime.threads.state import Lanes
from lanemask.runtime.threads.steps import Operation, decisive
from lanemask.runtime.threads.undefined import Function

_MEMORY_TYPES: Final = (*(f"{kind}{bits}" for kind in "bus" for bits in (8, 16, 32, 64)), "b128", "f32", "f64")
ORDERINGS: Final = ("volatile", "relaxed", "acquire", "release", "acq_rel", "sc")
SCOPES: Final = ("cta", "cluster", "gpu", "gl", "sys")
HINTS: Final = frozenset(
    ("weak", "mmio", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "L1::no_allocate", *SCOPES)
    + tuple(f"L{level}::evict_{policy}" for level in "12" for policy in ("normal", "unchanged", "first", "last"))
    + ("L2::64B", "L2::128B", "L2::256B")
)
_INTEGERS: Final = ("u32", "s32", "u64", "s64")


class _Access:
    """The modifiers that loads, stores and atomics share."""

    def __init__(self, decoder: Decoder) -> None:
        self.space = decoder.space = state_space(decoder)
        self.is_atomic = decoder.option(*ORDERINGS) is not None
        self.count = int((decoder.option("v2", "v4", "v8") or "v1")[1])
        self.policies = int(decoder.flag("L2::cache_hint"))  # it adds an operand
        self._image = decoder.image
        decoder.ignore(HINTS)

    def resolve(self, address: Array, size: int) -> tuple[str, Array]:
        """The memory that the access goes to, and its addresses there."""
        spaces.require_aligned(address, size, "for an access of")
        if self.space == "param" and address[0] < KERNEL_PARAMETERS:
            return "local", address
        if self.space in ("const", "param"):
            return "global", address + self._image.windows[self.space]
        return self.space, address


def _load(decoder: Decoder) -> Operation:
    access, of_type = _Access(decoder), decoder.type(*_MEMORY_TYPES)
    destination, place = decoder.operands(2 + access.policies)[:2]
    address = address_reader(decoder, place, access.space)
    total = of_type.size * access.count
    is_guess = isinstance(destination, Name) and destination.text in decoder.function.guesses
    access.is_atomic |= is_guess
    load_global = overhangs.load_guess if is_guess else overhangs.load_exactly
    outputs = [decoder.output(item, of_type, may_be_wider=True) for item in decoder.elements(destination, access.count)]

    def run(lanes: Lanes) -> None:
        data, mask = spaces.load(lanes, *access.resolve(address(lanes), total), total, access.is_atomic, load_global)
        lanes.batch.polls += access.is_atomic
        scatter_bytes(lanes, outputs, data, mask)

    return run


def _store(decoder: Decoder) -> Operation:
    access, of_type = _Access(decoder), decoder.type(*_MEMORY_TYPES)
    place, source = decoder.operands(2 + access.policies)[:2]
    address = address_reader(decoder, place, access.space)
    inputs = [decoder.input(item, of_type, may_be_wider=True) for item in decoder.elements(source, access.count)]

    def run(lanes: Lanes) -> None:
        data, mask = gather_bytes(lanes, inputs)
        spaces.store(lanes, *access.resolve(address(lanes), data.shape[1]), data, mask, access.is_atomic)

    return run


def _compare_and_swap(old: Array, expected: Array, new: Array) -> Array:
    matches = old == expected
    return np.where(matches if old.ndim == 1 else matches.all(axis=1, keepdims=True), new, old)


def _sum(old: Array, value: Array) -> Array:
    return canonical(old + value)


def _flushed_sum(old: Array, value: Array) -> Array:
    return floats.flush(_sum(floats.flush(old), floats.flush(value)))


# Each operation with the types that it takes.
UPDATES: Final[dict[str, tuple[Function, tuple[str, ...]]]] = {
    **{name: (function, ("b32", "b64")) for name, function in LOGIC.items()},
    "cas": (_compare_and_swap, ("b16", "b32", "b64", "b128")),
    "exch": (lambda _, new: new, ("b32", "b64", "b128")),
    "add": (np.add, (*_INTEGERS, "f32", "f64", *HALVES)),
    "inc": (lambda old, limit: np.where(old >= limit, 0, old + 1), ("u32",)),
    "dec": (lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1), ("u32",)),
    "min": (np.minimum, (*_INTEGERS, *HALVES)),
    "max": (np.maximum, (*_INTEGERS, *HALVES)),
}
_KINDS: Final = {"exch": Atomic.REPLACES, "cas": Atomic.COMPARES}
_FLOAT_UPDATES: Final[dict[str, Function]] = {"add": _sum, "min": floats.minimum, "max": floats.maximum}


def update_function(name: str, of_type: Type) -> Function:
    return _FLOAT_UPDATES[name] if of_type.is_float else UPDATES[name][0]


def _atomic(decoder: Decoder) -> Operation:
    """A vector is updated one element after another, as PTX allows."""
    access, name = _Access(decoder), decoder.choice(*UPDATES)
    of_type = decoder.type(*UPDATES[name][1])
    if access.space not in ("generic", "global", "shared") or decoder.flag("noftz") != (of_type.name in HALVES):
        raise decoder.not_modelled()
    results, values = int(decoder.opcode == "atom"), 2 if name == "cas" else 1
    operands = decoder.operands(results + 1 + values + access.policies)
    address = address_reader(decoder, operands[results], access.space)
    sources = [decoder.elements(operand, access.count) for operand in operands[results + 1 :][:values]]
    destinations = decoder.elements(operands[0], access.count) if results else [Name(0, "_")] * access.count
    elements = [
        (decoder.output(destination, of_type), [decoder.input(item, of_type) for item in items])
        for destination, *items in zip(destinations, *sources, strict=True)
    ]

    def run(lanes: Lanes) -> None:
        space, start = access.resolve(address(lanes), of_type.size * access.count)
        if space == "generic":
            forbid(spaces.lies_in(start, "local"), "an atomic update of local memory")
        found = [
            _update(lanes, space, start + index * of_type.size, name, of_type, inputs)
            for index, (_, inputs) in enumerate(elements)
        ]
        for (output, _), old in zip(elements, found, strict=True):
            output.write_bytes(lanes, *old)

    return run


def _update(
    lanes: Lanes, space: str, address: Array, name: str, of_type: Type, inputs: list[Input]
) -> tuple[Bytes, Bytes | None]:
    values = [decisive(operand, lanes, "an atomic update") for operand in inputs]
    function = update_function(name, of_type)

    def update_in(memory: str) -> Update:
        apply = _flushed_sum if of_type is F32 and memory == "global" else function
        return lambda old, at: of_type.pack(
            apply(of_type.unpack(old, of_type.element), *(value[at] for value in values))
        )

    data, mask = spaces.atomic(lanes, space, address, of_type.storage, update_in, _KINDS.get(name, Atomic.COMBINES))
    found = of_type.unpack(data.view(of_type.storage)[:, 0], of_type.element)
    lanes.batch.polls += np.array_equal(function(found, *values), found)
    return data, mask


def _fence(decoder: Decoder) -> Operation:
    if decoder.flag("proxy"):
        decoder.choice("alias", "async", "async::generic", "tensormap::generic")
        decoder.ignore((*SPACES, *SCOPES))
    else:
        decoder.operands(0)
        decoder.choice(*SCOPES)
    decoder.ignore((*ORDERINGS, "mbarrier_init", "sync_restrict::shared::cta", "sync_restrict::shared::cluster"))
    return lambda _: None


def _prefetch(decoder: Decoder) -> Operation:
    address_reader(decoder, decoder.operands(1 + (decoder.opcode == "applypriority"))[0], state_space(decoder))
    decoder.ignore({"L1", "L2", "tensormap", *HINTS})
    return lambda _: None


def _create_policy(decoder: Decoder) -> Operation:
    """A cache policy is opaque, and nothing here reads one."""
    decoder.choice("fractional", "range", "cvt")
    decoder.ignore({"L2", "global", *HINTS})
    output = decoder.output(decoder.operands(1, 2, 4)[0], decoder.type("b64"))
    return lambda lanes: output.write(lanes, np.zeros(1, np.uint64))


DECODERS: Final[dict[str, Decode]] = {
    **dict.fromkeys(("ld", "ldu"), _load),
    **dict.fromkeys(("atom", "red"), _atomic),
    **dict.fromkeys(("fence", "membar"), _fence),
    **dict.fromkeys(("prefetch", "prefetchu", "applypriority"), _prefetch),
    "st": _store,
    "createpolicy": _create_policy,
}
