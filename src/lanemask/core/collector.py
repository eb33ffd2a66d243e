"""Pauses the cycle collector for work whose objects nearly all live to its end, so that a collection finds nothing."""

import gc


class CollectorPause:
    """A context manager. Where threads overlap, the one that switched the collector off switches it on again."""

    def __init__(self) -> None:
        self._was_enabled = False

    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        if self._was_enabled:  # or another thread's pause could end right here, and nobody would end this one
            gc.disable()

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if self._was_enabled:
            gc.enable()
