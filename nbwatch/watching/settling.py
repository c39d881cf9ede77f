"""Which inbox files are waiting, why, and until when. No I/O: the time is passed in."""

import heapq
from dataclasses import dataclass
from math import inf

from nbwatch.reading.identity import Signature

SETTLING = "settling"
READY = "ready"
EMPTY = "empty"
BEING_WRITTEN = "open for writing"
SPECIAL = "not a regular file, so it is left alone"
CUT_SHORT = "looks cut short; waiting for the rest"

_FIRST_RETRY_SECONDS = 0.5
_MAX_RETRY_SECONDS = 60


@dataclass(slots=True)
class Arrival:
    signature: Signature | None
    first_seen: float
    quiet_since: float
    due: float = inf
    why: str = SETTLING
    written: bool = False  # it was seen to change, so it did not arrive whole
    changes: int = 0
    attempts: int = 0


def backoff_seconds(attempts: int) -> float:
    return float(min(_FIRST_RETRY_SECONDS * 2 ** min(attempts, 16), _MAX_RETRY_SECONDS))


class Settling:
    def __init__(self, settle_seconds: float) -> None:
        self.settle_seconds = settle_seconds
        self.arrivals: dict[str, Arrival] = {}
        self._queue: list[tuple[float, str]] = []

    def observe(self, path: str, signature: Signature | None, now: float) -> Arrival:
        """Note how a file looks. Any change starts its quiet period again."""
        arrival = self.arrivals.get(path)
        if arrival is None:
            arrival = self.arrivals[path] = Arrival(signature, now, now)
            self.schedule(path, now + self.settle_seconds, SETTLING)
        elif arrival.signature != signature:
            arrival.signature, arrival.quiet_since = signature, now
            arrival.written, arrival.attempts = True, 0
            arrival.why, arrival.changes = SETTLING, arrival.changes + 1
            if arrival.due != inf:  # else it is being read, and is scheduled when that ends
                self.schedule(path, now + self.settle_seconds, SETTLING)
        return arrival

    def is_quiet(self, arrival: Arrival, now: float) -> bool:
        return now >= arrival.quiet_since + self.settle_seconds

    def schedule(self, path: str, due: float, why: str) -> None:
        arrival = self.arrivals[path]
        arrival.due, arrival.why = due, why
        heapq.heappush(self._queue, (due, path))

    def back_off(self, path: str, now: float, why: str) -> None:
        arrival = self.arrivals[path]
        self.schedule(path, now + backoff_seconds(arrival.attempts), why)
        arrival.attempts += 1

    def next_due(self) -> float:
        while self._queue:
            due, path = self._queue[0]
            if path in self.arrivals and self.arrivals[path].due == due:
                return due
            heapq.heappop(self._queue)
        return inf

    def take_due(self, now: float, limit: int) -> list[str]:
        """Each path taken must later be scheduled again or removed."""
        taken: list[str] = []
        while len(taken) < limit and self.next_due() <= now:
            _, path = heapq.heappop(self._queue)
            self.arrivals[path].due = inf
            taken.append(path)
        return taken
