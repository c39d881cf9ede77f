"""What a person's answers become: actions for the journal, and the lessons that follow."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from nbwatch.desk.items import Item
from nbwatch.errors import describe
from nbwatch.filing.actions import Action, Refile
from nbwatch.filing.decision import Decision, target_of
from nbwatch.filing.output import timestamp
from nbwatch.filing.transfer import Transfer, mirrored
from nbwatch.fs.identity import ChangedError
from nbwatch.fs.linux import Writer
from nbwatch.fs.paths import GONE
from nbwatch.placing.layout import is_in_train
from nbwatch.placing.placement import Placement
from nbwatch.reading.files import Reading
from nbwatch.store.records import BY_A_PERSON, Entry
from nbwatch.store.store import Store
from nbwatch.tracking.lessons import teach_due
from nbwatch.workspace.sorting import refile


class Done(NamedTuple):
    entries: list[Entry]  # of the moves that were made
    problems: list[str]
    examples: list[str]  # the places in the training tree that have changed


def answer(store: Store, item: Item, reading: Reading, label: str, placement: Placement) -> Action:
    """The reading's path is the name that the item is filed by."""
    if not item.document:
        decision = Decision(label, 1.0, "sure", BY_A_PERSON, placement=placement)
        return decision.for_arrival(store.settings, reading, timestamp())._replace(is_lesson=True)
    target, like = target_of(store.settings, placement, item.path, reading.path)
    entry = Entry(timestamp(), "moved", item.document.file, label, reason=placement.note)
    entry = entry._replace(document=item.document.id, date=placement.date)
    return Refile(entry, Transfer(item.path, target, reading.signature, reading.digest, like=like))


def back_to_unsure(store: Store, item: Item) -> Action:
    """Under the name that it came with. That ends its lesson."""
    assert item.document
    file, (folder, _, _) = item.document.file, item.path.rpartition("/")
    with store.paths() as paths:
        transfer = Transfer(
            item.path, f"{store.settings.unsure}/{file}", item.signature, paths.digest(item.path)
        )
    entry = Entry(timestamp(), "undone", file, document=item.document.id)
    return Refile(entry, transfer._replace(like=(folder,) * len(mirrored(transfer.target, file))))


def carry_out(store: Store, actions: Sequence[Action]) -> Done:
    """A file that has gone or changed meanwhile is left alone."""
    actions = _settled(store, actions)
    lessons = (store.ledger.lesson(a.entry.document) for a in actions if a.entry.document)
    copies = [lesson.copy.place for lesson in lessons if lesson and lesson.copy]
    outcomes = refile(store, actions)
    entries = [outcome.action.entry for outcome in outcomes if outcome.placed and not outcome.error]
    errors = (outcome.error for outcome in outcomes if outcome.error)
    problems = [describe(error) for error in errors if not isinstance(error, (ChangedError, *GONE))]
    documents = {entry.document for entry in entries if entry.document}
    teach = teach_due(store, documents)
    places = [entry.destination for entry in teach.entries]
    was_example = [store.settings.place(o.action.transfer.source) for o in outcomes if o.placed]
    examples = [
        place for place in (*places, *was_example, *copies) if is_in_train(store.settings, place)
    ]
    return Done(entries, problems + teach.problems, examples)


def _settled(store: Store, actions: Sequence[Action]) -> list[Action]:
    """A file in the inbox gets its quiet period here too, and none is taken from its writer."""
    arrivals = [action.transfer for action in actions if action.entry.event == "sorted"]
    newest_ns = max((transfer.signature.mtime_ns for transfer in arrivals), default=0)
    seconds = store.settings.settle_seconds
    time.sleep(min(max(newest_ns / 1e9 + seconds - time.time(), 0), seconds))
    with store.paths() as paths:

        def is_free(action: Action) -> bool:
            try:
                return paths.find_writer(action.transfer.source) is not Writer.SOME
            except GONE:
                return False

        return list(filter(is_free, actions))
