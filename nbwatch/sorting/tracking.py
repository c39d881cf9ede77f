"""Finds where filed documents have gone.

A document is recognised by its content, so it may be renamed, or moved while the daemon is stopped.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

from nbwatch.reading.identity import Signature, digest_of, inode_of
from nbwatch.settings.schema import Settings
from nbwatch.sorting.journal import places_in_transit
from nbwatch.store.ledger import Filed, Ledger
from nbwatch.watching.scan import compare
from nbwatch.watching.tree import Tree


class Move(NamedTuple):
    old: Filed
    new: Filed


@dataclass
class Survey:
    lost: list[Filed] = field(default_factory=list)  # not where they were, or not as they were
    touched: list[Filed] = field(default_factory=list)  # still there, with a new signature
    strangers: dict[str, Signature] = field(default_factory=dict)  # files that are not on record


class Tracker:
    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self._settings = settings
        self._ledger = ledger

    def survey(self, scopes: Sequence[tuple[Tree, str]]) -> Survey:
        survey = Survey()
        for tree, scope in scopes:
            prefix = self._settings.place(tree.folder.root) + "/"
            records = self._ledger.filed_under((prefix + scope).rstrip("/"))
            pairs = compare(tree.scan(scope), records, lambda d: d.place.removeprefix(prefix))  # noqa: B023
            for file, document in pairs:
                signature = file.signature if file else None
                if document and signature and document.signature.same_bytes(signature):
                    if document.signature != signature:
                        survey.touched.append(self._at(document, document.place, signature))
                    continue
                if document:
                    survey.lost.append(document)
                if file and signature:
                    survey.strangers[prefix + file.path] = signature
        return survey

    def recognise(self, survey: Survey) -> Iterator[Move]:
        """Match the strangers with missing documents, once the lost are on record as missing."""
        just_lost = {document.place: document for document in survey.lost}
        in_transit = places_in_transit(self._ledger)
        missing_of = cache(lambda size: self._ledger.filed_of_size(size, only_missing=True))
        claimed: set[int | None] = set()
        edited = []
        for place, signature in survey.strangers.items():
            candidates = [
                document
                for document in missing_of(signature.size)
                if document.id not in claimed and document.signature.ctime_ns <= signature.ctime_ns
            ]
            if not (candidates or place in just_lost):
                continue
            if place in in_transit or any(self._ledger.filed_under(place)):
                continue
            untouched = (d.digest for d in candidates if d.signature == signature)
            digest = next(untouched, "") or self._digest(place, signature)
            if matches := [document for document in candidates if document.digest == digest]:
                old = max(
                    matches, key=lambda d: (d.place == place, d.signature.inode == signature.inode)
                )
                if not self._is_spare_copy(old, new := self._at(old, place, signature)):
                    claimed.add(old.id)
                    yield Move(old, new)
            elif digest and (before := just_lost.get(place)):
                edited.append(
                    Move(before, self._at(before, place, signature)._replace(digest=digest))
                )
        yield from (move for move in edited if move.old.id not in claimed)

    def _is_spare_copy(self, old: Filed, new: Filed) -> bool:
        """A copy beside a guess says nothing, even if a twin of theirs went missing elsewhere."""
        if old.label == new.label or old.signature.inode == new.signature.inode:
            return False
        twins = self._ledger.filed_of_size(new.signature.size, only_missing=False)
        return any(not t.missing and (t.digest, t.label) == (new.digest, new.label) for t in twins)

    def _at(self, document: Filed, place: str, signature: Signature) -> Filed:
        path = self._settings.path(place)
        beside_labels = os.path.dirname(path) == self._settings.sorted
        return document._replace(
            place=place,
            label=document.label if beside_labels else self._settings.label_at(path),
            signature=signature,
            folder_inode=inode_of(os.path.dirname(path)),
            missing=False,
        )

    def _digest(self, place: str, signature: Signature) -> str:
        try:
            return _digest_once(self._settings.path(place), signature)
        except OSError:
            return ""


@lru_cache(4096)
def _digest_once(path: str, _signature: Signature) -> str:
    return digest_of(path)
