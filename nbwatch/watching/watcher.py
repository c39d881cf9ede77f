"""Turns watchfiles' events into hints for the trees.

A watcher can go blind without a word: its queue overflows, a root is replaced, a linked folder is
added. So it is replaced whenever that may have happened, and at each safety scan, and every new
watcher starts with a scan of everything. Trees that cannot be watched are polled.
"""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from watchfiles import Change
from watchfiles._rust_notify import RustNotify

from nbwatch.service.logs import Log
from nbwatch.service.mounts import is_local, is_within
from nbwatch.watching.tree import Tree

Events = set[tuple[int, str]]

_ADDED = int(Change.added)
_STEP_MS = 5  # an event takes one or two steps to arrive, and each step costs idle CPU
_DEBOUNCE_MS = 1
_PROBE_MS = 30
_TICK_SECONDS = 0.5
_FLOOD_EVENTS = 500  # in one tick
_MAX_FLOOD_SECONDS = 10
_RETRY_SECONDS = 60


class Watcher:
    def __init__(self, trees: Sequence[Tree], rescan_seconds: float, log: Log) -> None:
        self._trees = trees
        self._rescan_seconds = rescan_seconds
        self._log = log
        self._stop = threading.Event()
        self._suspect = False  # the last watcher died, so the next must prove itself first
        self._reasons: dict[str, str] = {}

    def stop(self) -> None:
        self._stop.set()

    def run(self) -> None:
        """Blocks until `stop`."""
        while not self._stop.is_set():
            try:
                self._watch()
                self._suspect = False
            except (OSError, RuntimeError) as error:  # a name that is not UTF-8 is enough
                self._log.debug("watcher_replaced", cause=str(error))
                self._suspect = True
                self._stop.wait(_PROBE_MS / 1000)

    def _watch(self) -> None:
        roots = {tree.folder.root for tree in self._trees}
        local = {root: _identity(root) for root in roots if _sends_events(root)}
        reasons = dict.fromkeys(roots - local.keys(), "it is on a network or FUSE mount")
        reasons |= {root: "" for root in local if local[root] is None}  # it does not exist
        lifetime = self._rescan_seconds
        try:
            events = self._arm(roots - reasons.keys())
        except (OSError, RuntimeError):
            lifetime = min(lifetime, _RETRY_SECONDS)
            events = self._arm_what_can_be(roots, reasons)
        self._set_modes(reasons)
        self._follow(events, local, time.monotonic() + lifetime)

    def _follow(self, events: Iterator[Events], roots: dict[str, object], end: float) -> None:
        next_tick, recent, flooded = 0.0, 0, False
        for batch in events:
            now = time.monotonic()
            recent += len(batch)
            if batch and not self._deliver(batch):
                return
            if now >= next_tick:
                if recent >= _FLOOD_EVENTS and not flooded:
                    flooded, end = True, min(end, now + _MAX_FLOOD_SECONDS)
                replaced = any(_identity(root) != was for root, was in roots.items())
                if replaced or (flooded and not recent):
                    return
                next_tick, recent = now + _TICK_SECONDS, 0
            if now >= end:
                return

    def _deliver(self, batch: Events) -> bool:
        """False if the watcher no longer covers everything."""
        by_folder = _by_folder(batch)
        covered = {path for _, path in batch}.isdisjoint(tree.folder.root for tree in self._trees)
        for tree in self._trees:
            root = tree.folder.root
            hints: dict[str, bool] = {}
            for folder, names in by_folder.items():
                if is_within(folder, root):
                    prefix = f"{folder}/"[len(root) + 1 :]
                    hints |= {prefix + name: appeared for name, appeared in names.items()}
            if hints:
                tree.announce(hints)
            if tree.folder.follow_links:
                covered &= not any(os.path.islink(f"{root}/{n}") for n in by_folder.get(root, ()))
        return covered

    def _arm(self, roots: set[str]) -> Iterator[Events]:
        if not roots:
            return iter(lambda: None if self._stop.wait(_TICK_SECONDS) else set(), None)
        # Unlike the `watch` generator, its backend is armed as soon as it has been made.
        backend = RustNotify([*roots], False, False, 0, True, False)
        if self._suspect:
            backend.watch(_PROBE_MS, _STEP_MS, _PROBE_MS, None)
        return self._events(backend)

    def _events(self, backend: RustNotify) -> Iterator[Events]:
        with backend:
            while not self._stop.is_set():
                batch = backend.watch(_DEBOUNCE_MS, _STEP_MS, int(_TICK_SECONDS * 1000), self._stop)
                yield batch if isinstance(batch, set) else set()

    def _arm_what_can_be(self, roots: set[str], reasons: dict[str, str]) -> Iterator[Events]:
        for root in roots - reasons.keys():
            try:
                self._arm({root})
            except (OSError, RuntimeError) as error:
                reasons[root] = str(error)
        try:
            return self._arm(roots - reasons.keys())
        except (OSError, RuntimeError) as error:  # the watch limit allows each, but not all
            reasons |= dict.fromkeys(roots - reasons.keys(), str(error))
            return self._arm(set())

    def _set_modes(self, reasons: dict[str, str]) -> None:
        for root in filter(reasons.get, reasons.keys() - self._reasons.keys()):
            self._log.warning("scanning_instead_of_watching", folder=root, reason=reasons[root])
        self._reasons = reasons
        for tree in self._trees:
            tree.mode = "scans" if tree.folder.root in reasons else "events"
            tree.hint()


def _by_folder(batch: Events) -> dict[str, dict[str, bool]]:
    """For each name in each folder, whether it only appeared."""
    folders: dict[str, dict[str, bool]] = {}
    for change, path in batch:
        folder, _, name = path.rpartition("/")
        names = folders.setdefault(folder, {})
        names[name] = change == _ADDED and names.get(name, True)
    # A folder that is also reached by a link reports under just one of its names.
    return {os.path.realpath(folder): names for folder, names in folders.items()} | folders


def _sends_events(root: str) -> bool:
    if not is_local(root):
        return False
    with suppress(OSError), os.scandir(root) as entries:
        links = [os.path.join(root, os.readlink(e.path)) for e in entries if e.is_symlink()]
        return all(is_local(os.path.normpath(link)) for link in links if link != "/")
    return True


def _identity(root: str) -> object:
    try:
        status = os.stat(root)
    except OSError:
        return None
    return status.st_dev, status.st_ino
