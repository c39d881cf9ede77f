"""Compares parts of the training tree with the store, and lists what must change."""

from array import array
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter

from nbwatch.errors import describe
from nbwatch.reading.identity import signature_of
from nbwatch.settings.schema import Settings
from nbwatch.sorting.lessons import Guesses
from nbwatch.store.examples import ExampleStore, Stored
from nbwatch.watching.scan import Found, compare


@dataclass
class Plan:
    """A first build lists every file here, so `read` is kept lean."""

    read: list[str] = field(default_factory=list)
    changed_at: "array[float]" = field(default_factory=lambda: array("d"))  # each of `read`
    new: int = 0  # how many of `read` are not in the store
    relabel: list[Stored] = field(default_factory=list)
    remove: list[Stored] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)


def plan(
    scans: Iterable[tuple[str, Iterable[Found]]],
    store: ExampleStore,
    settings: Settings,
    guesses: Guesses,
) -> Plan:
    """`scans` gives scopes that do not overlap, each with what lies in it now."""
    changes = Plan()
    for scope, found in scans:
        on_record = guesses.under(scope)
        for file, stored in compare(found, store.under(scope), attrgetter("path")):
            if file and file.error:
                changes.errors[file.path] = describe(file.error)
            elif file and file.signature and (label := settings.label_of(file.path)):
                if (
                    stored
                    and stored.signature == str(file.signature)
                    and file.path not in on_record
                ):
                    if stored.label != label:
                        changes.relabel.append(stored._replace(label=label))
                    continue
                if not guesses.include(file.path, file.signature):
                    changes.new += stored is None
                    changes.read.append(file.path)
                    changes.changed_at.append(file.signature.ctime_ns / 1e9)
                    continue
            if stored:
                changes.remove.append(stored)
    return _follow_renamed_folders(changes, settings) if changes.remove else changes


def _follow_renamed_folders(old: Plan, settings: Settings) -> Plan:
    """A file that moves with its folder keeps its whole signature, and needs no reading."""
    digests = {stored.signature: stored.digest for stored in old.remove}
    changes = Plan(new=old.new, relabel=old.relabel, remove=old.remove, errors=old.errors)
    for path, changed_at in zip(old.read, old.changed_at, strict=True):
        signature = ""
        with suppress(OSError):
            signature = str(signature_of(f"{settings.train}/{path}", follow_links=True))
        if digest := digests.get(signature):
            changes.relabel.append(Stored(path, settings.label_of(path), signature, digest))
        else:
            changes.read.append(path)
            changes.changed_at.append(changed_at)
    return changes
