"""What the flows share: the store, the trees, the board, and threads for work that blocks."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import anyio
from anyio import to_thread

from nbwatch.errors import NbwatchError, describe
from nbwatch.flows.board import Board
from nbwatch.fs.mounts import mount_of
from nbwatch.service.logs import Log
from nbwatch.store.store import Store
from nbwatch.tracking.moves import Tracker
from nbwatch.watching.scan import Scanner, inbox_scanner, linked_scanner
from nbwatch.watching.settling import backoff_seconds
from nbwatch.watching.tree import Tree

T = TypeVar("T")

_THREADS_PER_MOUNT = 12
_MAX_BACKOFF_SECONDS = 10
_GRACE_SECONDS = 0.3


class Work(NamedTuple):
    """A name for messages, and the path whose mount the work may have to wait for."""

    name: str
    path: str


class Context:
    def __init__(self, store: Store, log: Log, *, is_live: bool) -> None:
        """Unless `is_live`, each tree is scanned once, and then the flows end."""
        self.store, self.settings, self.log, self.is_live = store, store.settings, log, is_live
        self.board = Board()
        self.tracker = Tracker(store)
        self.train, self.sorted, self.unsure = (
            self._tree(linked_scanner(self.settings, root))
            for root in (self.settings.train, self.settings.sorted, self.settings.unsure)
        )
        self.inbox = self._tree(inbox_scanner(self.settings))
        if self.settings.files_among_examples:
            self.sorted = self.train
        self.running: dict[object, tuple[Work, float]] = {}  # in threads, each since when
        self._limiters: dict[str, anyio.CapacityLimiter] = defaultdict(
            lambda: anyio.CapacityLimiter(_THREADS_PER_MOUNT)
        )

    @property
    def trees(self) -> dict[str, Tree]:
        return {name: getattr(self, name) for name in ("train", "inbox", "sorted", "unsure")}

    def look_at_examples(self, places: Iterable[str]) -> None:
        """Hint at those of some places that are in the training tree."""
        prefix = f"{self.settings.train}/"
        for path in map(self.settings.path, places):
            if path.startswith(prefix):
                self.train.hint(path.removeprefix(prefix))

    async def in_thread(self, work: Work, function: Callable[..., T], *arguments: object) -> T:
        """Cancelling leaves the thread behind, since one on a stalled mount cannot be stopped."""

        def run() -> T:
            self.running[run] = work, time.monotonic()
            try:
                return function(*arguments)
            finally:
                del self.running[run]

        limiter = self._limiters[mount_of(work.path)]
        return await to_thread.run_sync(run, abandon_on_cancel=True, limiter=limiter)

    async def keep_trying(self, work: Work, function: Callable[..., T], *arguments: object) -> T:
        """The same, but a full disk or the like is reported and waited out. A single run fails."""
        failures = 0
        try:
            while True:
                try:
                    return await self.in_thread(work, function, *arguments)
                except OSError as error:
                    problem = f"{work.name} is held up: {describe(error)}"
                if not self.is_live:
                    raise NbwatchError(problem)
                if self.board.report(str(work), problem):
                    self.log.error("will_retry", problem=problem)
                failures += 1
                await anyio.sleep(min(backoff_seconds(failures - 1), _MAX_BACKOFF_SECONDS))
        finally:
            if failures:
                self.board.report(str(work))

    async def let_threads_finish(self) -> None:
        """Briefly, so that an ordinary stop leaves nothing half done."""
        with anyio.move_on_after(_GRACE_SECONDS, shield=True):
            while self.running:
                await anyio.sleep(0.005)

    def _tree(self, scanner: Scanner) -> Tree:
        tree = Tree(scanner, self.settings.rescan_seconds, is_live=self.is_live)
        if not self.is_live:
            tree.hint()
        return tree
