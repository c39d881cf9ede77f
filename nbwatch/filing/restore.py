"""Making a lost ledger anew from output.tsv and the files that its rows name."""

import os
from contextlib import suppress
from datetime import datetime

from nbwatch.filing.output import has_rows, read_rows
from nbwatch.fs.links import RefusedLinkError
from nbwatch.fs.paths import Paths
from nbwatch.placing.layout import is_in_train, label_at
from nbwatch.store.examples import FILE as MODEL_FILE
from nbwatch.store.records import Document, Entry, LeftBehind, State
from nbwatch.store.store import Store

GUESSES_UNKNOWN = "guesses unknown"

_GUESSES_UNKNOWN = (
    "THE LEDGER WAS LOST, so files that nbwatch itself put in {train} may now count as examples. "
    "Restore {ledger} from a backup or check those folders; then `nbwatch dismiss lost-ledger`"
)


def restore_if_lost(store: Store) -> str:
    """A ledger that is new beside older work has been lost. Returns what was done about that."""
    ledger, settings = store.ledger, store.settings
    if ledger.fact("inode") != (inode := str(ledger.identity and ledger.identity[1])):
        with ledger.writing(), store.paths() as paths:
            _sign_lessons_anew(store, paths)
            ledger.set_fact("inode", inode)
    if ledger.fact("restored"):
        return ""
    with ledger.writing_durably(), store.paths() as paths:
        if ledger.fact("restored"):  # another process was quicker
            return ""
        rows, among_examples = 0, settings.files_among_examples and _has_run_before(store, paths)
        with suppress(RefusedLinkError):
            for entry in read_rows(paths, settings.output):
                rows += 1
                among_examples |= is_in_train(settings, entry.destination)
                _restore_row(store, paths, entry)
        if among_examples:
            warning = _GUESSES_UNKNOWN.format(train=settings.train, ledger=ledger.path)
            ledger.set_fact(GUESSES_UNKNOWN, warning)
        ledger.set_fact("restored", "yes")
    return f"the ledger was lost; {rows} rows of {settings.output} restored it in part" * bool(rows)


def _sign_lessons_anew(store: Store, paths: Paths) -> None:
    """In a copy or a backup of the workspace, no file has the signature that is on record."""
    for lesson in store.ledger.lessons():
        if lesson.copy:
            signature = None
            with suppress(OSError):
                signature = paths.signature(store.settings.path(lesson.copy.place))
            store.ledger.set_lesson(lesson._replace(copy=lesson.copy._replace(signature=signature)))


def _has_run_before(store: Store, paths: Paths) -> bool:
    """The ledger is always made before the model and the output are."""
    with suppress(OSError):
        return bool(store.folder.identity_of(MODEL_FILE)) or has_rows(paths, store.settings.output)
    return False


def _restore_row(store: Store, paths: Paths, entry: Entry) -> None:
    document = None
    with suppress(OSError):
        document = _find_document(store, paths, entry)
    store.ledger.record(
        [entry._replace(document=document.id if document else None)], queue_rows=False
    )
    store.ledger.file([document] if document else [])
    with suppress(OSError, ValueError):
        _note_original(store, paths, entry, document.digest if document else "")


def _find_document(store: Store, paths: Paths, entry: Entry) -> Document | None:
    path = store.settings.path(entry.destination)
    if not (entry.destination and (signature := paths.signature(path))):
        return None
    label, inode = label_at(store.settings, path), paths.inode(os.path.dirname(path))
    number, whereabouts = store.ledger.next_document_id(), (State.FILED, entry.destination, label)
    return Document(
        number, entry.file, entry.label, *whereabouts, paths.digest(path), signature, inode
    )


def _note_original(store: Store, paths: Paths, entry: Entry, filed_digest: str) -> None:
    """A file that is still in the inbox under the row's name may be the one that had the row."""
    settings = store.settings
    if signature := paths.signature(original := f"{settings.inbox}/{entry.file}"):
        digest = paths.digest(original)
        untouched = signature.ctime_ns / 1e9 <= datetime.fromisoformat(entry.time).timestamp()
        if untouched or (settings.action == "copy" and digest == filed_digest):
            inode = paths.inode(settings.inbox)
            store.ledger.leave([LeftBehind(entry.file, digest, str(signature), inode)])
