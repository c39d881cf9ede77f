"""A tree without its files: the folders to watch, and the links that are refused.

It lists local folders and looks at no file, so it is quick and never stalls.
"""

import stat
from collections.abc import Iterable
from itertools import filterfalse
from typing import NamedTuple

from nbwatch.fs.identity import Identity, identity_of
from nbwatch.fs.links import mount_behind
from nbwatch.fs.mounts import is_local, mount_table
from nbwatch.fs.paths import GONE, Paths
from nbwatch.watching.scan import MAX_DEPTH, Scanner


class Outline(NamedTuple):
    folders: dict[str, str]  # path in the tree -> real path
    shares: list[str]  # where the tree goes on, on a mount that is not local
    errors: dict[str, OSError]


def outline(paths: Paths, scanner: Scanner, scopes: Iterable[str] = ("",)) -> Outline:
    found = Outline({}, [], {})

    def trace(path: str, above: tuple[Identity, ...]) -> None:
        whole = scanner.whole(path)
        may_leave = not path or whole in mount_table()
        may_leave = may_leave or (
            stat.S_ISLNK(paths.status(whole).st_mode) and scanner.follow_links
        )
        if may_leave and not is_local(mount_behind(whole)):
            found.shares.append(path)
            return
        status = scanner.status(paths, path, raise_if_refused=True)
        identity = identity_of(status)
        if stat.S_ISDIR(status.st_mode) and identity not in above and path.count("/") < MAX_DEPTH:
            with paths.entries(whole) as entries:
                names = [
                    entry.name for entry in entries if not entry.is_file(follow_symlinks=False)
                ]
            found.folders[path] = paths.folder(whole).real_path
            for name in filterfalse(scanner.is_litter, names):
                attempt(f"{path}/{name}" if path else name, (*above, identity))

    def attempt(path: str, above: tuple[Identity, ...]) -> None:
        try:
            trace(path, above)
        except OSError as error:
            found.errors[path] = error

    for scope in scopes:
        is_file = scope and _is_file_or_gone(paths, scanner.whole(scope))
        if not is_file and (above := scanner.folders_above(paths, scope)) is not None:
            attempt(scope, above)
    return found


def _is_file_or_gone(paths: Paths, path: str) -> bool:
    """That goes for most paths that events name, and is quick to see."""
    try:
        return path not in mount_table() and stat.S_ISREG(paths.status(path).st_mode)
    except OSError as error:
        return isinstance(error, GONE)
