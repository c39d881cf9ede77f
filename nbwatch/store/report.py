"""What a running daemon tells the commands: a small file, rewritten only when it changes."""

import json
import os
import zlib
from contextlib import suppress
from typing import TypedDict

from nbwatch.service.locks import is_locked
from nbwatch.settings.schema import KEYS, Settings


class Report(TypedDict):
    pid: int
    settings: str
    ready: bool
    paused: str
    learning: int
    files_read: int
    watching: dict[str, str]
    waiting: int
    waiting_files: dict[str, str]
    problems: list[str]


MAX_LISTED = 100


def fingerprint(settings: Settings) -> str:
    """Of what a command and the daemon should agree on, with or without --config."""
    shared = [getattr(settings, name) for name, key in KEYS.items() if not key.trusted]
    return f"{zlib.crc32(ascii(shared).encode()):08x}"


def is_running(settings: Settings) -> bool:
    return is_locked(settings.lock_file("daemon"))


def write_report(settings: Settings, report: Report) -> None:
    with open(_path(settings) + ".new", "w", encoding="ascii") as file:
        json.dump(report, file)
    os.replace(file.name, _path(settings))


def read_report(settings: Settings) -> Report | None:
    with suppress(FileNotFoundError, ValueError), open(_path(settings), "rb") as file:
        report: Report = json.load(file)
        return report if is_running(settings) else None
    return None


def clear_report(settings: Settings) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_path(settings))


def _path(settings: Settings) -> str:
    return f"{settings.state}/report.json"
