"""What each kind of delivery means for the ledger."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from nbwatch.reading.identity import Signature, inode_of
from nbwatch.settings.schema import Settings
from nbwatch.sorting.transfer import Transfer
from nbwatch.store.ledger import Entry, Filed, Ledger, LeftBehind

_LESSON = ("taught", "lesson", "lesson_digest")


class Intent(NamedTuple):
    """A transfer, and the entry that records it. An empty target moves nothing."""

    entry: Entry
    transfer: Transfer
    filed_id: int | None = None
    may_merge: bool = False  # a file with the same content at the target counts as this one
    inbox_inode: str = ""  # tells an unmounted inbox from one that has been emptied

    @property
    def has_row(self) -> bool:
        return self.entry.event in ("sorted", "retried")


def write_up(
    settings: Settings,
    ledger: Ledger,
    placed: Sequence[tuple[Intent, Signature | None]],
    remaining: set[str],
) -> None:
    """Takes intents with their signatures at the target, and the sources that are still there."""
    folder_inode = cache(inode_of)
    filed, left = [], []
    for intent, arrived in placed:
        entry, transfer = intent.entry, intent.transfer
        before = ledger.filed(intent.filed_id) if intent.filed_id else None
        if entry.event in ("corrected", "confirmed"):
            own = "" if intent.may_merge else entry.destination  # only its own copy is ours to move
            if before:
                learned = before._replace(taught=entry.label, tidied=False, owed=False)
                filed.append(learned._replace(lesson=own, lesson_digest=transfer.digest))
        elif transfer.target:
            document = Filed(
                None,  # a new id, so that `undo` sees it as the latest
                entry.file,
                entry.label,
                entry.destination,
                settings.label_at(transfer.target),
                transfer.digest,
                arrived or transfer.signature,
                folder_inode(transfer.target.rpartition("/")[0]),
                # One that is put back stays on record, so that filing it by hand teaches.
                missing=arrived is None or entry.event == "undone",
            )
            if before:
                ledger.unfile(before.id)
                document = document._replace(**{name: getattr(before, name) for name in _LESSON})
            filed.append(document)
        if entry.event == "undone":
            file = transfer.target.removeprefix(settings.inbox + "/")
            left.append(LeftBehind(file, transfer.digest, str(arrived), intent.inbox_inode))
        elif entry.event == "sorted" and transfer.source in remaining:
            signature = str(transfer.signature)
            left.append(LeftBehind(entry.file, transfer.digest, signature, intent.inbox_inode))
    ledger.record(intent.entry for intent, _ in placed)
    ledger.file(filed)
    ledger.leave(left)
