"""What there is to review: the documents in unsure/, and an inbox that nobody else will sort."""

import os
from contextlib import suppress
from typing import NamedTuple

from nbwatch.fs.identity import Signature, digest
from nbwatch.store.records import Document
from nbwatch.store.report import read_report
from nbwatch.store.store import Store
from nbwatch.watching.inbox import backlog
from nbwatch.watching.settling import Stage


class Item(NamedTuple):
    """A file that is still in the inbox is no document yet, and has an id made from its name."""

    id: str
    path: str
    signature: Signature
    document: Document | None = None

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def label(self) -> str:
        """Empty while it waits."""
        return self.document.label if self.document else ""


def item_of(store: Store, document: Document | None) -> Item | None:
    """None unless it is where it was last seen."""
    if document and not document.state.is_away:
        with suppress(OSError), store.paths() as paths:
            path = store.settings.path(document.place)
            if signature := paths.signature(path):
                return Item(str(document.id), path, signature, document)
    return None


def to_do(store: Store) -> tuple[list[Item], bool]:
    """Returns them in the order of their arrival, and whether any on record has been moved."""
    settings, documents = store.settings, sorted(store.in_unsure())
    files = [(str(d.id), settings.path(d.place), d) for d in documents]
    waiting = [f"{settings.inbox}/{file}" for file in _left_in_inbox(store)]
    items = []
    with store.paths() as paths:
        for key, path, document in [*files, *((_id_of(path), path, None) for path in waiting)]:
            with suppress(OSError):
                if signature := paths.signature(path):
                    items.append(Item(key, path, signature, document))
    return items, sum(1 for item in items if item.document) < len(documents)


def _left_in_inbox(store: Store) -> list[str]:
    """A daemon sorts the inbox itself, unless it is waiting for its first labels."""
    report = read_report(store.folder)
    if store.settings.action == "none" or (report and (not report.paused or report.learning)):
        return []
    return [
        file for file, why in backlog(store, store.settings).items() if why == Stage.TAKEN.value
    ]


def _id_of(path: str) -> str:
    return f"new-{digest(os.fsencode(path))[:16]}"
