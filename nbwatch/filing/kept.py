"""Sources that were copied to another disk, and that somebody may still have been writing to.

Each lies under a hidden name. If it changes, it gets its name back, and so arrives again whole.
"""

import os
from contextlib import suppress

from nbwatch.filing.names import Names
from nbwatch.filing.transfer import mirrored, put_back
from nbwatch.fs.access import make_folder
from nbwatch.fs.linux import Writer
from nbwatch.fs.paths import Paths
from nbwatch.placing.layout import split
from nbwatch.store.records import KeptSource
from nbwatch.store.store import Store

KEEP_SECONDS = 24 * 3600


def review_kept_sources(store: Store, sources: list[KeptSource], now: float) -> list[str]:
    """Returns the places of those that changed. One that cannot be reached stays on record."""
    changed = []
    with store.paths() as paths:
        for source in sources:
            with suppress(OSError):
                if _review(store, paths, source, now):
                    changed.append(source.original)
    return changed


def _review(store: Store, paths: Paths, source: KeptSource, now: float) -> bool:
    path, is_over = store.settings.path(source.place), now > source.since + KEEP_SECONDS
    if not (signature := paths.signature(path)):
        moved = _follow(store, paths, source)
        return bool(moved and _review(store, paths, moved, now))
    has_changed = not signature.same_bytes(source.signature)
    if has_changed:
        _give_back(store, paths, path, store.settings.path(source.original))
    elif not is_over or paths.find_writer(path) is Writer.SOME:
        return False
    else:
        paths.unlink(path)
    store.ledger.forget_source(source)
    return has_changed


def _give_back(store: Store, paths: Paths, path: str, original: str) -> None:
    """One that had come as far as unsure/ must go through the inbox again too."""
    tree, name = split(store.settings, original)
    if tree == store.settings.unsure:
        with suppress(OSError):
            like = mirrored(original, name)
            target = Names(paths).free(f"{store.settings.inbox}/{name}", like)
            make_folder(paths, os.path.dirname(target), like)
            return paths.rename(path, target)
    return put_back(paths, path, original)


def _follow(store: Store, paths: Paths, source: KeptSource) -> KeptSource | None:
    """It has gone from its place, but an upload's folder is often renamed at the end."""
    hidden, name = map(os.path.basename, (source.place, source.original))
    tree, _ = split(store.settings, store.settings.path(source.place))
    files = (os.path.split(path) for path, _ in paths.files_below(tree))
    folder = next((folder for folder, file in files if file == hidden), None)
    with store.ledger.writing():
        store.ledger.forget_source(source)
        if folder:
            place = store.settings.place(folder)
            moved = source._replace(place=f"{place}/{hidden}", original=f"{place}/{name}")
            store.ledger.keep_sources([moved])
            return moved
    return None
