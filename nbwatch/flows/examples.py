"""The way of an example: compare, read, store, calibrate. It keeps the model equal to the tree."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from itertools import chain, islice
from typing import TypeVar

import anyio

from nbwatch.flows.calibrating import calibrate, wants_fit
from nbwatch.flows.context import Context, Work
from nbwatch.flows.reading import Attempt, Reader
from nbwatch.flows.streams import Input, Output, flow, gathered
from nbwatch.reading.files import Job
from nbwatch.reading.pools import Pools
from nbwatch.reading.scans import tesseract
from nbwatch.store.records import TEACHINGS
from nbwatch.store.report import MAX_LISTED
from nbwatch.tracking.guesses import Guesses
from nbwatch.training.learner import Learner, Step
from nbwatch.training.pace import Pace
from nbwatch.training.pause import ModelState, Pause, Phase
from nbwatch.training.plan import Plan
from nbwatch.watching.tree import Hints, outermost

T = TypeVar("T")

_STORE_AT_ONCE = 1024
_RECHECK_SECONDS = 3  # for a tree that is missing, for tesseract and for passwords
_PROGRESS_SECONDS = 5
_REMOVAL_QUIET_SECONDS, _MAX_REMOVAL_DELAY_SECONDS = 0.15, 5


class Examples:
    """Whoever runs it must hold the model's lock."""

    def __init__(
        self, context: Context, pools: Pools, resources: ExitStack, settle_seconds: float
    ) -> None:
        settings, store = context.settings, context.store
        self._context, self._board, self._tree = context, context.board, context.train
        self._learner = Learner(store, Guesses(store, context.tracker), context.log)
        self._writing = anyio.Lock(fast_acquire=True)
        self._pace = Pace(settle_seconds)
        self._state = ModelState(fitted=store.examples.calibration()[0])
        self._first_scan: float | None = None
        self._compared_until = 0.0
        self._cluster = None
        if settings.cluster:
            from nbwatch.reading.cluster import Cluster  # only with the extra

            self._cluster = resources.enter_context(closing(Cluster(settings.cluster, context.log)))
        job = Job.of(settings, store.folder, "examples", settings.train)
        self.reader = Reader(pools, job, self._cluster)

    async def run(self) -> None:
        async with flow() as stages:
            stages.background(calibrate, self._context, self._note_fit)
            stages.background(self._log_progress)
            if self._context.is_live:
                stages.background(self._notice_lessons)
                stages.background(self._notice_tools)
            changed = stages.stage(self._compare)
            read = stages.stage(self.reader.read, changed)
            await self._store(read)

    async def _compare(self, output: Output[str]) -> None:
        """Compare what may have changed with the model. Removals need no reading."""
        await self._forget_outdated()
        async for _ in self._tree.changes(self._end_of_quiet, self._is_busy):
            last_event = self._tree.last_event
            if hints := self._tree.take():
                to_read = await self._apply(await self._plan(hints))
                self._first_scan = self._first_scan or time.monotonic()
            self._compared_until = last_event
            self._publish()
            if hints and to_read:
                await output.send(to_read)

    async def _plan(self, hints: Hints) -> Plan:
        """Waits while files keep going: a tree that is being emptied should keep its counts."""
        scopes = {""} if self._state.has_no_examples else set(hints)
        give_up_at = time.monotonic() + _MAX_REMOVAL_DELAY_SECONDS
        while True:
            changes = await self._with_learner(self._learner.compare, self._tree, outermost(scopes))
            now = time.monotonic()
            is_going_on = now < min(self._tree.last_event + _REMOVAL_QUIET_SECONDS, give_up_at)
            if not (changes.only_removes and len(changes.remove) > 1 and is_going_on):
                return changes
            await anyio.sleep(_REMOVAL_QUIET_SECONDS)
            scopes.update(self._tree.take())

    async def _apply(self, changes: Plan) -> list[str]:
        """Returns the files to read. An empty tree may be unmounted, so it keeps its counts."""
        has_no_examples, to_read = self._learner.leaves_no_examples(changes), []
        if has_no_examples:
            self._tree.hint(after_seconds=_RECHECK_SECONDS)
        else:
            self._note_pace(changes)
            to_read = self._note_step(
                await self._with_learner(self._learner.apply, changes)
            ).to_read
        self._state = self._state._replace(has_no_examples=has_no_examples)
        return to_read

    async def _store(self, read: Input[Attempt]) -> None:
        async for attempts in gathered(read, _STORE_AT_ONCE, self.reader.has_backlog):
            log_each = self._board.now.pause.phase is Phase.FILING
            self._note_step(await self._with_learner(self._learner.store, attempts, log_each))
            self._publish()

    async def _log_progress(self) -> None:
        while True:
            await self._board.until(lambda now: now.pause.is_learning)
            await anyio.sleep(_PROGRESS_SECONDS)
            if (now := self._board.now).pause.is_learning and now.model.unread:
                self._context.log.info("learning", read=now.files_read, left=now.model.unread)

    async def _notice_lessons(self) -> None:
        """A guess that is confirmed becomes an example with no event to show for it."""
        store, after = self._context.store, self._board.now.last_entry
        async for last in self._board.values(lambda now: now.last_entry):
            if after != last:
                work = Work("training", store.settings.state)
                entries = await self._context.keep_trying(
                    work, store.ledger.entries_after, after, TEACHINGS
                )
                self._context.look_at_examples(entry.destination for entry in entries)
            after = last

    async def _notice_tools(self) -> None:
        """Tesseract may be installed, and a password added, while the daemon runs."""
        settings = self._context.settings
        with suppress(OSError):
            work = Work("training", settings.state)
            installed = await self._context.in_thread(work, tesseract.installed_languages)
            if installed and tesseract.ORIENTATION not in installed:
                package = tesseract.package_of(tesseract.ORIENTATION)
                problem = f"scans that are not upright cannot be read; install {package}"
                self._context.log.warning("ocr_incomplete", problem=problem)
        while True:
            await self._board.until(lambda now: now.model.lacks_ocr or settings.password_file)
            await anyio.sleep(_RECHECK_SECONDS)
            await self._forget_outdated()

    async def _forget_outdated(self) -> None:
        for path in await self._with_learner(self._learner.forget_outdated):
            self._tree.hint(path)
        self._board.update(passwords=self._learner.passwords)

    async def _with_learner(self, function: Callable[..., T], *arguments: object) -> T:
        async with self._writing:
            work = Work("training", self._context.settings.train)
            return await self._context.keep_trying(work, function, *arguments)

    def _note_step(self, step: Step) -> Step:
        self._state = step.state._replace(
            has_no_examples=self._state.has_no_examples, fitted=self._state.fitted
        )
        if self._context.settings.model == "classic":
            self._state = self._state._replace(fitted=step.state.revision)
        for path, seconds in step.look_again.items():
            self._tree.hint(path, after_seconds=seconds)
        errors = islice(self._learner.errors.values(), MAX_LISTED)
        self._board.report("examples", *(f"example not read: {why}" for why in errors))
        if self._cluster:
            self._board.report("cluster", *filter(None, [self._cluster.problem]))
        return step

    def _note_pace(self, changes: Plan) -> None:
        now, learner = time.monotonic(), self._learner
        offset = now - time.time()
        moved = ((stored.path, now) for stored in (*changes.remove, *changes.relabel))
        written = (
            (path, min(now, changed_at + offset))
            for path, changed_at in changes.read.items()
            if path not in learner.unread and path not in learner.errors
        )
        is_bulk = self._pace.is_bulk(chain(moved, written), now, learner.size)
        pause = self._board.now.pause
        self._set_pause(
            pause.after_change(
                is_bulk=is_bulk,
                adds_examples=bool(changes.new and changes.read),
                calm_at=self._pace.calm_at,
            )
        )

    def _publish(self) -> None:
        """Recheck whether arrivals must wait, and put how things stand on the board."""
        if self._first_scan is None:
            return
        now, before, state = time.monotonic(), self._board.now, self._state
        self._set_pause(pause := before.pause.advance(state, now))
        # A tree that never comes to rest must not keep the daemon from being ready.
        is_restless = now >= self._first_scan + self._pace.quiet_seconds and not state.unread
        self._board.update(
            model=state,
            has_learned=before.has_learned
            or not pause.is_learning
            or (is_restless and pause.phase is Phase.READING),
            learned_until=before.learned_until if state.unread else self._compared_until,
            examples=self._learner.size,
            moves=self._learner.guesses.moves,
            files_read=self._learner.files_read,
        )
        self._tree.wake()

    def _set_pause(self, pause: Pause) -> None:
        log, before = self._context.log, self._board.now.pause
        self._board.update(pause=pause)
        if pause.reason == before.reason:
            return
        if pause.is_learning:
            log.info("sorting_paused", reason=pause.reason)
        elif pause.reason:
            log.warning("sorting_paused", reason=pause.reason, train=self._context.settings.train)
        else:
            log.info("model_ready", examples=self._learner.size)

    def _end_of_quiet(self) -> float | None:
        pause = self._board.now.pause
        is_waiting = pause.phase is Phase.READING and self._first_scan and not self._state.unread
        return pause.calm_at if is_waiting else None

    def _is_busy(self) -> bool:
        now = self._board.now
        return bool(now.model.unread) or now.pause.is_learning or wants_fit(now)

    def _note_fit(self, revision: int) -> None:
        self._state = self._state._replace(fitted=revision)
        self._publish()
