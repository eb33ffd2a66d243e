"""The immediates that PTX spells as suffixes of an instruction, under LLVM's numbers."""

from typing import Final

from lanemask.ir.opcodes import acquires, releases
from lanemask.ir.target import Space

CLUSTER_SPACE: Final = 7
PARAMETER_SPACE: Final = 101
SPACE_NAMES: Final = {
    Space.GLOBAL: "global",
    Space.SHARED: "shared",
    Space.CONSTANT: "const",
    Space.PRIVATE: "local",
    CLUSTER_SPACE: "shared::cluster",
    PARAMETER_SPACE: "param",
}


class Order:
    PLAIN: Final = 0
    RELAXED: Final = 2
    ACQUIRE: Final = 4
    RELEASE: Final = 5
    ACQ_REL: Final = 6
    VOLATILE: Final = 8
    RELAXED_MMIO: Final = 9


class Scope:
    THREAD: Final = 0
    BLOCK: Final = 1
    CLUSTER: Final = 2
    DEVICE: Final = 3
    SYSTEM: Final = 4


SCOPE_NAMES: Final = {Scope.BLOCK: "cta", Scope.CLUSTER: "cluster", Scope.DEVICE: "gpu", Scope.SYSTEM: "sys"}


SCOPES: Final = {
    "": Scope.SYSTEM,
    "device": Scope.DEVICE,
    "cluster": Scope.CLUSTER,
    "block": Scope.BLOCK,
    "singlethread": Scope.THREAD,
}


def atomic_order(ordering: int, on_failure: int) -> int:
    """Of a read-modify-write. A sequentially consistent one also needs a fence before it."""
    if acquires(ordering) or acquires(on_failure):
        return Order.ACQ_REL if releases(ordering) else Order.ACQUIRE
    return Order.RELEASE if releases(ordering) else Order.RELAXED


class Sign:
    """How a load fills the rest of its register."""

    SIGNED: Final = 1
    UNTYPED: Final = 3


class Mode:
    """Of a conversion: one rounding, and any of the flags after them."""

    EXACT: Final = 0
    TO_INTEGER_TOWARD_ZERO: Final = 2
    TO_NEAREST: Final = 5
    FLUSH: Final = 16
    SATURATE: Final = 32
    RELU: Final = 64


class Comparison:
    EQUAL: Final = 0
    NOT_EQUAL: Final = 1
    LESS: Final = 2
    LESS_OR_EQUAL: Final = 3
    GREATER: Final = 4
    GREATER_OR_EQUAL: Final = 5
    UNORDERED_TOO: Final = 6  # added to one of the above; of integers, it means unsigned
    ORDERED: Final = 12
    UNORDERED: Final = 13


ALL_BYTES_USED: Final = -1
FLUSH: Final = -1


def _listed(suffixes: str) -> dict[int, str]:
    return dict(enumerate(suffixes.split(",")))


def _conversion_modes() -> dict[int, str]:
    modes = _listed(",.rni,.rzi,.rmi,.rpi,.rn,.rz,.rm,.rp,.rna")
    for flag, suffix in ((Mode.FLUSH, ".ftz"), (Mode.SATURATE, ".sat"), (Mode.RELU, ".relu")):
        modes |= {mode | flag: text + suffix for mode, text in modes.items()}
    return modes


SPELLINGS: Final[dict[str, dict[int, str]]] = {
    "ftz": {0: "", 1: ".ftz", FLUSH: ".ftz"},
    "mode": _conversion_modes(),
    "icmp": _listed(".eq.b,.ne.b,.lt.s,.le.s,.gt.s,.ge.s,.eq.b,.ne.b,.lt.u,.le.u,.gt.u,.ge.u"),
    "fcmp": _listed(".eq,.ne,.lt,.le,.gt,.ge,.equ,.neu,.ltu,.leu,.gtu,.geu,.num,.nan"),
    "order": {
        Order.PLAIN: "",
        Order.RELAXED: ".relaxed",
        Order.ACQUIRE: ".acquire",
        Order.RELEASE: ".release",
        Order.ACQ_REL: ".acq_rel",
        Order.VOLATILE: ".volatile",
        Order.RELAXED_MMIO: ".mmio.relaxed",
    },
    "scope": _listed(",.cta,.cluster,.gpu,.sys,"),
    "space": {Space.FLAT: ""} | {space: "." + name for space, name in SPACE_NAMES.items()},
    "sign": _listed(".u,.s,.f,.b"),
    "permute": _listed(",.f4e,.b4e,.rc8,.ecl,.ecr,.rc16"),
}
