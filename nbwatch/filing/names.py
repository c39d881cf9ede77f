"""Choosing a name at the target. The move itself is what guarantees that nothing is overwritten."""

import errno
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count

from nbwatch.fs.access import is_as_private
from nbwatch.fs.paths import MAX_NAME_BYTES, Paths
from nbwatch.placing.layout import spelled_as_found

BAD_NAME = (errno.EINVAL, errno.EILSEQ, errno.ENOENT)

_MAX_EXTENSION_BYTES = 32
_UNPORTABLE = re.compile(r'[\x00-\x1f"*:<>?\\|\udc80-\udcff]|[. ](?=/|$)')


class Names:
    """Hands out free paths, and never the same one twice, in any letter case."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._taken: set[str] = set()
        self._folders: dict[tuple[str, tuple[str, ...]], str] = {}
        self._next_number: dict[str, int] = {}

    def free(self, wanted: str, like: Sequence[str] = ()) -> str:
        """The last folders of the result are no more open than those of `like`, if they exist."""
        folder, name = wanted.rsplit("/", 1)
        folder = self._folder(folder, tuple(like))
        for number in count(self._next_number.get(wanted, 1)):
            path = f"{folder}/{numbered(name, number)}"
            if path.casefold() not in self._taken and not self._exists(path):
                break
        self._taken.add(path.casefold())
        self._next_number[wanted] = number + 1
        return path

    def _folder(self, wanted: str, like: tuple[str, ...]) -> str:
        """The same folder, unless a file or a folder that is too open is in its way."""
        if (wanted, like) not in self._folders:
            path = spelled_as_found(self._paths, wanted)
            with suppress(OSError):  # the move meets the same error, and reports it
                if like or not self._paths.is_folder(path):
                    parent, name = path.rsplit("/", 1)
                    parent = self._folder(parent, like[:-1])
                    paths = (f"{parent}/{numbered(name, n)}" for n in count(1))
                    path = next(path for path in paths if self._will_do(path, like))
            self._folders[wanted, like] = path
        return self._folders[wanted, like]

    def _will_do(self, folder: str, like: tuple[str, ...]) -> bool:
        if self._paths.is_folder(folder):
            return not like or is_as_private(self._paths, folder, like[-1])
        return not self._paths.signature(folder, follow=True)

    def _exists(self, path: str) -> bool:
        """Quick, and it may err: the move is what makes sure."""
        parent, _, name = path.rpartition("/")
        try:
            folder = self._paths.folder(parent).descriptor
            return os.access(
                name, os.F_OK, dir_fd=folder, effective_ids=True, follow_symlinks=False
            )
        except OSError:
            return False


def numbered(name: str, number: int) -> str:
    """`scan.pdf`, then `scan (2).pdf`. The stem is cut, between characters, if it must be."""
    if number == 1:
        return name
    stem, extension = os.path.splitext(name)
    if len(os.fsencode(extension)) > _MAX_EXTENSION_BYTES:
        stem, extension = name, ""
    ending = f" ({number}){extension}"
    while len(os.fsencode(stem + ending)) > MAX_NAME_BYTES:
        stem = stem[:-1]
    return stem + ending


def portable(paths: Paths, path: str) -> str:
    """The path with its new parts spelled so that FAT, NTFS and SMB accept them too."""
    folder, name = path.rsplit("/", 1)
    is_there = False
    with suppress(OSError):
        is_there = paths.is_folder(folder)
    if folder and not is_there:
        folder = portable(paths, folder)
    return f"{folder}/{_UNPORTABLE.sub('_', name)}"
