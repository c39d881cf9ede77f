"""Tells the outside how the daemon is doing: the report file, systemd and the metrics."""

import os
import time
from contextlib import suppress
from itertools import islice

from nbwatch.daemon.parts import Parts
from nbwatch.daemon.state import StateGuard
from nbwatch.service.linux import release_memory
from nbwatch.service.mounts import is_local
from nbwatch.service.systemd import Notifier
from nbwatch.store.report import MAX_LISTED, Report, fingerprint, write_report

_THROTTLE_SECONDS = 0.05
_TICK_SECONDS = 1
_RELEASE_SECONDS = 3
_STALLED_SECONDS = 30
_START_EXTENSION_USEC = 15 * 60 * 10**6  # longer than any one file may take


class Reporter:
    def __init__(self, parts: Parts, notifier: Notifier) -> None:
        self._parts = parts
        self._notifier = notifier
        self._guard = StateGuard(parts.settings)
        self._fingerprint = fingerprint(parts.settings)
        self._last: Report | None = None
        self._next = self._next_release = 0.0
        self._is_ready = False

    def step(self) -> float:
        now, parts = time.monotonic(), self._parts
        if now < self._next and parts.is_ready == self._is_ready:
            return self._next - now
        self._next = now + _THROTTLE_SECONDS
        self._guard.check()
        if (report := self._report()) != self._last:
            with suppress(OSError):  # a full disk is reported by the parts that it holds up
                write_report(parts.settings, report)
                self._last = report
            self._announce(report)
        self._rest(now)
        return _TICK_SECONDS

    def is_alive(self, limit_seconds: float) -> bool:
        """False if a part is stuck for a reason that a restart may cure, unlike a stalled share."""
        roots = (tree.folder.root for tree in self._parts.trees.values())
        return not self._stuck_loops(limit_seconds) or not all(map(is_local, roots))

    def _stuck_loops(self, seconds: float) -> list[str]:
        loops = (self._parts.training, self._parts.sorting, self._parts.correcting)
        return [loop.name for loop in loops if loop.busy_seconds > seconds]

    def _rest(self, now: float) -> None:
        """Hand back the memory that past work took."""
        readers = (self._parts.reader, self._parts.trainer.reader)
        for reader in readers:
            reader.rest_if_idle()
        if now >= self._next_release and not any(reader.pending for reader in readers):
            self._next_release = now + _RELEASE_SECONDS
            release_memory()

    def _announce(self, report: Report) -> None:
        parts = self._parts
        state = report["paused"] or "watching"
        counts = (
            f"{report['learning']} examples to read"
            if report["learning"]
            else f"{parts.trainer.learner.size} examples"
        )
        self._notifier.send(STATUS=f"{state}; {counts}; {report['waiting']} files waiting")
        if not report["ready"]:
            self._notifier.send(EXTEND_TIMEOUT_USEC=_START_EXTENSION_USEC)
        elif not self._is_ready:
            self._is_ready = True
            self._notifier.send(READY=1)
            parts.log.info(
                "ready", inbox=parts.settings.inbox, watching=report["watching"]["inbox"]
            )
            if report["watching"]["inbox"] != "once":
                for reader in (parts.reader, parts.trainer.reader):
                    if not reader.pending:
                        reader.lanes.rest(reader.job)
        if metrics := parts.metrics:
            metrics.examples.set(parts.trainer.learner.size)
            metrics.waiting.set(report["waiting"])
            metrics.learning.set(report["learning"])
            metrics.paused.set(bool(report["paused"]))

    def _report(self) -> Report:
        parts = self._parts
        trainer, learner = parts.trainer, parts.trainer.learner
        arrivals = parts.sorter.inbox.settling.arrivals.copy()
        problems = [
            *(loop.problem for loop in parts.steps),
            *(
                f"{name} has been busy for long; is a mount stalled?"
                for name in self._stuck_loops(_STALLED_SECONDS)
            ),
            parts.corrections.problem,
            parts.cluster.problem if parts.cluster else "",
            *(
                f"example not read: {why}"
                for why in islice(learner.errors.copy().values(), MAX_LISTED)
            ),
        ]
        return Report(
            pid=os.getpid(),
            settings=self._fingerprint,
            ready=parts.is_ready,
            paused=trainer.hold,
            learning=len(learner.unread),
            files_read=learner.files_read,
            watching={name: tree.mode for name, tree in parts.trees.items()},
            waiting=len(arrivals),
            waiting_files={
                file: trainer.hold or arrival.why
                for file, arrival in islice(arrivals.items(), MAX_LISTED)
            },
            problems=[problem for problem in problems if problem],
        )
