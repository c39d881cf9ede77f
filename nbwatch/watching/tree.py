"""A watched folder's to-do list: the parts of it that must be looked at again, and when."""

import time
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import Literal

import anyio

from nbwatch.fs.paths import Paths
from nbwatch.watching.scan import Found, Scanner

Mode = Literal["events", "scans", "once"]

_MAX_HINTS = 50_000
_POLL_SECONDS = 2
_POLL_SHARE = 10  # a slow share is scanned for at most a tenth of the time


class Hint(Enum):
    """What events have said of a path."""

    NOTHING = auto()
    APPEARED = auto()  # and no more than that
    REMOVED = auto()  # and no more than that
    CHANGED = auto()

    def after(self, earlier: "Hint | None") -> "Hint":
        if earlier in (None, Hint.NOTHING, self):
            return self
        return earlier if earlier and self is Hint.NOTHING else Hint.CHANGED


Hints = dict[str, Hint]


class Tree:
    """For the event loop, but for `scan`. One task takes the hints."""

    def __init__(self, scanner: Scanner, rescan_seconds: float, *, is_live: bool) -> None:
        self.scanner = scanner
        self.mode: Mode = "once"
        self.is_live = is_live  # whether more hints may come
        self.last_event = 0.0
        self.files = 0  # at its last whole scan
        self.poll_seconds = min(_POLL_SECONDS, rescan_seconds)
        self._rescan_seconds = rescan_seconds
        self._scan_seconds = 0.0
        self._hints: Hints = {}
        self._later: dict[str, float] = {}
        self.own_moves: set[str] = set()
        self._woken: anyio.Event | None = None

    def announce(self, events: Mapping[str, Hint]) -> None:
        for path, hint in events.items():
            self._hints[path] = hint.after(self._hints.get(path))
        if len(self._hints) > _MAX_HINTS:
            self._hints = {"": Hint.NOTHING}
        self.last_event = time.monotonic()
        self.wake()

    def hint(self, path: str = "", *, after_seconds: float = 0) -> None:
        """Look again at a path, or at the whole tree."""
        if after_seconds:
            due = time.monotonic() + after_seconds
            self._later[path] = min(self._later.get(path, due), due)
        else:
            self._hints.setdefault(path, Hint.NOTHING)
        self.wake()

    def expect(self, paths: Iterable[str]) -> None:
        """nbwatch is about to put files at these absolute paths, so their appearing is no news."""
        if self.mode == "events":
            self.own_moves.update(self._below(paths))

    def unexpect(self, paths: Iterable[str]) -> None:
        self.own_moves.difference_update(self._below(paths))

    def _below(self, paths: Iterable[str]) -> Iterator[str]:
        prefix = f"{self.scanner.root}/"
        return (path[len(prefix) :] for path in paths if path.startswith(prefix))

    def wake(self) -> None:
        """Have `changes` ask its questions again."""
        if self._woken:
            self._woken.set()

    async def changes(
        self,
        due: Callable[[], float | None] = lambda: None,
        is_busy: Callable[[], bool] = lambda: False,
    ) -> AsyncIterator[None]:
        """Yields whenever there is something to `take`, or the time that is `due` has come.

        Where the tree is not live, it ends once there are no hints and its taker is not busy.
        """
        while True:
            self._woken = anyio.Event()
            if self.mode == "scans":
                self._later.setdefault("", time.monotonic() + self.poll_seconds)
            times = [when for when in (due(), *self._later.values()) if when is not None]
            wait = min(times) - time.monotonic() if times else None
            if self._hints or (wait is not None and wait <= 0):
                yield
            elif self.is_live or is_busy():
                with anyio.move_on_after(wait):
                    await self._woken.wait()
            else:
                return

    def take(self) -> Hints:
        now, hints, self._hints = time.monotonic(), self._hints, {}
        for path in [path for path, due in self._later.items() if due <= now]:
            del self._later[path]
            hints.setdefault(path, Hint.NOTHING)
        echoes = self.own_moves.intersection(hints)
        self.own_moves = set() if "" in hints else self.own_moves - echoes
        for path in [path for path in echoes if hints[path] is Hint.APPEARED]:
            del hints[path]
        return hints

    def scan(self, paths: Paths, scope: str) -> Iterator[Found]:
        return self.scanner.scan(paths, scope) if scope else self._measured_scan(paths)

    def _measured_scan(self, paths: Paths) -> Iterator[Found]:
        started, files = time.monotonic(), 0
        for files, found in enumerate(self.scanner.scan(paths), 1):  # noqa: B007
            yield found
        # One long scan may only have met a stall.
        before, self._scan_seconds = self._scan_seconds, time.monotonic() - started
        seconds = _POLL_SHARE * min(before, self._scan_seconds)
        self.files = files
        self.poll_seconds = min(max(_POLL_SECONDS, seconds), self._rescan_seconds)


def outermost(paths: Collection[str]) -> list[str]:
    """The paths that no other one contains."""

    def is_covered(path: str) -> bool:
        while path:
            if (path := path.rpartition("/")[0]) in paths:
                return True
        return False

    return sorted(path for path in paths if not is_covered(path))
