"""How the flows stand, as one snapshot that each may read and wait on."""

from collections.abc import AsyncIterator, Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

import anyio

from nbwatch.training.pause import ModelState, Pause

T = TypeVar("T")

_NOTHING: Mapping[str, Any] = MappingProxyType({})


class Snapshot(NamedTuple):
    # From the examples flow.
    pause: Pause = Pause()
    model: ModelState = ModelState()
    has_learned: bool = False  # the tree as it was found at the start
    learned_until: float = 0  # edits whose events came by then are in the model
    examples: int = 0
    files_read: int = 0
    moves: int = 0  # of documents, that it has come across
    passwords: str = ""  # the version of the password file
    # From the arrivals flow.
    has_seen_inbox: bool = False
    waiting: int = 0
    waiting_files: Mapping[str, str] = _NOTHING  # the first few, and why
    rows: int = 0  # appended so far
    # From the daemon.
    is_catching_up: bool = False  # in a single run, arrivals wait for all that is to be learned
    last_entry: int = 0  # of history, to which commands add too
    unfinished: frozenset[str] = frozenset()  # journals that nobody is at work on
    # From anywhere: what is being retried, by who says so.
    problems: Mapping[str, tuple[str, ...]] = _NOTHING

    @property
    def may_file(self) -> bool:
        return not (self.pause.reason or self.is_catching_up)


class Board:
    def __init__(self) -> None:
        self.now = Snapshot()
        self._waiting: dict[anyio.Event, Callable[[Snapshot], object]] = {}

    def update(self, **fields: Any) -> None:
        """Wakes only those for whom it matters."""
        self.now = self.now._replace(**fields)
        for event, condition in self._waiting.items():
            if condition(self.now):
                event.set()

    def report(self, source: str, *problems: str) -> bool:
        """Replace what `source` has said is wrong. True if that is news."""
        is_news = self.now.problems.get(source, ()) != problems
        if is_news:
            self.update(problems={**self.now.problems, source: problems})
        return is_news

    async def until(self, condition: Callable[[Snapshot], object]) -> None:
        while not condition(self.now):
            self._waiting[event := anyio.Event()] = condition
            try:
                await event.wait()
            finally:
                del self._waiting[event]

    async def values(self, of: Callable[[Snapshot], T]) -> AsyncIterator[T]:
        """Yields some part of the snapshot now, and again whenever it has changed."""
        value = of(self.now)

        def has_changed(now: Snapshot) -> bool:
            return of(now) != value

        while True:
            yield value
            await self.until(has_changed)
            value = of(self.now)
