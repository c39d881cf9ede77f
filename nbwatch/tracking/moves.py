"""Finds where filed documents have gone, from the places that have changed alone.

A document is known by its content, so it may be renamed, or moved while the daemon is stopped. Its
loss from one place and its turning up in another may be seen in either order, and far apart.
"""

import os
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from nbwatch.filing.journal import unfinished
from nbwatch.fs.identity import Signature
from nbwatch.fs.mounts import is_within
from nbwatch.fs.paths import Paths
from nbwatch.model.fingerprint import Fingerprint
from nbwatch.placing.layout import is_in_train, label_at, split
from nbwatch.store.records import Document, GuessCopy, State
from nbwatch.store.store import Store
from nbwatch.tracking.identifying import Sight, examples_with, identify, is_same_file
from nbwatch.tracking.relocation import Relocation
from nbwatch.tracking.tidying import conclude, time_of_move, went_with_folder
from nbwatch.watching.scan import Found, compare

Files = dict[str, Signature]
"""By place."""


class Move(NamedTuple):
    old: Document
    place: str
    signature: Signature
    digest: str


class Followed(NamedTuple):
    moved: list[str]  # the places where documents have turned up
    tidied: int
    look_again: list[str]  # places of files that may be ones whose filing is not yet on record


class Tracker:
    """Any thread may use it. Of two that find the same move, the ledger lets one record it."""

    def __init__(self, store: Store) -> None:
        self._store, self._settings, self._ledger = store, store.settings, store.ledger
        self.relocation = Relocation(store)
        # Unknown files of a document's size. Each may be its copy, in a move that is not over.
        self._lookalikes: dict[int, set[str]] = {}

    def follow(self, paths: Paths, root: str, scans: Mapping[str, Iterable[Found]]) -> Followed:
        """`scans` gives what is now in some scopes of the tree at `root`."""
        self.relocation.follow(paths, root, scans)
        prefix = f"{self._settings.place(root)}/"
        lost, unknown = [], {}
        for scope, found in scans.items():
            records = self._ledger.documents_under((prefix + scope).rstrip("/"))
            for file, document in compare(found, records, lambda d: d.place.removeprefix(prefix)):
                signature = file.signature if file else None
                if document and self._is_still_there(paths, document, signature):
                    continue
                if document:
                    lost.append(document)
                if file and signature:
                    unknown[prefix + file.path] = signature
        return self.match(paths, lost, unknown)

    def match(self, paths: Paths, lost: list[Document], unknown: Files) -> Followed:
        """Put on record that these documents are lost, and which of these files are documents."""
        if not (lost or unknown):
            return Followed([], 0, [])
        transfers = [action.transfer for action in unfinished(self._store)]
        in_transit = {self._settings.place(path) for transfer in transfers for path in transfer[:2]}
        with self._ledger.writing():
            lost = [d for d in lost if d.place not in in_transit and self._mark_missing(d)]
        unknown = {place: unknown[place] for place in unknown.keys() - in_transit}
        sizes = {transfer.signature.size for transfer in transfers}
        look_again = [place for place, signature in unknown.items() if signature.size in sizes]
        moves = self._find_moves(paths, lost, unknown | self._possible_copies(paths, lost))
        return self.record(paths, moves)._replace(look_again=look_again)

    def remember(self, place: str, size: int) -> None:
        self._lookalikes.setdefault(size, set()).add(place)

    def record(self, paths: Paths, moves: Sequence[Move]) -> Followed:
        if not moves:
            return Followed([], 0, [])
        pairs = [(move.old, self._at(paths, move)) for move in moves]
        routes = Counter((_folder(old), _folder(new)) for old, new in pairs)
        gone = {old for old, _ in routes if not paths.inode(self._settings.path(old))}
        for old, new in pairs:
            if routes[route := (_folder(old), _folder(new))] == 1 and route[0] in gone:
                routes[route] = self._size_if_new(paths, route[1], old.signature.ctime_ns)
        now_ns, tidied = time.time_ns(), 0
        with self._ledger.writing():
            for old, new in pairs:
                route = _folder(old), _folder(new)
                enters_train = is_in_train(self._settings, new.place)
                enters_train &= not self.relocation.was_in_train(old.place)
                if any(self._ledger.documents_under(new.place)):
                    continue
                if enters_train and not paths.exists(self._settings.path(new.place)):
                    continue  # it was a lesson's copy, on its way to another label
                if new.label and (enters_train or not old.label):  # that is always a decision
                    conclude(self._store, old, new, is_tidying=False)
                elif new.label in (old.label, self._label_now(old)):
                    self._ledger.update(old, new._replace(state=self._state_at(new)))
                elif went_with_folder(old, new, route[0] in gone, routes[route]):
                    tidied += conclude(self._store, old, new, is_tidying=True)
                else:
                    when = time_of_move(old.signature, new.signature, now_ns)
                    self._ledger.update(old, new._replace(state=State.MOVED, moved_ns=when))
        return Followed([move.place for move in moves], tidied, [])

    def _size_if_new(self, paths: Paths, folder: str, since_ns: int) -> int:
        """Of a folder that holds nothing older, as a copy does. The examples went along too."""
        if any(self._ledger.documents_under(folder)):
            return 1
        with suppress(OSError), paths.entries(self._settings.path(folder)) as entries:
            times_ns = [entry.stat(follow_symlinks=False).st_ctime_ns for entry in entries]
            return len(times_ns) if min(times_ns, default=0) >= since_ns else 1
        return 1

    def _is_still_there(self, paths: Paths, document: Document, now: Signature | None) -> bool:
        if not (now and now.same_bytes(document.signature)):
            return False
        if now != document.signature:
            inode = paths.inode(self._settings.path(_folder(document)))
            self._ledger.update(document, document._replace(signature=now, folder_inode=inode))
        return True

    def _mark_missing(self, document: Document) -> bool:
        return self._ledger.update(document, document._replace(state=State.MISSING))

    def _possible_copies(self, paths: Paths, lost: list[Document]) -> Files:
        """Files seen earlier that may be these documents: a move between disks copies first."""
        places = set()
        for document in lost:
            places |= self._lookalikes.pop(document.signature.size, set())
            if not (document.fingerprint and Fingerprint.parse(document.fingerprint).is_example):
                places |= examples_with(self._store, document.digest)
        files = {}
        for place in places:
            with suppress(OSError):
                if signature := paths.signature(self._settings.path(place)):
                    files[place] = signature
        return files

    def _find_moves(self, paths: Paths, lost: list[Document], unknown: Files) -> list[Move]:
        missing = [document._replace(state=State.MISSING) for document in lost]
        unchanged = {document.signature[:3]: document for document in missing}
        by_place = {document.place: document for document in missing}
        for size in self._ledger.sizes_among({signature.size for signature in unknown.values()}):
            self._lookalikes.setdefault(size, set())
        for place, signature in unknown.items():
            if signature.size in self._lookalikes and signature[:3] not in unchanged:
                self.remember(place, signature.size)
        # Asked only now, so that of this and a loss in another thread, one sees the other.
        is_away = self._ledger.sizes_among({signature.size for signature in unknown.values()})

        moves: dict[int, Move] = {}
        others = {}
        for place, signature in unknown.items():
            if old := unchanged.pop(signature[:3], None):
                moves[old.id] = Move(old, place, signature, old.digest)
            elif is_away.get(signature.size) or place in by_place:
                others[place] = signature
        edits = []
        for place, signature in sorted(others.items()):
            with suppress(OSError):
                digest = paths.digest(self._settings.path(place))
                holders = self._ledger.documents_holding(signature.size, digest)
                if old := identify(self._store, paths, Sight(place, signature), holders, moves):
                    moves[old.id] = Move(old, place, signature, digest)
                elif place in by_place:
                    edits.append(Move(by_place[place], place, signature, digest))
        return self._with_edits(moves, edits)

    def _with_edits(self, moves: dict[int, Move], edits: list[Move]) -> list[Move]:
        """A document that is edited in its place has not moved to a copy that was made before."""
        for edit in edits:
            other = moves.setdefault(edit.old.id, edit)
            if other is not edit and not is_same_file(edit.old, other.signature):
                moves[edit.old.id] = edit
                self._note_backup(other)
        return list(moves.values())

    def _note_backup(self, copy: Move) -> None:
        is_beside = label_at(self._settings, self._settings.path(copy.place)) == copy.old.label
        is_guess = is_in_train(self._settings, copy.old.place) and not self._ledger.lesson(
            copy.old.id
        )
        if is_guess and is_beside:
            self._ledger.note_guess_copy(GuessCopy(copy.place, str(copy.signature)))

    def _at(self, paths: Paths, move: Move) -> Document:
        """A document that lies beside the labels for a while keeps its own."""
        path = self._settings.path(move.place)
        label, (tree, _) = label_at(self._settings, path), split(self._settings, path)
        is_beside = not label and tree in (self._settings.sorted, self._settings.train)
        return move.old._replace(
            place=move.place,
            label=move.old.label if is_beside else label,
            digest=move.digest,
            signature=move.signature,
            folder_inode=paths.inode(os.path.dirname(path)),
        )

    def _label_now(self, document: Document) -> str | None:
        """Of the place where it was, which differs from its own if `label_depth` has changed."""
        return label_at(self._settings, self._settings.path(document.place)) or None

    def _state_at(self, document: Document) -> State:
        """Of a document that has turned up under the label that it had."""
        if document.moved_ns:
            return State.MOVED
        lesson = self._ledger.lesson(document.id)
        is_explained = not document.label or (
            document.label == lesson.label if lesson else is_within(document.label, document.guess)
        )
        return State.FILED if is_explained else State.TIDIED


def _folder(document: Document) -> str:
    return os.path.dirname(document.place)
