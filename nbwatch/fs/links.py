"""The rule for symbolic links: one is followed only if root, we or its target's owner made it.

Then nobody reaches through nbwatch what they could not reach themselves.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from nbwatch.fs import mounts

HANDLE = getattr(os, "O_PATH", os.O_RDONLY)  # opens without reading, and links too
MAX_LINKS = 40  # in one path


class RefusedLinkError(OSError):
    def __init__(self, _code: int = 0, why: str = "", path: str | None = None) -> None:
        why = why or "a link that neither root, nbwatch's user nor its target's owner made"
        super().__init__(errno.ELOOP, why, path)


class Link(NamedTuple):
    maker: int
    text: str

    @property
    def is_ours(self) -> bool:
        return self.maker in (0, os.geteuid())

    def may_lead_to(self, target: os.stat_result) -> bool:
        return self.is_ours or self.maker == target.st_uid


def read_link(path: str, folder: int | None = None) -> Link | None:
    """None unless a link is there. Its maker and text come from one descriptor, so they match."""
    with suppress(OSError):
        if stat.S_ISLNK(os.stat(path, dir_fd=folder, follow_symlinks=False).st_mode):
            descriptor = os.open(path, HANDLE | os.O_NOFOLLOW, dir_fd=folder)
            try:
                return Link(os.fstat(descriptor).st_uid, os.readlink("", dir_fd=descriptor))
            finally:
                os.close(descriptor)
    return None


def real_path(path: str, *, only_ours: bool = False) -> str:
    """An absolute `path` with the links resolved that may be followed.

    Other links stay in it, as does all below a mount that does not answer.
    """

    def may_follow(link: Link, target: str) -> bool:
        if link.is_ours or only_ours:
            return link.is_ours
        return mounts.answers(target) and link.may_lead_to(os.lstat(target))

    return _resolve(path, mounts.answers, may_follow, iter(range(MAX_LINKS)))


def mount_behind(path: str) -> str:
    """Returns the mount that using `path` may have to wait for. It touches only local ones."""
    return mounts.mount_of(_resolve(path, mounts.is_local, lambda *_: True, iter(range(MAX_LINKS))))


def _resolve(
    path: str,
    may_look: Callable[[str], bool],
    may_follow: Callable[[Link, str], bool],
    budget: Iterator[int],
) -> str:
    real = "/"
    for name in filter(None, path.split("/")):
        parent, real = real, os.path.normpath(os.path.join(real, name))
        is_mount_point = real in mounts.mount_table()
        with suppress(OSError):
            link = read_link(real) if not is_mount_point and may_look(real) else None
            if link and next(budget, None) is not None:
                target = _resolve(os.path.join(parent, link.text), may_look, may_follow, budget)
                real = target if may_follow(link, target) else real
    return real
