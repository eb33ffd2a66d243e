"""What may stand in the parentheses of an attribute. Each is judged as `Scanner.take_spelling` has spelled it."""

from typing import Final

from lanemask.core.patterns import DIGITS, is_made_of

NEEDING_ARGUMENTS: Final = frozenset(
    "allockind allocsize captures denormal_fpenv initializes memory nofpclass range vscale_range".split()  # noqa: SIM905
)
ALLOWING_ARGUMENTS: Final = ("uwtable", "dead_on_return")

_ACCESSES: Final = ("none", "read", "write", "readwrite")
_MEMORIES: Final = ("argmem", "inaccessiblemem", "errnomem", "target_mem", "target_mem0", "target_mem1")
_CAPTURES: Final = ("none", "address", "address_is_null", "provenance", "read_provenance")
_FLOAT_CLASSES: Final = "all nan snan qnan inf ninf pinf norm nnorm pnorm sub nsub psub zero nzero pzero"
_DIGIT_LIMIT: Final = 2500  # enough for the widest integer


def is_argument_of(keyword: str, spelled: str) -> bool:
    if keyword == "captures":
        return spelled == "none" or _are_captures(spelled)
    if keyword == "memory":
        return _are_effects(spelled)
    if keyword == "range":
        return _is_range(spelled)
    if keyword == "initializes":
        return _are_ordered_spans(spelled)
    if keyword == "nofpclass":
        return _are_float_classes(spelled)
    if keyword == "uwtable":
        return spelled == "sync" or spelled == "async"
    if keyword == "allockind":
        return spelled.startswith('"') and spelled.find('"', 1) == len(spelled) - 1
    return keyword == "denormal_fpenv" or 1 <= len(_integers(spelled)) <= 2  # `upgrade` reads the first


def _are_captures(spelled: str) -> bool:
    for entry in spelled.split(", "):
        if entry.replace(" :", ":").removeprefix("ret: ") not in _CAPTURES:
            return False
    return True


def _are_effects(spelled: str) -> bool:
    """The access to memory in general comes first."""
    is_after_a_place = False
    for entry in spelled.split(", "):
        memory, colon, access = entry.rpartition(": ")
        if access not in _ACCESSES or (memory.rstrip() not in _MEMORIES if colon else is_after_a_place):
            return False
        is_after_a_place = bool(colon)
    return True


def _are_float_classes(spelled: str) -> bool:
    mask = _integers(spelled)
    if len(mask) == 1:
        return 0 < mask[0] < 1024
    return bool(spelled) and set(spelled.split()) <= set(_FLOAT_CLASSES.split())


def _is_range(spelled: str) -> bool:
    type, _, rest = spelled.partition(" ")
    bounds = _integers(rest)
    if len(bounds) != 2 or len(type) > 5 or not type.startswith("i") or not is_made_of(type[1:], DIGITS):
        return False
    modulus = 1 << int(type[1:])
    if 2 * min(bounds) < -modulus or max(bounds) >= modulus:
        return False
    return (bounds[0] - bounds[1]) % modulus != 0 or bounds[0] == 0


def _are_ordered_spans(spelled: str) -> bool:
    end = -(1 << 64)
    for span in spelled[1:-1].split("),("):
        bounds = _integers(span)
        if len(bounds) != 2 or not end < bounds[0] < bounds[1]:
            return False
        end = bounds[1]
    return spelled.startswith("(") and spelled.endswith(")")


def _integers(spelled: str) -> list[int]:
    """Those of a list with commas; none if it has anything else."""
    numbers = []
    for word in spelled.split(", "):
        if len(word) > _DIGIT_LIMIT or not is_made_of(word.removeprefix("-"), DIGITS):
            return []
        numbers.append(int(word))
    return numbers
