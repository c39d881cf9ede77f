"""When a file in the inbox is complete. A pure state machine: the time is passed in."""

import heapq
from enum import Enum
from typing import NamedTuple

from nbwatch.fs.identity import Signature
from nbwatch.fs.linux import Writer

_FIRST_RETRY_SECONDS = 0.5
_MAX_RETRY_SECONDS = 60
_RECHECK_SECONDS = 0.25
_PROMPT_RESTARTS = 3


class Stage(Enum):
    """Where an arrival stands. The values are how `status` puts it."""

    SETTLING = "settling"
    EMPTY = "empty"
    OPEN = "open for writing"
    SPECIAL = "not a regular file, so it is left alone"
    CUT_SHORT = "looks cut short; waiting for the rest"
    FAILED = "failed"
    TAKEN = "ready"
    OUTDATED = "changed while it was read"


class Sighting(NamedTuple):
    """How a file looked. One with no signature and no problem is a link, a FIFO or a device."""

    signature: Signature | None
    problem: str = ""
    moved_in: bool = False  # an event says that it appeared, and its mtime is old
    written: bool = False  # an event says that it was written to
    writer: Writer | None = None  # unless nobody has asked


class Arrival(NamedTuple):
    signature: Signature | None
    first_seen: float
    quiet_since: float
    stage: Stage
    due: float | None  # when to look again; never, while it is being read and filed
    looks_whole: bool = False  # so it need not wait, if it has no writer
    changes: int = 0
    attempts: int = 0
    problem: str = ""

    @property
    def why(self) -> str:
        if self.stage is Stage.TAKEN:
            return "being read"
        return self.problem if self.stage is Stage.FAILED else self.stage.value


def backoff_seconds(attempts: int) -> float:
    return float(min(_FIRST_RETRY_SECONDS * 2 ** min(attempts, 16), _MAX_RETRY_SECONDS))


def observe(arrival: Arrival | None, seen: Sighting, now: float, settle_seconds: float) -> Arrival:
    """Returns the arrival's next state. It has become TAKEN if it is now complete."""
    if arrival is None:
        arrival = Arrival(seen.signature, now, now, Stage.SETTLING, now + settle_seconds)
    elif arrival.signature != seen.signature:
        stage = Stage.OUTDATED if arrival.due is None else Stage.SETTLING
        due = None if arrival.due is None else now + settle_seconds
        changes = arrival.changes + 1
        arrival = Arrival(seen.signature, arrival.first_seen, now, stage, due, changes=changes)
    if seen.written:
        arrival = arrival._replace(looks_whole=False, changes=arrival.changes or 1)
    return arrival if arrival.due is None else _check(arrival, seen, now, settle_seconds)


def _check(arrival: Arrival, seen: Sighting, now: float, settle_seconds: float) -> Arrival:
    assert arrival.due is not None
    is_untouched = arrival.stage is Stage.SETTLING and not arrival.changes
    is_whole = is_untouched and (arrival.looks_whole or seen.moved_in)
    if (
        now < arrival.due
        and not is_whole
        and (seen.signature or arrival.stage is not Stage.SETTLING)
    ):
        return arrival
    if seen.problem:
        return fail(arrival, seen.problem, now)
    if not (seen.signature and seen.signature.size):
        return _back_off(arrival, Stage.EMPTY if seen.signature else Stage.SPECIAL, now)
    if seen.writer is None:
        return arrival._replace(due=now, looks_whole=is_whole)

    quiet_at = arrival.quiet_since + settle_seconds
    if (is_whole and seen.writer is Writer.NONE) or (
        now >= quiet_at and seen.writer is not Writer.SOME
    ):
        return arrival._replace(stage=Stage.TAKEN, due=None)
    if now < quiet_at:
        return arrival._replace(stage=Stage.SETTLING, due=quiet_at, looks_whole=False)
    return arrival._replace(stage=Stage.OPEN, due=now + max(_RECHECK_SECONDS, settle_seconds / 5))


def restart(arrival: Arrival, now: float) -> Arrival:
    """It was taken, but turned out to have changed."""
    changes = arrival.changes + 1
    due = now + (_RECHECK_SECONDS if changes > _PROMPT_RESTARTS else 0)
    return arrival._replace(stage=Stage.SETTLING, due=due, looks_whole=False, changes=changes)


def await_rest(arrival: Arrival, until: float) -> Arrival:
    """It was taken, but looks like the first part of a file."""
    return arrival._replace(stage=Stage.CUT_SHORT, due=until)


def fail(arrival: Arrival, problem: str, now: float) -> Arrival:
    return _back_off(arrival, Stage.FAILED, now)._replace(problem=problem)


def _back_off(arrival: Arrival, stage: Stage, now: float) -> Arrival:
    due = now + backoff_seconds(arrival.attempts)
    return arrival._replace(stage=stage, due=due, attempts=arrival.attempts + 1)


class Waitlist:
    """The arrivals by path, and in the order in which they are due."""

    def __init__(self) -> None:
        self.arrivals: dict[str, Arrival] = {}
        self._queue: list[tuple[float, str]] = []

    def put(self, path: str, arrival: Arrival) -> None:
        before, self.arrivals[path] = self.arrivals.get(path), arrival
        if arrival.due is not None and not (before and before.due == arrival.due):
            heapq.heappush(self._queue, (arrival.due, path))

    def next_due(self) -> float | None:
        while self._queue:
            due, path = self._queue[0]
            if path in self.arrivals and self.arrivals[path].due == due:
                return due
            heapq.heappop(self._queue)
        return None

    def pop_due(self, now: float, limit: int) -> list[str]:
        """Each path must then be `put` with another time, or be removed."""
        paths: list[str] = []
        while len(paths) < limit and (due := self.next_due()) is not None and due <= now:
            paths.append(heapq.heappop(self._queue)[1])
        return paths
