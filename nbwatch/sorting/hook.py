"""The `on_result` command. Whatever it does, the row has been written and the file is safe."""

import os
import signal
import subprocess
from collections import deque
from contextlib import suppress
from math import inf

from nbwatch.errors import describe
from nbwatch.service.logs import Log
from nbwatch.settings.schema import Settings
from nbwatch.sorting.output import format_confidence
from nbwatch.store.ledger import Entry

_MAX_QUEUED = 100_000


class Hook:
    """Any thread may `add`. Each `step` runs the command once."""

    def __init__(self, settings: Settings, log: Log) -> None:
        self.queue: deque[Entry] = deque()
        self._settings = settings
        self._log = log
        self._running: subprocess.Popen[bytes] | None = None

    def add(self, entry: Entry) -> bool:
        """True if there is now something to run."""
        if len(self.queue) >= _MAX_QUEUED:
            self._log.warning("on_result_skipped", file=entry.file, problem="it is too far behind")
        elif self._settings.on_result:
            self.queue.append(entry)
        return bool(self.queue)

    def step(self) -> float:
        if not self.queue:
            return inf
        if problem := self._run(entry := self.queue[0]):
            self._log.warning("on_result_failed", file=entry.file, problem=problem)
        self.queue.popleft()
        return 0

    def stop(self) -> None:
        if (process := self._running) and process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)

    def _run(self, entry: Entry) -> str:
        settings = self._settings
        result = {
            "FILE": entry.file,
            "LABEL": entry.label,
            "CONFIDENCE": format_confidence(entry.confidence),
            "STATUS": entry.status,
            "DESTINATION": entry.destination,
            "TIME": entry.time,
            "REASON": entry.reason,
            "PATH": settings.path(entry.destination or f"{settings.inbox}/{entry.file}"),
        }
        try:
            self._running = process = subprocess.Popen(
                settings.on_result,
                env=os.environ | {f"NBWATCH_{name}": value for name, value in result.items()},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                process_group=0,
            )
        except OSError as error:
            return describe(error)
        try:
            status = process.wait(settings.on_result_seconds)
        except subprocess.TimeoutExpired:
            self.stop()
            process.wait()
            return f"killed after {settings.on_result_seconds} seconds"
        return f"exit status {status}" if status else ""
