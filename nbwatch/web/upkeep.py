"""The slow work behind the page. It goes on only while somebody has the page open."""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import anyio
from anyio import to_thread

from nbwatch.desk.answers import Done
from nbwatch.desk.desk import Desk
from nbwatch.errors import NbwatchError, explain
from nbwatch.insight.assessment import Assessment

T = TypeVar("T")

_LIST_SECONDS = 1.5
_WHOLE_TREE_SECONDS = 15
_LESSON_SECONDS = 0.08  # the next document waits no longer for the last one's lesson
_LONG_LESSON_SECONDS = 0.3  # if the same one comes back, or an idle daemon must notice it first


class Upkeep:
    def __init__(self, desk: Desk) -> None:
        self.problems: dict[object, str] = {}
        self.is_learning = True
        self.assessment: Assessment | None = None
        self.assessed: int | None = None  # the revision of the model
        self._desk = desk
        self._lessons: list[str] | None = None  # places, or None for the whole tree
        self._calls = {name: anyio.Event() for name in ("learn", "judge", "assess")}

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            for task in (self._keep_learning, self._keep_judging, self._assess):
                tasks.start_soon(task)

    def is_watched(self) -> None:
        """The page calls this every few seconds."""
        self._calls["learn"].set()
        self._calls["judge"].set()

    def wants_assessment(self) -> bool:
        """Returns whether one is being made."""
        is_stale = self.assessed != self._desk.workspace.store.examples.revision()
        if is_stale:
            self._calls["assess"].set()
        return is_stale

    async def teach(self, done: Done) -> None:
        if done.examples and self._lessons is not None:
            self._lessons += done.examples
        self.is_watched()
        is_next_in_line = done.examples and not self.is_learning
        is_undone = any(entry.event == "undone" for entry in done.entries)
        seconds = _LONG_LESSON_SECONDS if is_undone or self._desk.has_daemon() else _LESSON_SECONDS
        with anyio.move_on_after(seconds if is_next_in_line else 0):
            while not self._desk.knows(done):
                await anyio.sleep(0.01)

    async def _keep_learning(self) -> None:
        learned_all_at = time.monotonic()
        while True:
            lessons, self._lessons = self._lessons, []
            if lessons is None or (
                not lessons and time.monotonic() > learned_all_at + _WHOLE_TREE_SECONDS
            ):
                await self._do(self._desk.refresh, thoroughly=True)
                await self._do(self._desk.learn)
                learned_all_at = time.monotonic()
            elif lessons:
                self.is_learning = True
                await self._do(self._desk.learn, examples=lessons)
            self.is_learning = bool(self._lessons)
            self._calls["judge"].set()
            await self._called("learn")

    async def _keep_judging(self) -> None:
        listed_at = time.monotonic()
        while True:
            if time.monotonic() > listed_at + _LIST_SECONDS:
                await self._do(self._desk.refresh)
                listed_at = time.monotonic()
            if not await self._do(self._desk.backlog.step):
                await self._called("judge")

    async def _assess(self) -> None:
        while True:
            await self._called("assess")
            if self.assessed != (revision := self._desk.workspace.store.examples.revision()):
                self.assessment, self.assessed = await self._do(self._desk.assessment), revision

    async def _called(self, name: str) -> None:
        await self._calls[name].wait()
        self._calls[name] = anyio.Event()

    async def _do(self, work: Callable[..., T], **options: object) -> T | None:
        """A failure is shown on the page, and tried again at the next call."""
        try:
            result = await to_thread.run_sync(partial(work, **options), abandon_on_cancel=True)
        except (NbwatchError, OSError) as error:
            self.problems[work] = explain(error)
            return None
        self.problems.pop(work, None)
        return result
