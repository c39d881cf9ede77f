"""Looking at the inbox: which files are there that have not had their row, and how they look."""

import time
from collections.abc import Collection, Iterator
from operator import attrgetter
from typing import NamedTuple

from nbwatch.errors import describe
from nbwatch.fs.linux import Writer
from nbwatch.fs.paths import GONE, Paths
from nbwatch.settings.schema import Settings
from nbwatch.store.records import LeftBehind
from nbwatch.store.store import Store
from nbwatch.watching.scan import Found, compare, inbox_scanner
from nbwatch.watching.settling import Sighting, Stage
from nbwatch.watching.tree import Hint, Hints, Tree, outermost


class Look(NamedTuple):
    scopes: list[str]  # all that is in them and is not among the sightings has gone
    sightings: dict[str, Sighting]


def look(store: Store, tree: Tree, hints: Hints, due: Collection[str] | None) -> Look:
    """Unless `due` is None, it asks for the writers of those files, and of any moved in."""
    any_left = store.ledger.has_left_behind()
    # Each file that is filed echoes back as an event, of which nothing need come.
    wanted = {path for path, hint in hints.items() if any_left or hint is not Hint.REMOVED}
    result = Look(outermost(wanted.union(due or ())), {})
    old_ns = time.time_ns() - store.settings.settle_seconds * 1e9
    with store.paths() as paths:
        for scope in result.scopes:
            records = store.ledger.left_under(scope) if any_left else []
            found = tree.scan(paths, scope)
            for path, signature, error in _without_rows(store, paths, found, records):
                hint, writer = hints.get(path), None
                moved_in = hint is Hint.APPEARED and bool(
                    signature and signature.mtime_ns <= old_ns
                )
                try:
                    if signature and due is not None and (moved_in or path in due):
                        writer = paths.find_writer(f"{store.settings.inbox}/{path}")
                except GONE:
                    continue
                except OSError as failure:
                    error = failure
                problem = describe(error) if error else ""
                result.sightings[path] = Sighting(
                    signature, problem, moved_in, hint is Hint.CHANGED, writer
                )
    return result


def backlog(store: Store | None, settings: Settings) -> dict[str, str]:
    """For commands that have no daemon to ask: each file that has had no row, and its stage."""
    left = {left.file: left.signature for left in store.ledger.left_under("")} if store else {}
    with store.paths() if store else Paths() as paths:
        return {
            found.path: _why(paths, f"{settings.inbox}/{found.path}", found)
            for found in inbox_scanner(settings).scan(paths)
            if left.get(found.path) != str(found.signature)
        }


def _why(paths: Paths, path: str, found: Found) -> str:
    if found.error:
        return describe(found.error)
    if not found.signature or not found.signature.size:
        return Stage.EMPTY.value if found.signature else Stage.SPECIAL.value
    try:
        return Stage.OPEN.value if paths.find_writer(path) is Writer.SOME else Stage.TAKEN.value
    except OSError as error:
        return describe(error)


def _without_rows(
    store: Store, paths: Paths, found: Iterator[Found], records: list[LeftBehind]
) -> Iterator[Found]:
    """Leaves out the files that have had their row, and forgets those of them that have gone."""
    if not records:
        yield from found
        return
    gone, is_empty = [], True
    for file, left in compare(found, records, attrgetter("file")):
        is_empty &= file is None
        if left and not file:
            gone.append(left)
        elif file and not (left and left.signature == str(file.signature)):
            yield file
    # Another folder that is wholly empty may be a bare mount point, so the files may come back.
    inode = paths.inode(store.settings.inbox)
    store.ledger.forget_left(
        left.file for left in gone if not is_empty or left.inbox_inode == inode
    )
