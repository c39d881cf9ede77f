"""The daemon as a process: signals stop it or reload its config."""

import os
import signal
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable

import anyio

from nbwatch.daemon.serve import check_workspace, serve
from nbwatch.errors import NbwatchError, SettingsError
from nbwatch.service.linux import share_one_heap
from nbwatch.service.logs import Log, open_log
from nbwatch.service.systemd import Notifier
from nbwatch.settings.schema import Settings

_STOP_SECONDS = 0.5
_SWITCH_SECONDS = 0.001  # how long an arrival may wait for a busy thread, at each system call


class Daemon:
    def __init__(self, settings: Settings, reload: Callable[[], Settings], *, once: bool) -> None:
        self._settings = settings
        self._reload = reload
        self._once = once
        self._notifier = Notifier()
        self._log: Log = open_log(settings.log_format)
        self._next: Settings | None = None

    def run(self) -> None:
        share_one_heap()
        sys.setswitchinterval(_SWITCH_SECONDS)
        anyio.run(self._run)

    async def _run(self) -> None:
        previous = None
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
            while True:
                error = await self._serve_until_signal(signals)
                if isinstance(error, SettingsError) and previous:
                    self._log.error("reload_refused", problem=str(error))
                    self._settings, previous = previous, None
                elif error:
                    raise error
                elif self._next:
                    previous, self._settings, self._next = self._settings, self._next, None
                    self._log = open_log(self._settings.log_format)
                    self._log.info("reloaded")
                else:
                    self._log.info("stopped")
                    return

    async def _serve_until_signal(self, signals: AsyncIterator[signal.Signals]) -> Exception | None:
        async with anyio.create_task_group() as group:
            group.start_soon(self._handle, signals, group.cancel_scope)
            try:
                await serve(self._settings, self._log, self._notifier, once=self._once)
            except Exception as error:
                return error
            finally:
                group.cancel_scope.cancel()
        return None

    async def _handle(
        self, signals: AsyncIterator[signal.Signals], scope: anyio.CancelScope
    ) -> None:
        async for number in signals:
            if number != signal.SIGHUP:
                self._notifier.send(STOPPING=1)
                _exit_at_the_latest(_STOP_SECONDS)
            elif not self._accept_reload():
                continue
            scope.cancel()
            return

    def _accept_reload(self) -> bool:
        try:
            settings = self._reload()
            check_workspace(settings)
        except (NbwatchError, OSError) as error:
            self._log.error("reload_refused", problem=str(error))
            return False
        self._notifier.send(RELOADING=1, MONOTONIC_USEC=time.monotonic_ns() // 1000)
        self._next = settings
        return True


def _exit_at_the_latest(seconds: float) -> None:
    """A thread on a stalled mount cannot be stopped. The journal makes leaving it safe."""
    timer = threading.Timer(seconds, os._exit, (0,))
    timer.daemon = True
    timer.start()
