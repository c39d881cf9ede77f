"""Runs one part of the daemon in a thread of its own, so that a stalled mount stops only that."""

import threading
import time
from collections.abc import Callable
from math import inf

from nbwatch.errors import describe
from nbwatch.service.logs import Log
from nbwatch.watching.settling import backoff_seconds

Step = Callable[[], float]
"""Does what is due, and returns the seconds until more is."""

_MAX_PAUSE_SECONDS = 3600
_MAX_BACKOFF_SECONDS = 10


class Loop:
    def __init__(self, name: str, log: Log) -> None:
        self.name = name
        self.problem = ""
        self.followers: list[Loop] = []  # woken after each step
        self._log = log
        self._bell = threading.Event()
        self._stopped = threading.Event()
        self._busy_since = inf
        self.wake = self._bell.set

    @property
    def busy_seconds(self) -> float:
        """How long the step now running has taken."""
        return max(0, time.monotonic() - self._busy_since)

    def run(self, step: Step) -> None:
        """Blocks until `stop`. A step that meets a full disk, or the like, is tried again."""
        failures = 0
        while True:
            self._bell.clear()
            if self._stopped.is_set():
                return
            self._busy_since = time.monotonic()
            try:
                pause, failures, self.problem = step(), 0, ""
            except OSError as error:
                pause, failures = 0, failures + 1
                if (problem := f"{self.name} is held up: {describe(error)}") != self.problem:
                    self._log.error("will_retry", problem=problem)
                self.problem = problem
            self._busy_since = inf
            for follower in self.followers:
                follower.wake()
            if failures:
                self._stopped.wait(min(backoff_seconds(failures - 1), _MAX_BACKOFF_SECONDS))
            elif pause > 0:
                self._bell.wait(min(pause, _MAX_PAUSE_SECONDS))

    def stop(self) -> None:
        self._stopped.set()
        self.wake()
