"""The way of an arrival: settle, read, decide, deliver, announce."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

import anyio

from nbwatch.filing.actions import Action
from nbwatch.filing.bookkeeping import Outcome
from nbwatch.filing.judge import Judge, TooFewLabelsError
from nbwatch.filing.output import timestamp
from nbwatch.flows.context import Context, Work
from nbwatch.flows.delivering import Deliverer
from nbwatch.flows.reading import Attempt, Reader
from nbwatch.flows.streams import Input, Output, flow, gathered
from nbwatch.flows.waiting import Waiting
from nbwatch.reading.files import Job, Reading
from nbwatch.reading.pools import Pools
from nbwatch.service.escaping import format_confidence
from nbwatch.store.records import Entry

if TYPE_CHECKING:
    from nbwatch.service.metrics import Metrics

T = TypeVar("T")

_FILES_AT_ONCE = 512
_EDIT_PATIENCE_SECONDS = 0.25


class Arrivals:
    """A file that cannot go on at any stage goes back to waiting."""

    def __init__(self, context: Context, pools: Pools, metrics: "Metrics | None") -> None:
        settings, store = context.settings, context.store
        self.waiting = Waiting(context)
        self.reader = Reader(pools, Job.of(settings, store.folder, "arrivals", settings.inbox))
        self._deliverer = Deliverer(context, self._on_delivered)
        self._context, self._board, self._settings = context, context.board, settings
        self._judge = Judge(store, low_memory=settings.low_memory)
        self._judging = anyio.Lock(fast_acquire=True)
        self._metrics = metrics

    async def run(self) -> None:
        async with flow() as stages:
            stages.background(self._keep_judge_ready)
            complete = stages.stage(self.waiting.settle)
            read = stages.stage(self.reader.read, complete)
            decided = stages.stage(self._decide, read)
            delivered = stages.stage(self._deliverer.deliver, decided)
            async for entries in delivered:
                self.announce(entries)

    async def _decide(self, read: Input[Attempt], output: Output[Action]) -> None:
        async for attempts in gathered(read, _FILES_AT_ONCE, self.reader.has_backlog):
            await self._let_an_edit_count()
            readings, actions = self.waiting.requeue_incomplete(attempts), []
            with suppress(TooFewLabelsError):  # a pause is about to begin
                actions = await self._ask_judge(self._as_actions, readings) if readings else []
            if actions and self._board.now.may_file:
                await output.send(actions)
            else:
                self.waiting.requeue(reading.path for reading in readings)

    def announce(self, entries: list[Entry]) -> None:
        """Log and count each row. The board's count of them is what starts `on_result`."""
        log = self._context.log
        for entry in entries:
            file, to = entry.file, entry.destination
            if entry.status == "unreadable":
                log.warning("unreadable", file=file, to=to, reason=entry.reason)
            else:
                confidence = float(format_confidence(entry.confidence))
                log.info(entry.status, file=file, label=entry.label, confidence=confidence, to=to)
            if self._metrics:
                self._metrics.rows.labels(entry.status).inc()
        self._board.update(rows=self._board.now.rows + len(entries))

    def _as_actions(self, readings: list[Reading]) -> list[Action]:
        when, decided = timestamp(), zip(readings, self._judge.decide(readings), strict=True)
        return [
            decision.for_arrival(self._settings, reading, when) for reading, decision in decided
        ]

    async def _let_an_edit_count(self) -> None:
        """An example that was added just before an arrival counts for it, if that takes no time."""
        edit = self._context.train.last_event
        if (seconds := edit + _EDIT_PATIENCE_SECONDS - time.monotonic()) > 0:
            with anyio.move_on_after(seconds):
                await self._board.until(lambda now: now.learned_until >= edit)

    async def _keep_judge_ready(self) -> None:
        """Load each change of the counts as it comes, rather than when a file is waiting."""
        async for may_file, _ in self._board.values(lambda now: (now.may_file, now.model.revision)):
            if may_file and self._context.is_live:
                await self._ask_judge(self._judge.catch_up)

    async def _ask_judge(self, question: Callable[..., T], *arguments: object) -> T:
        async with self._judging:
            work = Work("sorting", self._settings.state)
            return await self._context.keep_trying(work, question, *arguments)

    def _on_delivered(self, outcomes: list[Outcome]) -> None:
        self.waiting.give_back((o.action.entry.file, o.error) for o in outcomes if o.error)
        seconds = self.waiting.finish(o.action.entry.file for o in outcomes if not o.error)
        if self._metrics:
            for each in seconds:
                self._metrics.latency.observe(each)
