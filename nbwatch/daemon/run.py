"""The daemon's tasks, for one set of settings and one state folder."""

from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING

import anyio

from nbwatch.daemon import upkeep
from nbwatch.daemon.reporter import Reporter
from nbwatch.errors import NbwatchError
from nbwatch.flows.arrivals import Arrivals
from nbwatch.flows.context import Context, Work
from nbwatch.flows.corrections import Corrections
from nbwatch.flows.delivering import finish_journal
from nbwatch.flows.examples import Examples
from nbwatch.flows.on_result import on_result, run_queued
from nbwatch.flows.second_thoughts import SecondThoughts
from nbwatch.flows.streams import flow
from nbwatch.reading.pools import Pools
from nbwatch.service.systemd import Notifier
from nbwatch.watching.settling import Stage
from nbwatch.watching.watcher import Watcher

if TYPE_CHECKING:
    from nbwatch.service.metrics import Metrics

_FOLDERS_SECONDS = 5


async def run(context: Context, notifier: Notifier) -> None:
    """A live context runs until it is cancelled. Another returns when the inbox is handled."""
    settings = context.settings
    with ExitStack() as resources:
        metrics = _open_metrics(settings.metrics_port, resources)
        for_arrivals = resources.enter_context(Pools(low_memory=settings.low_memory))
        for_examples = resources.enter_context(
            Pools(low_memory=settings.low_memory, quick=for_arrivals.quick)
        )
        await upkeep.prepare_ledger(context)
        examples = await context.keep_trying(
            Work("training", settings.state),
            partial(Examples, context, for_examples, resources, settings.settle_seconds),
        )
        arrivals = Arrivals(context, for_arrivals, metrics)
        corrections = Corrections(context)
        second_thoughts = SecondThoughts(context, for_arrivals, arrivals.announce)
        reporter = Reporter(context, notifier, metrics)
        try:
            async with flow() as tasks:
                tasks.background(reporter.run)
                with anyio.move_on_after(_FOLDERS_SECONDS):
                    await upkeep.make_folders(context)
                if not context.is_live:
                    return await _run_once(
                        context, corrections, examples, arrivals, second_thoughts
                    )
                trees = list(dict.fromkeys(context.trees.values()))
                tasks.background(
                    Watcher(trees, context.store.paths, settings.rescan_seconds, context.log).run
                )
                tasks.background(examples.run)
                tasks.background(arrivals.run)
                tasks.background(corrections.run)
                if settings.retry_unsure:
                    tasks.background(second_thoughts.run)
                tasks.background(on_result, context)
                tasks.background(upkeep.watch_kept_sources, context)
                tasks.background(reporter.feed_watchdog)
                tasks.background(upkeep.rest_when_idle, context, [arrivals.reader, examples.reader])
                await upkeep.watch_ledger(context)
        finally:
            await context.let_threads_finish()


async def _run_once(
    context: Context,
    corrections: Corrections,
    examples: Examples,
    arrivals: Arrivals,
    second_thoughts: SecondThoughts,
) -> None:
    """The same flows, on trees that are scanned once. Files settle while the rest is learned."""

    async def learn() -> None:
        for _ in range(2):  # since each of the two can make work for the other
            await corrections.run()
            await examples.run()
        context.board.update(is_catching_up=False)

    context.board.update(is_catching_up=True)
    for journal in context.board.now.unfinished:
        work = Work("sorting", journal)
        arrivals.announce(await context.keep_trying(work, finish_journal, context.store, journal))
    await upkeep.restore_grown_sources(context)
    async with flow() as tasks:
        tasks.background(learn)
        await arrivals.run()
    if context.settings.retry_unsure and context.board.now.may_file:
        await second_thoughts.try_once()
    await run_queued(context)
    waiting = arrivals.waiting.arrivals
    for file, arrival in waiting.items() if context.board.now.may_file else ():
        context.log.info("left_waiting", file=file, reason=arrival.why)
    if failed := sum(arrival.stage is Stage.FAILED for arrival in waiting.values()):
        raise NbwatchError(f"files that stay in the inbox after errors: {failed}; the log says why")


def _open_metrics(port: int, resources: ExitStack) -> "Metrics | None":
    if not port:
        return None
    from nbwatch.service.metrics import Metrics  # most daemons can do without its memory

    return resources.enter_context(closing(Metrics(port)))
