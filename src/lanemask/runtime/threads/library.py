"""The functions that CUDA's driver supplies to every module: `vprintf` and `__assertfail`."""

from collections.abc import Callable
from typing import Final

import numpy as np

from lanemask.runtime.faults import LaneFault, forbid
from lanemask.runtime.memory import Bytes
from lanemask.runtime.printf import Formatter
from lanemask.runtime.threads import spaces
from lanemask.runtime.threads.flow import Routine, arrange
from lanemask.runtime.threads.state import Lanes
from lanemask.runtime.threads.steps import Receiver, Return, Step
from lanemask.runtime.threads.storage import Storage


class _Thread:
    """Reads memory as one thread sees it."""

    def __init__(self, lanes: Lanes, strings: dict[int, str]) -> None:
        self._lanes = lanes
        self._strings = strings  # those in global memory, which all threads share

    def read(self, address: int, size: int) -> bytes:
        return spaces.load(self._lanes, "generic", np.array([address], np.uint64), size, False)[0].tobytes()

    def string(self, address: int) -> str:
        if address in self._strings:
            return self._strings[address]
        data = b""
        while (byte := self.read(address + len(data), 1)) != b"\0":
            data += byte
        text = data.decode(errors="replace")
        if spaces.lies_in(np.array([address], np.uint64), "global")[0]:
            self._strings[address] = text
        return text


class _Formatter(Formatter):
    """The arguments lie one after another, each at its own alignment."""

    def __init__(self, thread: _Thread, cursor: int) -> None:
        self.count = 0
        self._thread = thread
        self._cursor = cursor

    def take(self, size: int) -> bytes:
        self._cursor += -self._cursor % size + size
        self.count += 1
        return self._thread.read(self._cursor - size, size)

    def take_string(self) -> str:
        address = self.integer(64, False)
        return self._thread.string(address) if address else "(null)"


def _print(lanes: Lanes, thread: _Thread, arguments: list[int]) -> int:
    if not arguments[0]:
        return -1
    formatter = _Formatter(thread, arguments[1])
    text = formatter.format(thread.string(arguments[0]))
    if lanes.batch.dispatch.output is not None:
        lanes.batch.dispatch.output.write(text)
    return formatter.count


def _fail_assertion(lanes: Lanes, thread: _Thread, arguments: list[int]) -> int:
    message, file, function = (thread.string(arguments[index]) if arguments[index] else "" for index in (0, 1, 3))
    raise LaneFault(0, f"an assertion failed in {function} at {file}:{arguments[2]}: {message}")


# What one thread does, the sizes of the parameters, and whether the function returns its `int`.
_FUNCTIONS: Final[dict[str, tuple[Callable[[Lanes, _Thread, list[int]], int], tuple[int, ...], bool]]] = {
    "vprintf": (_print, (8, 8), True),
    "__assertfail": (_fail_assertion, (8, 8, 4, 8, 8), False),
}


def supplied(name: str) -> Routine | None:
    """Its steps have no place of their own, so a fault is the call's."""
    if name not in _FUNCTIONS:
        return None
    function, sizes, has_result = _FUNCTIONS[name]
    storage = Storage()
    result = storage.register("result", np.dtype(np.int32))
    parameters = [storage.register(index, np.dtype(f"u{size}")) for index, size in enumerate(sizes)]

    def receiver(register: int, size: int) -> Receiver:
        def write(lanes: Lanes, data: Bytes, undefined: Bytes | None) -> None:
            forbid(undefined, f"an uninitialised value is an argument of {name}")
            lanes.frame.registers[register][lanes.index] = np.ascontiguousarray(data).view(f"u{size}")[:, 0]

        return Receiver(size, write)

    def run(lanes: Lanes) -> None:
        registers, strings = lanes.frame.registers, dict[int, str]()
        for position, number in enumerate(lanes.threads):
            thread = _Thread(Lanes(lanes.batch, lanes.frame, lanes.threads[position : position + 1]), strings)
            try:
                registers[result][number] = function(lanes, thread, [int(registers[r][number]) for r in parameters])
            except LaneFault as fault:
                raise LaneFault(position, fault.cause) from None

    def send(lanes: Lanes, _: int) -> tuple[Bytes, None]:
        return lanes.frame.registers[result][lanes.index].view(np.uint8).reshape(lanes.count, -1), None

    steps = [Step(name, None, run), Step(name, None, Return([send] * has_result))]
    return arrange(name, storage, list(map(receiver, parameters, sizes)), steps)
