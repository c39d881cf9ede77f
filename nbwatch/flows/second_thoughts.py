"""`retry_unsure`: once lessons have settled and nobody is at work there, unsure/ is retried."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

import anyio

from nbwatch.errors import describe
from nbwatch.filing import retry
from nbwatch.filing.journal import carry_out_all
from nbwatch.filing.judge import Judge, TooFewLabelsError
from nbwatch.filing.output import write_queued_rows
from nbwatch.flows.context import Context, Work
from nbwatch.flows.reading import Attempt, Reader
from nbwatch.fs.identity import ChangedError
from nbwatch.fs.mounts import is_local
from nbwatch.reading.files import Failure, Job, Reading
from nbwatch.reading.pools import Pools
from nbwatch.store.records import Document, Entry
from nbwatch.store.report import MAX_LISTED, fingerprint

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
        self._failed: set[str] = set()  # only these paths are tried again, until more is learned
        self._failed_for: object = None

    async def run(self) -> None:
        """It starts over while a person is at work there, or more is being learned."""
        board = self._context.board
        async for _ in board.values(lambda now: (now.may_file, now.model.fitted, now.passwords)):
            while board.now.may_file and (seconds := await self.try_once()) is not None:
                await anyio.sleep(seconds)

    async def try_once(self) -> float | None:
        """Returns how many seconds to wait before the next try, or None if all is done."""
        context, model = self._context, self._context.board.now.model
        knowledge = [model.revision, context.board.now.passwords, fingerprint(self._settings)]
        if knowledge == await context.keep_trying(self._work, self._store.examples.fact, _DONE_FOR):
            return None
        if model.unread or model.fitted != model.revision:
            return _LOOK_SECONDS
        if (quiet := await context.keep_trying(self._work, self._quiet_seconds)) < QUIET_SECONDS:
            return QUIET_SECONDS - quiet
        documents = await context.keep_trying(self._work, retry.left_unsure, self._store)
        if knowledge == self._failed_for:
            documents = [d for d in documents if self._settings.path(d.place) in self._failed]
        judge, failures = Judge(self._store, low_memory=True), list[Failure]()
        for start in range(0, len(documents), _FILES_AT_ONCE):
            some = documents[start : start + _FILES_AT_ONCE]
            attempts = await self._reader.read_all([self._settings.path(d.place) for d in some])
            if not context.board.now.may_file:
                return _LOOK_SECONDS
            failures += await context.keep_trying(self._work, self._refile, judge, some, attempts)
            self._announce(await context.keep_trying(self._work, write_queued_rows, self._store))
        self._note_failures(failures)
        if failures:
            self._failed_for = knowledge
            return QUIET_SECONDS
        await context.keep_trying(self._work, self._store.examples.set_fact, _DONE_FOR, knowledge)
        return None

    def _refile(
        self, judge: Judge, documents: list[Document], attempts: list[Attempt]
    ) -> list[Failure]:
        """Returns those that could not be read or moved."""
        failures = [attempt for attempt in attempts if isinstance(attempt, Failure)]
        readings = [attempt for attempt in attempts if isinstance(attempt, Reading)]
        with suppress(TooFewLabelsError):
            judged = retry.reconsider(self._store, judge, documents, readings)
            outcomes = carry_out_all(self._store, retry.refilings(self._store, judged))
            failures += [Failure(o.action.transfer.source, o.error) for o in outcomes if o.error]
        return failures

    def _note_failures(self, failures: list[Failure]) -> None:
        """A file that has changed or gone is no problem: a person is at work on it."""
        self._failed = {failure.path for failure in failures}
        problems = [
            f"{self._settings.place(path)} could not be retried: {describe(error)}"
            for path, error in failures
            if not isinstance(error, ChangedError | FileNotFoundError)
        ]
        if self._context.board.report("retries", *problems[:MAX_LISTED]) and problems:
            self._context.log.warning("will_retry", problem=problems[0])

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
