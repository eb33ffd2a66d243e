"""Address operands, the instructions that work on addresses, and the stack."""

from collections.abc import Callable
from typing import Final

import numpy as np

from lanemask.runtime.faults import forbid
from lanemask.runtime.floats import Array
from lanemask.runtime.ptx.decoder import Decode, Decoder
from lanemask.runtime.ptx.image import KERNEL_PARAMETERS, Image
from lanemask.runtime.ptx.syntax import ELEMENT, Group, Name, Operand
from lanemask.runtime.ptx.types import PRED, U32, U64
from lanemask.runtime.threads import spaces, undefined
from lanemask.runtime.threads.state import Lanes
from lanemask.runtime.threads.steps import Operation, decisive

SPACES: Final = (
    *("global", "local", "const"),
    *("shared", "shared::cta", "shared::cluster"),
    *("param", "param::entry", "param::func"),
)


def state_space(decoder: Decoder, *allowed: str) -> str:
    """Take the next space. With clusters of one workgroup, a cluster's shared memory is the workgroup's."""
    space = (decoder.option(*SPACES) or "generic").partition("::")[0]
    if allowed and space not in allowed:
        raise decoder.not_modelled()
    return space


def shared_address(space: str, address: Array, alignment: int) -> Array:
    """For an instruction that works only on shared memory."""
    spaces.require_aligned(address, alignment, "to")
    if space != "generic":
        return address
    forbid(~spaces.lies_in(address, "shared"), "the address is not in shared memory")
    return address - spaces.WINDOWS["shared"]


def address_reader(decoder: Decoder, operand: Operand, space: str) -> Callable[[Lanes], Array]:
    """An address in 32 bits wraps in 32 bits."""
    if not isinstance(operand, Group) or (operand.bracket, len(operand.items)) not in (("[", 1), (ELEMENT, 2)):
        raise decoder.error("expected an address in brackets", operand)
    base, offset, width = operand.items[0], 0, U64
    if isinstance(base, Name) and operand.bracket != ELEMENT:
        base, offset = Name(base.position, base.text), base.offset
    if variable := decoder.variable(base):
        if variable.space == "reg":
            width = U32 if variable.type.size == 4 and space not in ("generic", "global") else U64
        elif space == "generic":
            offset += decoder.image.windows["local" if decoder.is_on_stack(variable) else variable.space]
        elif space != variable.space:
            raise decoder.error(f"{variable.name} is in .{variable.space}, not in .{space}", base)
        elif space == "param" and not 0 <= offset < variable.size:
            raise decoder.error(f"offset {offset} is outside {variable.name}, which has {variable.size} bytes", base)
    source = decoder.input(operand if operand.bracket == ELEMENT else base, width)
    offset %= 1 << width.bits
    return lambda lanes: (decisive(source, lanes, "an address") + offset).astype(np.uint64, copy=False)


def _convert_address(decoder: Decoder) -> Operation:
    leaves_generic = decoder.flag("to")
    space = state_space(decoder)
    of_type = decoder.type("u64")
    if space == "generic":
        raise decoder.not_modelled()
    source = decoder.operands(2)[1]
    variable = decoder.variable(source.items[0] if isinstance(source, Group) and source.bracket == ELEMENT else source)
    window = decoder.image.windows["local" if variable and decoder.is_on_stack(variable) else space]
    return decoder.apply(lambda a: a - window if leaves_generic else a + window, of_type, [of_type], undefined.upward)


def _lies_in(address: Array, space: str, image: Image) -> Array:
    if space == "param":
        return np.asarray(address - (image.windows[space] + KERNEL_PARAMETERS) < image.parameters.size)
    if space == "const":
        return np.asarray(address - image.windows[space] < image.constant_bytes)
    return spaces.lies_in(address, space)


def _is_in_space(decoder: Decoder) -> Operation:
    space, [address] = state_space(decoder), decoder.inputs([U64])
    if space == "generic":
        raise decoder.not_modelled()
    output = decoder.output(decoder.statement.operands[0], PRED)

    def run(lanes: Lanes) -> None:
        mask = address.undefined(lanes)
        output.write(lanes, _lies_in(address.read(lanes), space, decoder.image), None if mask is None else mask != 0)

    return run


def _map_to_rank(decoder: Decoder) -> Operation:
    state_space(decoder, "generic", "shared")
    of_type = decoder.type("u32", "u64")

    def function(address: Array, rank: Array) -> Array:
        forbid(rank, "a cluster has one workgroup here, whose rank is 0")
        return address.copy()

    return decoder.apply(function, of_type, [of_type, U32])


def _rank_of_address(decoder: Decoder) -> Operation:
    state_space(decoder, "generic", "shared")
    return decoder.apply(np.zeros_like, U32, [decoder.type("u32", "u64")])


def _allocate(decoder: Decoder) -> Operation:
    of_type, operands = decoder.type("u32", "u64"), decoder.operands(2, 3)
    output, size = decoder.output(operands[0], of_type), decoder.input(operands[1], of_type)
    alignment = decoder.constant(operands[2]) if len(operands) == 3 else 0
    decoder.storage.has_dynamic_stack = True

    def run(lanes: Lanes) -> None:
        output.write(lanes, spaces.grow_stack(lanes, decisive(size, lanes, "an allocation's size"), max(alignment, 16)))

    return run


def _save_stack(decoder: Decoder) -> Operation:
    output = decoder.output(decoder.operands(1)[0], decoder.type("u32", "u64"))
    return lambda lanes: output.write(lanes, lanes.batch.stack_top[lanes.index])


def _restore_stack(decoder: Decoder) -> Operation:
    saved = decoder.input(decoder.operands(1)[0], decoder.type("u32", "u64"))
    return lambda lanes: spaces.shrink_stack(lanes, decisive(saved, lanes, "the stack pointer"))


DECODERS: Final[dict[str, Decode]] = {
    "cvta": _convert_address,
    "isspacep": _is_in_space,
    "mapa": _map_to_rank,
    "getctarank": _rank_of_address,
    "alloca": _allocate,
    "stacksave": _save_stack,
    "stackrestore": _restore_stack,
}
