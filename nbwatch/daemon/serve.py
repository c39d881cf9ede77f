"""Takes hold of the state folder for `run`, and again whenever that is damaged or replaced."""

import os
from contextlib import ExitStack, suppress

import anyio
from anyio import to_thread

from nbwatch.daemon.run import run
from nbwatch.errors import NbwatchError, SettingsError
from nbwatch.flows.context import Context
from nbwatch.service.logs import Log
from nbwatch.service.systemd import Notifier
from nbwatch.settings.load import require_folder
from nbwatch.settings.schema import Settings
from nbwatch.store.database import DamagedError, ReplacedError
from nbwatch.store.report import clear_report
from nbwatch.store.store import Store, require_workspace

_REOPEN_SECONDS = 1
_LOCK_TRIES, _LOCK_PAUSE_SECONDS = 10, 0.02  # `status` holds the daemon's lock for an instant


def check_workspace(settings: Settings) -> None:
    """An inbox on a mount that is known to have gone is for the flows to wait for."""
    if os.path.lexists(settings.state):
        with Store(settings) as store, store.paths() as paths:
            if paths.may_exist(settings.inbox) and not paths.inode(os.path.dirname(settings.inbox)):
                return
    require_folder("inbox", settings.inbox)
    require_workspace(settings)


async def serve(settings: Settings, log: Log, notifier: Notifier, *, once: bool = False) -> None:
    """With `once` it does not watch, and returns when the inbox has been handled."""

    def open_store() -> Store:
        check_workspace(settings)
        return Store(settings)

    store = await to_thread.run_sync(open_store, abandon_on_cancel=True)
    while True:
        try:
            with store:
                return await _serve_store(store, log, notifier, once)
        except DamagedError as error:
            log.error("state_damaged", file=error.path, set_aside_as=store.set_aside(error.path))
        except ReplacedError:
            log.warning("state_replaced", folder=settings.state)
            await anyio.sleep(_REOPEN_SECONDS)
        while True:
            notifier.send(WATCHDOG=1, STATUS=f"waiting for {settings.root}")
            with suppress(SettingsError):
                store = await to_thread.run_sync(open_store, abandon_on_cancel=True)
                break
            await anyio.sleep(_REOPEN_SECONDS)


async def _serve_store(store: Store, log: Log, notifier: Notifier, once: bool) -> None:
    with ExitStack() as locks:
        if not await _lock(store, "daemon", locks):
            raise NbwatchError(f"another nbwatch is already running on {store.settings.state}")
        clear_report(store.folder)
        locks.callback(clear_report, store.folder)
        while not await _lock(store, "model", locks):  # a command is bringing it up to date
            notifier.send(EXTEND_TIMEOUT_USEC=60 * 10**6)
        await run(Context(store, log, is_live=not once), notifier)


async def _lock(store: Store, name: str, locks: ExitStack) -> bool:
    for _ in range(_LOCK_TRIES):
        with ExitStack() as attempt:
            if attempt.enter_context(store.folder.lock(name, wait=False)):
                locks.push(attempt.pop_all())
                return True
        await anyio.sleep(_LOCK_PAUSE_SECONDS)
    return False
