"""Walking a folder in the byte order of its paths, and comparing that with what is on record.

Both sides come in the same order, so a comparison needs no more memory than one folder's listing.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from nbwatch.reading.identity import Signature
from nbwatch.service.mounts import is_within
from nbwatch.watching.litter import Filter

Record = TypeVar("Record")

_MAX_DEPTH = 100
_GONE = (FileNotFoundError, NotADirectoryError)


class Found(NamedTuple):
    """A regular file has a signature. With an error, nothing is known at or below `path`.

    With neither, it is something that is never opened: a link, a FIFO or a device.
    """

    path: str
    signature: Signature | None = None
    error: OSError | None = None


@dataclass(frozen=True)
class Folder:
    """Paths start at `root`. Links, if followed, never lead into the `fenced` folders."""

    root: str
    is_litter: Filter = lambda _: False
    follow_links: bool = False
    fenced: tuple[str, ...] = ()

    def scan(self, scope: str = "") -> Iterator[Found]:
        """What a scan of the whole folder would find at or below `scope`."""
        names = scope.split("/") if scope else []
        if len(names) > _MAX_DEPTH + 1 or any(map(self.is_litter, names)):
            return iter(())
        above: list[tuple[int, int]] = []
        with suppress(OSError):  # the visit meets the same error, and deals with it
            for depth in range(0 if self.follow_links else 1, len(names)):
                status = self._status("/".join([self.root, *names[:depth]]))
                if not stat.S_ISDIR(status.st_mode) or (status.st_dev, status.st_ino) in above:
                    return iter(())
                above.append((status.st_dev, status.st_ino))
        return self._visit(scope, tuple(above))

    def _visit(self, path: str, above: tuple[tuple[int, int], ...]) -> Iterator[Found]:
        full = f"{self.root}/{path}"
        try:
            status = self._status(full)
            if stat.S_ISREG(status.st_mode):
                yield Found(path, Signature.of(status))
            elif not stat.S_ISDIR(status.st_mode):
                yield Found(path)
            elif path.count("/") >= _MAX_DEPTH:
                raise OSError(errno.ELOOP, f"folders are nested over {_MAX_DEPTH} deep", full)
            elif (identity := (status.st_dev, status.st_ino)) not in above:
                prefix, above = path and path + "/", (*above, identity)
                for name in self._names(full):
                    yield from self._visit(prefix + name, above)
        except OSError as error:
            # A dangling link is an error, not an absence: its target may come back.
            if not isinstance(error, _GONE) or os.path.islink(full):
                yield Found(path, error=error)

    def _status(self, path: str) -> os.stat_result:
        status = os.lstat(path)
        return os.stat(path) if stat.S_ISLNK(status.st_mode) and self._may_follow(path) else status

    def _names(self, folder: str) -> list[str]:
        try:
            with os.scandir(os.fsencode(folder)) as entries:
                keys = sorted(e.name + b"/" if _is_folder(e) else e.name for e in entries)
        except _GONE:
            return []
        names = os.fsdecode(b"\0".join(keys).replace(b"/", b"")).split("\0") if keys else []
        return [name for name in names if not self.is_litter(name)]

    def _may_follow(self, link: str) -> bool:
        if not self.follow_links or link == self.root:
            return link == self.root
        real = os.path.realpath(link)
        overlaps = any(is_within(real, fence) or is_within(fence, real) for fence in self.fenced)
        return not overlaps and not is_within(self.root, real)


def _is_folder(entry: os.DirEntry[bytes]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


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
