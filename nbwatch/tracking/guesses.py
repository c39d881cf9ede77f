"""Which files in the training tree are nbwatch's own guesses, and so no examples.

A guess is a document there that has no lesson. It stays one when it is moved, copied or rewritten,
until a person moves it to another label or confirms it.
"""

import os
import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice

from nbwatch.filing.actions import Action, FileArrival, Refile
from nbwatch.filing.journal import unfinished
from nbwatch.fs.identity import Signature
from nbwatch.fs.paths import Paths
from nbwatch.model.fingerprint import Fingerprint, Likeness, short_terms
from nbwatch.placing.layout import is_in_train, label_at, label_folders
from nbwatch.reading.files import Reading
from nbwatch.store.database import subtree
from nbwatch.store.records import Document, GuessCopy, State
from nbwatch.store.store import Store
from nbwatch.tracking.identifying import Sight, identify
from nbwatch.tracking.moves import Move, Tracker
from nbwatch.tracking.tidying import note_moved_examples
from nbwatch.watching.litter import litter_filter
from nbwatch.watching.scan import Found, Scanner

_RECENTLY_MISSING = 200
_FILES_COMPARED = 50


class Guesses:
    """Paths start at the training tree."""

    def __init__(self, store: Store, tracker: Tracker) -> None:
        self.moves = 0  # that it has put on record
        self._store, self._settings, self._ledger = store, store.settings, store.ledger
        self._tracker = tracker
        self._prefix = f"{store.settings.place(store.settings.train)}/"

    def under(
        self, paths: Paths, scopes: Sequence[str], new: Iterable[str], moved: Mapping[str, int]
    ) -> set[str]:
        """Follow the documents in `scopes`, where the files `new` have turned up. Returns guesses.

        Call it after scanning, so that each file of the scan is in a journal or on record.
        `moved` says when examples came from another label.
        """
        guesses = {a.entry.destination.removeprefix(self._prefix) for a in self._being_filed()}
        self._tracker.relocation.follow(paths, self._settings.train, scopes)
        places = [(self._prefix + scope).rstrip("/") for scope in scopes]
        on_record = [
            self._below(d) for place in places for d in self._ledger.documents_under(place)
        ]
        if on_record:
            files = sorted({*on_record, *new}, key=os.fsencode)
            scans = {s: [self._look(paths, f) for f in _within(files, s)] for s in scopes}
            followed = self._tracker.follow(paths, self._settings.train, scans)
            self.moves += len(followed.moved)
            places += followed.moved
        note_moved_examples(self._store, [t for f, t in moved.items() if not self._is_document(f)])
        guesses.update(
            self._below(d)
            for p in places
            for d in self._ledger.guesses_under(p)
            if not d.state.is_away and d.place.startswith(self._prefix)
        )
        for copy in (copy for place in places for copy in self._ledger.guess_copies_under(place)):
            found = self._look(paths, copy.place.removeprefix(self._prefix))
            is_same = found.signature and found.signature[:3] == Signature.parse(copy.signature)[:3]
            if is_same and not self._is_document(found.path):
                guesses.add(found.path)
            elif found.signature:
                self._ledger.forget_guess_copy(copy)
        return guesses

    def in_transit(self) -> set[tuple[str, int]]:
        """The digest and mtime of each whose filing is not on record yet. It may be renamed."""
        return {(a.transfer.digest, a.transfer.signature.mtime_ns) for a in self._being_filed()}

    def among(self, paths: Paths, readings: Sequence[Reading]) -> set[str]:
        """Which of these new files are guesses. Documents among them are put on record."""
        if not self._ledger.has_documents():
            return set()
        sizes = self._ledger.sizes_among({reading.signature.size for reading in readings})
        nearby = cache(self._guesses_near)
        noted = self._ledger.guess_copies_under(self._prefix[:-1])
        known = {Signature.parse(copy.signature)[:3]: copy for copy in noted}
        moves: dict[int, Move] = {}
        copies: set[str] = set()
        for reading in readings:
            place, signature = self._prefix + reading.path, reading.signature
            holders = (
                self._ledger.documents_holding(signature.size, reading.digest)
                if signature.size in sizes
                else []
            )
            if here := [d for d in holders if d.place == place and not d.state.is_away]:
                copies.update(reading.path for d in here if not self._is_taught(d.id))
                continue
            holders = [self._checked(paths, d) for d in holders]
            original = identify(self._store, paths, Sight(place, signature), holders, moves)
            original = original or next(
                (d for d in holders if self._is_copy(paths, d, reading)), None
            )
            original = original or self._rewritten(
                paths, reading, nearby(self._label_folder(place))
            )
            if original and original.state.is_away and original.id not in moves:
                moves[original.id] = Move(original, place, signature, reading.digest)
            elif original or self._is_renamed(known.get(signature[:3]), reading):
                self._ledger.note_guess_copy(GuessCopy(place, str(signature)))
                self._tracker.remember(place, signature.size)
                copies.add(reading.path)
        self.moves += len(self._tracker.record(paths, list(moves.values())).moved)
        moved = (move for move in moves.values() if not self._is_taught(move.old.id))
        return copies | {move.place.removeprefix(self._prefix) for move in moved}

    def _is_copy(self, paths: Paths, guess: Document, reading: Reading) -> bool:
        """Of a guess with the same bytes. One copy under another label is a person's example."""
        if guess.state.is_away or not self._is_guess(guess):
            return False
        if guess.fingerprint:
            if Fingerprint.parse(guess.fingerprint).is_example:
                return False
        elif guess.signature.ctime_ns > reading.signature.ctime_ns:
            return False
        path, original = f"{self._settings.train}/{reading.path}", self._settings.path(guess.place)
        return label_at(self._settings, path) == guess.label or _is_folder_copy(
            paths, original, path
        )

    def _rewritten(
        self, paths: Paths, reading: Reading, guesses: Sequence[tuple[Document, Fingerprint | None]]
    ) -> Document | None:
        """The guess whose text this file has, in other bytes.

        The less else speaks for it, the more alike they must be: the next letter of the same sender
        is a person's own example.
        """
        document = reading.analysis.document
        terms = short_terms(document) if guesses and document else set()
        label = label_at(self._settings, f"{self._settings.train}/{reading.path}")
        for guess, fingerprint in guesses:
            # Of a guess from a restored or a migrated ledger, only the file is known.
            likeness = fingerprint.likeness(terms) if fingerprint else Likeness.AKIN
            is_example = fingerprint and fingerprint.is_example and guess.digest == reading.digest
            if not likeness or is_example:
                continue
            is_newer = guess.signature.ctime_ns <= reading.signature.ctime_ns
            is_later = is_newer and guess.signature.mtime_ns <= reading.signature.mtime_ns
            if fingerprint and not fingerprint.own and (self._is_example(reading) or not is_later):
                continue  # it may be the very example that had all the guess's words
            is_named = is_newer and _is_named_after(reading.path, guess.place)
            has_inode = is_newer and guess.signature.inode == reading.signature.inode
            if not (likeness >= Likeness.CLOSE or is_named or has_inode):
                continue
            if (guess := self._checked(paths, guess)).state.is_away or (
                guess.label == label and fingerprint and (is_named or likeness is Likeness.SAME)
            ):
                return guess
        return None

    def _guesses_near(self, folder: str) -> list[tuple[Document, Fingerprint | None]]:
        missing = self._ledger.documents_in(State.MISSING, _RECENTLY_MISSING)
        guesses = [*filter(self._is_guess, missing), *self._ledger.guesses_under(folder)]
        return [(d, Fingerprint.parse(d.fingerprint) if d.fingerprint else None) for d in guesses]

    def _label_folder(self, place: str) -> str:
        names = label_folders(self._settings, place.removeprefix(self._prefix))
        return (self._prefix + "/".join(names)).rstrip("/")

    def _checked(self, paths: Paths, document: Document) -> Document:
        """Marked as missing if it is, though no event may have told of that yet."""
        with suppress(OSError):
            if not (document.state.is_away or paths.exists(self._settings.path(document.place))):
                self._ledger.update(document, missing := document._replace(state=State.MISSING))
                return missing
        return document

    def _is_guess(self, document: Document) -> bool:
        was_in_train = self._tracker.relocation.was_in_train(document.place)
        return was_in_train and not self._is_taught(document.id)

    def _is_example(self, reading: Reading) -> bool:
        return bool(list(self._store.examples.under(reading.path)))

    def _is_renamed(self, copy: GuessCopy | None, reading: Reading) -> bool:
        """A copy that is moved to another label, and not with its folder, is a person's example."""
        path = f"{self._settings.train}/{reading.path}"
        return copy is not None and (
            copy.signature == str(reading.signature)
            or label_at(self._settings, self._settings.path(copy.place))
            == label_at(self._settings, path)
        )

    def _is_document(self, path: str) -> bool:
        return any(self._ledger.documents_under(self._prefix + path))

    def _being_filed(self) -> list[Action]:
        return [
            action
            for action in unfinished(self._store)
            if isinstance(action, FileArrival | Refile)
            and is_in_train(self._settings, action.entry.destination)
        ]

    def _is_taught(self, document: int) -> bool:
        return bool((lesson := self._ledger.lesson(document)) and lesson.label)

    def _below(self, document: Document) -> str:
        return document.place.removeprefix(self._prefix)

    def _look(self, paths: Paths, path: str) -> Found:
        try:
            return Found(path, paths.signature(f"{self._settings.train}/{path}"))
        except OSError as error:
            return Found(path, error=error)


def _within(files: Sequence[str], scope: str) -> list[str]:
    """Those of some files, in byte order, that are at or below `scope`."""
    exact, low, high = subtree(scope)
    start, first, last = (bisect_left(files, key, key=os.fsencode) for key in (exact, low, high))
    return [*(f for f in files[start : start + 1] if f == scope), *files[first:last]]


def _is_named_after(path: str, original: str) -> bool:
    """As `2027 scan12 ocr.pdf` is after `scan12.pdf`, and `scan123.pdf` is not."""
    stem = os.path.splitext(os.path.basename(original))[0]
    return bool(re.search(rf"(?<![^\W_]){re.escape(stem)}(?![^\W_])", os.path.basename(path)))


def _is_folder_copy(paths: Paths, original: str, copy: str) -> bool:
    """Whether both paths end alike, and another file has been copied along with this one."""
    there, here = original, copy
    while os.path.basename(there) == os.path.basename(here) != "":
        there, here = os.path.dirname(there), os.path.dirname(here)
    with suppress(OSError):
        return any(
            file.signature
            and f"{here}/{file.path}" != copy
            and (twin := paths.signature(f"{there}/{file.path}"))
            and twin.size == file.signature.size
            and paths.digest(f"{there}/{file.path}") == paths.digest(f"{here}/{file.path}")
            for file in islice(Scanner(here, litter_filter(())).scan(paths), _FILES_COMPARED)
            if file.path
        )
    return False
