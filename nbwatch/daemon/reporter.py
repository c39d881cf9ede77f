"""Tells the outside how the daemon is doing: the report file, systemd and the metrics."""

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

import anyio

from nbwatch.flows.board import Snapshot
from nbwatch.flows.context import Context, Work
from nbwatch.fs.mounts import is_local
from nbwatch.service.systemd import Notifier
from nbwatch.store.report import Report, fingerprint, write_report

if TYPE_CHECKING:
    from nbwatch.service.metrics import Metrics

_THROTTLE_SECONDS = 0.05
_TICK_SECONDS = 10
_STALLED_SECONDS = 30
_START_EXTENSION_USEC = 15 * 60 * 10**6  # longer than any one file may take


class Reporter:
    def __init__(self, context: Context, notifier: Notifier, metrics: "Metrics | None") -> None:
        self._context, self._board = context, context.board
        self._notifier, self._metrics = notifier, metrics
        self._fingerprint = fingerprint(context.settings)

    async def run(self) -> None:
        context, written, was_ready = self._context, None, False
        work = Work("reporting", context.settings.state)
        while True:
            now = self._board.now
            if (report := self._report(now)) != written:
                with suppress(OSError):  # a full disk is reported by the flows that it holds up
                    await context.in_thread(work, write_report, context.store.folder, report)
                    written = report
                self._announce(report, now, was_ready=was_ready)
                was_ready = report.ready
            with anyio.move_on_after(_TICK_SECONDS):
                await self._board.until(now.__ne__)
            with anyio.move_on_after(_THROTTLE_SECONDS):
                await (anyio.sleep_forever() if was_ready else self._board.until(_is_ready))

    async def feed_watchdog(self) -> None:
        """Not if work is stuck for a reason that a restart may cure, unlike a stalled share."""
        while seconds := self._notifier.watchdog_seconds:
            has_shares = any(tree.mode == "scans" for tree in self._context.trees.values())
            if has_shares or not any(is_local(work.path) for work in self._busy_for(seconds)):
                self._notifier.send(WATCHDOG=1)
            await anyio.sleep(seconds / 3)

    def _busy_for(self, seconds: float) -> list[Work]:
        running, now = list(self._context.running.values()), time.monotonic()
        return [work for work, since in running if now - since > seconds]

    def _report(self, now: Snapshot) -> Report:
        stalled = [
            f"{work.name} has been busy for long at {work.path}; is a mount stalled?"
            for work in self._busy_for(_STALLED_SECONDS)
        ]
        return Report(
            pid=os.getpid(),
            settings=self._fingerprint,
            ready=_is_ready(now),
            paused=now.pause.reason,
            learning=now.model.unread,
            files_read=now.files_read,
            watching={name: tree.mode for name, tree in self._context.trees.items()},
            waiting=now.waiting,
            waiting_files={
                file: now.pause.reason or why for file, why in now.waiting_files.items()
            },
            problems=[*(problem for some in now.problems.values() for problem in some), *stalled],
        )

    def _announce(self, report: Report, now: Snapshot, *, was_ready: bool) -> None:
        counts = (
            f"{report.learning} examples to read" if report.learning else f"{now.examples} examples"
        )
        self._notifier.send(
            STATUS=f"{report.paused or 'watching'}; {counts}; {report.waiting} files waiting"
        )
        if not report.ready:
            self._notifier.send(EXTEND_TIMEOUT_USEC=_START_EXTENSION_USEC)
        elif not was_ready:
            self._notifier.send(READY=1)
            inbox = self._context.settings.inbox
            self._context.log.info("ready", inbox=inbox, watching=report.watching["inbox"])
        if metrics := self._metrics:
            metrics.examples.set(now.examples)
            metrics.waiting.set(report.waiting)
            metrics.learning.set(report.learning)
            metrics.paused.set(bool(report.paused))


def _is_ready(now: Snapshot) -> bool:
    return now.has_learned and now.has_seen_inbox
