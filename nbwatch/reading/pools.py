"""Two pools of workers, so that a file that is slow or kills its worker holds up no other."""

import os
from typing import Self

from nbwatch.reading.analysis import Recipe, analyse
from nbwatch.service.workers import Workers

_MAX_WORKERS = 8


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Pools:
    def __init__(self, niceness: int = 0, *, low_memory: bool = False) -> None:
        size = 1 if low_memory else min(cores(), _MAX_WORKERS)
        self.quick = Workers(size, niceness, lean=low_memory)
        self.patient = Workers(size, niceness=10, lean=low_memory)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.quick.close()
        self.patient.close()

    def warm_up(self, recipe: Recipe) -> None:
        self.quick.submit(analyse, b"warming up", recipe)

    def rest(self, keep_warm_for: Recipe | None) -> None:
        """Give back the memory of past work, but keep one small worker ready if asked."""
        self.patient.retire(keep_one=False)
        if not self.quick.retire(keep_one=bool(keep_warm_for)) and keep_warm_for:
            self.warm_up(keep_warm_for)
