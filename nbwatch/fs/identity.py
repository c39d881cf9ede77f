"""Telling whether a file is still the same: cheaply by its signature, surely by its digest."""

import errno
import os
from hashlib import sha256
from typing import NamedTuple

MAX_BYTES = 256 * 2**20  # a larger file is not read, and its digest covers only its ends

_SAMPLE_BYTES = 2**20

Identity = tuple[int, int]
"""Device and inode. It names a folder or file only for as long as that exists."""


class ChangedError(OSError):
    """The file is no longer the one that was looked at."""

    def __init__(self, *_: object) -> None:
        super().__init__(errno.EAGAIN, "it changed meanwhile")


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


def identity_of(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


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
