"""Moving or copying one file so that, at every instant, a whole copy of it exists.

Nothing is overwritten. Across file systems the steps are: copy to a hidden name, sync, publish,
sync the folder, give the source a hidden name, check that it is still the same, delete it.
"""

import errno
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from hashlib import file_digest
from io import FileIO
from typing import NamedTuple

from nbwatch.filing.names import Names
from nbwatch.fs import access
from nbwatch.fs.identity import ChangedError, Signature, digest
from nbwatch.fs.linux import Writer
from nbwatch.fs.paths import GONE, Paths, regular

# Another file system, or a source that may be read but not removed.
_TRY_A_COPY = (errno.EXDEV, errno.EACCES, errno.EPERM)


class Transfer(NamedTuple):
    source: str
    target: str
    signature: Signature
    digest: str
    keep_source: bool = False
    merge: bool = False  # a file with the same content is at the target, and counts as this one
    like: Sequence[str] = ()  # the folders that the target's last ones may be no more open than
    behind: Sequence[str] = ()  # the folders whose protection its own mode must take over

    def hidden(self, beside: str, ending: str) -> str:
        tag = digest(os.fsencode(f"{self.source} {self.signature}"))
        return f"{os.path.dirname(beside)}/.nbwatch-{tag}.{ending}"


class Source(Enum):
    """What has become of a transfer's source."""

    GONE = auto()
    STAYS = auto()  # it has changed, or may not be deleted
    KEPT = auto()  # under its hidden name, since somebody may still write to it


def mirrored(source: str, name: str) -> tuple[str, ...]:
    """The folders of `source` that a target which ends in the same `name` has too."""
    return tuple(source.rsplit("/", up)[0] for up in range(name.count("/"), 0, -1))


def place(paths: Paths, transfer: Transfer) -> tuple[Signature, bool]:
    """Put the file at its target. On an error, nothing has changed.

    Returns its signature there, and whether that took a copy, which leaves the source in place.
    """
    if paths.signature(transfer.source) != transfer.signature:
        raise ChangedError
    if transfer.keep_source:
        return _copy(paths, transfer), True
    try:
        paths.rename(transfer.source, transfer.target)
    except OSError as error:
        if error.errno not in _TRY_A_COPY:
            raise
        return _copy(paths, transfer), True
    try:
        arrived = Signature.of(paths.status(transfer.target))
    except GONE:  # somebody has moved it on already
        return transfer.signature, False
    if not arrived.same_bytes(transfer.signature):
        put_back(paths, transfer.target, transfer.source)
        raise ChangedError
    return arrived, False


def remove_source(paths: Paths, transfer: Transfer) -> Source:
    """Delete the source if the target, by now durable, has the same bytes. Can be repeated."""
    taken = transfer.hidden(transfer.source, "taken")
    if (source := paths.signature(transfer.source)) and source.inode == transfer.signature.inode:
        try:
            if (left := paths.signature(taken)) and not left.size:  # our placeholder
                paths.unlink(taken)
            paths.rename(transfer.source, taken)  # so that what is checked is what is deleted
        except OSError:  # a read-only inbox: the move ends as a copy
            return Source.STAYS
    if not paths.exists(taken):
        return Source.GONE
    with suppress(OSError):
        # In this order: whatever a writer adds before it closes the file is then compared.
        writer = paths.find_writer(taken)
        if writer is not Writer.SOME and _are_equal(paths, taken, transfer.target):
            if writer is Writer.UNKNOWN:
                return Source.KEPT
            paths.unlink(taken)
            return Source.GONE
    put_back(paths, taken, transfer.source)
    return Source.STAYS


def put_back(paths: Paths, path: str, original: str) -> None:
    while True:
        with suppress(FileExistsError):
            return paths.rename(path, Names(paths).free(original))


def _copy(paths: Paths, transfer: Transfer) -> Signature:
    hidden = transfer.hidden(transfer.target, "copy")
    behind = [access.guard_of(paths, folder) for folder in transfer.behind]
    try:
        with (
            FileIO(paths.open(transfer.source, os.O_RDONLY)) as source,
            open(paths.open(hidden, os.O_WRONLY | os.O_CREAT | os.O_EXCL), "wb") as copy,
        ):
            if regular(source.fileno(), transfer.source) != transfer.signature:
                raise ChangedError
            shutil.copyfileobj(source, copy, 2**20)
            copy.flush()
            status = os.fstat(source.fileno())
            if Signature.of(status) != transfer.signature or copy.tell() != status.st_size:
                raise ChangedError
            with suppress(OSError):
                os.utime(copy.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))
            access.copy_access(source.fileno(), copy.fileno(), behind)
            os.fsync(copy.fileno())
        paths.rename(hidden, transfer.target)
    except OSError:
        with suppress(OSError):
            paths.unlink(hidden)
        raise
    return paths.signature(transfer.target) or transfer.signature


def _are_equal(paths: Paths, one: str, other: str) -> bool:
    """Byte for byte, since the digest of a very large file covers only its ends."""

    def whole_digest(path: str) -> bytes:
        with FileIO(paths.open(path, os.O_RDONLY)) as file:
            regular(file.fileno(), path)
            return file_digest(file, "sha256").digest()

    return whole_digest(one) == whole_digest(other)
