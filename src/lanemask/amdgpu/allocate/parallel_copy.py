"""Put moves that happen at once into an order in which each can be done alone."""

from typing import Final

NO_SPARE: Final = -1


class Transfer:
    """A copy from `source` to `target`, or an exchange of the two."""

    def __init__(self, target: int, source: int, is_swap: bool) -> None:
        self.target = target
        self.source = source
        self.is_swap = is_swap


def sequence(sources: dict[int, int], spare: int) -> list[Transfer]:
    """`sources` says what each place is to get. A cycle goes through the place `spare`, or else by swaps. Linear."""
    pending = {target: source for target, source in sources.items() if target != source}
    if len(pending) == 1:
        return [Transfer(target, source, False) for target, source in pending.items()]
    readers: dict[int, int] = {}
    for source in pending.values():
        readers[source] = readers.get(source, 0) + 1
    transfers = []
    for target in list(pending):
        while target in pending and readers.get(target, 0) == 0:
            source = pending.pop(target)
            transfers.append(Transfer(target, source, False))
            readers[source] -= 1
            target = source
    for first in list(pending):
        if first not in pending:
            continue
        if spare != NO_SPARE:
            transfers.append(Transfer(spare, first, False))
        target, source = first, pending.pop(first)
        while source != first:
            transfers.append(Transfer(target, source, spare == NO_SPARE))
            target, source = source, pending.pop(source)
        if spare != NO_SPARE:
            transfers.append(Transfer(target, spare, False))
    return transfers
