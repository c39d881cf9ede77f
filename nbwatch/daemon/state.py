"""The daemon's hold on its state folder: the locks, and noticing when the files are swapped."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from nbwatch.errors import NbwatchError
from nbwatch.reading.identity import inode_of
from nbwatch.service.locks import locked
from nbwatch.settings.schema import Settings
from nbwatch.store.database import DamagedError
from nbwatch.store.report import clear_report

_LOCK_TRIES = 10  # `status` holds the lock for an instant
_LOCK_PAUSE_SECONDS = 0.02


class StateReplacedError(Exception):
    """The files that the daemon has open are no longer the ones in the state folder."""


@contextmanager
def only_daemon(settings: Settings) -> Iterator[None]:
    for _ in range(_LOCK_TRIES):
        with locked(settings.lock_file("daemon"), wait=False) as held:
            if held:
                clear_report(settings)
                _make_shared_files(settings)
                yield
                return
        time.sleep(_LOCK_PAUSE_SECONDS)
    raise NbwatchError(f"another nbwatch is already running on {settings.state}")


def _make_shared_files(settings: Settings) -> None:
    """Else a command that is run as root would make them, and shut the daemon out."""
    os.makedirs(f"{settings.state}/ocr", 0o700, exist_ok=True)
    for lane in ("filing", "teaching"):
        with locked(settings.lock_file(lane), wait=False, shared=True):
            pass


class StateGuard:
    """Whatever is written to a deleted or replaced file is lost, so the daemon must not go on."""

    def __init__(self, settings: Settings) -> None:
        self._lock = settings.lock_file("daemon")
        files = (self._lock, settings.model_file, settings.ledger_file)
        self._inodes = {file: inode_of(file) for file in files}

    def check(self) -> None:
        for file, inode in self._inodes.items():
            if (now := inode_of(file)) != inode:
                raise StateReplacedError if now or file == self._lock else DamagedError(file)
