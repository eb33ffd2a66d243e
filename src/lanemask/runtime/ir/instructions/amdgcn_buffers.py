"""Accesses through a buffer resource, and loads into LDS. Out of range, a load gives zero and a store is dropped."""

import math
from collections.abc import Sequence
from typing import Final

import numpy as np

from lanemask.amdgpu.isa.constants import signed
from lanemask.runtime.amdgpu.buffers import Extent
from lanemask.runtime.faults import forbid
from lanemask.runtime.floats import Array
from lanemask.runtime.ir.forms import ADDRESS, FLAG, WORD, Form
from lanemask.runtime.ir.instructions import accesses
from lanemask.runtime.ir.instructions.accesses import Place
from lanemask.runtime.ir.instructions.amdgcn import PREFIX
from lanemask.runtime.ir.operands import Operand, Semantics, splat
from lanemask.runtime.ir.site import Bind, Site, named

_WORDS: Final = Form(32, 4)
_HIGH_ADDRESS: Final = 0xFFFF  # of the second word, whose other bits are the stride and the swizzle
_CHECKS_BYTES: Final = 3 << 28  # in the fourth word
_UPDATES: Final = {
    "swap": "xchg",
    "smin": "min",
    "smax": "max",
    "inc": "uinc_wrap",
    "dec": "udec_wrap",
    "cond.sub.u32": "usub_cond",
    "sub.clamp.u32": "usub_sat",
    "cmpswap": "cmpxchg",
}


def _make_resource(site: Site) -> None:
    def words(base: Array, stride: Array, size: Array, flags: Array) -> Array:
        second = base >> 32 & _HIGH_ADDRESS | stride.astype(np.uint64) << 16
        return np.stack(np.broadcast_arrays(base, second, size, flags), axis=1)

    if site.form.size != _WORDS.size:
        raise site.not_modelled(f"for {site.type}")
    site.define(site.regroup(site.compute(_WORDS, Semantics(words), site.inputs), site.form))


class _Access:
    """The arguments that say where an access goes: the resource, an index if it is `struct`, and two offsets."""

    def __init__(self, site: Site, resource: Operand, address: Sequence[Operand]) -> None:
        if site.image.subtarget is None:
            raise site.not_modelled("without an AMDGPU processor")
        self._site, self._generation = site, site.image.subtarget.generation
        words = site.regroup(resource, _WORDS)
        self._inputs = [*[words.element(index) for index in range(4)], *address[::-1]]

    def places(self, piece: int, count: int, first: int = 0) -> list[Place]:
        """Of consecutive pieces of `piece` bytes, each of which is checked against the range on its own."""
        pointer = self._site.compute(ADDRESS, Semantics(self._start), self._inputs)
        starts = range(first, first + piece * count, piece)
        return [Place(pointer, "global", offset=start, guard=self._is_inside(start + piece)) for start in starts]

    def _start(self, *values: Array) -> Array:
        extent, (scalar, offset, *index) = Extent(self._generation, values[:4]), values[4:]
        forbid(extent.swizzles | extent.adds_lane, "a swizzled buffer is not modelled")
        return np.asarray(extent.base + offset + scalar + (index[0].astype(np.uint64) * extent.stride if index else 0))

    def _is_inside(self, end: int) -> Operand:
        def holds(*values: Array) -> Array:
            extent, (scalar, offset, *index) = Extent(self._generation, values[:4]), values[4:]
            return extent.holds(index[0] if index else None, offset.astype(np.uint64) + end, scalar)

        return self._site.compute(FLAG, Semantics(holds), self._inputs)


def _access(site: Site) -> _Access:
    """Of a load, a store or an atomic, whose last argument is the policy."""
    resource, *address = site.inputs[-_address_count(site) - 2 : -1]
    return _Access(site, resource, address)


def _address_count(site: Site) -> int:
    return 3 if ".struct." in site.name else 2


def _pieces(form: Form) -> Form:
    """As a vector of the widest elements, up to words, that fill it."""
    size = math.gcd(form.size, 4)
    return Form(8 * size, form.size // size)


def _load(site: Site) -> None:
    pieces = _pieces(site.form)
    _define_loaded(site, _access(site).places(pieces.scalar.size, pieces.count or 1))


def _define_loaded(site: Site, places: list[Place]) -> None:
    piece = _pieces(site.form).scalar
    site.define(site.regroup(site.vector([accesses.load(site, place, piece) for place in places]), site.form))


def _store(site: Site) -> None:
    pieces = _pieces(site.inputs[0].form)
    data = site.regroup(site.inputs[0], pieces)
    for index, place in enumerate(_access(site).places(pieces.scalar.size, pieces.count or 1)):
        accesses.store(site, place, data.element(index))


def _atomic(site: Site) -> None:
    """A compare-and-swap names the new value first."""
    word = site.name.partition(".atomic.")[2]
    [place] = _access(site).places(site.form.size, 1)
    site.define(accesses.update(site, place, _UPDATES.get(word, word), site.inputs[: -_address_count(site) - 2][::-1]))


def _load_scalar(site: Site) -> None:
    """The scalar unit reads whole aligned words, and checks their offset against the size alone."""
    resource, offset, _ = site.inputs
    words, pieces = site.regroup(resource, _WORDS), _pieces(site.form)

    def as_raw(words: Array) -> Array:
        stride = words[:, 1] >> 16 & 0x3FFF
        size = words[:, 2] * np.maximum(stride, 1)
        return np.stack([words[:, 0], words[:, 1] & _HIGH_ADDRESS, size, np.full_like(size, _CHECKS_BYTES)], axis=1)

    access = _Access(site, site.compute(_WORDS, Semantics(as_raw), [words]), [offset, splat(WORD, 0)])
    _define_loaded(site, access.places(pieces.scalar.size, pieces.count or 1))


def _load_to_lds(site: Site) -> None:
    resource, _, _, *address, _, _ = site.inputs
    offset = site.immediate(len(site.arguments) - 2)
    _copy_to_lds(site, _Access(site, resource, address).places(site.immediate(2), 1, offset)[0], offset)


def _load_global_to_lds(site: Site) -> None:
    offset = signed(site.immediate(3), 32)
    pointer = site.compute(ADDRESS, Semantics(lambda base: base + np.uint64(offset % 2**64)), site.inputs[:1])
    _copy_to_lds(site, Place(pointer, accesses.space_of(site, site.arguments[0])), offset)


def _copy_to_lds(site: Site, source: Place, offset: int) -> None:
    """Each lane has a word of its own from the place on, whatever the size."""
    size = site.immediate(2)
    if size not in (1, 2, 4):
        raise site.not_modelled(f"of {size} bytes")
    lane = site.lane_number(WORD)
    semantics = Semantics(lambda start, lane: start + 4 * lane + np.uint32(offset % 2**32))
    place = Place(site.compute(WORD, semantics, [site.inputs[1], lane]), accesses.space_of(site, site.arguments[1]))
    accesses.store(site, place, site.regroup(accesses.load(site, source, Form(8 * size)), WORD))


def _in_each_family(names: str) -> str:
    return " ".join(
        f"{kind}{pointer}.{name}" for kind in ("raw", "struct") for pointer in ("", ".ptr") for name in names.split()
    )


BINDERS: Final[dict[str, Bind]] = named(
    PREFIX,
    {
        "make.buffer.rsrc": _make_resource,
        "s.buffer.load": _load_scalar,
        "global.load.lds load.to.lds": _load_global_to_lds,
        _in_each_family("buffer.load atomic.buffer.load"): _load,
        _in_each_family("buffer.load.lds"): _load_to_lds,
        _in_each_family("buffer.store"): _store,
        _in_each_family("buffer.atomic."): _atomic,
    },
)
