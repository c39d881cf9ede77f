"""The ledger: what arrived, where it went and what people did with it. No rebuild touches it.

Names are stored as bytes, since they need not be UTF-8. Places start at ROOT where they lie below
it, so that a workspace can be moved.
"""

import json
from collections.abc import Iterable, Iterator
from os import fsdecode
from typing import Any, Literal, NamedTuple

from nbwatch.reading.identity import Signature
from nbwatch.store.database import Database, subtree

_MIGRATIONS = [
    """
    CREATE TABLE history (
        id INTEGER PRIMARY KEY, time, event, file, label, confidence, status, destination, reason
    );

    CREATE TABLE filed (
        id INTEGER PRIMARY KEY, file, guess, place, label, digest, signature, folder_inode,
        missing, tidied, owed, taught, lesson, lesson_digest, size
    );

    CREATE INDEX filed_by_place ON filed (place);

    CREATE INDEX filed_by_size ON filed (size, missing);

    CREATE INDEX filed_tidied ON filed (id) WHERE tidied AND NOT missing;

    CREATE INDEX filed_owed ON filed (id) WHERE owed AND NOT missing;

    CREATE TABLE left_behind (file PRIMARY KEY, digest, signature, inbox_inode) WITHOUT ROWID;

    CREATE TABLE journal (lane TEXT PRIMARY KEY, intents TEXT NOT NULL);

    CREATE TABLE milestones (name TEXT PRIMARY KEY)
    """
]

Event = Literal["sorted", "retried", "undone", "moved", "corrected", "confirmed", "withdrawn"]


class Entry(NamedTuple):
    """One line of history. `file` is the path that the document had in the inbox."""

    time: str
    event: Event
    file: str
    label: str = ""
    confidence: float | None = None
    status: str = ""
    destination: str = ""
    reason: str = ""


class Filed(NamedTuple):
    """A document that nbwatch filed, as it was last seen."""

    id: int | None
    file: str
    guess: str
    place: str
    label: str  # of the folder it is in; empty in unsure/
    digest: str
    signature: Signature
    folder_inode: str
    missing: bool = False
    tidied: bool = False  # it changed label in a way that teaches nothing
    owed: bool = False  # it was corrected, and the lesson is still to be taught
    taught: str = ""  # the label under which it is an example
    lesson: str = ""  # the place of nbwatch's own copy in the training tree
    lesson_digest: str = ""


class LeftBehind(NamedTuple):
    """A file in the inbox that has had its row."""

    file: str
    digest: str
    signature: str
    inbox_inode: str


class Ledger(Database):
    def __init__(self, path: str) -> None:
        super().__init__(path, _MIGRATIONS)

    def reached(self, milestone: str) -> bool:
        with self.reading() as sql:
            return any(sql.execute("SELECT 1 FROM milestones WHERE name = ?", (milestone,)))

    def reach(self, milestone: str) -> None:
        with self.writing() as sql:
            sql.execute("REPLACE INTO milestones VALUES (?)", (milestone,))

    def intents(self, lane: str) -> list[Any]:
        with self.reading() as sql:
            row = sql.execute("SELECT intents FROM journal WHERE lane = ?", (lane,)).fetchone()
        return json.loads(row[0]) if row else []

    def commit_intents(self, lane: str, intents: list[Any]) -> None:
        with self.writing_durably() as sql:
            sql.execute("REPLACE INTO journal VALUES (?, ?)", (lane, json.dumps(intents)))

    def clear_intents(self, lane: str) -> None:
        with self.writing() as sql:
            sql.execute("DELETE FROM journal WHERE lane = ?", (lane,))

    def record(self, entries: Iterable[Entry]) -> None:
        self._write("INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", entries)

    def history(self, limit: int, since: str = "", name: str = "", **equal: str) -> list[Entry]:
        """The newest entries that match, oldest first. `name` is part of a path, in any case."""
        conditions = ["time >= ?", *(f"{column} = ?" for column in equal)]
        parameters: list[object] = [since, *equal.values()]
        if name:
            found = "instr(lower({}), lower(?))"
            conditions.append(f"({found.format('file')} OR {found.format('destination')})")
            parameters += [name, name]
        query = f"SELECT * FROM history WHERE {' AND '.join(conditions)} ORDER BY id DESC LIMIT ?"
        return [Entry(*row[1:]) for row in self._read(query, *parameters, limit)][::-1]

    def last_entry_id(self) -> int:
        return int(next(self._read("SELECT coalesce(max(id), 0) FROM history"))[0])

    def entries_after(self, last_id: int) -> list[tuple[int, Entry]]:
        rows = self._read("SELECT * FROM history WHERE id > ? ORDER BY id", last_id)
        return [(row[0], Entry(*row[1:])) for row in rows]

    def file(self, documents: Iterable[Filed]) -> None:
        """Add documents, or replace those with the same id. Each has its place to itself."""
        documents = list(documents)
        self._write(
            "UPDATE filed SET missing = 1 WHERE place = ? AND NOT missing",
            [(document.place,) for document in documents if not document.missing],
        )
        self._write(
            f"REPLACE INTO filed VALUES (?{', ?' * len(Filed._fields)})",
            [(*d[:6], str(d.signature), *d[7:], d.signature.size) for d in documents],
        )

    def mark_missing(self, documents: Iterable[Filed]) -> None:
        query = "UPDATE filed SET missing = 1 WHERE id = ? AND place = ?"
        self._write(query, [(document.id, document.place) for document in documents])

    def refresh(self, documents: Iterable[Filed]) -> None:
        """Note new signatures and folder inodes of documents that have not moved."""
        self._write(
            "UPDATE filed SET signature = ?, folder_inode = ? WHERE id = ? AND place = ?",
            [(str(d.signature), d.folder_inode, d.id, d.place) for d in documents],
        )

    def unfile(self, document_id: int | None) -> None:
        self._write("DELETE FROM filed WHERE id = ?", [(document_id,)])

    def filed(self, document_id: int | None) -> Filed | None:
        return next(self._filed("id = ?", document_id), None)

    def filed_under(self, place: str) -> Iterator[Filed]:
        """Those at or below `place`, in the byte order of their places."""
        exact, low, high = subtree(place)
        yield from self._filed("place = ? AND NOT missing", exact)
        yield from self._filed("place > ? AND place < ? AND NOT missing ORDER BY place", low, high)

    def filed_of_size(self, size: int, *, only_missing: bool) -> list[Filed]:
        return list(self._filed("size = ? AND missing >= ? ORDER BY id DESC", size, only_missing))

    def newest_filed(self) -> Iterator[Filed]:
        return self._filed("NOT missing ORDER BY id DESC")

    def latest_named(self, file: str) -> list[Filed]:
        return list(self._filed("file = ? AND NOT missing ORDER BY id DESC LIMIT 1", file))

    def tidied(self) -> list[Filed]:
        return list(self._filed("tidied AND NOT missing"))

    def owed(self) -> list[Filed]:
        return list(self._filed("owed AND NOT missing"))

    def last_at(self, place: str) -> Filed | None:
        return next(self._filed("place = ? ORDER BY id DESC LIMIT 1", place), None)

    def left_behind(self, file: str) -> LeftBehind | None:
        rows = list(self._read("SELECT * FROM left_behind WHERE file = ?", file))
        return LeftBehind(*rows[0]) if rows else None

    def left_under(self, scope: str) -> Iterator[LeftBehind]:
        query = """SELECT * FROM left_behind WHERE file = ?
            UNION ALL SELECT * FROM left_behind WHERE file > ? AND file < ? ORDER BY file"""
        return (LeftBehind(*row) for row in self._read(query, *subtree(scope)))

    def has_left_behind(self) -> bool:
        return bool(list(self._read("SELECT 1 FROM left_behind LIMIT 1")))

    def count_left_behind(self) -> int:
        return int(next(self._read("SELECT count(*) FROM left_behind"))[0])

    def leave(self, files: Iterable[LeftBehind]) -> None:
        self._write("REPLACE INTO left_behind VALUES (?, ?, ?, ?)", files)

    def forget_left(self, files: Iterable[str]) -> None:
        self._write("DELETE FROM left_behind WHERE file = ?", [(file,) for file in files])

    def _filed(self, condition: str, *parameters: object) -> Iterator[Filed]:
        for row in self._read(f"SELECT * FROM filed WHERE {condition}", *parameters):
            yield Filed._make([*row[:6], Signature.parse(row[6]), *row[7:-1]])

    def _read(self, query: str, *parameters: object) -> Iterator[list[Any]]:
        with self.reading() as sql:
            for row in sql.execute(query, _encoded(parameters)):
                yield [fsdecode(value) if type(value) is bytes else value for value in row]

    def _write(self, statement: str, rows: Iterable[Iterable[object]]) -> None:
        if encoded := [_encoded(row) for row in rows]:
            with self.writing() as sql:
                sql.executemany(statement, encoded)


def _encoded(values: Iterable[object]) -> list[object]:
    return [v.encode("utf-8", "surrogateescape") if type(v) is str else v for v in values]
