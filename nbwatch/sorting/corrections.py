"""Follows filed documents as people move them about, and learns from those that change label.

A document is recognised by its content, so it may be renamed, or moved while the daemon is stopped.
The move is put on record first and the lesson taught second; a lesson that is owed stays owed.
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from math import inf

from nbwatch.errors import describe
from nbwatch.reading.identity import Signature, digest_of, signature_of
from nbwatch.service.locks import locked
from nbwatch.service.logs import Log
from nbwatch.settings.schema import Settings
from nbwatch.sorting.bookkeeping import folder_inode
from nbwatch.sorting.journal import places_in_transit
from nbwatch.sorting.lessons import Teacher
from nbwatch.sorting.output import timestamp
from nbwatch.store.ledger import Entry, Filed, Ledger
from nbwatch.watching.scan import compare
from nbwatch.watching.tree import Tree, outermost

_NO_TREE = "corrections wait for the training tree"

_QUIET_SECONDS = 0.25
_START_SECONDS = 0.1
_MAX_DELAY_SECONDS = 10
_RETRY_SECONDS = 3
_TIDY_FILES = 24  # this many moves, each hard on the last, are tidying
_TIDY_GAP_NS = 10**9


class Corrections:
    def __init__(
        self,
        settings: Settings,
        ledger: Ledger,
        trees: Sequence[Tree],
        log: Log,
        can_teach: Callable[[], bool | None],
        on_taught: Callable[[], None],
    ) -> None:
        """`can_teach` gives None until the training tree has been looked at."""
        self.is_idle = False
        self.problem = ""
        self.trees = trees
        self._settings = settings
        self._ledger = ledger
        self._log = log
        self._can_teach = can_teach
        self._on_taught = on_taught
        self._teacher = Teacher(settings, ledger)
        self._waiting_since = inf
        self._next_lessons = inf
        self._streak: list[int] = []

    def step(self) -> float:
        """Returns the seconds until it wants to be called again, unless it is woken first."""
        if self._can_teach() is None:
            return _START_SECONDS
        now = time.monotonic()
        if min(tree.pause() for tree in self.trees) <= 0:
            # Let a run of moves end first, to see whether it is tidying.
            self._waiting_since = min(self._waiting_since, now)
            quiet_at = max(tree.last_event for tree in self.trees) + _QUIET_SECONDS
            if (wait := min(quiet_at, self._waiting_since + _MAX_DELAY_SECONDS) - now) > 0:
                return wait
            self._waiting_since = inf
            try:
                self._follow([outermost(tree.take()) for tree in self.trees])
            except OSError:
                for tree in self.trees:
                    tree.hint()
                raise
            self._next_lessons = now
        if now >= self._next_lessons:
            self._teach_what_is_owed(now)
        return min(self._next_lessons - now, *(tree.pause() for tree in self.trees))

    def _follow(self, scopes: list[list[str]]) -> None:
        lost: list[Filed] = []
        strangers: list[tuple[str, Signature]] = []
        for tree, tree_scopes in zip(self.trees, scopes, strict=True):
            for scope in tree_scopes:
                self._survey(tree, scope, lost, strangers)
        whole = all(tree_scopes == [""] for tree_scopes in scopes)
        if lost and not whole and len(strangers) < len(lost):
            # A move between disks is a copy and, maybe much later, a deletion.
            return self._follow([[""] for _ in self.trees])
        if lost or strangers:
            with locked(self._settings.lock_file("teaching")):
                self._ledger.mark_missing(lost)
                self._record(list(self._recognise(strangers, {d.place for d in lost})))
        return None

    def _survey(
        self, tree: Tree, scope: str, lost: list[Filed], strangers: list[tuple[str, Signature]]
    ) -> None:
        """Collect the documents that are not where they were, and the files not on record."""
        prefix = self._settings.place(tree.folder.root) + "/"
        records = self._ledger.filed_under((prefix + scope).rstrip("/"))
        for file, document in compare(tree.scan(scope), records, lambda d: d.place[len(prefix) :]):
            signature = file.signature if file else None
            if document and signature and document.signature.same_bytes(signature):
                continue
            if document:
                lost.append(document)
            if file and signature:
                strangers.append((prefix + file.path, signature))

    def _recognise(
        self, strangers: list[tuple[str, Signature]], just_lost: set[str]
    ) -> Iterator[tuple[Filed, Filed]]:
        """Pairs of a document as it was and as it is."""
        in_transit = places_in_transit(self._ledger)
        missing_of = lru_cache(None)(lambda n: self._ledger.filed_of_size(n, only_missing=True))
        claimed: set[int | None] = set()
        unknown = []
        for place, signature in strangers:
            candidates = [
                document
                for document in missing_of(signature.size)
                if document.id not in claimed and document.signature.ctime_ns <= signature.ctime_ns
            ]
            if not (candidates or place in just_lost) or place in in_transit:
                continue
            if any(self._ledger.filed_under(place)):
                continue
            untouched = (d.digest for d in candidates if d.signature == signature)
            if not (digest := next(untouched, "") or self._digest(place, signature)):
                continue
            if matches := [document for document in candidates if document.digest == digest]:
                document = max(
                    matches, key=lambda d: (d.place == place, d.signature.inode == signature.inode)
                )
                claimed.add(document.id)
                yield document, self._at(document, place, signature)
            else:
                unknown.append((place, signature, digest))
        for place, signature, digest in unknown:  # edited where it lies
            edited = self._ledger.last_at(place) if place in just_lost else None
            if edited and edited.id not in claimed:
                yield edited, self._at(edited, place, signature)._replace(digest=digest)

    def _at(self, document: Filed, place: str, signature: Signature) -> Filed:
        path = self._settings.path(place)
        below = path.removeprefix(self._settings.sorted + "/")
        return document._replace(
            place=place,
            label=self._settings.label_of(below) if below != path else "",
            signature=signature,
            folder_inode=folder_inode(os.path.dirname(path)),
            missing=False,
        )

    def _digest(self, place: str, signature: Signature) -> str:
        try:
            return _digest_once(self._settings.path(place), signature)
        except OSError:
            return ""

    def _record(self, moves: list[tuple[Filed, Filed]]) -> None:
        relabelled = [(old, new) for old, new in moves if old.label != new.label]
        by_hand = [new for old, new in relabelled if not self._went_with_folder(old, new)]
        taught = {document.id for document in self._one_by_one(by_hand)}
        documents, entries = [], []
        for old, new in moves:
            if old.label != new.label:
                tidied = new.id not in taught
                new = new._replace(tidied=tidied and new.label not in ("", new.taught))
                new = new._replace(owed=not tidied and new.label != new.taught)
                if new.tidied:
                    why = "tidied, so not learned"
                    entries.append(
                        Entry(timestamp(), "moved", new.file, new.label, None, "", new.place, why)
                    )
            documents.append(new)
        with self._ledger.writing():
            self._ledger.file(documents)
            self._ledger.record(entries)
        if entries:
            self._log.info(
                "tidied", files=len(entries), hint="`nbwatch confirm --tidied` learns them"
            )

    def _went_with_folder(self, old: Filed, new: Filed) -> bool:
        old_folder, new_folder = (os.path.dirname(self._settings.path(d.place)) for d in (old, new))
        if old.folder_inode == new.folder_inode and old.signature.inode == new.signature.inode:
            return old_folder != new_folder
        same_name = os.path.basename(old_folder) == os.path.basename(new_folder)
        return same_name and not os.path.isdir(old_folder)

    def _one_by_one(self, documents: list[Filed]) -> Iterator[Filed]:
        """Those that were not moved by the dozen. A move sets a file's ctime."""
        times = sorted([*self._streak, *(document.signature.ctime_ns for document in documents)])
        streaks: list[list[int]] = []
        for when in times:
            if not streaks or when - streaks[-1][-1] > _TIDY_GAP_NS:
                streaks.append([])
            streaks[-1].append(when)
        self._streak = streaks[-1][-_TIDY_FILES:] if streaks else []
        tidying = {when for streak in streaks if len(streak) >= _TIDY_FILES for when in streak}
        return (document for document in documents if document.signature.ctime_ns not in tidying)

    def _teach_what_is_owed(self, now: float) -> None:
        problem = ""
        if self._ledger.owed() or self._ledger.intents("teaching"):
            problem = self._teach_all() if self._can_teach() else _NO_TREE
        if problem and problem != self.problem:
            self._log.warning("will_retry", problem=problem)
        self.problem, self.is_idle = problem, True
        self._next_lessons = now + _RETRY_SECONDS if problem else inf

    def _teach_all(self) -> str:
        problem = ""
        with self._teacher.journal.turn():
            for document in self._ledger.owed():
                try:
                    self._teach(document)
                except OSError as error:
                    problem = f"cannot learn from {document.place}: {describe(error)}"
        self._on_taught()
        return problem

    def _teach(self, document: Filed) -> None:
        signature = signature_of(self._settings.path(document.place))
        if signature is None or not signature.same_bytes(document.signature):
            return  # it has been moved or edited again, and is followed there first
        document = document._replace(signature=signature)
        if document.label:
            entry = self._teacher.teach(document, "corrected")
        else:
            entry = self._teacher.withdraw(document)
        self._log.info(
            entry.event, file=document.place, label=entry.label, example=entry.destination
        )


@lru_cache(4096)
def _digest_once(path: str, _signature: Signature) -> str:
    return digest_of(path)
