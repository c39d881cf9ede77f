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


class Refile(NamedTuple):
    """A filed document to a label: by `retry`, or because a person has named one."""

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


def encode(settings: Settings, actions: Iterable[Action]) -> str:
    """Part of the ledger's format. Paths are stored as places, so a workspace can be moved."""
    return json.dumps(
        [
            {
                **action._asdict(),
                "kind": type(action).__name__,
                "entry": action.entry._asdict(),
                "transfer": action.transfer.with_paths(settings.place)._asdict(),
            }
            for action in actions
        ]
    )


def decode(settings: Settings, text: str) -> list[Action]:
    def action(kind: str, entry: dict[str, Any], transfer: dict[str, Any], **rest: Any) -> Action:
        transfer["signature"] = Signature(*transfer["signature"])
        moved = Transfer(**transfer).with_paths(settings.path)
        decoded: Action = _KINDS[kind](Entry(**entry), moved, **rest)
        return decoded

    return [action(**fields) for fields in json.loads(text)]
