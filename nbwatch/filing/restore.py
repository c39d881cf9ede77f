"""Making a lost ledger anew from output.tsv and the files that its rows name."""

import os
from contextlib import suppress
from datetime import datetime

from nbwatch.filing.layout import is_in_train, label_at
from nbwatch.filing.output import has_rows, read_rows
from nbwatch.fs.links import RefusedLinkError
from nbwatch.fs.paths import Paths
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
    # In a copy or a backup of the workspace, no file has the signature that is on record.
    if (origin := ledger.fact("inode")) != (inode := str(ledger.identity and ledger.identity[1])):
        with ledger.writing():
            if origin:
                ledger.forget_lesson_signatures()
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
                with suppress(OSError, ValueError):
                    entry = _restore_files(store, paths, entry)
                ledger.record([entry], queue_rows=False)
        if among_examples:
            warning = _GUESSES_UNKNOWN.format(train=settings.train, ledger=ledger.path)
            ledger.set_fact(GUESSES_UNKNOWN, warning)
        ledger.set_fact("restored", "yes")
    return f"the ledger was lost; {rows} rows of {settings.output} restored it in part" * bool(rows)


def _has_run_before(store: Store, paths: Paths) -> bool:
    """The ledger is always made before the model and the output are."""
    with suppress(OSError):
        return bool(store.folder.identity_of(MODEL_FILE)) or has_rows(paths, store.settings.output)
    return False


def _restore_files(store: Store, paths: Paths, entry: Entry) -> Entry:
    settings, ledger = store.settings, store.ledger
    filed_digest, path = "", settings.path(entry.destination)
    if entry.destination and (signature := paths.signature(path)):
        filed_digest, number = paths.digest(path), ledger.next_document_id()
        whereabouts = (State.FILED, entry.destination, label_at(settings, path))
        identity = (filed_digest, signature, paths.inode(os.path.dirname(path)))
        ledger.file([Document(number, entry.file, entry.label, *whereabouts, *identity)])
        entry = entry._replace(document=number)
    original = f"{settings.inbox}/{entry.file}"
    if signature := paths.signature(original):
        digest = paths.digest(original)
        untouched = signature.ctime_ns / 1e9 <= datetime.fromisoformat(entry.time).timestamp()
        if untouched or (settings.action == "copy" and digest == filed_digest):
            inode = paths.inode(settings.inbox)
            ledger.leave([LeftBehind(entry.file, digest, str(signature), inode)])
    return entry
