"""A watched folder's to-do list: the parts of it that must be looked at again, and when."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from math import inf
from typing import Literal

from nbwatch.watching.scan import Folder, Found

Mode = Literal["events", "scans", "once"]

_MAX_HINTS = 50_000
_POLL_SECONDS = 2
_POLL_SHARE = 10  # a slow share is scanned for at most a tenth of the time
_DOUBLE_CHECK_SHARE = 50
_NEW_FOLDER_SECONDS = 1


class Tree:
    """Any thread may give hints. One thread takes them, and is woken by `wake`."""

    def __init__(self, folder: Folder, wake: Callable[[], None], rescan_seconds: float) -> None:
        self.folder = folder
        self.mode: Mode = "once"
        self.last_event = -inf
        self._wake = wake
        self._rescan_seconds = rescan_seconds
        self._lock = threading.Lock()
        self._hints: dict[str, bool] = {}
        self._later: dict[str, float] = {}
        self._next_poll = self._scan_seconds = 0.0

    def announce(self, events: dict[str, bool]) -> None:
        """Live events: each path, and whether it only appeared, with no write seen."""
        with self._lock:
            for path, appeared in events.items():
                self._hints[path] = appeared and self._hints.get(path, True)
            if len(self._hints) > _MAX_HINTS:
                self._hints = {"": False}
            self.last_event = time.monotonic()
        self._wake()

    def hint(self, path: str = "") -> None:
        """Look again at a path, or at the whole tree."""
        with self._lock:
            self._hints.setdefault(path, False)
        self._wake()

    def hint_later(self, path: str, seconds: float) -> None:
        """For the taking thread only."""
        self._later[path] = min(self._later.get(path, inf), time.monotonic() + seconds)

    @property
    def has_hints(self) -> bool:
        return bool(self._hints)

    def pause(self) -> float:
        """Seconds until there is something to take, unless a hint comes first."""
        poll = self._next_poll if self.mode == "scans" else inf
        return 0 if self._hints else min([poll, *self._later.values()]) - time.monotonic()

    def take(self) -> dict[str, bool]:
        now = time.monotonic()
        with self._lock:
            hints, self._hints = self._hints, {}
        had_events = bool(hints) and self.mode == "events"
        for path in [path for path, due in self._later.items() if due <= now]:
            del self._later[path]
            hints.setdefault(path, False)
        if self.mode == "scans" and now >= self._next_poll:
            hints.setdefault("", False)
        if "" in hints:
            self._later.pop("", None)
        elif had_events:
            self._double_check()
        return hints

    def _double_check(self) -> None:
        """watchfiles drops an event that comes just as it hands others over, so scan soon after.

        Where a scan is slow, it waits for a lull.
        """
        seconds = _DOUBLE_CHECK_SHARE * self._scan_seconds
        if seconds > _POLL_SECONDS:
            self._later.pop("", None)
        self.hint_later("", max(seconds, _POLL_SECONDS))

    def scan(self, scope: str) -> Iterator[Found]:
        return self.folder.scan(scope) if scope else self._timed_scan()

    def _timed_scan(self) -> Iterator[Found]:
        started = time.monotonic()
        yield from self.folder.scan()
        ended = time.monotonic()
        self._scan_seconds = ended - started
        interval = max(_POLL_SECONDS, _POLL_SHARE * self._scan_seconds)
        self._next_poll = ended + min(interval, self._rescan_seconds)

    def recheck_if_folder(self, path: str) -> None:
        """Files made in a new folder before the watcher has reached it give no event."""
        if os.path.isdir(f"{self.folder.root}/{path}"):
            self.hint_later(path, _NEW_FOLDER_SECONDS)


def outermost(paths: dict[str, bool]) -> list[str]:
    """The paths that no other one contains."""

    def is_covered(path: str) -> bool:
        while path:
            if (path := path.rpartition("/")[0]) in paths:
                return True
        return False

    return sorted(path for path in paths if not is_covered(path))
