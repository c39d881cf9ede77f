"""What a running daemon tells the commands: a small file, rewritten only when it changes."""

import json
import zlib
from contextlib import suppress
from typing import NamedTuple

from nbwatch.fs.private import PrivateFolder
from nbwatch.settings.schema import KEYS, Settings

MAX_LISTED = 100

_FILE = "report.json"


class Report(NamedTuple):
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


def fingerprint(settings: Settings) -> str:
    """Of what a command and the daemon should agree on, with or without --config."""
    shared = [getattr(settings, name) for name, key in KEYS.items() if not key.trusted]
    return f"{zlib.crc32(ascii(shared).encode()):08x}"


def write_report(state: PrivateFolder, report: Report) -> None:
    state.write(_FILE, json.dumps(report._asdict()).encode(), durably=False)


def read_report(state: PrivateFolder) -> Report | None:
    with suppress(ValueError, TypeError):
        report = Report(**json.loads(state.read(_FILE) or ""))
        return report if state.is_locked("daemon") else None
    return None


def clear_report(state: PrivateFolder) -> None:
    state.remove(_FILE)
