"""Two pools of workers, so that a file that is slow or kills its worker holds up no other."""

import os
from concurrent.futures import Future
from contextlib import suppress
from typing import Self

from nbwatch.reading.analysis import Analysis, Recipe, analyse
from nbwatch.service.workers import WorkerDiedError, Workers

_MAX_WORKERS = 8
_WARM_UP = b"warming up"


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Pools:
    """Both give way to the process that waits for them, since its work cannot be shared out."""

    def __init__(self, *, low_memory: bool = False, quick: Workers | None = None) -> None:
        """`quick` is another's pool, to share: each idle worker costs memory."""
        size = 1 if low_memory else min(cores(), _MAX_WORKERS)
        self.quick = quick or Workers(size, niceness=5, lean=low_memory)
        self.patient = Workers(size, niceness=10, lean=low_memory)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.quick.close()
        self.patient.close()

    def warm_up(self, recipe: Recipe) -> Future[Analysis]:
        return self.quick.submit(analyse, _WARM_UP, recipe)

    def rest(self, recipe: Recipe) -> None:
        """Give back the memory of past work, but keep one small worker ready."""
        self.patient.retire(keep_one=False)
        if not self.quick.retire(keep_one=True):
            with suppress(WorkerDiedError):
                self.warm_up(recipe).result()
