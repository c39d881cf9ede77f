"""Opening the ledger, and making a lost one anew from output.tsv and the files its rows name."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from nbwatch.reading.identity import digest_of, inode_of, signature_of
from nbwatch.settings.schema import Settings
from nbwatch.sorting.output import read_rows
from nbwatch.store.ledger import Entry, Filed, Ledger, LeftBehind


def open_ledger(settings: Settings, warn: Callable[[str], None]) -> Ledger:
    """A ledger that is new beside an output.tsv that is not has been lost, and is restored."""
    ledger = Ledger(settings.ledger_file)
    if not ledger.reached("restored") and (rows := _restore(settings, ledger)):
        warn(f"the ledger was lost; {rows} rows of {settings.output} restored what they could")
    return ledger


def _restore(settings: Settings, ledger: Ledger) -> int:
    rows = 0
    with ledger.writing_durably():
        if ledger.reached("restored"):  # another process was quicker
            return 0
        for entry in read_rows(settings.output):
            rows += 1
            ledger.record([entry])
            with suppress(OSError, ValueError):
                _restore_files(settings, ledger, entry)
        ledger.reach("restored")
    return rows


def _restore_files(settings: Settings, ledger: Ledger, entry: Entry) -> None:
    filed_digest = ""
    path = settings.path(entry.destination)
    if entry.destination and (signature := signature_of(path)):
        filed_digest = digest_of(path)
        label = settings.label_at(path)
        inode = inode_of(os.path.dirname(path))
        ledger.file(
            [
                Filed(
                    None,
                    entry.file,
                    entry.label,
                    entry.destination,
                    label,
                    filed_digest,
                    signature,
                    inode,
                )
            ]
        )
    original = f"{settings.inbox}/{entry.file}"
    if signature := signature_of(original):
        digest = digest_of(original)
        untouched = signature.ctime_ns / 1e9 <= datetime.fromisoformat(entry.time).timestamp()
        if untouched or (settings.action == "copy" and digest == filed_digest):
            ledger.leave([LeftBehind(entry.file, digest, str(signature), inode_of(settings.inbox))])
