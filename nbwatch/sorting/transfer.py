"""Moving or copying one file so that, at every instant, a whole copy of it exists.

Nothing is overwritten. Across file systems the steps are: copy to a hidden name, sync, publish,
sync the folder, give the source a hidden name, check that it is still the same, delete it.
"""

import errno
import os
import shutil
import stat
from contextlib import suppress
from hashlib import file_digest
from io import FileIO
from typing import NamedTuple

from nbwatch.reading.files import ChangedError
from nbwatch.reading.identity import Signature, digest, holds, open_regular, signature_of
from nbwatch.service.linux import has_writer, rename_no_replace
from nbwatch.sorting.names import Names

# Another file system, or a source that may be read but not removed.
_TRY_A_COPY = (errno.EXDEV, errno.EACCES, errno.EPERM)


class Transfer(NamedTuple):
    source: str
    target: str
    signature: Signature
    digest: str
    keep_source: bool = False

    def hidden(self, beside: str, ending: str) -> str:
        tag = digest(os.fsencode(f"{self.source} {self.signature}"))
        return f"{os.path.dirname(beside)}/.nbwatch-{tag}.{ending}"


def place(transfer: Transfer) -> tuple[Signature, bool]:
    """Put the file at its target. On an error, nothing has changed.

    Returns its signature there, and whether that took a copy, which leaves the source in place.
    """
    if signature_of(transfer.source) != transfer.signature:
        raise ChangedError
    if transfer.keep_source:
        return _copy(transfer), True
    try:
        _rename(transfer.source, transfer.target)
    except OSError as error:
        if error.errno not in _TRY_A_COPY:
            raise
        return _copy(transfer), True
    arrived = Signature.of(os.lstat(transfer.target))
    if not arrived.same_bytes(transfer.signature):
        _put_back(transfer.target, transfer.source)
        raise ChangedError
    return arrived, False


def was_placed(transfer: Transfer) -> bool | None:
    """After a crash: clear away half-done work, and tell whether `place` had succeeded.

    None if neither the source nor the target is in sight.
    """
    with suppress(FileNotFoundError, NotADirectoryError):
        os.unlink(transfer.hidden(transfer.target, "copy"))
    at_target = signature_of(transfer.target)
    if at_target and at_target.size == 0 < transfer.signature.size:  # our placeholder
        os.unlink(transfer.target)
        at_target = None
    at_source = signature_of(transfer.source)
    if at_source == transfer.signature:
        return holds(transfer.target, transfer.digest)
    if at_source is None and at_target is None and not transfer.keep_source:
        return None
    return at_target is not None


def remove_source(transfer: Transfer) -> bool:
    """Delete the source if the target, by now durable, has the same bytes. Can be repeated.

    False if the source stays, because it has changed or may not be deleted.
    """
    taken = transfer.hidden(transfer.source, "taken")
    if (source := signature_of(transfer.source)) and source.inode == transfer.signature.inode:
        try:
            os.rename(transfer.source, taken)  # so that what is checked is what is deleted
        except OSError:  # a read-only inbox: the move ends as a copy
            return False
    if signature_of(taken) is None:
        return True
    with suppress(OSError):
        if _are_equal(taken, transfer.target) and not has_writer(taken):
            os.unlink(taken)
            return True
    _put_back(taken, transfer.source)
    return False


def make_folder(path: str) -> None:
    """Like `makedirs`, but each new folder is durable, and as usable as its parent."""
    if os.path.isdir(path):
        return
    parent = os.path.dirname(path)
    make_folder(parent)
    with suppress(FileExistsError):
        os.mkdir(path)
        _copy_access(os.stat(parent), path)
    sync_folder(parent)


def sync_folder(path: str) -> None:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.EOPNOTSUPP):  # some shares cannot
            raise
    finally:
        os.close(descriptor)


def _copy(transfer: Transfer) -> Signature:
    hidden = transfer.hidden(transfer.target, "copy")
    source = FileIO(open_regular(transfer.source)[0])
    try:
        with source, open(hidden, "xb", opener=lambda p, flags: os.open(p, flags, 0o600)) as copy:
            shutil.copyfileobj(source, copy, 2**20)
            copy.flush()
            status = os.fstat(source.fileno())
            if Signature.of(status) != transfer.signature or copy.tell() != status.st_size:
                raise ChangedError
            with suppress(OSError):
                os.utime(copy.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))
            _copy_access(status, copy.fileno())
            os.fsync(copy.fileno())
        _rename(hidden, transfer.target)
    except OSError:
        with suppress(OSError):
            os.unlink(hidden)
        raise
    return Signature.of(os.lstat(transfer.target))


def _are_equal(one: str, other: str) -> bool:
    """Byte for byte, since the digest of a very large file covers only its ends."""
    with FileIO(open_regular(one)[0]) as first, FileIO(open_regular(other)[0]) as second:
        return file_digest(first, "sha256").digest() == file_digest(second, "sha256").digest()


def _copy_access(original: os.stat_result, target: str | int) -> None:
    """Mode, group and owner, as far as the target and our rights allow."""
    mode = original.st_mode & (0o2777 if stat.S_ISDIR(original.st_mode) else 0o777)
    with suppress(OSError):  # else a folder keeps the setgid bit that it has inherited
        if os.stat(target).st_mode & 0o7777 != mode:
            os.chmod(target, mode)
    with suppress(OSError):
        os.chown(target, -1, original.st_gid)
    with suppress(OSError):
        os.chown(target, original.st_uid, -1)


def _rename(source: str, target: str) -> None:
    if rename_no_replace(source, target):
        return
    # Claim the name with an empty placeholder, which is ours to replace.
    os.close(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    try:
        os.rename(source, target)
    except OSError:
        if os.path.lexists(source) or not os.path.getsize(target):
            os.unlink(target)
        raise


def _put_back(path: str, original: str) -> None:
    while True:
        with suppress(FileExistsError):
            return _rename(path, Names().free(original))
