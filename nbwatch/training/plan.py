"""Compares parts of the training tree with the store, and lists what must change."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from operator import attrgetter

from nbwatch.errors import describe
from nbwatch.reading.identity import Signature
from nbwatch.settings.schema import Settings
from nbwatch.store.examples import ExampleStore, Stored
from nbwatch.watching.scan import Found, compare

IsGuess = Callable[[str, Signature], bool]


@dataclass
class Plan:
    read: dict[str, int] = field(default_factory=dict)  # path -> when it changed, in ns
    relabel: list[Stored] = field(default_factory=list)
    remove: list[Stored] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)


def plan(
    scans: Iterable[tuple[str, Iterable[Found]]],
    store: ExampleStore,
    settings: Settings,
    is_guess: IsGuess,
) -> Plan:
    """`scans` gives scopes that do not overlap, each with what lies in it now."""
    changes = Plan()
    unread: dict[str, str] = {}
    for scope, found in scans:
        for file, stored in compare(found, store.under(scope), attrgetter("path")):
            if file and file.error:
                changes.errors[file.path] = describe(file.error)
            elif file and file.signature and (label := settings.label_of(file.path)):
                signature = str(file.signature)
                if stored and stored.signature == signature:
                    if stored.label != label:
                        changes.relabel.append(stored._replace(label=label))
                    continue
                if not is_guess(file.path, file.signature):
                    changes.read[file.path] = file.signature.ctime_ns
                    unread[file.path] = signature
                    continue
            if stored:
                changes.remove.append(stored)
    _follow_renamed_folders(changes, unread, settings)
    return changes


def _follow_renamed_folders(changes: Plan, unread: dict[str, str], settings: Settings) -> None:
    """A file that moves with its folder keeps its whole signature, and needs no reading."""
    digests = {stored.signature: stored.digest for stored in changes.remove}
    for path, signature in unread.items():
        if digest := digests.get(signature):
            del changes.read[path]
            changes.relabel.append(Stored(path, settings.label_of(path), signature, digest))
