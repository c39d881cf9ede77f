"""Deciding on files outside the daemon: what a run would do, and a second look at unsure/."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from nbwatch.filing.actions import Action, Refile
from nbwatch.filing.bookkeeping import Outcome
from nbwatch.filing.decision import name_to_file_by
from nbwatch.filing.journal import carry_out_all, rehearse
from nbwatch.filing.judge import Judge
from nbwatch.filing.output import timestamp, write_queued_rows
from nbwatch.filing.retry import reconsider, refilings
from nbwatch.flows.context import Context
from nbwatch.flows.on_result import run_queued
from nbwatch.flows.reading import Reader
from nbwatch.flows.streams import run_to_end
from nbwatch.placing.placement import Placement
from nbwatch.placing.placer import Wish
from nbwatch.reading.files import Job, Reading
from nbwatch.reading.pools import Pools
from nbwatch.service.logs import open_log
from nbwatch.settings.load import require_folder
from nbwatch.store.records import Document, Entry
from nbwatch.store.store import Store
from nbwatch.watching.inbox import backlog
from nbwatch.watching.settling import Stage
from nbwatch.workspace.model import Model, learn

_FILES_AT_ONCE = 2048


class Preview(NamedTuple):
    entries: list[Entry]
    staying: dict[str, str]  # each file with why


def preview(store: Store, model: Model) -> Preview:
    """What a run would do with the inbox as it is now. Nothing is moved or appended."""
    settings = store.settings
    require_folder("inbox", settings.inbox)
    waiting = backlog(store, settings)
    ready = [file for file, why in waiting.items() if why == Stage.TAKEN.value]
    readings = [
        reading
        for reading in _read(store, model.pools, ready, settings.inbox)
        if not ((left := store.ledger.left_behind(reading.path)) and left.digest == reading.digest)
    ]
    decided = zip(readings, model.judge.decide(readings), strict=True)
    actions = [
        decision.for_arrival(settings, reading, timestamp()) for reading, decision in decided
    ]
    entries = [action.entry for action in rehearse(store, actions)]
    return Preview(
        entries, {file: why for file, why in waiting.items() if why != Stage.TAKEN.value}
    )


def retry(
    store: Store, model: Model, documents: Sequence[Document], *, dry_run: bool
) -> list[Outcome]:
    """Move those that are now sure of another label, each with a new row."""
    actions: list[Refile] = []
    for start in range(0, len(documents), _FILES_AT_ONCE):
        some = documents[start : start + _FILES_AT_ONCE]
        readings = _read(store, model.pools, [store.settings.path(d.place) for d in some])
        actions += refilings(store, reconsider(store, model.judge, some, readings))
    return list(map(Outcome, rehearse(store, actions))) if dry_run else refile(store, actions)


def refile(store: Store, actions: Sequence[Action]) -> list[Outcome]:
    """Carry them out, with their rows and the command for each."""
    outcomes = carry_out_all(store, actions)
    write_queued_rows(store)
    if store.settings.on_result:
        run_to_end(_run_on_result, store)
    return outcomes


def placements_of(
    store: Store, pools: Pools, documents: Sequence[Document], label: str
) -> dict[int, Placement]:
    """Where each would go under `label`, or else under its guess."""
    settings = store.settings
    learn(store, pools)
    readings = {r.path: r for r in _read(store, pools, [settings.path(d.place) for d in documents])}
    stories = store.ledger.stories(document.id for document in documents)
    wishes = {
        d.id: Wish(
            reading, label or d.guess, os.path.basename(name_to_file_by(settings, d, stories[d.id]))
        )
        for d in documents
        if (reading := readings.get(settings.path(d.place))) and (label or d.guess)
    }
    with Judge(store, low_memory=True).placer() as placer:
        return dict(zip(wishes, placer.place(list(wishes.values())), strict=True))


async def _run_on_result(store: Store) -> None:
    await run_queued(Context(store, open_log(store.settings.log_format), is_live=False))


def _read(store: Store, pools: Pools, files: list[str], folder: str = "") -> list[Reading]:
    reader = Reader(pools, Job.of(store.settings, store.folder, "arrivals", folder))
    return [each for each in run_to_end(reader.read_all, files) if isinstance(each, Reading)]
