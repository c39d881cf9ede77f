"""The stage that moves arrivals through the journal, and appends their rows.

Each mount's journal has a task, so that a mount that stalls holds up only its own files.
"""

from collections.abc import Callable
from contextlib import suppress
from math import inf

import anyio

from nbwatch.filing.actions import Action
from nbwatch.filing.bookkeeping import Outcome
from nbwatch.filing.journal import by_journal, carry_out
from nbwatch.filing.output import write_queued_rows
from nbwatch.flows.context import Context, Work
from nbwatch.flows.streams import Input, Output, flow, gathered
from nbwatch.store.records import Entry
from nbwatch.store.store import Store

_FILES_AT_ONCE = 512


class Deliverer:
    def __init__(self, context: Context, on_outcomes: Callable[[list[Outcome]], None]) -> None:
        self._context, self._store = context, context.store
        self._on_outcomes = on_outcomes

    async def deliver(self, decided: Input[Action], output: Output[Entry]) -> None:
        """Passes on the entries whose rows it has appended."""
        queues: dict[str, Output[Action]] = {}

        def enqueue(journal: str, actions: list[Action]) -> None:
            if journal not in queues:  # it has no limit but the number of files in the inbox
                queues[journal], queue = anyio.create_memory_object_stream[list[Action]](inf)
                journals.start_soon(self._work_through, journal, queue, output)
            queues[journal].send_nowait(actions)

        async def finish_what_others_left() -> None:
            board = self._context.board
            async for unfinished, _ in board.values(lambda now: (now.unfinished, now.last_entry)):
                for journal in unfinished:
                    enqueue(journal, [])

        async with anyio.create_task_group() as journals:
            try:
                async with flow() as helpers:
                    helpers.background(finish_what_others_left)
                    async for actions in decided:
                        for journal, group in by_journal(actions).items():
                            enqueue(journal, group)
            finally:
                for queue in queues.values():
                    queue.close()

    async def _work_through(
        self, journal: str, queue: Input[Action], output: Output[Entry]
    ) -> None:
        context, work = self._context, Work("sorting", journal)
        with queue:
            async for actions in gathered(queue, _FILES_AT_ONCE):
                for tree in (context.sorted, context.unsure):
                    tree.expect(action.transfer.target for action in actions)
                outcomes, entries = await context.in_thread(
                    work, _deliver, self._store, journal, actions
                )
                self._on_outcomes(outcomes)
                placed = {outcome.action.transfer.target for outcome in outcomes if outcome.placed}
                for tree in (context.sorted, context.unsure):
                    tree.unexpect({action.transfer.target for action in actions} - placed)
                if entries is None:
                    entries = await context.keep_trying(work, finish_journal, self._store, journal)
                await output.send(entries)


def finish_journal(store: Store, journal: str) -> list[Entry]:
    """Complete whatever the journal holds, and append the rows that are queued."""
    carry_out(store, journal)
    return write_queued_rows(store)


def _deliver(
    store: Store, journal: str, actions: list[Action]
) -> tuple[list[Outcome], list[Entry] | None]:
    """The entries are None if something is left to `finish_journal`."""
    try:
        outcomes = carry_out(store, journal, actions)
    except OSError as error:
        return [Outcome(action, error) for action in actions], None
    with suppress(OSError):
        return outcomes, write_queued_rows(store)
    return outcomes, None
