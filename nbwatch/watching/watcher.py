"""Turns watchfiles' events into hints for the trees.

watchfiles would follow every link, so it is given each folder by name instead. When the folders
change, a new watch is started before the old one is stopped. A tree that it cannot watch is polled.
"""

import asyncio
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

import anyio
from anyio import to_thread
from anyio.abc import TaskGroup, TaskStatus
from watchfiles import Change, awatch

from nbwatch.errors import describe
from nbwatch.fs.links import mount_behind
from nbwatch.fs.mounts import is_local, mount_table
from nbwatch.fs.paths import Paths
from nbwatch.service.logs import Log
from nbwatch.watching.outline import Outline, outline
from nbwatch.watching.tree import Hint, Hints, Tree, outermost

T = TypeVar("T")
Places = dict[str, list[tuple[Tree, str]]]
"""For each watched real path, the trees that have it and the prefix of its files there."""

_VANISHED = (FileNotFoundError, PermissionError)  # since it was listed
_HINTS = {Change.added: Hint.APPEARED, Change.deleted: Hint.REMOVED, Change.modified: Hint.CHANGED}
# An event takes one or two steps to arrive, and each step costs CPU. So they are short only for a
# while after an event, unless there are so many folders that changing over would take long.
_BUSY_STEP_MS, _IDLE_STEP_MS, _STEADY_STEP_MS = 1, 50, 10
_BUSY_SECONDS = 4
_FOLDERS_TO_CHANGE_OVER = 1000
_DEBOUNCE_MS = 1
_OVERLAP_SECONDS = 0.1
_TICK_SECONDS = 3
_LULL_SECONDS, _MAX_LULL_WAIT_SECONDS = 2, 10
_FILES_PER_EVENT = 50  # that may be scanned, in case another event was lost
_RETRY_SECONDS = 60
_ON_A_SHARE = "it is on a network or FUSE mount"


class Watcher:
    def __init__(
        self,
        trees: Sequence[Tree],
        open_paths: Callable[[], Paths],
        rescan_seconds: float,
        log: Log,
    ) -> None:
        self._trees = trees
        self._open_paths = open_paths
        self._rescan_seconds = rescan_seconds
        self._log = log
        self._folders: dict[Tree, dict[str, str]] = {}  # of the watched trees, as in an outline
        self._polled: dict[Tree, str] = {}  # the others, and why
        self._touched: dict[Tree, Hints] = {}  # by events, since the folders were last updated
        self._unchecked = dict.fromkeys(trees, 0)  # events in all, since each was scanned whole
        self._stop = asyncio.Event()
        self._news = anyio.Event()
        self._failure: Exception | None = None
        self._step_ms = 0

    async def run(self) -> None:
        """Runs until it is cancelled."""
        async with anyio.create_task_group() as watches:
            try:
                while True:
                    setting = await _in_thread(self._setting)
                    await self._survey(watches, self._trees)
                    await self._follow(watches, setting)
            finally:
                self._stop.set()

    async def _follow(self, watches: TaskGroup, setting: object) -> None:
        """Returns when the watch may have gone blind, or a safety scan is due."""
        may_recover = set(self._polled.values()) - {"", _ON_A_SHARE}
        now = next_tick = time.monotonic()
        end = now + (
            min(self._rescan_seconds, _RETRY_SECONDS) if may_recover else self._rescan_seconds
        )
        first_event = None
        while not self._failure and now < end:
            with anyio.move_on_after(
                min(_LULL_SECONDS if first_event else _TICK_SECONDS, end - now)
            ):
                await self._news.wait()
            self._news, now = anyio.Event(), time.monotonic()
            if self._touched:
                first_event = first_event or now
                await self._update_folders(watches)
            if not self._failure and self._step_ms != self._fitting_step_ms():
                await self._watch_anew(watches)
            lull = now - max(tree.last_event for tree in self._trees)
            if first_event and (
                lull >= _LULL_SECONDS or now - first_event > _MAX_LULL_WAIT_SECONDS
            ):
                first_event = None
                await self._double_check(watches)
            if now >= next_tick:
                next_tick = now + _TICK_SECONDS
                if await _in_thread(self._setting) != setting:
                    return
        await anyio.sleep(_OVERLAP_SECONDS if self._failure else 0)

    async def _double_check(self, watches: TaskGroup) -> None:
        """Events are lost when the queue overflows, or just as others are handed over.

        So a tree is scanned after a run of them, if that costs little beside their number.
        """
        cheap = [t for t in self._folders if t.files <= _FILES_PER_EVENT * self._unchecked[t]]
        if cheap:
            await self._survey(watches, cheap)

    async def _survey(self, watches: TaskGroup, trees: Sequence[Tree]) -> None:
        """Watch these trees' folders as they are now, and then have them scanned."""
        before, was_polled = dict(self._folders), dict(self._polled)
        for tree in trees:
            self._polled.pop(tree, None)
            self._folders[tree] = {}
            self._add(tree, await _in_thread(self._outline, tree, [""]))
        if trees is self._trees or self._folders != before:
            await self._watch_anew(watches)
        for tree in trees:
            self._unchecked[tree] = 0
            tree.hint()
        self._set_modes(was_polled)

    async def _update_folders(self, watches: TaskGroup) -> None:
        """Follow folders that have come or gone. It waits a little, to take a burst in one go."""
        await anyio.sleep(_OVERLAP_SECONDS)
        touched, self._touched = self._touched, {}
        was_polled, new = dict(self._polled), {}
        for tree, hints in touched.items():
            known = self._folders.get(tree, {})
            stale = [path for path in hints if path in known]
            scopes = {path for path, hint in hints.items() if hint is not Hint.REMOVED}
            scopes -= tree.own_moves
            if not (known and (scopes or stale)):
                continue
            found = await _in_thread(self._outline, tree, outermost(scopes.union(stale)))
            if stale or found.folders or found.shares:
                self._folders[tree] = _without(known, stale)
                self._add(tree, found, is_whole="" in stale)
                new[tree] = [*found.folders, *found.shares]
        if new:
            await self._watch_anew(watches)
            for tree, folders in new.items():  # files made in them so far gave no event
                for folder in folders:
                    tree.hint(folder)
            self._set_modes(was_polled)

    def _add(self, tree: Tree, found: Outline, *, is_whole: bool = True) -> None:
        self._folders[tree] |= found.folders
        if found.shares:
            self._poll(tree, _ON_A_SHARE)
        elif not all(_is_unicode(path) for path in found.folders.values()):
            self._poll(tree, "it holds a folder whose name is not UTF-8")
        elif is_whole and "" not in found.folders:
            self._poll(tree, "")  # it is missing, which others report

    def _poll(self, tree: Tree, reason: str) -> None:
        del self._folders[tree]
        self._polled[tree] = reason

    async def _watch_anew(self, watches: TaskGroup) -> None:
        """If the watch limit does not allow all trees, the largest are polled."""
        old, self._stop, self._failure = self._stop, asyncio.Event(), None
        self._step_ms = self._fitting_step_ms()
        try:
            while self._folders:
                places: Places = {}
                for tree, folders in self._folders.items():
                    for path, real in folders.items():
                        places.setdefault(real, []).append((tree, path and f"{path}/"))
                await watches.start(self._watch, self._stop, places)
                if not isinstance(self._failure, OSError) or isinstance(self._failure, _VANISHED):
                    break
                largest = max(self._folders, key=lambda tree: len(self._folders[tree]))
                self._poll(largest, describe(self._failure))
                self._failure = None
        finally:
            watches.start_soon(_stop_soon, old)

    async def _watch(
        self,
        stop: asyncio.Event,
        places: Places,
        task_status: TaskStatus[None],
    ) -> None:
        """`awatch` is armed or has failed before it first waits, so before our starter goes on."""
        task_status.started()
        try:
            async for events in awatch(
                *places,
                recursive=False,
                watch_filter=None,
                debounce=_DEBOUNCE_MS,
                step=self._step_ms,
                stop_event=stop,
                force_polling=False,
                ignore_permission_denied=False,
            ):
                self._announce(events, places)
        except* (OSError, RuntimeError) as errors:  # a name that is not UTF-8 is enough
            self._failure = errors.exceptions[0]
            self._log.debug("watch_ended", cause=str(self._failure))
            self._news.set()

    def _fitting_step_ms(self) -> int:
        if sum(map(len, self._folders.values())) > _FOLDERS_TO_CHANGE_OVER:
            return _STEADY_STEP_MS
        is_busy = time.monotonic() - max(tree.last_event for tree in self._trees) < _BUSY_SECONDS
        return _BUSY_STEP_MS if is_busy else _IDLE_STEP_MS

    def _announce(self, events: set[tuple[Change, str]], places: Places) -> None:
        by_tree: dict[Tree, Hints] = {}
        for change, real in events:
            folder, _, name = real.rpartition("/")
            within = [(tree, prefix + name) for tree, prefix in places.get(folder, ())]
            itself = [(tree, prefix[:-1]) for tree, prefix in places.get(real, ())]
            for tree, path in within + itself:
                hints = by_tree.setdefault(tree, {})
                hints[path] = _HINTS[change].after(hints.get(path))
        for tree, hints in by_tree.items():
            tree.announce(hints)
            self._touched.setdefault(tree, {}).update(hints)
        for tree in self._unchecked:
            self._unchecked[tree] += len(events)
        self._news.set()

    def _set_modes(self, was_polled: Mapping[Tree, str]) -> None:
        for tree in self._trees:
            if (reason := self._polled.get(tree)) and tree not in was_polled:
                root = tree.scanner.root
                self._log.warning("scanning_instead_of_watching", folder=root, reason=reason)
            tree.mode = "scans" if tree in self._polled else "events"
            tree.wake()

    def _outline(self, tree: Tree, scopes: Iterable[str]) -> Outline:
        with self._open_paths() as paths:
            return outline(paths, tree.scanner, scopes)

    def _setting(self) -> object:
        """Changes when a mount or a root does, of which no event need tell."""
        roots = []
        for root in (tree.scanner.root for tree in self._trees):
            with suppress(OSError):
                status = os.stat(root) if is_local(mount_behind(root)) else None
                roots.append((root, status and (status.st_dev, status.st_ino)))
        return roots, mount_table()


async def _stop_soon(stop: asyncio.Event) -> None:
    """Let a watch hand over the events that came before its successor was armed."""
    try:
        await anyio.sleep(_OVERLAP_SECONDS)
    finally:
        stop.set()


def _without(folders: dict[str, str], gone: list[str]) -> dict[str, str]:
    prefixes = tuple(path and f"{path}/" for path in gone)
    return {path: real for path, real in folders.items() if not f"{path}/".startswith(prefixes)}


def _is_unicode(path: str) -> bool:
    return path.isascii() or not any("\udc80" <= character <= "\udcff" for character in path)


async def _in_thread(function: Callable[..., T], *arguments: object) -> T:
    return await to_thread.run_sync(function, *arguments, abandon_on_cancel=True)
