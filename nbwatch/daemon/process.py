"""The daemon as a process: signals stop it or reload its config. Either is a cancellation."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable

import anyio
from anyio import to_thread

from nbwatch.daemon.serve import check_workspace, serve
from nbwatch.errors import NbwatchError
from nbwatch.flows.streams import flow
from nbwatch.fs.linux import share_one_heap
from nbwatch.service.logs import open_log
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
        self._log = open_log(settings.log_format)

    def run(self) -> None:
        share_one_heap()
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.freeze()  # the modules' own objects need not be walked again
        anyio.run(self._run)

    async def _run(self) -> None:
        """Nothing else shares the task that waits for a stop, so nothing can keep it waiting."""
        with (
            anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as stops,
            anyio.open_signal_receiver(signal.SIGHUP) as self._hangups,
            anyio.CancelScope() as everything,
        ):

            async def wait_for_stop() -> None:
                await anext(stops)
                self._notifier.send(STOPPING=1)
                _exit_at_the_latest(_STOP_SECONDS)
                everything.cancel()

            async with flow() as tasks:
                tasks.background(wait_for_stop)
                await self._serve_and_reload()
        self._log.info("stopped")

    async def _serve_and_reload(self) -> None:
        """Settings that cannot be started with give way to the ones before."""
        settings, previous = self._settings, None
        while True:
            try:
                if not (new := await self._serve_until_reload(settings)):
                    return
                settings, previous = new, settings
                self._log = open_log(settings.log_format)
                self._log.info("reloaded")
            except (NbwatchError, OSError) as error:
                if not previous or self._notifier.is_ready:
                    raise
                self._log.error("reload_refused", problem=str(error))
                settings, previous = previous, None

    async def _serve_until_reload(self, settings: Settings) -> Settings | None:
        new = None

        async def wait_for_reload() -> None:
            nonlocal new
            async for _ in self._hangups:
                try:
                    new = await to_thread.run_sync(self._read_settings, abandon_on_cancel=True)
                except (NbwatchError, OSError) as error:
                    self._log.error("reload_refused", problem=str(error))
                else:
                    self._notifier.send(RELOADING=1, MONOTONIC_USEC=time.monotonic_ns() // 1000)
                    serving.cancel()

        with anyio.CancelScope() as serving:
            async with flow() as tasks:
                tasks.background(wait_for_reload)
                await serve(settings, self._log, self._notifier, once=self._once)
        return new

    def _read_settings(self) -> Settings:
        check_workspace(settings := self._reload())
        return settings


def _exit_at_the_latest(seconds: float) -> None:
    """A thread on a stalled mount cannot be stopped. The journal makes leaving it safe."""
    timer = threading.Timer(seconds, os._exit, (0,))
    timer.daemon = True
    timer.start()
