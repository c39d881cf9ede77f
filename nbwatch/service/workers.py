"""A pool of worker processes, in which one that dies costs only the call it was serving.

The standard pool fails every call when one worker dies, and anyio's cannot retire idle workers or
serve a caller that has no event loop.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from nbwatch.fs.linux import resident_bytes

T = TypeVar("T")
Process = subprocess.Popen[bytes]

_LEAN_BYTES = 30 * 2**20


class WorkerDiedError(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(status)
        self.status = status  # negative for a signal


class Workers:
    def __init__(self, size: int, niceness: int = 0, *, lean: bool = False) -> None:
        """`lean` replaces a worker as soon as it has grown."""
        self._lean = lean
        self.size = size
        self._niceness = niceness
        # Workers die with the thread that started them, and these threads live until `close`.
        self._threads = ThreadPoolExecutor(size)
        self._all: set[Process] = set()
        self._idle: list[Process] = []
        self._closed = False

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        return self._threads.submit(self._call, function, arguments)

    def retire(self, *, keep_one: bool) -> bool:
        """End the idle workers but, if asked, one that has stayed small. True if one was kept."""
        kept: list[Process] = []
        while process := self._take_idle():
            if keep_one and not kept and resident_bytes(process.pid) < _LEAN_BYTES:
                kept.append(process)
            else:
                self._bury(process)
        self._idle += kept
        return bool(kept)

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in list(self._all):
            _kill(process)
        self.retire(keep_one=False)

    def _call(self, function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        process = self._take_idle() or self._start()
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump((function, arguments), process.stdin)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise WorkerDiedError(self._bury(process)) from None
        if self._lean and resident_bytes(process.pid) > _LEAN_BYTES:
            self._bury(process)
        else:
            self._idle.append(process)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _take_idle(self) -> Process | None:
        with suppress(IndexError):
            while (process := self._idle.pop()).poll() is not None:
                self._bury(process)
            return process
        return None

    def _start(self) -> Process:
        # -P keeps the current folder, which others may write to, off the import path.
        command = [sys.executable, "-P", "-m", "nbwatch.service.worker"]
        process = subprocess.Popen(
            [*command, str(os.getpid()), str(self._niceness)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            process_group=0,
        )
        self._all.add(process)
        if self._closed:
            _kill(process)
        return process

    def _bury(self, process: Process) -> int:
        self._all.discard(process)
        with suppress(OSError), process:
            _kill(process)
        return process.wait()


def _kill(process: Process) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
