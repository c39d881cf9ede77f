"""output.tsv: its rows, and appending them so that none is torn or repeated.

The file is opened anew for each append, so it may be rotated, truncated or deleted at any time.
"""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from nbwatch.service.escaping import escape_cell, unescape_cell
from nbwatch.store.ledger import Entry

_FLAGS = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
_SLACK_BYTES = 2**16


def timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def format_confidence(confidence: float | None) -> str:
    """Rounded down, so that an unsure file never shows the threshold itself."""
    return f"{int((confidence or 0) * 10_000 + 1e-9) / 10_000:.4f}"


def format_row(entry: Entry, *, details: bool = True) -> bytes:
    cells = [escape_cell(entry.file), escape_cell(entry.label)]
    if details:
        confidence = format_confidence(entry.confidence)
        cells += [confidence, entry.status, escape_cell(entry.destination), entry.time]
    return ("\t".join(cells) + "\n").encode()


def read_rows(path: str) -> Iterator[Entry]:
    """The six-column rows of the file, if there is one."""
    with suppress(FileNotFoundError), open(path, "rb") as lines:
        for line in lines:
            with suppress(ValueError):
                cells = line.removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n").split(b"\t")
                file, label, confidence, status, destination, time = map(unescape_cell, cells)
                yield Entry(time, "sorted", file, label, float(confidence), status, destination)


def check_writable(path: str) -> None:
    os.close(os.open(path, _FLAGS, 0o666))


def append(path: str, rows: Sequence[bytes], *, resuming: bool) -> None:
    """All of the rows or none. When `resuming`, some of them may have been written before."""
    if resuming:
        rows = _unwritten(path, rows)
    if not rows:
        return
    descriptor = os.open(path, _FLAGS, 0o666)
    try:
        size = os.fstat(descriptor).st_size
        ends_line = size == 0 or os.pread(descriptor, 1, size - 1) in (b"\n", b"")
        data = (b"" if ends_line else b"\n") + b"".join(rows)
        written = 0
        try:
            while written < len(data):
                written += os.write(descriptor, data[written:])
        except OSError:
            os.ftruncate(descriptor, max(0, os.fstat(descriptor).st_size - written))
            raise
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _unwritten(path: str, rows: Sequence[bytes]) -> list[bytes]:
    """These rows were the last to be appended, so only the file's end can hold any of them."""
    span = sum(map(len, rows)) + _SLACK_BYTES
    rotated = glob.glob(glob.escape(os.path.splitext(path)[0]) + "*")
    written = {line for file in rotated for line in _tail(file, span).splitlines(keepends=True)}
    torn = _tail(path, span).rpartition(b"\n")[2]
    if torn and any(row.startswith(torn) for row in rows):
        os.truncate(path, os.path.getsize(path) - len(torn))
    return [row for row in rows if row not in written]


def _tail(path: str, size: int) -> bytes:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b""
    with open(path, "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - size))
        return file.read()
