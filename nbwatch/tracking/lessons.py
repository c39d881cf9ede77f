"""Bringing the training tree up to date with what people have decided about documents.

A lesson is a copy in the training tree, so it outlives the emptying of `sorted`. For a document
that lies in the training tree itself, it is only a note in the ledger.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from nbwatch.errors import describe
from nbwatch.filing.actions import Teach, Withdraw
from nbwatch.filing.bookkeeping import settle_lesson
from nbwatch.filing.journal import LESSONS, open_journal
from nbwatch.filing.output import timestamp
from nbwatch.filing.transfer import Transfer, mirrored
from nbwatch.fs.access import guards_lost, strictest
from nbwatch.fs.identity import MAX_BYTES, ChangedError
from nbwatch.fs.paths import Paths
from nbwatch.placing.layout import is_in_train, label_at, label_below, label_folders, split
from nbwatch.store.records import Copy, Document, Entry, Lesson, State
from nbwatch.store.store import Store
from nbwatch.watching.scan import linked_scanner

NO_TREE = "corrections wait for the training tree"

_TAUGHT_TREE = "taught tree"


class Taught(NamedTuple):
    entries: list[Entry]
    problems: list[str]  # for lessons that stay due


def _has_examples(store: Store, paths: Paths) -> bool:
    """One lesson in an unmounted tree would make it look like a tree of one example."""
    found = linked_scanner(store.settings, store.settings.train).scan(paths)
    return any(file.signature and label_below(store.settings, file.path) for file in found)


def may_teach(store: Store, paths: Paths) -> bool:
    """An empty tree will do if it is the first, or the very folder that was taught before."""
    inode = paths.inode(store.settings.train)
    if inode and inode == store.ledger.fact(_TAUGHT_TREE):
        return True
    may = _has_examples(store, paths) or bool(inode and not store.examples.count())
    if may:
        store.ledger.set_fact(_TAUGHT_TREE, inode)
    return may


def teach_due(store: Store, only: Collection[int] | None = None) -> Taught:
    """Carry out the lessons that are due: all, or those of some documents."""
    taught = Taught([], [])
    if not store.ledger.lessons_due():
        return taught
    with open_journal(store, LESSONS) as journal:
        due = [
            (lesson, document)
            for lesson in store.ledger.lessons_due()
            if (only is None or lesson.document in only)
            and (document := store.ledger.document(lesson.document))
            and document.state not in (State.MISSING, State.MOVED)
        ]
        if due and not may_teach(store, journal.paths):
            return Taught([], [NO_TREE])
        actions = []
        for lesson, document in due:
            try:
                step = _plan(store, journal.paths, lesson, document)
            except ChangedError:  # it has been moved or edited again, and is followed there first
                continue
            except OSError as error:
                taught.problems.append(f"cannot learn from {document.place}: {describe(error)}")
                continue
            if isinstance(step, _Note):
                with store.ledger.writing():
                    settle_lesson(store.ledger, document.id, lesson.label, step.copy)
                    store.ledger.record([step.entry])
                taught.entries.append(step.entry)
            else:
                actions.append(step)
        for outcome in journal.carry_out(actions):
            if outcome.error:
                file = outcome.action.entry.file
                taught.problems.append(f"the lesson of {file} waits: {describe(outcome.error)}")
            else:
                taught.entries.append(outcome.action.entry)
    return taught


class _Note(NamedTuple):
    """A lesson for which no file need move."""

    entry: Entry
    copy: Copy | None = None


def _plan(
    store: Store, paths: Paths, lesson: Lesson, document: Document
) -> Teach | Withdraw | _Note:
    settings, path = store.settings, store.settings.path(document.place)
    event = (lesson.due or "corrected") if lesson.label else "withdrawn"
    entry = Entry(
        timestamp(), event, document.file, lesson.label, None, "", document.place, "", document.id
    )
    own = _own_copy(store, paths, lesson.copy) if lesson.copy else None
    if not lesson.label or is_in_train(settings, document.place):
        if own and not (document.state.is_away or paths.exists(path)):
            raise ChangedError
        # Its copy goes, unless that has become the only one of those bytes.
        if not (own and paths.holds(path, own.digest)):
            return _Note(entry)
        transfer = own._replace(target=path, merge=True)
        return Teach(entry, transfer) if lesson.label else Withdraw(entry, transfer)
    if own and label_at(settings, own.source) == lesson.label:
        copy = Copy(settings.place(own.source), own.digest, own.signature)
        return _Note(entry._replace(destination=copy.place), copy)

    signature = paths.signature(path)
    if not (signature and signature.same_bytes(document.signature)):
        raise ChangedError
    tree, below = split(settings, path)
    guards = (tree, *mirrored(path, below))
    is_there = label_at(settings, path) == lesson.label and settings.has_date_folders
    folder = "/".join(label_folders(settings, below, with_dates=True)) if is_there else lesson.label
    target = f"{settings.train}/{folder}/{os.path.basename(path)}"
    transfer = own or Transfer(path, target, signature, document.digest, keep_source=True)
    # The copy must keep out whom any guard did. A new label's folders follow the strictest.
    like = (*guards, *[strictest(paths, guards)] * (folder.count("/") + 1))
    behind = sorted({*guards, *guards_lost(paths, *map(os.path.dirname, (path, target)))})
    return Teach(entry, transfer._replace(target=target, merge=True, like=like, behind=behind))


def _own_copy(store: Store, paths: Paths, copy: Copy) -> Transfer | None:
    """nbwatch's own file in the training tree, unless it was moved, changed or replaced."""
    path = store.settings.path(copy.place)
    if paths.is_folder(os.path.dirname(path)):
        signature = paths.signature(path)
        # A share may number its inodes anew at each mount. A file that is put in its place has
        # another ctime.
        was = copy.signature
        is_same = not was or (signature and signature._replace(inode=was.inode) == was)
    else:  # its label may have been renamed, which changes nothing in a signature
        found = ((p, paths.signature(p)) for p in _namesakes(store, paths, path))
        path, signature = next(
            (each for each in found if each[1] and each[1] == copy.signature), ("", None)
        )
        is_same = True
    # The digest of a larger file would not show a change in its middle.
    if is_same and signature and signature.size <= MAX_BYTES and paths.holds(path, copy.digest):
        return Transfer(path, "", signature, copy.digest)
    return None


def _namesakes(store: Store, paths: Paths, path: str) -> Iterator[str]:
    """The same name in every label's folder of the same depth."""
    folders = [store.settings.train]
    for _ in range(split(store.settings, path)[1].count("/")):
        parents, folders = folders, []
        for parent in parents:
            with suppress(OSError), paths.entries(parent) as entries:
                folders += [
                    f"{parent}/{e.name}" for e in entries if e.is_dir(follow_symlinks=False)
                ]
    return (f"{folder}/{os.path.basename(path)}" for folder in folders)
