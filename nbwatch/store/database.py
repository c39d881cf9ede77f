"""One SQLite file, for any number of threads. Every statement runs in `reading` or `writing`."""

import errno
import os
import sqlite3
import stat
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Self

from nbwatch.errors import NbwatchError
from nbwatch.fs.private import PrivateFolder

Migration = str | Callable[[sqlite3.Connection], None]

_BUSY_SECONDS = 60
_CACHE_KILOBYTES = 1000
_WAL_LIMIT_BYTES = 4 * 2**20
_IDLE_CONNECTIONS = 2
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_URI_ESCAPES = str.maketrans({"%": "%25", "?": "%3f", "#": "%23"})


class DamagedError(NbwatchError):
    def __init__(self, path: str) -> None:
        super().__init__(f"{path} is damaged; `nbwatch run` sets it aside and makes a new one")
        self.path = path


class ReplacedError(NbwatchError):
    """Whatever is written to a deleted or replaced file is lost, so the work must not go on."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} was removed or replaced while it was in use; try again")


class _Transaction(threading.local):
    connection: sqlite3.Connection | None = None


class Database:
    """`migrations[n]` takes the schema from version n to n + 1.

    A thread borrows a connection for its outermost transaction, and inner ones join that.
    """

    def __init__(self, folder: PrivateFolder, name: str, migrations: Sequence[Migration]) -> None:
        self.path = f"{folder.path}/{name}"
        self._folder, self._name = folder, name
        self._idle: list[sqlite3.Connection] = []
        self._current = _Transaction()
        self._is_closed = False
        with suppress(FileExistsError):
            os.close(folder.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL))
        self.identity = folder.identity_of(name)
        try:
            self._migrate(migrations)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """A thread that is still at work may end its transaction, and start no other."""
        self._is_closed = True
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def check_in_place(self) -> None:
        """Raises unless the path still leads to the file that was opened, through no link."""
        try:
            found = os.lstat(self.path)
        except (FileNotFoundError, NotADirectoryError):
            is_deleted = os.path.isdir(self._folder.path) and not self._folder.identity_of(
                self._name
            )
            raise (DamagedError if is_deleted else ReplacedError)(self.path) from None
        if (found.st_dev, found.st_ino) != self.identity or not stat.S_ISREG(found.st_mode):
            raise ReplacedError(self.path)

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        """The commit survives the death of the process, but may not survive a power cut."""
        return self._transaction("BEGIN IMMEDIATE")

    def writing_durably(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("PRAGMA synchronous = FULL", "BEGIN IMMEDIATE")

    def unseal(self, blob: bytes) -> bytes:
        if seal(content := blob[:-4]) != blob:
            raise DamagedError(self.path)
        return content

    @contextmanager
    def _transaction(self, *begin: str) -> Iterator[sqlite3.Connection]:
        if connection := self._current.connection:
            yield connection
            return
        with self._borrowed() as connection:
            try:
                with connection:
                    self._current.connection = connection
                    for statement in begin:
                        connection.execute(statement)
                    yield connection
            finally:
                self._current.connection = None
                if len(begin) > 1:
                    connection.execute("PRAGMA synchronous = NORMAL")

    @contextmanager
    def _borrowed(self) -> Iterator[sqlite3.Connection]:
        if self._is_closed:
            raise ReplacedError(self.path)
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                if self._is_closed or len(self._idle) >= _IDLE_CONNECTIONS:
                    connection.close()
                else:
                    self._idle.append(connection)
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE or "decode" in str(error):
                raise DamagedError(self.path) from error
            if isinstance(error, sqlite3.OperationalError):  # a full disk, a lock, a permission
                raise OSError(errno.EIO, str(error), self.path) from error
            raise

    def _connect(self) -> sqlite3.Connection:
        """SQLite opens by path. So it may make no file, and the path is checked on either side."""
        self.check_in_place()
        connection = sqlite3.connect(
            f"file:{self.path.translate(_URI_ESCAPES)}?mode=rw",
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        try:
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
            connection.execute("PRAGMA temp_store = MEMORY")
            connection.execute(f"PRAGMA journal_size_limit = {_WAL_LIMIT_BYTES}")
            self.check_in_place()
        except BaseException:
            connection.close()
            raise
        return connection

    def _migrate(self, migrations: Sequence[Migration]) -> None:
        with self._borrowed() as connection:
            if _version(connection) == len(migrations):
                return
            with self._folder.lock("migration"):  # a change of journal mode does not wait by itself
                connection.execute("PRAGMA journal_mode = WAL")
        with self.writing_durably() as sql:
            if (version := _version(sql)) > len(migrations):
                raise NbwatchError(f"{self.path} was written by a newer nbwatch; upgrade this one")
            for migration in migrations[version:]:
                if callable(migration):
                    migration(sql)
                else:
                    run_script(sql, migration)
            sql.execute(f"PRAGMA user_version = {len(migrations)}")


def run_script(sql: sqlite3.Connection, script: str) -> None:
    """Unlike `executescript`, it stays in the transaction. A blank line follows each statement."""
    for statement in script.split(";\n\n"):
        sql.execute(statement)


def seal(content: bytes) -> bytes:
    """Append a checksum: SQLite does not notice damage inside a blob."""
    return content + zlib.crc32(content).to_bytes(4)


def subtree(path: str) -> tuple[bytes, bytes, bytes]:
    """Parameters for `column = ? OR (column > ? AND column < ?)`: a path and all below it."""
    name = os.fsencode(path)
    return (name, name + b"/", name + b"0") if name else (b"", b"", b"\xff" * 256)


def _version(sql: sqlite3.Connection) -> int:
    return int(sql.execute("PRAGMA user_version").fetchone()[0])
