"""What a person can say about filed documents: undo and confirm."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count, islice
from typing import NamedTuple

from nbwatch.dates.folders import date_folders
from nbwatch.errors import NbwatchError, SettingsError, describe
from nbwatch.filing.actions import PutBack, Refile
from nbwatch.filing.bookkeeping import Outcome
from nbwatch.filing.decision import target_of
from nbwatch.filing.journal import carry_out_all
from nbwatch.filing.output import timestamp
from nbwatch.filing.transfer import Transfer
from nbwatch.fs.links import real_path
from nbwatch.fs.paths import Paths
from nbwatch.placing.layout import (
    as_label,
    is_in_train,
    label_at,
    label_below,
    name_at,
    spelled_as_found,
)
from nbwatch.placing.placement import Placement
from nbwatch.settings.schema import Settings
from nbwatch.settings.values import is_label
from nbwatch.store.records import TEACHINGS, Document, Entry, Lesson, State
from nbwatch.store.store import Store
from nbwatch.tracking.lessons import may_teach, teach_due
from nbwatch.workspace.whereabouts import are_in_place, follow_moves

_PAGE = 1000
_WEAK_CONFIDENCE = 2 / 3


class Confirmed(NamedTuple):
    document: Document  # as it was before
    entry: Entry
    is_new_label: bool


def find(store: Store, names: Sequence[str], *, with_copies: bool = False) -> list[Document]:
    """With `with_copies`, files that were taken for copies of guesses become documents too."""
    found = [_named(store, name, with_copies) for name in names]
    if not all(found) or not all(are_in_place(store, documents) for documents in found):
        follow_moves(store)
        found = [
            _as_now(store, before) if before else _named(store, name, with_copies)
            for name, before in zip(names, found, strict=True)
        ]
    for name, documents in zip(names, found, strict=True):
        if not documents:
            advice = f"; to teach any other file, put it under a label in {store.settings.train}"
            raise NbwatchError(
                f"{name} is no file that nbwatch has filed, or has gone{advice * with_copies}"
            )
    return list({document.id: document for some in found for document in some}.values())


def _as_now(store: Store, documents: Sequence[Document]) -> list[Document]:
    now = (store.ledger.document(document.id) for document in documents)
    return [document for document in now if document and not document.state.is_away]


def _named(store: Store, name: str, with_copies: bool) -> list[Document]:
    settings, here = store.settings, os.path.abspath(name)
    resolved = os.path.join(real_path(os.path.dirname(here)), os.path.basename(here))
    typed = here, resolved, os.path.normpath(settings.path(name))
    with store.paths() as paths:
        spelled = [spelled_as_found(paths, path) for path in typed]
    for path in dict.fromkeys([*typed, *spelled]):
        if with_copies:
            _adopt_copies(store, settings.place(path))
        if documents := list(store.ledger.documents_under(settings.place(path))):
            return documents
    return store.ledger.latest_named(name)


def _adopt_copies(store: Store, place: str) -> None:
    """Make each copy of a guess at or below `place` a guess in its own right."""
    settings, ledger = store.settings, store.ledger
    for copy in ledger.guess_copies_under(place):
        path = settings.path(copy.place)
        with store.paths() as paths, ledger.writing():
            if signature := paths.signature(path):
                label, folder = label_at(settings, path), paths.inode(os.path.dirname(path))
                number, name = ledger.next_document_id(), os.path.basename(path)
                whereabouts = State.FILED, copy.place, label, paths.digest(path), signature, folder
                if not any(ledger.documents_under(copy.place)):
                    ledger.file([Document(number, name, label, *whereabouts)])
            ledger.forget_guess_copy(copy)


def latest(store: Store, number: int) -> list[Document]:
    """The documents filed last that are still there. One that a person took to train/ is theirs."""
    settings = store.settings
    if not are_in_place(store, store.ledger.latest_documents(0, number)):
        follow_moves(store)
    pages = (store.ledger.latest_documents(skip, _PAGE) for skip in count(0, _PAGE))
    with store.paths() as paths:
        there = (
            document
            for page in iter(pages.__next__, [])
            for document in page
            if (settings.files_among_examples or not is_in_train(settings, document.place))
            and paths.exists(settings.path(document.place))
        )
        return list(islice(there, number))


def undo(store: Store, documents: Sequence[Document]) -> list[Outcome]:
    """Put documents back where they arrived, to be left there, and withdraw their lessons."""
    actions = []
    with store.paths() as paths:
        for document in documents:
            transfer = _transfer(store, paths, document, f"{store.settings.inbox}/{document.file}")
            transfer = transfer._replace(
                merge=_original_stayed(store, document, transfer),
                like=(os.path.dirname(transfer.source),) * document.file.count("/"),
            )
            entry = Entry(
                timestamp(), "undone", document.file, document.label, document=document.id
            )
            actions.append(PutBack(entry, transfer))
    outcomes = carry_out_all(store, actions)
    if problems := teach_due(store, {document.id for document in documents}).problems:
        raise NbwatchError(f"put back, but still an example for now: {problems[0]}")
    return outcomes


def _original_stayed(store: Store, document: Document, back: Transfer) -> bool:
    """A twin that was put back before it is not its original."""
    twins = store.ledger.documents_holding(back.signature.size, back.digest)
    returned = (store.settings.path(d.place) for d in twins if d.state is State.RETURNED)
    return store.ledger.left_behind(document.file) is not None and back.target not in returned


def check_label(settings: Settings, label: str) -> None:
    if not is_label(label):
        raise SettingsError(f'"{label}" cannot be a label: no folder in it may be hidden or empty')
    if (told := label_below(settings, f"{label}/file")) != label:
        is_dated = settings.has_date_folders and any(date_folders((*label.split("/"),)))
        why = "a date is no part of one" if is_dated else f"label_depth is {settings.label_depth}"
        raise SettingsError(
            f'"{label}" cannot be a label, since {why}' + f'; try "{told}"' * bool(told)
        )


def twin_of(store: Store, label: str) -> str:
    """Returns a new label as its folders are already spelled in another letter case, or ""."""
    settings, known = store.settings, [other.split("/") for other in store.examples.labels()]
    spelled: list[str] = []
    for depth, name in enumerate(label.split("/")):
        names = {other[depth] for other in known if other[:depth] == spelled and other[depth:]}
        folder = "/".join([settings.train, *spelled])
        with suppress(OSError), store.paths() as paths, paths.entries(folder) as entries:
            names.update(as_label(entry.name) for entry in entries if entry.is_dir())
        twins = sorted(other for other in names if other.casefold() == name.casefold())
        spelled.append(name if name in twins or not twins else twins[0])
    return "" if "/".join(spelled) == label else "/".join(spelled)


def completed(store: Store, label: str) -> str:
    """Returns the one label that a new one is only the end of, or ""."""
    settings, ending = store.settings, f"/{label.casefold()}"
    known = store.examples.labels() if settings.has_date_folders else []
    longer = [other for other in known if other.casefold().endswith(ending)]
    with store.paths() as paths:
        is_new = label not in known and not paths.is_folder(f"{settings.train}/{label}")
    return longer[0] if is_new and len(longer) == 1 else ""


def weak_guesses(store: Store, documents: Sequence[Document]) -> list[Entry]:
    """The rows of those in unsure/ whose best guess is not twice as likely as all else."""
    stories = store.ledger.stories(d.id for d in documents if d.guess and not d.label)
    rows = ([entry for entry in story if entry.has_row] for story in stories.values())
    return [row for some in rows for row in some[-1:] if (row.confidence or 0) < _WEAK_CONFIDENCE]


def must_move(document: Document, label: str) -> bool:
    return not document.label or label not in ("", document.label)


def confirm(
    store: Store, documents: Sequence[Document], label: str, placements: Mapping[int, Placement]
) -> list[Confirmed]:
    """Make documents examples: of `label`, of their folder's label, or else of the guess.

    One that must move for that goes to its placement, if it has one.
    """
    settings, ledger = store.settings, store.ledger
    for document in documents:
        if not (label or document.label or document.guess):
            raise NbwatchError(f"{document.place} has no label to confirm; give one with --label")
    first_entry = ledger.last_entry_id()
    with store.paths() as paths:
        if not may_teach(store, paths):
            raise NbwatchError(f"the training tree {settings.train} is empty; is it mounted?")
        labels = {
            label or name for document in documents for name in (document.label, document.guess)
        }
        new = {
            name
            for name in labels.difference(
                store.examples.labels() if settings.has_date_folders else ()
            )
            if not paths.is_folder(spelled_as_found(paths, f"{settings.train}/{name}"))
        }
        gone = new.difference(as_label(rule.label) for rule in settings.rule)
        if stale := [d for d in documents if not (label or d.label) and d.guess in gone]:
            raise NbwatchError(
                f"the guess for {stale[0].place}, {stale[0].guess}, is no label any more; "
                "give one with --label, or see what `nbwatch explain` makes of it now"
            )
        actions = [
            a for d in documents if (a := _decide(store, paths, d, label, placements.get(d.id)))
        ]
    errors = [describe(outcome.error) for outcome in carry_out_all(store, actions) if outcome.error]
    errors += teach_due(store, {document.id for document in documents}).problems
    if errors:
        raise NbwatchError(errors[0])
    # The daemon may have been the one to teach them.
    entries = {entry.document: entry for entry in ledger.entries_after(first_entry, TEACHINGS)}
    return [Confirmed(d, e, e.label in new) for d in documents if (e := entries.get(d.id))]


def _decide(
    store: Store, paths: Paths, document: Document, label: str, placement: Placement | None
) -> Refile | None:
    """Returns the move that the lesson takes. If it takes none, the lesson is made due."""
    settings, ledger = store.settings, store.ledger
    if must_move(document, label):
        path, label = settings.path(document.place), label or document.guess
        name = name_at(settings, path)
        placement = placement or Placement("", label, os.path.basename(name))
        target, like = target_of(settings, placement, path, name)
        entry = Entry(timestamp(), "moved", document.file, label, document=document.id)
        entry = entry._replace(reason=placement.note, date=placement.date)
        return Refile(entry, _transfer(store, paths, document, target)._replace(like=like))
    _, _, signature, digest, *_ = _transfer(store, paths, document, "")
    with ledger.writing():
        lesson = ledger.lesson(document.id)
        # With label_depth over 1, a dropped folder can look like part of the label.
        is_as_filed = not (label or lesson or is_in_train(settings, document.place))
        is_as_filed &= document.state is State.FILED and bool(document.guess)
        label = document.guess if is_as_filed else document.label
        current = document._replace(signature=signature, digest=digest, moved_ns=None)
        if not ledger.update(document, current._replace(state=State.FILED)):
            raise NbwatchError(f"{document.place} has just been moved; try again")
        ledger.set_lesson(Lesson(document.id, label, "confirmed", lesson and lesson.copy))
    return None


def _transfer(store: Store, paths: Paths, document: Document, target: str) -> Transfer:
    source = store.settings.path(document.place)
    if (signature := paths.signature(source)) is None:
        raise NbwatchError(f"{document.place} is no longer there")
    return Transfer(source, target, signature, paths.digest(source))
