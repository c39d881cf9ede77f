"""`retry_unsure`: once lessons have settled and nobody is at work there, unsure/ is retried."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

import anyio

from nbwatch.filing import retry
from nbwatch.filing.journal import carry_out_all
from nbwatch.filing.judge import Judge, TooFewLabelsError
from nbwatch.filing.output import write_queued_rows
from nbwatch.flows.context import Context, Work
from nbwatch.flows.reading import Reader
from nbwatch.fs.mounts import is_local
from nbwatch.reading.files import Job, Reading
from nbwatch.reading.pools import Pools
from nbwatch.store.records import Document, Entry
from nbwatch.store.report import fingerprint

QUIET_SECONDS = 60

_LOOK_SECONDS = 3
_FILES_AT_ONCE = 512
_DONE_FOR = "retried for"


class SecondThoughts:
    def __init__(
        self, context: Context, pools: Pools, announce: Callable[[list[Entry]], None]
    ) -> None:
        self._context, self._store, self._settings = context, context.store, context.settings
        self._reader = Reader(pools, Job.of(context.settings, context.store.folder, "arrivals"))
        self._announce = announce
        self._work = Work("retrying", context.settings.unsure)
        self._changed_ns: int | None = None
        self._quiet_since = 0.0

    async def run(self) -> None:
        """It starts over while a person is at work there, or more is being learned."""
        board = self._context.board
        async for _ in board.values(lambda now: (now.may_file, now.model.fitted, now.passwords)):
            while board.now.may_file and not await self.try_once():
                await anyio.sleep(_LOOK_SECONDS)

    async def try_once(self) -> bool:
        """Returns False if it is too early."""
        context, model = self._context, self._context.board.now.model
        knowledge = [model.revision, context.board.now.passwords, fingerprint(self._settings)]
        if knowledge == await context.keep_trying(self._work, self._store.examples.fact, _DONE_FOR):
            return True
        if model.unread or model.fitted != model.revision:
            return False
        if await context.keep_trying(self._work, self._quiet_seconds) < QUIET_SECONDS:
            return False
        documents = await context.keep_trying(self._work, retry.left_unsure, self._store)
        judge = Judge(self._store, low_memory=True)
        for start in range(0, len(documents), _FILES_AT_ONCE):
            some = documents[start : start + _FILES_AT_ONCE]
            attempts = await self._reader.read_all([self._settings.path(d.place) for d in some])
            readings = [attempt for attempt in attempts if isinstance(attempt, Reading)]
            if not context.board.now.may_file:
                return False
            self._announce(
                await context.keep_trying(self._work, self._refile, judge, some, readings)
            )
        await context.keep_trying(self._work, self._store.examples.set_fact, _DONE_FOR, knowledge)
        return True

    def _refile(
        self, judge: Judge, documents: list[Document], readings: list[Reading]
    ) -> list[Entry]:
        with suppress(TooFewLabelsError):
            judged = retry.reconsider(self._store, judge, documents, readings)
            carry_out_all(self._store, retry.refilings(self._store, judged))
        return write_queued_rows(self._store)

    def _quiet_seconds(self) -> float:
        """Since anything in unsure/ last changed. A share's clock may be ahead of ours."""
        tree, now = self._context.unsure, time.time()
        with self._store.paths() as paths:
            files = [file for file in tree.scanner.scan(paths) if file.signature]
            folders = {tree.scanner.whole(os.path.dirname(file.path)) for file in files}
            times_ns = [paths.folder(folder).status.st_ctime_ns for folder in folders]
        changed_ns = max(
            [*times_ns, *(f.signature.ctime_ns for f in files if f.signature)], default=0
        )
        if changed_ns != self._changed_ns:
            may_trust_clock = self._changed_ns is None or is_local(tree.scanner.root)
            self._changed_ns = changed_ns
            self._quiet_since = min(now, changed_ns / 1e9) if may_trust_clock else now
        return now - self._quiet_since
