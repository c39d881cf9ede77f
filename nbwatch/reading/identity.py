"""Telling whether a file is still the same: cheaply by its signature, surely by its digest."""

import os
import stat
from hashlib import sha256
from typing import NamedTuple

from nbwatch.reading.limits import MAX_BYTES

_SAMPLE_BYTES = 2**20


class Signature(NamedTuple):
    size: int
    mtime_ns: int
    inode: int
    ctime_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Signature":
        return cls(status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns)

    @classmethod
    def parse(cls, text: str) -> "Signature":
        return cls._make(map(int, text.split()))

    def __str__(self) -> str:
        return "%d %d %d %d" % self  # noqa: UP031 (the fastest way, and scans do little else)

    def same_bytes(self, other: "Signature") -> bool:
        """Compare what a move leaves unchanged."""
        return self[:2] == other[:2]


def signature_of(path: str, *, follow_links: bool = False) -> Signature | None:
    """None unless a regular file is there."""
    try:
        status = os.stat(path, follow_symlinks=follow_links)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return Signature.of(status) if stat.S_ISREG(status.st_mode) else None


def inode_of(path: str) -> str:
    """Empty if nothing is there. As text, since a share's inodes can overflow SQLite's integers."""
    try:
        return str(os.stat(path).st_ino)
    except OSError:
        return ""


def open_regular(path: str, *, follow_links: bool = False) -> tuple[int, Signature]:
    """Open for reading, without hanging if a FIFO has taken the file's place."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | (0 if follow_links else os.O_NOFOLLOW))
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        os.close(descriptor)
        raise OSError(0, "not a regular file", path)
    return descriptor, Signature.of(status)


def load(descriptor: int, size: int) -> tuple[bytes | None, str]:
    """The file's bytes and digest. One that is too large to read is known by its size and ends."""
    if size > MAX_BYTES:
        ends = [os.pread(descriptor, _SAMPLE_BYTES, at) for at in (0, size - _SAMPLE_BYTES)]
        return None, digest(b"".join([b"%d" % size, *ends]))
    data = os.read(descriptor, size)
    while len(data) < size and (more := os.read(descriptor, size - len(data))):
        data += more
    return data, digest(data)


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def digest_of(path: str) -> str:
    descriptor, signature = open_regular(path)
    try:
        return load(descriptor, signature.size)[1]
    finally:
        os.close(descriptor)


def holds(path: str, content: str) -> bool:
    """Whether a regular file with that digest is at `path`."""
    return signature_of(path) is not None and digest_of(path) == content
