"""Compares parts of the training tree with the stored model, and lists what must change."""

from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter

from nbwatch.errors import describe
from nbwatch.fs.identity import Signature
from nbwatch.fs.paths import Paths
from nbwatch.placing.layout import label_below
from nbwatch.store.examples import Stored
from nbwatch.store.store import Store
from nbwatch.watching.scan import Found, compare


@dataclass
class Plan:
    scopes: list[str]
    read: dict[str, float] = field(default_factory=dict)  # each with the time of its change
    new: int = 0  # how many of `read` are not in the store
    relabel: list[Stored] = field(default_factory=list)
    remove: list[Stored] = field(default_factory=list)
    moved: dict[str, int] = field(default_factory=dict)  # those of `read` from another label: when
    errors: dict[str, str] = field(default_factory=dict)
    is_stalled: bool = False

    @property
    def only_removes(self) -> bool:
        return bool(self.remove) and not (self.read or self.relabel)

    def leave_out(self, store: Store, guesses: Set[str]) -> None:
        for path in guesses:
            self.read.pop(path, None)
        self.relabel = [stored for stored in self.relabel if stored.path not in guesses]
        with store.examples.reading():
            counted = [stored for path in guesses for stored in store.examples.under(path)]
        self.remove = list(dict.fromkeys([*self.remove, *counted]))


def plan(store: Store, paths: Paths, scans: Mapping[str, Iterable[Found]]) -> Plan:
    """`scans` gives scopes that do not overlap, each with what lies in it now."""
    changes = Plan(list(scans))
    for scope, found in scans.items():
        for file, stored in compare(found, store.examples.under(scope), attrgetter("path")):
            if file and file.error:
                changes.errors[file.path] = describe(file.error)
                changes.is_stalled |= isinstance(file.error, TimeoutError)
            elif file and file.signature and (label := label_below(store.settings, file.path)):
                if not (stored and stored.signature == str(file.signature)):
                    changes.new += stored is None
                    changes.read[file.path] = file.signature.ctime_ns / 1e9
                elif stored.label != label:
                    changes.relabel.append(stored._replace(label=label))
            elif stored:
                changes.remove.append(stored)
    if changes.remove:
        _follow_moves(store, paths, changes)
    return changes


def _follow_moves(store: Store, paths: Paths, changes: Plan) -> None:
    """A file that moves with its folder keeps its whole signature, and needs no reading."""
    removed = {Signature.parse(stored.signature)[:3]: stored for stored in changes.remove}
    for path in list(changes.read):
        with suppress(OSError):
            signature = paths.signature(f"{store.settings.train}/{path}", follow=True)
            if not (signature and (old := removed.get(signature[:3]))):
                continue
            label = label_below(store.settings, path)
            if old.signature == str(signature):
                changes.relabel.append(old._replace(path=path, label=label))
                del changes.read[path]
            elif old.label != label:
                changes.moved[path] = signature.ctime_ns
