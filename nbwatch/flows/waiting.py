"""The first stage for arrivals: each waits here until it is complete, and again after a setback."""

import time
from collections.abc import Iterable
from itertools import islice

from nbwatch.errors import describe
from nbwatch.flows.context import Context, Work
from nbwatch.flows.reading import Attempt
from nbwatch.flows.streams import Output, flow
from nbwatch.fs.identity import ChangedError
from nbwatch.fs.mounts import is_within
from nbwatch.fs.paths import GONE
from nbwatch.reading.files import Failure, Reading
from nbwatch.store.report import MAX_LISTED
from nbwatch.watching import settling
from nbwatch.watching.inbox import Look, look
from nbwatch.watching.settling import Arrival, Stage, Waitlist
from nbwatch.watching.tree import Hint

_DUE_AT_ONCE = 2048
_RESTLESS_CHANGES = 8  # a single run gives up on a file that goes on changing


class Waiting:
    """Each file that `settle` passes on must later be given to `finish` or `give_back`."""

    def __init__(self, context: Context) -> None:
        self._context, self._board, self._tree = context, context.board, context.inbox
        self._settings, self._store = context.settings, context.store
        self._waitlist = Waitlist()
        self.arrivals = self._waitlist.arrivals
        self._work = Work("sorting", context.settings.inbox)

    async def settle(self, output: Output[str]) -> None:
        """During a pause, files are only watched."""
        async with flow() as helpers:
            helpers.background(self._follow_pause)
            async for _ in self._tree.changes(self._next_due, self._is_busy):
                hints, now = self._tree.take(), time.monotonic()
                for file in hints.keys() & self.arrivals.keys():
                    if hints[file] is Hint.REMOVED and self.arrivals[file].due is not None:
                        hints[file] = Hint.NOTHING  # it was not nbwatch that took it
                may_file = self._board.now.may_file
                due = set(self._waitlist.pop_due(now, _DUE_AT_ONCE)) if may_file else None
                seen = await self._context.keep_trying(
                    self._work, look, self._store, self._tree, hints, due
                )
                complete = self._observe(seen, due or set())
                self._publish(has_seen_inbox=self._board.now.has_seen_inbox or "" in hints)
                if complete:
                    await output.send(complete)

    def requeue_incomplete(self, attempts: list[Attempt]) -> list[Reading]:
        """Returns the rest: readings of the very file that settled, which has stopped coming."""
        whole, setbacks, now = [], list[tuple[str, OSError]](), time.monotonic()
        for attempt in attempts:
            arrival = self.arrivals[attempt.path]
            if isinstance(attempt, Failure):
                setbacks.append(attempt)
            elif arrival.stage is not Stage.TAKEN or attempt.signature != arrival.signature:
                setbacks.append((attempt.path, ChangedError()))
            elif attempt.analysis.may_be_cut_short and (wait := self._grace_left(arrival, now)) > 0:
                self._waitlist.put(attempt.path, settling.await_rest(arrival, now + wait))
            else:
                whole.append(attempt)
        self.give_back(setbacks)
        return whole

    def give_back(self, setbacks: Iterable[tuple[str, OSError]]) -> None:
        now = time.monotonic()
        for file, error in setbacks:
            arrival = self.arrivals[file]
            is_gone = isinstance(error, GONE) and is_within(
                str(error.filename), self._settings.inbox
            )
            if is_gone or isinstance(error, ChangedError):
                self._put(file, settling.restart(arrival, now))
            else:
                self._put(file, settling.fail(arrival, describe(error), now))
        self._publish()

    def requeue(self, files: Iterable[str]) -> None:
        self.give_back((file, ChangedError()) for file in files)

    def finish(self, files: Iterable[str]) -> list[float]:
        """Returns how many seconds each has taken."""
        now, seconds = time.monotonic(), []
        for file in files:
            arrival = self.arrivals.pop(file)
            seconds.append(now - arrival.first_seen)
            if arrival.stage is Stage.OUTDATED:  # another file has taken its name
                self._tree.hint(file)
        self._publish()
        return seconds

    def _observe(self, seen: Look, due: set[str]) -> list[str]:
        """Returns the files that have become complete."""
        now, complete = time.monotonic(), []
        for file, sighting in seen.sightings.items():
            before = self.arrivals.get(file)
            after = settling.observe(before, sighting, now, self._settings.settle_seconds)
            self._put(file, after)
            if after.due is None and not (before and before.due is None):
                complete.append(file)
        looked_for = self.arrivals.keys() if "" in seen.scopes else due.union(seen.scopes)
        for file in looked_for - seen.sightings.keys():
            if file in self.arrivals and self.arrivals[file].due is not None:
                del self.arrivals[file]
        return complete

    def _put(self, file: str, arrival: Arrival) -> None:
        before = self.arrivals.get(file)
        if arrival.problem and not (before and before.problem):
            self._context.log.warning("will_retry", file=file, problem=arrival.problem)
        self._waitlist.put(file, arrival)

    def _grace_left(self, arrival: Arrival, now: float) -> float:
        age = time.time() - arrival.signature.ctime_ns / 1e9 if arrival.signature else 0
        return self._settings.grace_seconds - max(now - arrival.quiet_since, age)

    def _publish(self, **more: bool) -> None:
        reasons = {file: a.why for file, a in islice(self.arrivals.items(), MAX_LISTED)}
        self._board.update(waiting=len(self.arrivals), waiting_files=reasons, **more)
        self._tree.wake()

    async def _follow_pause(self) -> None:
        async for _ in self._board.values(lambda now: (now.may_file, now.is_catching_up)):
            self._tree.wake()

    def _next_due(self) -> float | None:
        return self._waitlist.next_due() if self._board.now.may_file else None

    def _is_busy(self) -> bool:
        """Whether a single run has more that it can do without outside help."""
        now = self._board.now
        return now.is_catching_up or any(
            arrival.due is None
            or (
                now.may_file
                and arrival.stage is Stage.SETTLING
                and arrival.changes < _RESTLESS_CHANGES
            )
            for arrival in self.arrivals.values()
        )
