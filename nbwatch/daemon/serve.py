"""The daemon's task group, for one set of settings. It runs until it is cancelled."""

from contextlib import ExitStack, suppress

import anyio
from anyio import to_thread

from nbwatch.daemon.loop import Loop
from nbwatch.daemon.parts import Parts
from nbwatch.daemon.reporter import Reporter
from nbwatch.daemon.state import StateReplacedError, only_daemon
from nbwatch.errors import NbwatchError, SettingsError
from nbwatch.service.locks import locked
from nbwatch.service.logs import Log
from nbwatch.service.systemd import Notifier
from nbwatch.settings.load import make_state, require_folder
from nbwatch.settings.schema import Settings
from nbwatch.store.database import DamagedError
from nbwatch.store.report import clear_report
from nbwatch.training.setup import replace_damaged

_REOPEN_SECONDS = 1
_POLL_SECONDS = 0.02


def check_workspace(settings: Settings) -> None:
    require_folder("inbox", settings.inbox)
    make_state(settings)


async def serve(settings: Settings, log: Log, notifier: Notifier, *, once: bool = False) -> None:
    """With `once` it does not watch, and returns when the inbox has been handled."""
    check_workspace(settings)
    while True:
        try:
            return await _serve_state(settings, log, notifier, once)
        except StateReplacedError:
            log.warning("state_replaced", folder=settings.state)
        while True:
            notifier.send(WATCHDOG=1, STATUS=f"waiting for {settings.root}")
            await anyio.sleep(_REOPEN_SECONDS)
            with suppress(SettingsError):
                check_workspace(settings)
                break


async def _serve_state(settings: Settings, log: Log, notifier: Notifier, once: bool) -> None:
    with only_daemon(settings), ExitStack() as locks:
        while not locks.enter_context(locked(settings.lock_file("model"), wait=False)):
            locks.close()  # a command is bringing the model up to date
            notifier.send(EXTEND_TIMEOUT_USEC=60 * 10**6)
            await anyio.sleep(10 * _POLL_SECONDS)
        while True:
            try:
                with ExitStack() as stack:
                    return await _run(Parts(settings, log, stack), notifier, once)
            except DamagedError as error:
                replace_damaged(error, log)
            finally:
                clear_report(settings)


async def _run(parts: Parts, notifier: Notifier, once: bool) -> None:
    reporter, reporting = Reporter(parts, notifier), Loop("reporting", parts.log)
    for loop in parts.steps:
        loop.followers.append(reporting)
    steps = {**parts.steps, reporting: reporter.step}
    try:
        async with anyio.create_task_group() as group:
            try:
                for loop, step in steps.items():
                    group.start_soon(to_thread.run_sync, loop.run, step, name=loop.name)
                if once:
                    await _until_done(parts)
                else:
                    group.start_soon(to_thread.run_sync, parts.watcher.run, name="watching")
                    await _feed_watchdog(reporter, notifier)
            finally:
                for loop in steps:
                    loop.stop()
                parts.watcher.stop()
                parts.hook.stop()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__


async def _feed_watchdog(reporter: Reporter, notifier: Notifier) -> None:
    if not notifier.watchdog_seconds:
        await anyio.sleep_forever()
    while True:
        if reporter.is_alive(notifier.watchdog_seconds):
            notifier.send(WATCHDOG=1)
        await anyio.sleep(notifier.watchdog_seconds / 3)


async def _until_done(parts: Parts) -> None:
    for tree in parts.trees.values():
        tree.hint()
    # In the order in which one part gives work to the next.
    while not (
        parts.corrections.is_idle
        and parts.trainer.is_idle
        and parts.sorter.is_idle
        and not parts.hook.queue
    ):
        if problem := next(filter(None, (loop.problem for loop in parts.steps)), ""):
            raise NbwatchError(problem)
        await anyio.sleep(_POLL_SECONDS)
    if not parts.trainer.hold:  # else the log has said why they all wait
        for file, arrival in parts.sorter.inbox.settling.arrivals.copy().items():
            parts.log.info("left_waiting", file=file, reason=arrival.why)
    if failed := len(parts.sorter.inbox.errors):
        raise NbwatchError(f"{failed} files stay in the inbox after errors; the log says why")
