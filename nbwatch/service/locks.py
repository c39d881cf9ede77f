"""Locks between processes. The kernel drops them when their holder dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def locked(path: str, *, wait: bool = True, shared: bool = False) -> Iterator[bool]:
    """Yields whether the lock is held, which it always is after waiting."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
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


def is_locked(path: str) -> bool:
    if not os.path.exists(path):
        return False
    with locked(path, wait=False, shared=True) as held:
        return not held
