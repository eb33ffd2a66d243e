"""The host's side of AMD's host calls, through which ROCm's device library prints and reports failed assertions.

A wave pops a packet from a stack of free ones, fills a slot for each lane, pushes the packet on a second stack, rings
a doorbell, and polls the packet's control word. The packet is served at the first poll, which tells whose it is.
"""

import itertools
import re
from typing import Final

import numpy as np
from numpy.typing import NDArray

from lanemask.runtime.dispatch import Dispatch
from lanemask.runtime.faults import LaneFault
from lanemask.runtime.memory import GlobalMemory, Indices
from lanemask.runtime.printf import Formatter

_BUFFER: Final = np.dtype([(name, "u8") for name in ("headers", "payloads", "doorbell", "free", "ready", "index_mask")])
_HEADER: Final = np.dtype([("next", "u8"), ("lanes", "u8"), ("service", "u4"), ("is_pending", "u4")])
_POLLED_OFFSET: Final = 20  # of `is_pending`
_SLOTS: Final = 64
_SLOT_WORDS: Final = 8
_SIGNAL_BYTES: Final = 64  # all zero, so that it has no mailbox and ringing it sends no interrupt
_NARROWEST_WAVE: Final = 32
_MOST_WAVES: Final = 1 << 13  # more than run at once
_PRINTF_SERVICE: Final = 2
# A slot's first word describes the others, which are the next part of a message.
_BEGINS, _ENDS, _LENGTH_SHIFT, _NUMBER_SHIFT = 1, 2, 5, 8
_TO_STDERR: Final = 1  # in a message's first word
_WORD: Final = 8
_ASSERTION: Final = re.compile(r"assertion\b.*\bfailed", re.DOTALL)


def place_hostcall_buffer(dispatch: Dispatch, memory: GlobalMemory) -> int:
    return _Host(dispatch, memory).address


class _Message(Formatter):
    """Every argument takes whole words, and a string is there itself."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._cursor = 0

    def take(self, size: int) -> bytes:
        self._cursor += _WORD
        return self._data[self._cursor - _WORD : self._cursor].ljust(_WORD, b"\0")[:size]

    def take_string(self) -> str:
        text = self._data[self._cursor :].partition(b"\0")[0]
        self._cursor += (len(text) // _WORD + 1) * _WORD
        return text.decode(errors="replace")


class _Host:
    def __init__(self, dispatch: Dispatch, memory: GlobalMemory) -> None:
        self._output = dispatch.output
        self._messages: dict[int, bytes] = {}
        self._failures: dict[int, str] = {}  # by packet
        self._numbers = itertools.count()
        waves = min(dispatch.workgroups * -(-dispatch.block_size // _NARROWEST_WAVE), _MOST_WAVES - 1)
        count = 1 << waves.bit_length()  # packet 0 ends a stack
        self._headers = np.zeros(count, _HEADER)
        self._headers["next"][1:] = np.arange(count - 1)
        self._payloads = np.zeros((count, _SLOTS, _SLOT_WORDS), np.uint64)
        headers = memory.allocate("the host calls' headers", self._headers.view(np.uint8))
        headers.before_load = self._serve_polled
        payloads = memory.allocate("the host calls' payloads", self._payloads.reshape(-1).view(np.uint8))
        doorbell = memory.allocate("the host calls' doorbell", np.zeros(_SIGNAL_BYTES, np.uint8))
        fields = np.array([(headers.address, payloads.address, doorbell.address, count - 1, 0, count - 1)], _BUFFER)
        self.address = memory.allocate("the host calls' buffer", fields.view(np.uint8)).address

    def _serve_polled(self, offsets: Indices) -> None:
        for position in np.flatnonzero(offsets % _HEADER.itemsize == _POLLED_OFFSET).tolist():
            packet = int(offsets[position]) // _HEADER.itemsize
            if self._headers["is_pending"][packet]:
                self._headers["is_pending"][packet] = 0
                self._failures[packet] = self._serve(packet)
            if failure := self._failures.get(packet):  # and again if the load is retried
                raise LaneFault(position, failure)

    def _serve(self, packet: int) -> str:
        """Returns the cause of a fault, if there is one."""
        _, lanes, service, _ = self._headers[packet].item()
        if service != _PRINTF_SERVICE:
            return f"the emulator does not model host calls of service {service}"
        for lane in range(_SLOTS):
            if lanes >> lane & 1 and (failure := self._receive(self._payloads[packet, lane])):
                return failure
        return ""

    def _receive(self, slot: NDArray[np.uint64]) -> str:
        descriptor = int(slot[0])
        number = next(self._numbers) if descriptor & _BEGINS else descriptor >> _NUMBER_SHIFT
        if not descriptor & _BEGINS and number not in self._messages:
            return "a host call continues a message that was never begun"
        data = self._messages.pop(number, b"") + slot[1 : 1 + (descriptor >> _LENGTH_SHIFT) % _SLOT_WORDS].tobytes()
        slot[0] = number << _NUMBER_SHIFT
        if not descriptor & _ENDS:
            self._messages[number] = data
            return ""
        message = _Message(data)
        stream = message.integer(64, False)
        text = message.format(message.take_string())
        # A trap follows, but it cannot tell the message, and Triton puts a divergent barrier before it.
        if stream & _TO_STDERR and _ASSERTION.search(text):
            return text.strip()
        if self._output is not None:
            self._output.write(text)
        return ""
