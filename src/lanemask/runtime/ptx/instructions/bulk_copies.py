"""`cp.async.bulk` and `cp.reduce.async.bulk`, of ranges and of tensors' boxes, and the editing of tensor maps."""

from collections.abc import Callable
from typing import Final

import numpy as np

from lanemask.runtime.faults import LaneFault, forbid
from lanemask.runtime.floats import Array
from lanemask.runtime.memory import Bytes
from lanemask.runtime.ptx.decoder import Decode, Decoder
from lanemask.runtime.ptx.instructions import mbarriers
from lanemask.runtime.ptx.instructions.accesses import UPDATES, update_function
from lanemask.runtime.ptx.instructions.addresses import address_reader, shared_address, state_space
from lanemask.runtime.ptx.instructions.conversions import rounded_to_tf32
from lanemask.runtime.ptx.syntax import Group, Operand
from lanemask.runtime.ptx.tensor_maps import FIELDS, MAP_BYTES, MAX_RANK, Box, box_at
from lanemask.runtime.ptx.types import S32, TYPES, U32, Type
from lanemask.runtime.threads import spaces
from lanemask.runtime.threads.in_flight import READING, WRITING, Transfer
from lanemask.runtime.threads.state import Lanes, blaming
from lanemask.runtime.threads.steps import Operation, decisive

_PIECE: Final = 16
_PIECE_TYPE: Final = TYPES["b128"]
_BOX_ALIGNMENT: Final = 128
_MAP_ALIGNMENT: Final = 64

# The far side of a copy, as one thread names it.
_Far = Callable[[Lanes], Box]


def _each_thread(operation: Operation) -> Operation:
    def run(lanes: Lanes) -> None:
        for position in np.arange(lanes.count)[:, None]:
            with blaming(position):
                operation(lanes.pick(position))

    return run


def _range(decoder: Decoder, place: Operand, space: str, size: Operand, of_type: Type) -> _Far:
    address, count = address_reader(decoder, place, space), decoder.input(size, U32)

    def box(thread: Lanes) -> Box:
        start, total = address(thread), decisive(count, thread, "the size of a copy")
        spaces.require_aligned(start, _PIECE, "to")
        forbid(total % _PIECE, f"the size of a bulk copy must be a multiple of {_PIECE}")
        forbid(total > thread.batch.shared.size, "the copy is larger than shared memory")
        source = start + np.arange(0, total[0], of_type.size, dtype=np.uint64)
        return Box(of_type, source, np.ones(len(source), np.bool_), _PIECE, False)

    return box


def _tensor(decoder: Decoder, place: Operand, rank: int) -> _Far:
    if not isinstance(place, Group) or place.bracket != "[" or len(place.items) != 2:
        raise decoder.error("expected a tensor map and coordinates in brackets", place)
    address = address_reader(decoder, Group(place.position, "[", place.items[:1]), "generic")
    corner = [decoder.input(item, S32) for item in decoder.elements(place.items[1], rank)]

    def box(thread: Lanes) -> Box:
        spaces.require_aligned(address(thread), _MAP_ALIGNMENT, "for a tensor map, to")
        data, _ = spaces.load(thread, "generic", address(thread), MAP_BYTES, False)
        return box_at(data, [int(decisive(index, thread, "a coordinate")[0]) for index in corner])

    return box


def _fetch(thread: Lanes, box: Box, space: str) -> tuple[Bytes, Bytes | None]:
    size = box.type.size
    if space == "shared":
        return thread.batch.in_flight.load(thread.threads.repeat(len(box.source)), box.source, size)
    data = np.zeros((len(box.source), size), np.uint8)
    if box.fills_with_nan:
        data[:] = [0xFF] * (size - 1) + [0x7F]
    data[box.is_inside] = thread.batch.machine.memory.load(box.source[box.is_inside], size)
    if box.type.name == "tf32":
        data = rounded_to_tf32(data.view(np.float32), "rn").view(np.uint8)
    return data, None


def _into_shared(near: Callable[[Lanes], Array], far: _Far, space: str, barriers: mbarriers.Barriers) -> Operation:
    def run(thread: Lanes) -> None:
        batch, box, [barrier] = thread.batch, far(thread), barriers.find(thread)
        address = box.shared_addresses(int(near(thread)[0]))
        if not len(address):
            return
        threads, (data, mask) = thread.threads.repeat(len(address)), _fetch(thread, box, space)
        batch.in_flight.store(threads, address, data, mask, conflicts=READING)
        transfer = Transfer(WRITING, box.type.size, threads, address, np.full(len(address), barrier.phase))
        barrier.transfers.append(batch.in_flight.start(transfer))
        mbarriers.advance(thread, 0, barrier, expected_bytes=-data.size)

    return run


def _into_global(near: Callable[[Lanes], Array], far: _Far, update: str | None) -> Operation:
    def run(thread: Lanes) -> None:
        batch, box = thread.batch, far(thread)
        address, of_type = box.shared_addresses(int(near(thread)[0]))[box.is_inside], box.type
        if not len(address):
            return
        threads, target = thread.threads.repeat(len(address)), box.source[box.is_inside]
        data, mask = batch.in_flight.load(threads, address, of_type.size)
        batch.in_flight.enqueue("bulk", READING, threads, address, of_type.size)
        if update is None:
            batch.machine.memory.store(target, data, mask)
            return
        if of_type.is_float and update not in ("add", "min", "max"):
            raise LaneFault(0, f"a tensor of {of_type.name} has no reduction by {update}")
        forbid(mask, "an uninitialised value decides an atomic update")
        function, values = update_function(update, of_type), data.view(of_type.element)[:, 0]
        batch.machine.memory.atomic(target, of_type.element, lambda old, at: function(old, values[at]))

    return run


def bulk_copy(decoder: Decoder) -> Operation:
    """`cp` and the modifiers `async` and `bulk` are taken already."""
    rank = int(decoder.choice(*(f"{n + 1}d" for n in range(MAX_RANK)))[0]) if decoder.flag("tensor") else 0
    policies = int(decoder.flag("L2::cache_hint"))
    if rank:
        decoder.flag("tile")
    if decoder.flag("prefetch"):
        decoder.ignore(("L2", "global"))
        return lambda _: None
    update = decoder.choice(*UPDATES.keys() - {"cas", "exch"}) if decoder.flag("reduce") else None
    of_type = decoder.type(*UPDATES[update][1]) if update and not rank else _PIECE_TYPE
    decoder.flag("noftz")
    target = state_space(decoder, "global", "shared")
    source = state_space(decoder, "global", "shared")
    is_inward = target == "shared"
    if source == target == "global" or (is_inward and update) or of_type.name.endswith("x2"):
        raise decoder.not_modelled()
    decoder.choice("mbarrier::complete_tx::bytes" if is_inward else "bulk_group")
    places_and_size = 2 if rank else 3  # a tensor map tells the size
    operands = decoder.operands(places_and_size + is_inward + policies)
    near_place, far_place = operands[:2] if is_inward else operands[1::-1]
    far_space = source if is_inward else target
    reader = address_reader(decoder, near_place, "shared")
    far = _tensor(decoder, far_place, rank) if rank else _range(decoder, far_place, far_space, operands[2], of_type)

    def near(thread: Lanes) -> Array:
        return shared_address("shared", reader(thread), _BOX_ALIGNMENT if rank else _PIECE)

    if is_inward:
        barriers = mbarriers.Barriers(decoder, operands[places_and_size], "shared")
        return _each_thread(_into_shared(near, far, source, barriers))
    return _each_thread(_into_global(near, far, update))


def _replace_field(decoder: Decoder) -> Operation:
    assert FIELDS.fields is not None
    field, offset = FIELDS.fields[decoder.choice(*FIELDS.fields)][:2]
    decoder.choice("tile")
    decoder.choice("b1024")
    space = state_space(decoder, "generic", "global", "shared")
    of_type = decoder.type(f"b{8 * field.base.itemsize}")
    place, *ordinal, operand = decoder.operands(3 if field.shape else 2)
    for index in ordinal:
        if not 0 <= decoder.constant(index) < MAX_RANK:
            raise decoder.error(f"a tensor has at most {MAX_RANK} dimensions", index)
        offset += decoder.constant(index) * of_type.size
    address, value = address_reader(decoder, place, space), decoder.input(operand, of_type)
    return lambda lanes: spaces.store(lanes, space, address(lanes) + offset, *value.read_bytes(lanes), False)


def _edit_map(decoder: Decoder) -> Operation:
    if decoder.choice("replace", "cp_fenceproxy") == "replace":
        return _replace_field(decoder)
    decoder.ignore(("tensormap::generic", "release", "cta", "cluster", "gpu", "sys", "sync", "aligned"))
    target, source = (
        address_reader(decoder, place, state_space(decoder, space))
        for place, space in zip(decoder.operands(3), ("global", "shared"), strict=False)
    )

    def run(lanes: Lanes) -> None:
        data, mask = spaces.load(lanes, "shared", source(lanes), MAP_BYTES, False)
        spaces.store(lanes, "global", target(lanes), data, mask, False)

    return run


DECODERS: Final[dict[str, Decode]] = {"tensormap": _edit_map}
