"""Branches, calls and barriers, which the scheduler carries out."""

from collections.abc import Callable
from typing import Final

from lanemask.runtime.faults import LaneFault
from lanemask.runtime.floats import Array
from lanemask.runtime.memory import Bytes
from lanemask.runtime.ptx.decoder import Decode, Decoder
from lanemask.runtime.ptx.syntax import Group, Label, Name, Number, Operand, Targets, Variable
from lanemask.runtime.ptx.types import PRED, TYPES, U32, U64
from lanemask.runtime.threads.state import Lanes
from lanemask.runtime.threads.steps import (
    Action,
    Barrier,
    Branch,
    Call,
    Collective,
    Operation,
    Receiver,
    Return,
    Sender,
)

_REDUCTIONS: Final[dict[str, Callable[[Array, Array], Array]]] = {
    "popc": lambda true, _: true,
    "and": lambda true, arrived: true == arrived,
    "or": lambda true, _: true > 0,
}


def _target(decoder: Decoder, operand: Operand) -> int:
    label = decoder.symbol(operand)
    if not isinstance(label, Label):
        raise decoder.error("expected a label", operand)
    return label.index


def _branch(decoder: Decoder) -> Branch:
    decoder.flag("uni")
    return Branch([_target(decoder, decoder.operands(1)[0])])


def _indexed_branch(decoder: Decoder) -> Branch:
    decoder.choice("idx")
    decoder.flag("uni")
    index, name = decoder.operands(2)
    table = decoder.symbol(name)
    if not isinstance(table, Targets) or not table.names:
        raise decoder.error("expected the label of a .branchtargets", name)
    return Branch([_target(decoder, target) for target in table.names], decoder.input(index, U32))


def _stack_offset(decoder: Decoder, variable: Variable | None) -> int | None:
    if variable is None or variable.space != "param" or not decoder.is_on_stack(variable):
        return None
    if not variable.size:
        raise decoder.image.module.source.error(variable.position, f"the parameter {variable.name} has no size")
    return decoder.storage.stack.place(variable, variable.size, variable.alignment)


def sender(decoder: Decoder, operand: Operand) -> Sender:
    """An argument in a caller, or a result in a callee: a `.param` variable, a register or a constant."""
    variable = decoder.variable(operand)
    if variable is not None and (offset := _stack_offset(decoder, variable)) is not None:
        size = variable.size
        return lambda lanes, _: lanes.batch.private.load(lanes.threads, lanes.frame.base[lanes.index] + offset, size)
    if isinstance(operand, Number):
        return lambda lanes, size: decoder.input(operand, TYPES.get(f"b{8 * size}", U64)).read_bytes(lanes)
    source = decoder.input(operand, U64 if variable is None else variable.type)
    return lambda lanes, _: source.read_bytes(lanes)


def receiver(decoder: Decoder, operand: Operand) -> Receiver:
    """A parameter in a callee, or a result in a caller."""
    variable = decoder.variable(operand)
    if variable is None:
        raise decoder.error("expected a register or a .param variable", operand)
    if (offset := _stack_offset(decoder, variable)) is None:
        return Receiver(variable.size, decoder.output(operand, variable.type).write_bytes)

    def write(lanes: Lanes, data: Bytes, undefined: Bytes | None) -> None:
        lanes.batch.private.store(lanes.threads, lanes.frame.base[lanes.index] + offset, data, undefined)

    return Receiver(variable.size, write)


def _call(decoder: Decoder) -> Call:
    decoder.flag("uni")
    operands = list(decoder.operands(1, 2, 3, 4))

    def take_list() -> tuple[Operand, ...]:
        first = operands[0] if operands else None
        if not isinstance(first, Group) or first.bracket != "(":
            return ()
        del operands[0]
        return first.items

    results = take_list()
    if not operands or not isinstance(operands[0], Name):
        raise decoder.error("expected a function to call")
    callee, arguments = operands.pop(0), take_list()
    decoder.storage.has_dynamic_stack = True
    return Call(
        decoder.input(callee, U64),
        [sender(decoder, argument) for argument in arguments],
        [receiver(decoder, result) for result in results],
    )


def _return(decoder: Decoder) -> Return:
    decoder.flag("uni")
    decoder.operands(0)
    if decoder.opcode == "exit" or decoder.function.is_kernel:
        return Return(None)
    return Return([sender(decoder, Name(result.position, result.name)) for result in decoder.function.results])


def _trap(decoder: Decoder) -> Operation:
    def run(_: Lanes) -> None:
        raise LaneFault(0, "the kernel trapped")

    decoder.operands(0)
    return run


def _sleep(decoder: Decoder) -> Operation:
    def run(lanes: Lanes) -> None:
        lanes.batch.polls += 1

    decoder.input(decoder.operands(1)[0], decoder.type("u32"))
    return run


def _cluster_barrier(decoder: Decoder) -> Barrier | Operation:
    """The threads meet at the wait, which is later than they need to."""
    decoder.operands(0)
    decoder.ignore(("release", "relaxed", "acquire", "aligned"))
    return Barrier(None, None, False, True, None) if decoder.choice("arrive", "wait") == "wait" else lambda _: None


def _hint(decoder: Decoder) -> Operation:
    """A launch starts when the one before it has ended, and nothing counts events."""
    decoder.option("wait", "launch_dependents", "mask")
    return lambda _: None


def _barrier(decoder: Decoder) -> Action:
    if decoder.opcode == "bar" and decoder.flag("warp"):
        decoder.choice("sync")
        return Collective(decoder.input(decoder.operands(1)[0], U32), [], [], lambda _: [])
    if decoder.opcode == "barrier" and decoder.flag("cluster"):
        return _cluster_barrier(decoder)
    decoder.flag("cta")
    is_aligned = decoder.opcode == "bar" or decoder.flag("aligned")
    kind = decoder.choice("sync", "arrive", "red")
    reduction = None
    if kind == "red":
        name = decoder.choice(*_REDUCTIONS)
        destination, *operands, predicate = decoder.operands(3, 4)
        output = decoder.output(destination, decoder.type("u32" if name == "popc" else "pred"))
        reduction = decoder.input(predicate, PRED), output, _REDUCTIONS[name]
    else:
        operands = list(decoder.operands(1, 2) if kind == "sync" else decoder.operands(2))
    number, *count = (decoder.input(operand, U32) for operand in operands)
    return Barrier(number, count[0] if count else None, is_aligned, kind != "arrive", reduction)


DECODERS: Final[dict[str, Decode]] = {
    **dict.fromkeys(("ret", "exit"), _return),
    **dict.fromkeys(("trap", "brkpt"), _trap),
    **dict.fromkeys(("bar", "barrier"), _barrier),
    **dict.fromkeys(("griddepcontrol", "pmevent"), _hint),
    "bra": _branch,
    "brx": _indexed_branch,
    "call": _call,
    "nanosleep": _sleep,
}
