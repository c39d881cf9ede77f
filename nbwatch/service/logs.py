"""Logs that suit where they go: coloured in a terminal, with priorities in the journal, or JSON."""

import os
import sys
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal, TextIO

import structlog
from structlog.processors import JSONRenderer, TimeStamper, add_log_level
from structlog.typing import EventDict, FilteringBoundLogger, Processor

from nbwatch.service.escaping import printable

Log = FilteringBoundLogger
LogFormat = Literal["auto", "json"]

_PRIORITIES = {"debug": 7, "info": 6, "warning": 4, "error": 3, "critical": 2}


def open_log(style: LogFormat = "auto", level: str = "info", stream: TextIO | None = None) -> Log:
    stream = stream or sys.stderr
    processors: list[Processor]
    if style == "json":
        processors = [add_log_level, TimeStamper("iso"), JSONRenderer()]
    elif stream.isatty():
        console = structlog.dev.ConsoleRenderer(11, colors=True, sort_keys=False)
        processors = [_make_printable, add_log_level, TimeStamper("%H:%M:%S", utc=False), console]
    else:
        processors = [_render_for_journal if _is_journal(stream) else _render_for_file]
    wrapper = structlog.make_filtering_bound_logger(level)
    log: Log = structlog.wrap_logger(_Lines(stream), processors, wrapper).bind()
    return log


class _Lines:
    """A log that cannot be written, to a closed pipe or a full disk, must not stop the work."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def info(self, line: str) -> None:
        with suppress(OSError):
            self._stream.write(line + "\n")

    debug = warning = error = info


def _is_journal(stream: TextIO) -> bool:
    if "JOURNAL_STREAM" not in os.environ:
        return False
    stat = os.fstat(stream.fileno())
    return os.environ["JOURNAL_STREAM"] == f"{stat.st_dev}:{stat.st_ino}"


def _make_printable(_logger: object, _method: str, event: EventDict) -> EventDict:
    return {key: printable(value) if type(value) is str else value for key, value in event.items()}


def _render_for_journal(_logger: object, level: str, event: EventDict) -> str:
    return f"<{_PRIORITIES[level]}>{_render(event)}"


def _render_for_file(_logger: object, level: str, event: EventDict) -> str:
    return f"{datetime.now(UTC).isoformat(timespec='milliseconds')} {level} {_render(event)}"


def _render(event: EventDict) -> str:
    """Lighter than structlog's own renderers, since a burst logs a line for each file."""
    words = [event.pop("event")]
    for key, value in event.items():
        words.append(
            f"{key}={value!r}" if type(value) is str and " " in value else f"{key}={value}"
        )
    return printable(" ".join(words))
