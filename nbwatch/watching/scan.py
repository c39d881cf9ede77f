"""Walking a folder in the byte order of its paths, and comparing that with what is on record.

Both sides come in the same order, so a comparison needs no more memory than one folder's listing.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from nbwatch.fs.identity import Identity, Signature, identity_of
from nbwatch.fs.links import RefusedLinkError, real_path
from nbwatch.fs.mounts import is_within
from nbwatch.fs.paths import GONE, Paths
from nbwatch.settings.schema import Settings
from nbwatch.watching.litter import Filter, litter_filter

Record = TypeVar("Record")

MAX_DEPTH = 100


class Found(NamedTuple):
    """A regular file has a signature. With an error, nothing is known at or below `path`.

    With neither, it is something that is never opened: a link, a FIFO or a device.
    """

    path: str
    signature: Signature | None = None
    error: OSError | None = None


@dataclass(frozen=True)
class Scanner:
    """Paths start at `root`. Links, if followed, never lead into the `fenced` folders."""

    root: str
    is_litter: Filter = lambda _: False
    follow_links: bool = False
    fenced: tuple[str, ...] = ()

    def scan(self, paths: Paths, scope: str = "") -> Iterator[Found]:
        """What a scan of the whole folder would find at or below `scope`."""
        above = self.folders_above(paths, scope)
        return iter(()) if above is None else self._visit(paths, scope, above)

    def folders_above(self, paths: Paths, scope: str) -> tuple[Identity, ...] | None:
        """None if a scan of the whole folder would not come to `scope`."""
        names = scope.split("/") if scope else []
        if len(names) > MAX_DEPTH + 1 or any(map(self.is_litter, names)):
            return None
        above: list[Identity] = []
        with suppress(OSError):  # the visit meets the same error, and deals with it
            for depth in range(0 if self.follow_links else 1, len(names)):
                status = self.status(paths, "/".join(names[:depth]))
                if not stat.S_ISDIR(status.st_mode) or identity_of(status) in above:
                    return None
                above.append(identity_of(status))
        return tuple(above)

    def _visit(self, paths: Paths, path: str, above: tuple[Identity, ...]) -> Iterator[Found]:
        try:
            status = self.status(paths, path)
            if stat.S_ISREG(status.st_mode):
                yield Found(path, Signature.of(status))
            elif not stat.S_ISDIR(status.st_mode):
                yield Found(path)
            elif path.count("/") >= MAX_DEPTH:
                problem = f"folders are nested over {MAX_DEPTH} deep"
                raise OSError(errno.ELOOP, problem, self.whole(path))
            elif (identity := identity_of(status)) not in above:
                prefix, above = path and path + "/", (*above, identity)
                for name in self._names(paths, path):
                    yield from self._visit(paths, prefix + name, above)
        except _DanglingError as error:  # no absence: its target may come back
            yield Found(path, error=error)
        except GONE:
            return
        except OSError as error:
            is_refused = path and isinstance(error, RefusedLinkError)
            yield Found(path, error=None if is_refused else error)

    def status(self, paths: Paths, path: str, *, raise_if_refused: bool = False) -> os.stat_result:
        """That of a link itself, if it is not to be followed."""
        status = paths.status(whole := self.whole(path))
        if not stat.S_ISLNK(status.st_mode) or (path and not self.follow_links):
            return status
        try:
            target = paths.status(whole, follow=True)
        except GONE as error:
            raise _DanglingError(error.errno, error.strerror, whole) from None
        except RefusedLinkError:
            if raise_if_refused or not path:
                raise
            return status
        real = real_path(whole)
        overlaps = any(is_within(real, fence) or is_within(fence, real) for fence in self.fenced)
        if overlaps and (raise_if_refused or not path):
            raise RefusedLinkError(0, "it leads into another of the workspace's folders", whole)
        return status if overlaps or (path and is_within(self.root, real)) else target

    def _names(self, paths: Paths, path: str) -> list[str]:
        """In the byte order of the paths below them, for which a folder's name ends in a slash."""
        with paths.entries(self.whole(path)) as entries:
            found = [(entry.name, entry.is_file(follow_symlinks=False)) for entry in entries]
        keys = [
            name
            if is_file or not self._is_folder(paths, f"{path}/{name}".lstrip("/"))
            else f"{name}/"
            for name, is_file in found
            if not self.is_litter(name)
        ]
        keys.sort(key=None if all(map(str.isascii, keys)) else os.fsencode)
        return [key.removesuffix("/") for key in keys]

    def _is_folder(self, paths: Paths, path: str) -> bool:
        try:
            return stat.S_ISDIR(self.status(paths, path).st_mode)
        except OSError:
            return False

    def whole(self, path: str) -> str:
        return f"{self.root}/{path}" if path else self.root


class _DanglingError(OSError):
    pass


def inbox_scanner(settings: Settings) -> Scanner:
    """Anybody may drop things here, so no link in it is followed."""
    return replace(linked_scanner(settings, settings.inbox), follow_links=False)


def linked_scanner(settings: Settings, root: str) -> Scanner:
    """A label may be a link to another disk, but not a way into the workspace's other folders."""
    folders = {settings.train, settings.inbox, settings.sorted, settings.unsure, settings.state}
    return Scanner(root, litter_filter(settings.ignore), True, tuple(folders - {root}))


def compare(
    found: Iterable[Found], records: Iterable[Record], path_of: Callable[[Record], str]
) -> Iterator[tuple[Found | None, Record | None]]:
    """Pair files with their records. Records hidden by an error are passed over."""
    records = iter(records)
    record = next(records, None)
    hidden: list[str] = []

    def is_visible(record: Record) -> bool:
        return not any(not folder or is_within(path_of(record), folder) for folder in hidden)

    for file in found:
        if file.signature is None:
            if file.error:
                hidden.append(file.path)
            yield file, None
            continue
        while record is not None and _precedes(path_of(record), file.path):
            if is_visible(record):
                yield None, record
            record = next(records, None)
        if record is not None and path_of(record) == file.path:
            yield file, record
            record = next(records, None)
        else:
            yield file, None
    while record is not None:
        if is_visible(record):
            yield None, record
        record = next(records, None)


def _precedes(one: str, other: str) -> bool:
    return one != other and os.fsencode(one) < os.fsencode(other)
