"""Reads files in worker processes, in two lanes, and hands over results as they come.

Every file starts in the quick lane, in a batch. One that needs OCR, takes long or kills its worker
goes on alone in the patient lane, so it neither holds up nor harms the others.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from math import inf
from typing import Any, Protocol, Self

from nbwatch.reading.analysis import PATIENT_SECONDS, Analysis, analyse
from nbwatch.reading.files import Failure, Job, Reading, read_file, read_quickly
from nbwatch.reading.unreadable import UnreadableError
from nbwatch.service.workers import WorkerDiedError, Workers, cores

Result = Reading | Failure

_MAX_WORKERS = 8
_BATCH_FILES = 128
_MAX_UNTAKEN = 8192
_HANDFUL = 1024
_PILE_SECONDS = 0.25
_IDLE_SECONDS = 1.5


class Elsewhere(Protocol):
    """Another place to read, which may decline any file by giving None."""

    def read(self, path: str, job: Job) -> Future[Result | None]: ...


class Lanes:
    def __init__(self, niceness: int = 0, *, low_memory: bool = False, warm: bool = True) -> None:
        """`warm` keeps a worker ready while there is nothing to read."""
        self._warm = warm
        size = 1 if low_memory else min(cores(), _MAX_WORKERS)
        self.quick = Workers(size, niceness, lean=low_memory)
        self.patient = Workers(size, niceness=10, lean=low_memory)

    def warm_up(self, job: Job) -> None:
        self.quick.submit(analyse, b"warming up", job.recipe, False)

    def rest(self, job: Job) -> None:
        """Give back the memory of past work."""
        self.patient.retire(keep_one=False)
        if not self.quick.retire(keep_one=self._warm) and self._warm:
            self.warm_up(job)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.quick.close()
        self.patient.close()


def blame(death: WorkerDiedError) -> Analysis:
    """The result for bytes that killed a patient worker."""
    if death.overran:
        error = UnreadableError("too-large", f"reading took over {PATIENT_SECONDS} seconds")
    else:
        error = UnreadableError("damaged", "its parser crashed")
    return Analysis(problem=str(error))


class Reader:
    """Each path that is added gives exactly one result. `wake` is called, from any thread, then."""

    def __init__(
        self,
        lanes: Lanes,
        job: Job,
        wake: Callable[[], None] = lambda: None,
        elsewhere: Elsewhere | None = None,
    ) -> None:
        self.lanes, self.job = lanes, job
        self._wake = wake
        self._elsewhere = elsewhere
        self._changed = threading.Condition(threading.RLock())
        self._queued: deque[str] = deque()
        self._results: deque[Result | BaseException] = deque()
        self._batches = 0
        self._last_used, self._last_taken = inf, -inf
        self.pending = 0

    @property
    def has_results(self) -> bool:
        """While many files are queued, results are left to pile up and share a commit."""
        enough = (
            len(self._results) >= _HANDFUL or self._last_used - self._last_taken > _PILE_SECONDS
        )
        return bool(self._results) and (enough or not self._queued)

    @property
    def is_prompt(self) -> bool:
        """Whether a result is here or about to be, as opposed to slow work or none."""
        with self._changed:
            return bool(self._batches or self._results)

    def add(self, paths: Iterable[str]) -> None:
        with self._changed:
            for path in paths:
                self.pending += 1
                if self._elsewhere:
                    future = self._elsewhere.read(path, self.job)
                    self._then(future, self._after_elsewhere, path)
                else:
                    self._queued.append(path)
            self._feed()

    def take(self, limit: int) -> list[Result]:
        results: list[Result] = []
        with self._changed:
            while self._results and len(results) < limit:
                if isinstance(result := self._results.popleft(), BaseException):
                    raise result
                results.append(result)
            self.pending -= len(results)
            self._last_taken = time.monotonic()
            self._feed()
        return results

    def drain(self) -> Iterator[list[Result]]:
        """Wait for all the results, in no set order."""
        while self.pending:
            with self._changed:
                self._changed.wait_for(lambda: self._results)
            yield self.take(_HANDFUL)

    def read(self, paths: list[str]) -> list[Result]:
        """Wait for the results of these paths, and give them in the same order."""
        self.add(dict.fromkeys(paths))
        by_path = {result.path: result for results in self.drain() for result in results}
        return [by_path[path] for path in paths]

    def rest_if_idle(self) -> None:
        if not self.pending and time.monotonic() - self._last_used >= _IDLE_SECONDS:
            self._last_used = inf
            self.lanes.rest(self.job)

    def _feed(self) -> None:
        slots = 2 * self.lanes.quick.size
        while self._queued and self._batches < slots and len(self._results) < _MAX_UNTAKEN:
            size = min(_BATCH_FILES, len(self._queued), 4 + len(self._queued) // slots)
            self._start_quick([self._queued.popleft() for _ in range(size)])

    def _start_quick(self, paths: list[str]) -> None:
        self._batches += 1
        future = self.lanes.quick.submit(read_quickly, paths, self.job)
        self._then(future, self._after_quick, paths)

    def _start_patient(self, path: str) -> None:
        self._then(self.lanes.patient.submit(read_file, path, self.job), self._after_patient, path)

    def _after_quick(self, paths: list[str], future: Future[list[Result | str]]) -> None:
        self._batches -= 1
        try:
            results = future.result()
        except OSError as error:  # no worker could be started
            results = [Failure(path, error) for path in paths]
        except WorkerDiedError:
            if len(paths) > 1:
                for path in paths:
                    self._start_quick([path])
                return
            results = [*paths]
        for result in results:
            if isinstance(result, str):
                self._start_patient(result)
            else:
                self._results.append(result)

    def _after_patient(self, path: str, future: Future[Result]) -> None:
        try:
            self._results.append(future.result())
        except OSError as error:
            self._results.append(Failure(path, error))
        except WorkerDiedError as death:
            analysis = blame(death)
            self._results.append(read_file(path, self.job, False, lambda *_: analysis))

    def _after_elsewhere(self, path: str, future: Future[Result | None]) -> None:
        if result := future.result():
            self._results.append(result)
        else:
            self._queued.append(path)

    def _then(self, future: Future[Any], handle: Callable[..., None], subject: object) -> None:
        future.add_done_callback(partial(self._finish, partial(handle, subject)))

    def _finish(self, handle: Callable[[object], None], future: object) -> None:
        with self._changed:
            try:
                handle(future)
                self._feed()
            except BaseException as error:  # a bug, or closed lanes: for `take` to raise
                self._results.append(error)
            self._last_used = time.monotonic()
            if not self.has_results and self._batches:
                return
            self._changed.notify_all()
        self._wake()
