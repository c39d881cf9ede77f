"""One sitting of review: everything that the page shows or does. Any thread may use it."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from nbwatch.desk import answers
from nbwatch.desk.answers import Done
from nbwatch.desk.backlog import Backlog, Group
from nbwatch.desk.choices import typed_label, typed_place
from nbwatch.desk.items import Item, item_of
from nbwatch.filing.actions import Action
from nbwatch.filing.judge import Judge, NoModelError
from nbwatch.insight.assessment import QUICK_EXAMPLES, Assessment, cross_validate
from nbwatch.insight.words import as_written
from nbwatch.placing.placement import Placement
from nbwatch.placing.placer import Wish
from nbwatch.reading import preview
from nbwatch.reading.files import Reading
from nbwatch.reading.preview import Preview
from nbwatch.service.workers import WorkerDiedError, Workers
from nbwatch.workspace.export import Row, described
from nbwatch.workspace.model import CLOSEST, CloseExample, Model, catch_up_with_moves, learn
from nbwatch.workspace.workspace import Workspace

T = TypeVar("T")

_CHOICES = 3
_GROUP_WORDS = 8
_TEXT_FOR_WORDS = 20_000
_PAINTERS = 2


class Choice(NamedTuple):
    label: str
    confidence: float
    placement: Placement


class Advice(NamedTuple):
    """What the model makes of one item now."""

    choices: Sequence[Choice] = ()
    closest: Sequence[CloseExample] = ()
    date: str = ""
    reason: str = ""
    is_sure: bool = False


class Desk:
    def __init__(self, workspace: Workspace) -> None:
        """It starts on the model as it is stored. `learn` and `backlog.step` do the slow work."""
        self.workspace, self.settings = workspace, workspace.settings
        self._store = store = workspace.store
        self.backlog = Backlog(store, workspace.pools)
        self.undoable: list[list[int]] = []  # the documents of each answer
        self._model = Model(store, workspace.pools, low_memory=True)
        self._judging, self._answering = threading.RLock(), threading.Lock()
        self._painters = Workers(_PAINTERS)
        workspace.resources.callback(self._painters.close)
        self._job = self.backlog.job.keeping_text()
        self._painters.submit(preview.previews, [], self._job, 0)  # it starts up meanwhile
        self.backlog.refresh()

    # Keeping up.

    def learn(self, examples: Sequence[str] | None = None) -> None:
        """The whole tree, or only the examples at some places. A daemon does this by itself."""
        if not self.has_daemon():
            learn(self._store, self.workspace.pools, only=examples)

    def refresh(self, *, thoroughly: bool = False) -> None:
        with self._answering:
            has_moves = self.backlog.refresh()
        if (has_moves or thoroughly) and not self.has_daemon():
            catch_up_with_moves(self._store)

    def knows(self, done: Done) -> bool:
        """Whether the model has counted what an answer taught, or forgotten what was undone."""
        documents = (self._store.ledger.document(entry.document) for entry in done.entries[-1:])
        examples = self._store.examples
        return all(d and bool(examples.paths_of(d.digest)) == bool(d.label) for d in documents)

    def has_daemon(self) -> bool:
        return self._store.folder.is_locked("daemon")

    # Asking.

    def item(self, key: str) -> Item | None:
        """One that is to do, or any filed document."""
        if key.isascii() and key.isdecimal() and len(key) < len(str(2**63)):
            return item_of(self._store, self._store.ledger.document(int(key)))
        item = self.backlog.items.get(key)
        with suppress(OSError), self._store.paths() as paths:
            if item and (signature := paths.signature(item.path)):
                return item._replace(signature=signature)
        return None

    def labels(self) -> list[str]:
        return sorted(self._store.examples.labels(), key=str.casefold)

    def advice(self, item: Item) -> Advice:
        if not (read := self.backlog.read([item])):
            return Advice(reason="it cannot be opened just now")
        [(_, reading)] = read
        advice = Advice(
            reason=reading.analysis.gap or "there are not yet two labels to choose from"
        )
        scores: dict[str, float] = {}
        with self._judging, suppress(NoModelError):
            [result] = self._model.results([reading], CLOSEST)
            scores = dict(result.scores)
            advice = Advice((), result.closest, "", result.reason, result.status == "sure")
        labels = sorted(scores, key=lambda label: -scores[label])[:_CHOICES]
        dated, *placements = self._placements([(reading, label) for label in ["", *labels]])
        choices = list(map(Choice, labels, map(scores.__getitem__, labels), placements))
        if first := self._copy_of(item):
            advice = advice._replace(reason=f"it is a duplicate of {first}", is_sure=False)
        return advice._replace(choices=choices, date=(placements[0] if placements else dated).date)

    def place(self, item: Item, label: str) -> tuple[str, Placement] | None:
        """The label as it will be spelled, and where the item would go under it."""
        label = typed_label(self._store, label)
        placements = self._placements([(r, label) for _, r in self.backlog.read([item])])
        return (label, placements[0]) if placements else None

    def previews(self, items: Sequence[Item], characters: int) -> list[Preview]:
        paths = [item.path for item in items]
        return self._paint(preview.previews, paths, self._job, characters) or [Preview()] * len(
            paths
        )

    def picture(self, item: Item, index: int, width: int) -> bytes:
        return self._paint(preview.picture, item.path, self._job, index, width) or b""

    def shared_words(self, group: Group) -> list[str]:
        """As its most typical member spells them."""
        [typical] = self.workspace.read([group.items[0].path], keep_text=True, kind="arrivals")
        text = typical.analysis.text.whole[:_TEXT_FOR_WORDS] if isinstance(typical, Reading) else ""
        words = as_written(text, self.settings.language)
        shared = (words[term] for term in group.terms if words.get(term, "").isalpha())
        return [word for word in shared if len(word) > 2 or not word.isascii()][:_GROUP_WORDS]

    def filed(self, skip: int, count: int, **wanted: str) -> list[tuple[Item, Row]]:
        """The latest first, by `label`, `name` and `day`."""
        documents = self._store.ledger.filed_documents(skip, count, **wanted)
        items = (item_of(self._store, document) for document in documents)
        rows = described(self._store, documents)
        return [(item, row) for item, row in zip(items, rows, strict=True) if item]

    def assessment(self) -> Assessment | None:
        with suppress(NoModelError):
            judge = Judge(self._store, low_memory=True)
            judge.calibrate_if_stale()
            return cross_validate(judge, lambda *_: None, QUICK_EXAMPLES)
        return None

    # Answering. An item that has gone meanwhile is passed over.

    def file(self, keys: Sequence[str], label: str, place: tuple[str, str] | None = None) -> Done:
        """As examples of `label`. A single item may be given another folder and name."""
        label = typed_label(self._store, label)
        read = self.backlog.read(self._items(keys))
        actions, already_there = [], []
        for (item, reading), placement in zip(
            read, self._placements([(reading, label) for _, reading in read]), strict=True
        ):
            if place and place != (placement.folder, placement.name):
                label, placement = typed_place(self._store, placement, *place)
            target = f"{self.settings.sorted}/{placement.folder}/{placement.name}"
            if item.label == label and (not place or target == item.path):
                already_there.append(item.id)
            else:
                actions.append(answers.answer(self._store, item, reading, label, placement))
        return self._answered(keys, actions, already_there)

    def file_sure(self, keys: Sequence[str]) -> Done:
        """Those that are still sure. They are guesses, and teach nothing."""
        with self._judging:
            waiting = [item for item in self._items(keys) if not item.label]
            actions = self.backlog.filings(waiting, self._model.judge)
        return self._answered(keys, actions)

    def confirm(self, keys: Sequence[str]) -> Done:
        return self._answered(keys, [], keys)

    def send_back(self, keys: Sequence[str]) -> Done:
        """To unsure/, with their lessons withdrawn."""
        filed = [item for item in self._items(keys) if item.label]
        done = answers.carry_out(
            self._store, [answers.back_to_unsure(self._store, i) for i in filed]
        )
        self.refresh()
        return done

    def undo(self) -> Done:
        """The last answer that has not been undone."""
        return self.send_back(list(map(str, self.undoable.pop())) if self.undoable else [])

    def _answered(
        self, keys: Sequence[str], actions: Sequence[Action], to_confirm: Sequence[str] = ()
    ) -> Done:
        with self._answering:
            done = answers.carry_out(self._store, actions)
            if documents := [i.document for i in self._items(to_confirm) if i.document and i.label]:
                confirmed = [each.entry for each in self.workspace.confirm(documents)]
                done.entries.extend(confirmed)
                done.examples.extend(entry.destination for entry in confirmed)
            self.backlog.drop(set(keys).difference(self._still_waiting(keys, done)))
        if done.entries:
            self.undoable.append([entry.document for entry in done.entries if entry.document])
        return done

    def _still_waiting(self, keys: Sequence[str], done: Done) -> list[str]:
        """With `action = "copy"`, a file that has been filed is in the inbox all the same."""
        filed = {f"{self.settings.inbox}/{entry.file}" for entry in done.entries}
        return [item.id for item in self._items(keys) if not (item.label or item.path in filed)]

    def _items(self, keys: Sequence[str]) -> list[Item]:
        return list(filter(None, map(self.item, dict.fromkeys(keys))))

    def _placements(self, wanted: Sequence[tuple[Reading, str]]) -> list[Placement]:
        wishes = [Wish(r, label, os.path.basename(r.path) if label else "") for r, label in wanted]
        with self._judging, self._model.judge.placer() as placer:
            return placer.place(wishes)

    def _copy_of(self, item: Item) -> str:
        if not item.document or item.document.label or self.settings.duplicates == "file":
            return ""
        story = self._store.ledger.stories([item.document.id])[item.document.id]
        return story[-1].copy_of if story else ""

    def _paint(self, function: Callable[..., T], *arguments: object) -> T | None:
        with suppress(WorkerDiedError):
            return self._painters.submit(function, *arguments).result()
        return None
