"""The way of an arrival: settle, read, decide, deliver. `step` does what is due and never waits."""

import time
from collections.abc import Callable
from math import inf
from typing import Protocol

from nbwatch.reading.files import Failure, Reading
from nbwatch.reading.reader import Reader
from nbwatch.sorting.inbox import Inbox
from nbwatch.sorting.journal import Journal
from nbwatch.sorting.judge import Judge, TooFewLabelsError
from nbwatch.sorting.output import timestamp
from nbwatch.store.ledger import Ledger
from nbwatch.watching.settling import READY, SETTLING

_FILES_AT_ONCE = 512
_RESTLESS_CHANGES = 8  # a single run gives up on a file that goes on changing
_EDIT_PATIENCE_SECONDS = 0.25


class Gate(Protocol):
    """What the sorter needs to know about training."""

    hold: str

    @property
    def is_behind(self) -> bool: ...


class Sorter:
    def __init__(
        self,
        inbox: Inbox,
        reader: Reader,
        judge: Judge,
        journal: Journal,
        ledger: Ledger,
        gate: Gate,
        on_filed: Callable[[float], None],
    ) -> None:
        """`on_filed` is told how many seconds each arrival took."""
        self.inbox = inbox
        self._reader = reader
        self._judge = judge
        self._journal = journal
        self._ledger = ledger
        self._gate = gate
        self._on_filed = on_filed
        self._settings = judge.settings
        self._must_recover = True
        self._deferring_since = inf

    @property
    def is_idle(self) -> bool:
        """Whether all that can be done without outside help has been done."""
        if not self.inbox.has_scanned or self._must_recover:
            return False
        return bool(self._gate.hold) or not any(
            arrival.why == READY
            or (arrival.why == SETTLING and arrival.changes < _RESTLESS_CHANGES)
            for arrival in list(self.inbox.settling.arrivals.values())
        )

    def step(self) -> float:
        """Returns the seconds until it wants to be called again, unless it is woken first."""
        if self._must_recover:
            with self._journal.turn():
                self._must_recover = False
        now = time.monotonic()
        try:
            self.inbox.look(now)
        except OSError:
            self.inbox.tree.hint()
            raise
        if self._gate.hold:
            return self.inbox.tree.pause()
        complete = self.inbox.take_complete(now, 4 * _FILES_AT_ONCE)
        self._reader.add(f"{self._settings.inbox}/{file}" for file in complete)

        pause = inf
        if not self._reader.has_results:
            with self._judge.sums.current():  # catch up now, not when the next file is waiting
                pass
        elif (pause := self._wait_for_edit(now)) <= 0:
            self._file_results(now)
        return min(pause, self.inbox.tree.pause(), self.inbox.settling.next_due() - now)

    def _wait_for_edit(self, now: float) -> float:
        """An example added just before an arrival should count for it, if that takes no time."""
        self._deferring_since = min(self._deferring_since, now)
        wait = self._deferring_since + _EDIT_PATIENCE_SECONDS - now
        if self._gate.is_behind and wait > 0:
            return wait
        self._deferring_since = inf
        return 0

    def _file_results(self, now: float) -> None:
        readings: dict[str, Reading] = {}
        for result in self._reader.take(_FILES_AT_ONCE):
            file = result.path[len(self._settings.inbox) + 1 :]
            if isinstance(result, Failure):
                self.inbox.postpone(file, result.error)
            elif self.inbox.accepts(file, result, now):
                readings[file] = result
        try:
            with self._journal.turn():
                self._deliver(readings)
        except OSError as error:
            self._must_recover = True
            for file in readings:
                self.inbox.postpone(file, error)
            raise
        for file in readings:
            self.inbox.start_again(file)

    def _deliver(self, readings: dict[str, Reading]) -> None:
        """Takes each file out of `readings` once it has been dealt with."""
        if self._ledger.has_left_behind():
            for file in [file for file in readings if self.inbox.had_its_row(file, readings[file])]:
                self.inbox.done(file)
                del readings[file]
        try:
            decisions = self._judge.decide(list(readings.values()))
        except TooFewLabelsError:  # the gate is about to close
            return
        if self._gate.hold:
            return
        when = timestamp()
        intents = [
            decision.intent(self._settings, file, reading, when)
            for (file, reading), decision in zip(readings.items(), decisions, strict=True)
        ]
        outcomes = self._journal.deliver(intents)
        now = time.monotonic()
        for outcome in outcomes:
            del readings[file := outcome.intent.entry.file]
            if outcome.error:
                self.inbox.postpone(file, outcome.error)
            else:
                self._on_filed(now - self.inbox.settling.arrivals[file].first_seen)
                self.inbox.done(file)
