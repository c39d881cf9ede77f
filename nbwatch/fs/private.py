"""A folder that is nbwatch's alone, used through its descriptor: the state, and its OCR cache."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self
from weakref import finalize

from nbwatch.fs.identity import Identity, identity_of
from nbwatch.fs.paths import Paths


class PrivateFolder:
    """No link in it is followed, and what root makes in it belongs to the folder's owner."""

    def __init__(self, path: str, descriptor: int) -> None:
        self.path = path
        self.descriptor = descriptor
        finalize(self, os.close, descriptor)  # a thread that is stuck may use it long after us
        self.status = os.fstat(descriptor)
        self.identity = identity_of(self.status)

    @classmethod
    def at(cls, path: str, expected: Identity | None = None) -> Self:
        with Paths() as paths:
            folder = cls(path, paths.open(f"{path}/.", os.O_RDONLY))
        if expected not in (None, folder.identity):
            raise OSError(errno.ESTALE, "it has been replaced", path)
        return folder

    def subfolder(self, name: str) -> "PrivateFolder":
        with suppress(FileExistsError):
            os.mkdir(name, 0o700, dir_fd=self.descriptor)
        return PrivateFolder(f"{self.path}/{name}", self.open(name, os.O_RDONLY | os.O_DIRECTORY))

    def identity_of(self, name: str) -> Identity | None:
        try:
            return identity_of(os.stat(name, dir_fd=self.descriptor, follow_symlinks=False))
        except FileNotFoundError:
            return None

    def open(self, name: str, flags: int) -> int:
        try:
            flags |= os.O_NOFOLLOW | os.O_NONBLOCK
            descriptor = os.open(name, flags, 0o600, dir_fd=self.descriptor)
        except OSError as error:
            raise OSError(error.errno, error.strerror, f"{self.path}/{name}") from None
        if os.geteuid() == 0 != self.status.st_uid and flags & (os.O_CREAT | os.O_DIRECTORY):
            made = os.fstat(descriptor)
            if made.st_uid == 0 and (flags & os.O_DIRECTORY or not made.st_size):
                with suppress(OSError):
                    os.chown(descriptor, self.status.st_uid, self.status.st_gid)
        return descriptor

    def read(self, name: str) -> bytes | None:
        if not os.access(name, os.F_OK, dir_fd=self.descriptor):  # far cheaper than an exception
            return None
        with suppress(FileNotFoundError), open(self.open(name, os.O_RDONLY), "rb") as file:
            return file.read()
        return None

    def write(self, name: str, content: bytes, *, durably: bool = True) -> None:
        """Readers see the old content or the new. One writer at a time."""
        self.remove(new := f"{name}.new")
        with open(self.open(new, os.O_WRONLY | os.O_CREAT | os.O_EXCL), "wb") as file:
            file.write(content)
            file.flush()
            if durably:
                os.fsync(file.fileno())
        self.rename(new, name)

    def rename(self, old: str, new: str) -> None:
        os.replace(old, new, src_dir_fd=self.descriptor, dst_dir_fd=self.descriptor)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=self.descriptor)

    @contextmanager
    def lock(self, name: str, *, wait: bool = True, shared: bool = False) -> Iterator[bool]:
        """Yields whether the lock is held. It shuts out other threads too, and dies with us."""
        descriptor = self.open(f"{name}.lock", os.O_RDWR | os.O_CREAT)
        mode = (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB)
        try:
            try:
                fcntl.flock(descriptor, mode)
                held = True
            except BlockingIOError:
                held = False
            yield held
        finally:
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)

    def is_locked(self, name: str) -> bool:
        if not self.identity_of(f"{name}.lock"):
            return False
        with self.lock(name, wait=False, shared=True) as held:
            return not held
