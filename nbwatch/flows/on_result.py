"""The `on_result` command. Whatever it does, the row has been written and the file is safe.

A row leaves the ledger's queue only once its command has ended, so each is run at least once.
"""

import os
import signal
import subprocess
from contextlib import suppress

import anyio

from nbwatch.errors import describe
from nbwatch.flows.context import Context, Work
from nbwatch.reading.unreadable import FROM_OUTSIDE
from nbwatch.service.escaping import format_confidence
from nbwatch.store.records import Entry
from nbwatch.store.store import Store

_POLL_SECONDS = 0.1
_STOP_SECONDS = 1


async def on_result(context: Context) -> None:
    """Runs until it is cancelled."""
    async for _ in context.board.values(lambda now: (now.rows, now.last_entry)):
        await run_queued(context)


async def run_queued(context: Context) -> None:
    """Run the command for each row that waits for it, one at a time among all processes."""
    store, work = context.store, Work("on_result", context.settings.state)
    while context.settings.on_result:
        with store.folder.lock("on_result", wait=False) as is_ours:
            if not (queued := await context.keep_trying(work, _next, store)):
                return
            if is_ours:
                number, entry, path = queued
                if problem := await _run(context, entry, path):
                    context.log.warning("on_result_failed", file=entry.file, problem=problem)
                await context.keep_trying(work, store.ledger.dequeue, number)
                continue
        await anyio.sleep(_POLL_SECONDS)


def _next(store: Store) -> tuple[int, Entry, str] | None:
    """The first entry in the queue, with its id and the path where its file is now."""
    for number, entry in store.ledger.queued(1, has_row=True).items():
        document = store.ledger.document(entry.document)
        place = document.place if document else f"{store.settings.inbox}/{entry.file}"
        return number, entry, store.settings.path(place)
    return None


async def _run(context: Context, entry: Entry, path: str) -> str:
    """Returns what went wrong, if anything."""
    settings = context.settings
    result = {
        "FILE": entry.file,
        "LABEL": entry.label,
        "CONFIDENCE": format_confidence(entry.confidence),
        "STATUS": entry.status,
        "DESTINATION": entry.destination,
        "TIME": entry.time,
        "REASON": entry.reason,
        "PATH": path,
    }
    try:
        process = await anyio.open_process(
            settings.on_result,
            env=os.environ | {f"NBWATCH_{name}": value for name, value in result.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=None,
            start_new_session=True,
        )
    except OSError as error:
        return describe(error)
    async with process:
        try:
            with anyio.move_on_after(settings.on_result_seconds):
                status = await process.wait()
                if -status in FROM_OUTSIDE:  # if a stop follows, as at a shutdown, it stays queued
                    await anyio.sleep(_STOP_SECONDS)
                return f"exit status {status}" if status else ""
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
    return f"killed after {settings.on_result_seconds} seconds"
