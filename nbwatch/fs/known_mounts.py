"""The mounts that the workspace's folders have been seen on. One that has gone is no empty folder.

A bare mount point would take files, and hide them once the mount is back.
"""

import errno
import json
from contextlib import suppress

from nbwatch.fs import mounts
from nbwatch.fs.identity import Identity
from nbwatch.fs.private import PrivateFolder

_FILE = "mounts.json"
_GONE = "it was a mount, and is not mounted; mount it, or say `nbwatch dismiss mounts`"


class KnownMounts:
    def __init__(self, state: PrivateFolder) -> None:
        self._state = state
        self._known = self._load()

    def add(self, point: str, root: Identity) -> None:
        """Without the mount that holds the state there is no workspace, so that needs no note."""
        if self._known.get(point) != root and not mounts.is_within(self._state.path, point):
            with suppress(OSError), self._state.lock("mounts"):  # else it is tried again next time
                self._save(self._load() | {point: root})

    def check(self, path: str, found: Identity | None) -> None:
        """Raises if `path` should be a mount point, or is missing and should lead to one."""
        if self._bare(path, found):
            self._known = self._load()  # a command may have dismissed it
            if point := self._bare(path, found):
                raise OSError(errno.ENODEV, _GONE, point)

    def forget_unmounted(self) -> list[str]:
        with self._state.lock("mounts"):
            known, table = self._load(), mounts.mount_table()
            self._save({point: root for point, root in known.items() if point in table})
        return sorted(known.keys() - table.keys())

    def _bare(self, path: str, found: Identity | None) -> str | None:
        """The same folder may be a mount point inside a sandbox, and a plain folder outside."""
        points = [path] if found else [p for p in self._known if mounts.is_within(p, path)]
        for point in points:
            if self._known.get(point, found) != found and point not in mounts.mount_table():
                return point
        return None

    def _load(self) -> dict[str, Identity]:
        with suppress(ValueError):
            stored = json.loads(self._state.read(_FILE) or "{}")
            return {point: (device, inode) for point, (device, inode) in stored.items()}
        return {}

    def _save(self, known: dict[str, Identity]) -> None:
        self._state.write(_FILE, json.dumps(known).encode())
        self._known = known
