"""Choosing a name at the target. The move itself is what guarantees that nothing is overwritten."""

import os
import re
from itertools import count

_MAX_NAME_BYTES = 255
_MAX_EXTENSION_BYTES = 32
_UNPORTABLE = re.compile(r'[\x00-\x1f"*:<>?\\|\udc80-\udcff]|[. ](?=/|$)')


class Names:
    """Hands out free paths, and never the same one twice, in any letter case."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._folders: dict[str, str] = {}
        self._next_number: dict[str, int] = {}

    def free(self, wanted: str) -> str:
        folder, name = wanted.rsplit("/", 1)
        folder = self._folder(folder)
        for number in count(self._next_number.get(wanted, 1)):
            path = f"{folder}/{numbered(name, number)}"
            if path.casefold() not in self._taken and not os.access(
                path, os.F_OK, follow_symlinks=False
            ):
                break
        self._taken.add(path.casefold())
        self._next_number[wanted] = number + 1
        return path

    def _folder(self, wanted: str) -> str:
        """The same folder, unless a file is in its way."""
        if wanted not in self._folders:
            path = wanted
            if wanted and not os.path.isdir(wanted):
                parent, name = wanted.rsplit("/", 1)
                paths = (f"{self._folder(parent)}/{numbered(name, n)}" for n in count(1))
                path = next(path for path in paths if not os.path.isfile(path))
            self._folders[wanted] = path
        return self._folders[wanted]


def numbered(name: str, number: int) -> str:
    """`scan.pdf`, then `scan (2).pdf`. The stem is cut, between characters, if it must be."""
    if number == 1:
        return name
    stem, extension = os.path.splitext(name)
    if len(os.fsencode(extension)) > _MAX_EXTENSION_BYTES:
        stem, extension = name, ""
    ending = f" ({number}){extension}"
    while len(os.fsencode(stem + ending)) > _MAX_NAME_BYTES:
        stem = stem[:-1]
    return stem + ending


def portable(path: str) -> str:
    """The path with its new parts spelled so that FAT, NTFS and SMB accept them too."""
    folder, name = path.rsplit("/", 1)
    if not os.path.isdir(folder + "/"):
        folder = portable(folder)
    return f"{folder}/{_UNPORTABLE.sub('_', name)}"
