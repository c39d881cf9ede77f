"""The items that wait, kept read, judged and grouped, in small steps beside a person's work."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from nbwatch.desk.items import Item, to_do
from nbwatch.filing.actions import Action
from nbwatch.filing.decision import name_to_file_by
from nbwatch.filing.journal import rehearse
from nbwatch.filing.judge import Judge, NoModelError
from nbwatch.filing.output import timestamp
from nbwatch.filing.retry import refilings
from nbwatch.flows.reading import Reader
from nbwatch.flows.streams import run_to_end
from nbwatch.model.groups import find_groups
from nbwatch.reading.files import Job, Reading
from nbwatch.reading.pools import Pools
from nbwatch.store.store import Store

_FILES_A_STEP = 256


class Group(NamedTuple):
    items: list[Item]  # the most typical first
    terms: list[int]


class Backlog:
    """One thread calls `step`. Any may ask, or `read` and `drop` items."""

    def __init__(self, store: Store, pools: Pools) -> None:
        self.items: dict[str, Item] = {}
        self.is_busy = True
        self.last_entry = 0  # of history, when the items were listed
        self.job = Job.of(store.settings, store.folder, "arrivals")
        self._store, self._pools = store, pools
        self._judge = Judge(store, low_memory=store.settings.low_memory)
        self._readings: dict[str, Reading] = {}
        self._failed: set[str] = set()
        self._knowledge: object = None
        self._targets: dict[str, str] = {}  # for each that has been judged; empty unless it is sure
        self._grouped: set[str] = set()
        self._groups: list[tuple[list[str], list[int]]] = []

    def refresh(self) -> bool:
        """List the items anew. Returns whether one has been moved away unseen."""
        self.last_entry = self._store.ledger.last_entry_id()
        items, has_moves = to_do(self._store)
        self.items = {item.id: item for item in items}
        failed, self._failed = self._failed, set()
        self.is_busy |= not self._grouped.issuperset(self.items.keys() - failed)
        for key in self._readings.keys() - self.items.keys():
            self._readings.pop(key, None)
        return has_moves

    def drop(self, keys: set[str]) -> None:
        self.items = {key: item for key, item in self.items.items() if key not in keys}

    def step(self) -> bool:
        """Do a little of what is left. Returns False once nothing is."""
        items, examples = list(self.items.values()), self._store.examples
        if (knowledge := (examples.revision(), examples.calibration()[0])) != self._knowledge:
            self._knowledge, self._targets = knowledge, {}
        unread = [i for i in items if not self._reading_of(i) and i.id not in self._failed]
        read = [item for item in items if self._reading_of(item)]
        unjudged = [item for item in read if item.id not in self._targets]
        ungrouped = not self._grouped.issuperset(item.id for item in read)
        self.is_busy = bool(unread or unjudged or ungrouped)
        if some := unread[:_FILES_A_STEP]:
            self._failed.update(
                {item.id for item in some} - {item.id for item, _ in self.read(some)}
            )
        elif ungrouped:
            self._regroup(read)
        elif some := unjudged[:_FILES_A_STEP]:
            sure, place = self.filings(some, self._judge), self._store.settings.place
            targets = {action.transfer.source: place(action.transfer.target) for action in sure}
            self._targets |= {item.id: targets.get(item.path, "") for item in some}
        return self.is_busy

    def read(self, items: Sequence[Item]) -> list[tuple[Item, Reading]]:
        """Each reading has, as its path, the name that its item is filed by."""
        store, settings = self._store, self._store.settings
        known = {item.id: self._reading_of(item) for item in items}
        if unread := [item for item in items if not known[item.id]]:
            attempts = run_to_end(Reader(self._pools, self.job).read_all, [i.path for i in unread])
            stories = store.ledger.stories(item.document.id for item in unread if item.document)
            for item, attempt in zip(unread, attempts, strict=True):
                name = item.path.removeprefix(f"{settings.inbox}/")
                if item.document:
                    name = name_to_file_by(settings, item.document, stories[item.document.id])
                if isinstance(attempt, Reading) and attempt.signature == item.signature:
                    known[item.id] = self._readings[item.id] = attempt._replace(path=name)
                    self._targets.pop(item.id, None)
        return [(item, reading) for item in items if (reading := known[item.id])]

    def filings(self, items: Sequence[Item], judge: Judge) -> list[Action]:
        """What the daemon, or `retry`, would file of these now."""
        store, read = self._store, self.read(items)
        with suppress(NoModelError):
            judged = list(zip(read, judge.decide([reading for _, reading in read]), strict=True))
            documents = [(i.document, r, decision) for (i, r), decision in judged if i.document]
            arrivals = [
                decision.for_arrival(store.settings, reading, timestamp())
                for (item, reading), decision in judged
                if not item.document and decision.status == "sure"
            ]
            actions: list[Action] = [*refilings(store, documents), *arrivals]
            aimed = rehearse(store, actions)
            return [a for a, aim in zip(actions, aimed, strict=True) if aim.entry.status == "sure"]
        return []

    def sure(self) -> list[tuple[Item, str]]:
        """Those that have become sure, each with its place."""
        targets = self._targets
        return [(item, targets[key]) for key, item in self.items.items() if targets.get(key)]

    def awaits_grouping(self, key: str) -> bool:
        return self.is_busy and key in self.items and key not in self._grouped

    def groups(self) -> list[Group]:
        """The largest first."""
        items = self.items
        left = (
            Group([items[k] for k in keys if k in items], terms) for keys, terms in self._groups
        )
        return sorted((g for g in left if len(g.items) > 1), key=lambda group: -len(group.items))

    def _reading_of(self, item: Item) -> Reading | None:
        reading = self._readings.get(item.id)
        return reading if reading and reading.signature == item.signature else None

    def _regroup(self, items: Sequence[Item]) -> None:
        read = [
            (item.id, r.analysis.document) for item, r in self.read(items) if r.analysis.document
        ]
        found = find_groups([document for _, document in read])
        self._groups = [
            ([read[member][0] for member in members], terms) for members, terms in found
        ]
        self._grouped = {item.id for item in items}
