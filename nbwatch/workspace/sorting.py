"""Deciding on files outside the daemon: what a run would do, and a second look at unsure/."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from nbwatch.filing.actions import Refile
from nbwatch.filing.bookkeeping import Outcome
from nbwatch.filing.layout import name_at
from nbwatch.filing.names import Names
from nbwatch.filing.output import timestamp, write_queued_rows
from nbwatch.flows.context import Context
from nbwatch.flows.on_result import run_queued
from nbwatch.flows.reading import Reader
from nbwatch.flows.streams import run_to_end
from nbwatch.fs.linux import Writer
from nbwatch.reading.files import Job, Reading
from nbwatch.service.logs import open_log
from nbwatch.settings.load import require_folder
from nbwatch.store.records import Document, Entry
from nbwatch.store.store import Store
from nbwatch.watching.inbox import backlog
from nbwatch.watching.settling import Stage
from nbwatch.workspace.model import Model
from nbwatch.workspace.review import move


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
        for reading in _read(store, model, ready, settings.inbox)
        if not ((left := store.ledger.left_behind(reading.path)) and left.digest == reading.digest)
    ]
    entries = []
    with store.paths() as paths:
        names = Names(paths)
        for reading, decision in zip(readings, model.judge.decide(readings), strict=True):
            entry, transfer, *_ = decision.for_arrival(settings, reading, timestamp())
            target = transfer.target and names.free(transfer.target, transfer.like)
            entries.append(entry._replace(destination=settings.place(target)))
    return Preview(
        entries, {file: why for file, why in waiting.items() if why != Stage.TAKEN.value}
    )


def retry(store: Store, model: Model, documents: Sequence[Document]) -> list[Outcome]:
    """Move those that are now sure, each with a new row."""
    settings, actions = store.settings, []
    by_path = {settings.path(document.place): document for document in documents}
    readings = _read(store, model, list(by_path))
    with store.paths() as paths:
        for reading, decision in zip(readings, model.judge.decide(readings), strict=True):
            path, document = reading.path, by_path[reading.path]
            with suppress(FileNotFoundError):
                if decision.status == "sure" and paths.find_writer(path) is not Writer.SOME:
                    entry = decision.entry(timestamp(), "retried", document.file)
                    transfer = decision.transfer(settings, path, name_at(settings, path), reading)
                    actions.append(
                        Refile(entry._replace(document=document.id), transfer, decision.fingerprint)
                    )
    outcomes = move(store, actions)
    write_queued_rows(store)
    run_to_end(_run_on_result, store)
    return outcomes


async def _run_on_result(store: Store) -> None:
    await run_queued(Context(store, open_log(store.settings.log_format), is_live=False))


def _read(store: Store, model: Model, files: list[str], folder: str = "") -> list[Reading]:
    reader = Reader(model.pools, Job.of(store.settings, store.folder, "arrivals", folder))
    return [each for each in run_to_end(reader.read_all, files) if isinstance(each, Reading)]
