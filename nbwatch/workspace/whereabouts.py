"""For a command that finds documents gone from their places, with no daemon to follow them."""

from collections.abc import Sequence

from nbwatch.store.records import Document
from nbwatch.store.store import Store
from nbwatch.watching.scan import linked_scanner


def still_there(store: Store, documents: Sequence[Document]) -> list[Document]:
    with store.paths() as paths:
        return [d for d in documents if paths.may_exist(store.settings.path(d.place))]


def are_in_place(store: Store, documents: Sequence[Document]) -> bool:
    return len(still_there(store, documents)) == len(documents)


def follow_moves(store: Store) -> None:
    """Put on record where people have moved documents to. Teaching that is left to a daemon."""
    from nbwatch.tracking.moves import Tracker  # it needs numpy

    settings, tracker = store.settings, Tracker(store)
    with store.paths() as paths:
        for root in dict.fromkeys((settings.sorted, settings.unsure, settings.train)):
            tracker.follow(paths, root, {"": linked_scanner(settings, root).scan(paths)})
