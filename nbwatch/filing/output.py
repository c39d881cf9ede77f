"""output.tsv: its rows, and appending them so that none is torn or repeated.

The file is opened anew for each append, so it may be rotated, truncated or deleted at any time.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from nbwatch.fs.paths import GONE, Paths, regular
from nbwatch.service.escaping import escape_cell, format_confidence, unescape_cell
from nbwatch.store.records import Entry
from nbwatch.store.store import Store

ON_RESULT = "on_result"  # the daemon has one, though a command may not have read its config

_FLAGS = os.O_RDWR | os.O_APPEND | os.O_CREAT
_SLACK_BYTES = 2**14


def timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def format_row(entry: Entry, *, details: bool = True) -> bytes:
    cells = [escape_cell(entry.file), escape_cell(entry.label)]
    if details:
        confidence = format_confidence(entry.confidence)
        cells += [confidence, entry.status, escape_cell(entry.destination), entry.time]
    return ("\t".join(cells) + "\n").encode()


def read_rows(paths: Paths, path: str) -> Iterator[Entry]:
    """The six-column rows of the file, if there is one."""
    with suppress(*GONE), open(paths.open(path, os.O_RDONLY, follow=True), "rb") as lines:
        for line in lines:
            with suppress(ValueError):
                cells = line.removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n").split(b"\t")
                file, label, confidence, status, destination, time = map(unescape_cell, cells)
                yield Entry(time, "sorted", file, label, float(confidence), status, destination)


def has_rows(paths: Paths, path: str) -> bool:
    """Whether the file, or one that it has been rotated to, holds anything."""
    signature = paths.signature(path, follow=True)
    return bool(signature and signature.size) or any(_rotated_tails(paths, path, 1))


def check_writable(paths: Paths, path: str) -> None:
    paths.remember_mount(os.path.dirname(path))
    with paths.opened(path, _FLAGS, 0o666, follow=True) as descriptor:
        regular(descriptor, path)


def write_queued_rows(store: Store) -> list[Entry]:
    """Append the rows of whatever the ledger has queued, and return those entries."""
    with store.folder.lock("output"), store.paths() as paths:
        if queued := store.ledger.queued(-1, has_row=False):
            append(paths, store.settings.output, list(map(format_row, queued.values())))
            has_command = bool(store.settings.on_result or store.ledger.fact(ON_RESULT))
            store.ledger.mark_rows_written(max(queued), stay_queued=has_command)
    return list(queued.values())


def append(paths: Paths, path: str, rows: Sequence[bytes]) -> None:
    """All of the rows or none, less those that were written just before a crash."""
    with paths.opened(path, _FLAGS, 0o666, follow=True) as descriptor:
        size, span = regular(descriptor, path).size, sum(map(len, rows)) + _SLACK_BYTES
        tail = _tail(descriptor, span)
        torn = tail.rpartition(b"\n")[2]
        if torn and any(row.startswith(torn) for row in rows):
            os.ftruncate(descriptor, size - len(torn))
            torn = b""
        data = b"".join(_unwritten(rows, [tail, *_rotated_tails(paths, path, span)]))
        data = b"\n" + data if torn and data else data
        written = 0
        try:
            while written < len(data):
                written += os.write(descriptor, data[written:])
        except OSError as error:
            os.ftruncate(descriptor, max(0, os.fstat(descriptor).st_size - written))
            raise OSError(error.errno, error.strerror, path) from None
        os.fsync(descriptor)


def _unwritten(rows: Sequence[bytes], tails: list[bytes]) -> Sequence[bytes]:
    """Rows are appended in order. So if any was, the first was, and it is near the end."""
    if not any(rows[0] in tail for tail in tails):
        return rows
    written = {line for tail in tails for line in tail.splitlines(keepends=True)}
    return [row for row in rows if row not in written]


def _rotated_tails(paths: Paths, path: str, span: int) -> Iterator[bytes]:
    folder, name = os.path.split(path)
    stem = os.path.splitext(name)[0]
    with suppress(PermissionError), paths.entries(folder) as entries:
        for rotated in [e.name for e in entries if e.name.startswith(stem) and e.name != name]:
            with suppress(OSError), paths.opened(f"{folder}/{rotated}") as descriptor:
                yield _tail(descriptor, span)


def _tail(descriptor: int, span: int) -> bytes:
    size = os.fstat(descriptor).st_size
    return os.pread(descriptor, min(span, size), max(0, size - span))
