"""The kinds of thing that the journal can do, and how they are written down in it.

Each has the history entry that will record it, and the transfer that carries it out.
"""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple, get_args

from nbwatch.filing.transfer import Transfer
from nbwatch.fs.identity import Signature
from nbwatch.settings.schema import Settings
from nbwatch.store.records import Entry


class FileArrival(NamedTuple):
    """From the inbox to where it was decided. With an empty target it only gets its row."""

    entry: Entry
    transfer: Transfer
    inbox_inode: str = ""
    fingerprint: str = ""
    is_lesson: bool = False  # a person has decided


class Refile(NamedTuple):
    """A filed document to a label: by `retry`, or because a person has named one; or to unsure/."""

    entry: Entry
    transfer: Transfer
    fingerprint: str = ""


class PutBack(NamedTuple):
    """A filed document to the inbox, to be left there. That ends its lesson."""

    entry: Entry
    transfer: Transfer
    inbox_inode: str = ""


class Teach(NamedTuple):
    """A copy of a document into the training tree, or the copy it has to another label."""

    entry: Entry
    transfer: Transfer


class Withdraw(NamedTuple):
    """A lesson's copy out of the training tree, by merging it into the document itself."""

    entry: Entry
    transfer: Transfer


Action = FileArrival | Refile | PutBack | Teach | Withdraw

_KINDS = {kind.__name__: kind for kind in get_args(Action)}
_FOLDERS = ("like", "behind")


def encode(settings: Settings, actions: Iterable[Action]) -> str:
    """Part of the ledger's format. Paths are stored as places, so a workspace can be moved."""
    listed = []
    for action in actions:
        fields, transfer = action._asdict(), action.transfer._asdict()
        transfer["source"], transfer["target"] = map(settings.place, action.transfer[:2])
        for folders in _FOLDERS:
            transfer[folders] = [*map(settings.place, transfer[folders])]
        fields.update(kind=type(action).__name__, entry=action.entry._asdict(), transfer=transfer)
        listed.append(fields)
    return json.dumps(listed, check_circular=False)


def decode(settings: Settings, text: str) -> list[Action]:
    def action(kind: str, entry: dict[str, Any], transfer: dict[str, Any], **rest: Any) -> Action:
        transfer["signature"] = Signature(*transfer["signature"])
        for end in ("source", "target"):
            transfer[end] = transfer[end] and settings.path(transfer[end])
        for folders in transfer.keys() & _FOLDERS:
            transfer[folders] = tuple(map(settings.path, transfer[folders]))
        decoded: Action = _KINDS[kind](Entry(**entry), Transfer(**transfer), **rest)
        return decoded

    return [action(**fields) for fields in json.loads(text)]
