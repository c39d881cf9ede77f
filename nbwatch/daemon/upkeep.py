"""What the daemon does beside its flows, mostly by the clock."""

import gc
import os
import time
from collections.abc import Sequence
from contextlib import suppress

import anyio

from nbwatch.errors import describe
from nbwatch.filing.journal import abandoned
from nbwatch.filing.kept import review_kept_sources
from nbwatch.filing.output import ON_RESULT
from nbwatch.filing.restore import GUESSES_UNKNOWN, restore_if_lost
from nbwatch.flows.context import Context, Work
from nbwatch.flows.reading import Reader
from nbwatch.fs.access import make_folder
from nbwatch.fs.linux import release_memory
from nbwatch.store.store import Store

_TICK_SECONDS = 1
_IDLE_SECONDS = 1.5
_KEPT_SECONDS = 2
_KEPT_SHARE = 10  # checking kept sources on a slow share takes at most a tenth of the time


async def prepare_ledger(context: Context) -> None:
    store, work = context.store, Work("upkeep", context.settings.state)
    if restored := await context.keep_trying(work, restore_if_lost, store):
        context.log.warning("ledger_restored", detail=restored)
    if warning := store.ledger.fact(GUESSES_UNKNOWN):
        context.log.error("guesses_unknown", problem=warning)
    if (wanted := "yes" * bool(context.settings.on_result)) != store.ledger.fact(ON_RESULT):
        await context.keep_trying(work, store.ledger.set_fact, ON_RESULT, wanted)
    await catch_up_with_ledger(context)


async def watch_ledger(context: Context) -> None:
    """Commands work beside the daemon, and tell it nothing. Nor does whoever replaces its state."""
    while True:
        await anyio.sleep(_TICK_SECONDS)
        await catch_up_with_ledger(context)


async def catch_up_with_ledger(context: Context) -> None:
    def look(store: Store) -> tuple[int, frozenset[str]]:
        store.check_in_place()
        with store.ledger.reading():
            # Finishing any journal also appends the rows that a killed process left queued.
            rows_left = store.ledger.queued(1, has_row=False) and not store.folder.is_locked(
                "output"
            )
            return store.ledger.last_entry_id(), abandoned(store) | ({"/"} if rows_left else set())

    work = Work("upkeep", context.settings.state)
    last_entry, journals = await context.keep_trying(work, look, context.store)
    context.board.update(last_entry=last_entry, unfinished=journals)


async def rest_when_idle(context: Context, readers: Sequence[Reader]) -> None:
    """Hand back the memory that past work took, but keep a small worker ready."""

    def files_read() -> int:
        return sum(reader.files_read for reader in readers)

    await context.board.until(lambda now: now.has_learned)
    before, work = 0, Work("upkeep", context.settings.state)
    async for _ in context.board.values(lambda now: (files_read(), now.model.fitted)):
        while before != files_read() or any(reader.pending for reader in readers):
            before = files_read()
            await anyio.sleep(_IDLE_SECONDS)
        for reader in readers:
            await context.in_thread(work, reader.pools.rest, readers[0].job.recipe)
        await anyio.sleep(_IDLE_SECONDS)  # for the work that follows from what was read
        gc.collect()  # errors that were caught still hold the batches of their frames
        release_memory()


async def watch_kept_sources(context: Context) -> None:
    async for _ in context.board.values(lambda now: now.last_entry):
        while True:
            started = time.monotonic()
            if not await restore_grown_sources(context):
                break
            await anyio.sleep(max(_KEPT_SECONDS, _KEPT_SHARE * (time.monotonic() - started)))


async def restore_grown_sources(context: Context) -> bool:
    """Give kept sources that have grown their names back. False if none is kept."""
    store, work = context.store, Work("sorting", context.settings.inbox)
    sources = await context.keep_trying(work, store.ledger.kept_sources)
    if sources:
        for place in await context.keep_trying(
            work, review_kept_sources, store, sources, time.time()
        ):
            context.log.warning("written_after_filing", file=place, note="it arrives again, whole")
    return bool(sources)


async def make_folders(context: Context) -> None:
    """So that they are watched, and their mounts known. If it fails, deliveries say why."""

    def make(folder: str) -> None:
        with context.store.paths() as paths:
            make_folder(paths, folder)

    def note_output() -> None:
        with suppress(OSError), context.store.paths() as paths:
            paths.remember_mount(os.path.dirname(settings.output))

    settings = context.settings
    await context.in_thread(Work("upkeep", settings.output), note_output)
    for folder in {settings.sorted, settings.unsure} - {settings.train}:
        try:
            if settings.action != "none":
                await context.in_thread(Work("upkeep", folder), make, folder)
        except OSError as error:
            context.log.warning("folder_not_made", problem=describe(error))
