"""Which document a file is, of those that have its bytes. It may be none, but a copy of one."""

import os
from collections.abc import Container, Sequence
from functools import cache
from typing import NamedTuple

from nbwatch.filing.journal import unfinished
from nbwatch.fs.identity import Signature
from nbwatch.fs.mounts import is_local
from nbwatch.fs.paths import Paths
from nbwatch.placing.layout import is_in_train, label_at
from nbwatch.settings.schema import Settings
from nbwatch.store.records import Document, Lesson
from nbwatch.store.store import Store

_COARSEST_TIME_NS = 2 * 10**9  # FAT's


class Sight(NamedTuple):
    """A file that has turned up."""

    place: str
    signature: Signature


def identify(
    store: Store, paths: Paths, file: Sight, holders: Sequence[Document], found: Container[int]
) -> Document | None:
    """Returns one of the `holders` that is away, and has not been `found` already."""
    if not (away := [d for d in holders if d.state.is_away and d.id not in found]):
        return None
    settings, path = store.settings, store.settings.path(file.place)
    present = [document for document in holders if not document.state.is_away]
    # Journals are asked before the lessons are, so that a lesson's copy is in one or the other.
    if (
        any(is_same_file(document, file.signature) for document in present)
        or any(path in action.transfer[:2] for action in unfinished(store))
        or any(_is_own_copy(store.ledger.lesson(document.id), file) for document in holders)
    ):
        return None
    label = label_at(settings, path)
    has_twin_here = any(document.label == label for document in present)

    @cache
    def is_elsewhere_too() -> bool:
        places = {d.place for d in present} | examples_with(store, away[0].digest)
        return any(paths.may_exist(settings.path(place)) for place in places - {file.place})

    def fits(document: Document) -> bool:
        if not _may_have_come_later(settings, file, document.signature):
            return False
        if is_same_file(document, file.signature):
            return True
        if has_twin_here and document.label != label:  # a spare copy beside a guess says nothing
            return False
        story = store.ledger.stories([document.id])[document.id]
        is_duplicate = any(entry.copy_of for entry in story)
        return not is_duplicate or _is_that_duplicate(document, file, is_elsewhere_too())

    def likeness(d: Document) -> tuple[bool, ...]:
        is_same = is_same_file(d, file.signature)
        return d.place == file.place, is_same, _has_name(d, file), bool(d.label)

    return next(filter(fits, sorted(away, key=likeness, reverse=True)), None)


def is_same_file(document: Document, signature: Signature) -> bool:
    """The inode of a deleted file is soon used again, so the mtime must agree too."""
    return document.signature[:3] == signature[:3]


def examples_with(store: Store, digest: str) -> set[str]:
    """The places of the examples that have these bytes."""
    settings = store.settings
    return {settings.place(f"{settings.train}/{path}") for path in store.examples.paths_of(digest)}


def _is_that_duplicate(duplicate: Document, file: Sight, is_first_elsewhere: bool) -> bool:
    """A duplicate is often deleted, and its first copy moved later. So it takes two signs."""
    has_its_time = file.signature.same_bytes(duplicate.signature)
    if not has_its_time and file.signature.mtime_ns < duplicate.signature.ctime_ns:
        return False
    return has_its_time + _has_name(duplicate, file) + is_first_elsewhere >= 2


def _may_have_come_later(settings: Settings, file: Sight, document: Signature) -> bool:
    """A file that was there all along is no move. A mount that keeps no ctime cannot tell."""
    place, signature = file
    if document.ctime_ns <= signature.ctime_ns:
        return True
    may_be_an_example = is_in_train(settings, place) and is_local(settings.path(place))
    has_its_time = abs(signature.mtime_ns - document.mtime_ns) <= _COARSEST_TIME_NS
    return signature.ctime_ns == signature.mtime_ns and has_its_time and not may_be_an_example


def _is_own_copy(lesson: Lesson | None, file: Sight) -> bool:
    copy = lesson and lesson.copy
    return bool(copy and (copy.place == file.place or copy.signature == file.signature))


def _has_name(document: Document, file: Sight) -> bool:
    return os.path.basename(document.place) == os.path.basename(file.place)
