"""One connection to one SQLite file. Every statement runs inside `reading` or `writing`."""

import errno
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Self

from nbwatch.errors import NbwatchError

_BUSY_SECONDS = 60
_CACHE_KILOBYTES = 1000
_WAL_LIMIT_BYTES = 4 * 2**20
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class DamagedError(NbwatchError):
    def __init__(self, path: str) -> None:
        super().__init__(f"{path} is damaged; `nbwatch run` sets it aside and makes a new one")
        self.path = path


class Database:
    """`migrations[n]` takes the schema from version n to n + 1. Use from one thread at a time."""

    def __init__(self, path: str, migrations: Sequence[str]) -> None:
        self.path = path
        with self._translating():
            self._connection = sqlite3.connect(
                path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                self._connection.execute("PRAGMA synchronous = NORMAL")
                self._connection.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
                self._connection.execute("PRAGMA temp_store = MEMORY")
                self._connection.execute(f"PRAGMA journal_size_limit = {_WAL_LIMIT_BYTES}")
                if self._version() != len(migrations):
                    self._migrate(migrations)
            except BaseException:
                self._connection.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        """The commit survives the death of the process, but may not survive a power cut."""
        return self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def writing_durably(self) -> Iterator[sqlite3.Connection]:
        self._connection.execute("PRAGMA synchronous = FULL")
        try:
            with self.writing() as connection:
                yield connection
        finally:
            self._connection.execute("PRAGMA synchronous = NORMAL")

    def unseal(self, blob: bytes) -> bytes:
        if seal(content := blob[:-4]) != blob:
            raise DamagedError(self.path)
        return content

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        if self._connection.in_transaction:
            yield self._connection
            return
        with self._translating(), self._connection:
            self._connection.execute(begin)
            yield self._connection

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE or "decode" in str(error):
                raise DamagedError(self.path) from error
            if isinstance(error, sqlite3.OperationalError):  # a full disk, a lock, a permission
                raise OSError(errno.EIO, str(error), self.path) from error
            raise

    def _version(self) -> int:
        return int(self._connection.execute("PRAGMA user_version").fetchone()[0])

    def _migrate(self, migrations: Sequence[str]) -> None:
        self._connection.execute("PRAGMA journal_mode = WAL")
        with self.writing() as sql:
            if (version := self._version()) > len(migrations):
                raise NbwatchError(f"{self.path} was written by a newer nbwatch; upgrade this one")
            for migration in migrations[version:]:
                for statement in migration.split(";\n\n"):
                    sql.execute(statement)
            sql.execute(f"PRAGMA user_version = {len(migrations)}")


def seal(content: bytes) -> bytes:
    """Append a checksum: SQLite does not notice damage inside a blob."""
    return content + zlib.crc32(content).to_bytes(4)


def subtree(path: str) -> tuple[bytes, bytes, bytes]:
    """Parameters for `column = ? OR (column > ? AND column < ?)`: a path and all below it."""
    name = os.fsencode(path)
    return (name, name + b"/", name + b"0") if name else (b"", b"", b"\xff" * 256)


def set_aside(path: str) -> str:
    """Move a damaged database out of the way, and say where to."""
    aside = path + ".damaged"
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            os.replace(path + suffix, aside + suffix)
    return aside
