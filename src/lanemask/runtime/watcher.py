"""What an executor tells a `Dispatch.watcher`: each instruction as it is issued, and then its accesses."""

from collections.abc import Callable
from typing import Final, NamedTuple, Protocol

from lanemask.runtime.faults import Place
from lanemask.runtime.memory import Integers

PTX: Final = "PTX"  # in place of a processor, since the code runs on many

# Gives an instruction's place. For one instruction of a launch it is always an equal, hashable object.
Locate = Callable[[], Place]


class Access(NamedTuple):
    """The arrays have an element for each lane. Waves are numbered through the whole launch."""

    memory: str  # "global", "shared" or "local"
    verb: str  # "load", "store" or "atomic"
    wave: Integers
    lane: Integers
    address: Integers
    size: int


class Watcher(Protocol):
    def start(self, processor: str, wave_size: int) -> None: ...

    def issue(self, locate: Locate, instructions: int, waves: int, lanes: int) -> None:
        """`lanes` are the active ones of `waves`. Both are 0 for a scalar instruction."""
        ...

    def access(self, access: Access) -> None:
        """The last instruction is about to make it."""
        ...
