"""Tells corrections from tidying: a folder that is moved whole, or five files moved together."""

import json
import os
from collections.abc import Sequence

from nbwatch.filing.output import timestamp
from nbwatch.fs.identity import Signature
from nbwatch.placing.layout import is_in_train
from nbwatch.store.records import Document, Entry, Event, Lesson, State
from nbwatch.store.store import Store

GAP_SECONDS = 1  # moves that are further apart are not together

_TIDY_FILES = 5
_EXAMPLES_KEPT = 5000
_MOVED_EXAMPLES = "times of moved examples"
_TIDIED = "tidied, so not learned"


def time_of_move(before: Signature, after: Signature, now_ns: int) -> int:
    """A move sets a file's ctime. Where a mount keeps none, it counts from when it is seen."""
    keeps_ctime = after.ctime_ns not in (after.mtime_ns, before.ctime_ns)
    return after.ctime_ns if keeps_ctime else now_ns


def went_with_folder(old: Document, new: Document, is_folder_gone: bool, same_route: int) -> bool:
    """`same_route` is how many files went from the one's folder to the other's."""
    is_same_folder = old.folder_inode == new.folder_inode
    if old.signature.inode == new.signature.inode or (is_same_folder and is_folder_gone):
        return is_same_folder
    # It was copied, as between disks. So was its folder, if that is gone too.
    names = {os.path.basename(os.path.dirname(document.place)) for document in (old, new)}
    return is_folder_gone and (len(names) == 1 or same_route > 1)


def in_bulk(times_ns: Sequence[int]) -> set[int]:
    """Returns the times that are part of a long enough run."""
    runs: list[list[int]] = []
    for when in sorted(times_ns):
        if not runs or when - runs[-1][-1] > GAP_SECONDS * 10**9:
            runs.append([])
        runs[-1].append(when)
    return {when for run in runs if len(run) >= _TIDY_FILES for when in run}


def note_moved_examples(store: Store, times_ns: Sequence[int]) -> None:
    """A person's own examples that are moved with a document make its run longer."""
    if times_ns and store.ledger.has_documents():
        kept = [*_moved_examples(store), *times_ns][-_EXAMPLES_KEPT:]
        store.ledger.set_fact(_MOVED_EXAMPLES, json.dumps(kept))


def _moved_examples(store: Store) -> list[int]:
    return list(json.loads(store.ledger.fact(_MOVED_EXAMPLES) or "[]"))


def activity(store: Store) -> object:
    """It changes with each move that may belong to a run. None if no document awaits a decision."""
    undecided = store.ledger.count_in(State.MOVED)
    return (undecided, _moved_examples(store)[-1:]) if undecided else None


def sort_out_moves(store: Store) -> int:
    """Decide on every MOVED document. Returns how many of them were tidied."""
    with store.ledger.writing():
        moved = store.ledger.documents_in(State.MOVED)
        bulk = in_bulk([*_moved_examples(store), *(d.moved_ns or 0 for d in moved)])
        return sum(conclude(store, d, d, is_tidying=d.moved_ns in bulk) for d in reversed(moved))


def conclude(store: Store, old: Document, new: Document, *, is_tidying: bool) -> bool:
    """Record a change of label as a lesson that is due, or as tidying. True for the latter."""
    ledger, lesson = store.ledger, store.ledger.lesson(new.id)
    taught = lesson.label if lesson else ""
    # An example in the training tree counts for the label it is under, however it came there.
    follows = bool(taught) and is_in_train(store.settings, new.place)
    is_tidied = is_tidying and not follows and new.label not in ("", taught)
    state = State.TIDIED if is_tidied else State.FILED
    if not ledger.update(old, new._replace(state=state, moved_ns=None)):
        return False
    if is_tidied:
        entry = Entry(timestamp(), "moved", new.file, new.label, document=new.id)
        ledger.record([entry._replace(destination=new.place, reason=_TIDIED)])
    elif new.label != taught and (follows or not is_tidying):
        event: Event = "corrected" if new.label else "withdrawn"
        ledger.set_lesson(
            Lesson(new.id, new.label, None if is_tidying else event, lesson and lesson.copy)
        )
    return is_tidied
