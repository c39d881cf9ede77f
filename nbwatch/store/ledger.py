"""The ledger: what arrived, where it went and what people did with it. No rebuild touches it.

All text is stored as bytes, since names need not be UTF-8.
"""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from nbwatch.fs.identity import Signature
from nbwatch.fs.private import PrivateFolder
from nbwatch.store import migrations
from nbwatch.store.database import Database, subtree
from nbwatch.store.records import (
    Copy,
    Document,
    Entry,
    Event,
    GuessCopy,
    KeptSource,
    LeftBehind,
    Lesson,
    State,
)

FILE = "ledger.sqlite"

_PRESENT = "state IN (CAST('filed' AS BLOB), CAST('moved' AS BLOB), CAST('tidied' AS BLOB))"
_UNDER = "(place = ? OR (place > ? AND place < ?))"
_SAME = "id = ? AND place = ? AND state = ?"


class Ledger(Database):
    def __init__(self, folder: PrivateFolder) -> None:
        super().__init__(folder, FILE, migrations.LEDGER)

    def fact(self, name: str) -> str:
        return self._text("SELECT value FROM facts WHERE name = ?", name)

    def set_fact(self, name: str, value: str) -> None:
        self._write("REPLACE INTO facts VALUES (?, ?)", [(name, value)])

    # Journals: the actions that have been committed to, and are not yet finished.

    def journal_names(self) -> list[str]:
        return [name for (name,) in self._read("SELECT name FROM journals")]

    def journal(self, name: str) -> str:
        return self._text("SELECT actions FROM journals WHERE name = ?", name)

    def set_journal(self, name: str, actions: str | None) -> None:
        if actions:
            self._write("REPLACE INTO journals VALUES (?, ?)", [(name, actions)])
        else:
            self._write("DELETE FROM journals WHERE name = ?", [(name,)])

    # History. An entry with a row is queued: first for output.tsv, then for `on_result`.

    def record(self, entries: Sequence[Entry], *, queue_rows: bool = True) -> None:
        with self.writing():
            numbered = list(enumerate(entries, self.last_entry_id() + 1))
            self._write(
                f"INSERT INTO history VALUES (?{', ?' * len(Entry._fields)})",
                [(n, *e) for n, e in numbered],
            )
            rows = [(number,) for number, entry in numbered if queue_rows and entry.has_row]
            self._write("INSERT INTO queue VALUES (?, 0)", rows)

    def history(self, limit: int, since: str = "", name: str = "", **equal: str) -> list[Entry]:
        """The newest entries that match, oldest first. `name` is part of a path, in any case."""
        conditions = ["time >= ?", *(f"fold({column}) = fold(?)" for column in equal)]
        parameters: list[object] = [since, *equal.values()]
        if name:
            conditions.append(_contains("file", "destination"))
            parameters += [name, name]
        query = f"SELECT * FROM history WHERE {' AND '.join(conditions)} ORDER BY id DESC LIMIT ?"
        with self.reading() as sql:
            sql.create_function("fold", 1, _fold, deterministic=True)
            return [Entry(*row[1:]) for row in self._read(query, *parameters, limit)][::-1]

    def last_entry_id(self) -> int:
        return int(self._read("SELECT coalesce(max(id), 0) FROM history")[0][0])

    def entries_after(self, entry_id: int, events: Collection[Event]) -> list[Entry]:
        query = f"SELECT * FROM history WHERE id > ? AND event IN ({', '.join('?' * len(events))})"
        return [Entry(*row[1:]) for row in self._read(f"{query} ORDER BY id", entry_id, *events)]

    def stories(self, documents: Iterable[int]) -> dict[int, list[Entry]]:
        """Each document's entries, oldest first."""
        query = """SELECT history.* FROM json_each(CAST(? AS TEXT))
            CROSS JOIN history ON document = +value ORDER BY history.id"""
        stories: dict[int, list[Entry]] = defaultdict(list)
        for row in self._read(query, json.dumps([*documents])):
            stories[(entry := Entry(*row[1:])).document or 0].append(entry)
        return stories

    def queued(self, limit: int, *, has_row: bool) -> dict[int, Entry]:
        query = """SELECT history.* FROM queue CROSS JOIN history ON id = entry
            WHERE has_row = ? ORDER BY entry LIMIT ?"""
        return {row[0]: Entry(*row[1:]) for row in self._read(query, has_row, limit)}

    def mark_rows_written(self, last_entry: int, *, stay_queued: bool) -> None:
        change = "UPDATE queue SET has_row = 1" if stay_queued else "DELETE FROM queue"
        self._write(f"{change} WHERE has_row = 0 AND entry <= ?", [(last_entry,)])

    def dequeue(self, entry: int) -> None:
        self._write("DELETE FROM queue WHERE entry = ?", [(entry,)])

    # Documents.

    def next_document_id(self) -> int:
        return int(self._read("SELECT coalesce(max(id), 0) + 1 FROM documents")[0][0])

    def file(self, documents: Sequence[Document]) -> None:
        """Put on record where nbwatch has just put these. Each has its place to itself.

        Their entries must be in history already, since those give them their turn.
        """
        with self.writing():
            last = self.last_entry_id() - len(documents)
            self._write(
                f"UPDATE documents SET state = ? WHERE place = ? AND +{_PRESENT}",
                [(State.MISSING.value, document.place) for document in documents],
            )
            self._write(
                f"REPLACE INTO documents VALUES (?{', ?' * 12})",
                [(*_as_row(d), turn) for turn, d in enumerate(documents, last + 1)],
            )

    def update(self, old: Document, new: Document) -> bool:
        """False, with no change, if somebody else has changed the record since `old` was read."""
        columns = ", ".join(f"{name} = ?" for name in (*Document._fields, "size"))
        with self.writing() as sql:
            values = _encoded([*_as_row(new), old.id, old.place, old.state.value])
            return bool(
                sql.execute(f"UPDATE documents SET {columns} WHERE {_SAME}", values).rowcount
            )

    def document(self, number: int | None) -> Document | None:
        return next(self._documents("id = ?", number), None)

    def documents_under(self, place: str) -> Iterator[Document]:
        """Those present at or below `place`, in the byte order of their places."""
        exact, low, high = subtree(place)
        yield from self._documents(f"place = ? AND +{_PRESENT}", exact)
        while page := list(
            self._documents(
                f"place > ? AND place < ? AND +{_PRESENT} ORDER BY place LIMIT 2048", low, high
            )
        ):
            yield from page
            low = subtree(page[-1].place)[0]

    def documents_ever_under(self, place: str) -> list[Document]:
        """Missing ones included."""
        return list(self._documents(_UNDER, *subtree(place)))

    def guesses_under(self, place: str) -> list[Document]:
        """Those at or below `place` that are examples of no label, missing ones included."""
        condition = f"""{_UNDER} AND NOT EXISTS
            (SELECT 1 FROM lessons WHERE document = id AND lessons.label != X'')"""
        return list(self._documents(condition, *subtree(place)))

    def has_documents(self) -> bool:
        return bool(self._read("SELECT 1 FROM documents LIMIT 1"))

    def documents_in(self, state: State, limit: int = -1) -> list[Document]:
        """The last that nbwatch moved come first."""
        return list(self._documents("state = ? ORDER BY turn DESC LIMIT ?", state.value, limit))

    def places_by_label(self) -> dict[str, str]:
        """For each label that documents were filed under, where one of them is."""
        query = "SELECT label, max(place) FROM documents WHERE state = ? GROUP BY label"
        return {label: place for label, place in self._read(query, State.FILED.value) if label}

    def count_in(self, state: State) -> int:
        return int(self._read("SELECT count(*) FROM documents WHERE state = ?", state.value)[0][0])

    def latest_documents(self, skip: int, count: int) -> list[Document]:
        return list(self._documents(f"{_PRESENT} ORDER BY turn DESC LIMIT ?, ?", skip, count))

    def all_documents(self) -> list[Document]:
        return list(self._documents("state != ? ORDER BY id", State.MISSING.value))

    def filed_documents(
        self, skip: int, count: int, label: str, name: str, day: str
    ) -> list[Document]:
        """The latest first. `day` is the start of its date or, if it has none, of its arrival."""
        conditions = [f"+{_PRESENT}", "label != X''"]
        parameters: list[object] = []
        for wanted, condition in (
            (label, "label = ?"),
            (name, _contains("file", "place")),
            (
                day,
                """EXISTS (SELECT 1 FROM history WHERE document = +documents.id
                AND instr(iif(date = X'' AND status != X'', time, date), ?) = 1)""",
            ),
        ):
            if wanted:
                conditions.append(condition)
                parameters += [wanted] * condition.count("?")
        condition = f"{' AND '.join(conditions)} ORDER BY turn DESC LIMIT ?, ?"
        with self.reading() as sql:
            sql.create_function("fold", 1, _fold, deterministic=True)
            return list(self._documents(condition, *parameters, skip, count))

    def latest_named(self, file: str) -> list[Document]:
        return list(self._documents(f"file = ? AND {_PRESENT} ORDER BY turn DESC LIMIT 1", file))

    def documents_holding(self, size: int, digest: str) -> list[Document]:
        return list(self._documents("size = ? AND digest = ? ORDER BY turn DESC", size, digest))

    def held_among(self, contents: Sequence[tuple[int, str]]) -> set[str]:
        """Of some contents, each a size and a digest, the digests of those that a document has."""
        query = """SELECT digest FROM json_each(CAST(? AS TEXT)) CROSS JOIN documents
            ON size = json_extract(value, '$[0]')
            AND digest = CAST(json_extract(value, '$[1]') AS BLOB)"""
        return {digest for (digest,) in self._read(query, json.dumps(contents))}

    def sizes_among(self, sizes: Collection[int]) -> dict[int, bool]:
        """For those sizes that a document has, whether one of them is away."""
        query = f"""SELECT size, NOT min({_PRESENT}) FROM json_each(CAST(? AS TEXT))
            CROSS JOIN documents ON size = value GROUP BY size"""
        return {size: bool(away) for size, away in self._read(query, json.dumps([*sizes]))}

    def guess_copies_under(self, place: str) -> list[GuessCopy]:
        query = f"SELECT * FROM guess_copies WHERE {_UNDER}"
        return [GuessCopy(*row) for row in self._read(query, *subtree(place))]

    def note_guess_copy(self, copy: GuessCopy) -> None:
        self._write("REPLACE INTO guess_copies VALUES (?, ?)", [copy])

    def forget_guess_copy(self, copy: GuessCopy) -> None:
        self._write("DELETE FROM guess_copies WHERE place = ?", [(copy.place,)])

    # Lessons.

    def lesson(self, document: int) -> Lesson | None:
        return next(self._lessons("document = ?", document), None)

    def taught_among(self, documents: Iterable[int | None]) -> set[int]:
        """Those of them that a person has given a label."""
        query = """SELECT document FROM json_each(CAST(? AS TEXT))
            CROSS JOIN lessons ON document = +value WHERE label != X'' """
        return {number for (number,) in self._read(query, json.dumps([*documents]))}

    def lessons_due(self) -> list[Lesson]:
        return list(self._lessons("due IS NOT NULL"))

    def lessons(self) -> list[Lesson]:
        return list(self._lessons("TRUE"))

    def lesson_copies_under(self, place: str) -> dict[int, Copy]:
        """By document."""
        lessons = self._lessons(_UNDER, *subtree(place))
        return {lesson.document: lesson.copy for lesson in lessons if lesson.copy}

    def move_lesson_copy(self, document: int, place: str, signature: Signature) -> None:
        statement = "UPDATE lessons SET place = ?, signature = ? WHERE document = ?"
        self._write(statement, [(place, str(signature), document)])

    def set_lesson(self, lesson: Lesson) -> None:
        """One that has no label, and of which nothing is due, is forgotten."""
        if not (lesson.label or lesson.due):
            self._write("DELETE FROM lessons WHERE document = ?", [(lesson.document,)])
            return
        place, digest, signature = lesson.copy or (None, None, None)
        row = (*lesson[:3], place, digest, signature and str(signature))
        self._write("REPLACE INTO lessons VALUES (?, ?, ?, ?, ?, ?)", [row])

    # Files that stay in the inbox, and sources that are kept.

    def left_behind(self, file: str) -> LeftBehind | None:
        rows = self._read("SELECT * FROM left_behind WHERE file = ?", file)
        return LeftBehind(*rows[0]) if rows else None

    def left_under(self, scope: str) -> list[LeftBehind]:
        query = """SELECT * FROM left_behind WHERE file = ?
            UNION ALL SELECT * FROM left_behind WHERE file > ? AND file < ? ORDER BY file"""
        return [LeftBehind(*row) for row in self._read(query, *subtree(scope))]

    def has_left_behind(self) -> bool:
        return bool(self._read("SELECT 1 FROM left_behind LIMIT 1"))

    def count_left_behind(self) -> int:
        return int(self._read("SELECT count(*) FROM left_behind")[0][0])

    def leave(self, files: Iterable[LeftBehind]) -> None:
        self._write("REPLACE INTO left_behind VALUES (?, ?, ?, ?)", files)

    def forget_left(self, files: Iterable[str]) -> None:
        self._write("DELETE FROM left_behind WHERE file = ?", [(file,) for file in files])

    def kept_sources(self) -> list[KeptSource]:
        rows = self._read("SELECT * FROM kept_sources")
        return [KeptSource(place, to, Signature.parse(text), at) for place, to, text, at in rows]

    def keep_sources(self, sources: Iterable[KeptSource]) -> None:
        rows = [(place, to, str(signature), at) for place, to, signature, at in sources]
        self._write("REPLACE INTO kept_sources VALUES (?, ?, ?, ?)", rows)

    def forget_source(self, source: KeptSource) -> None:
        self._write("DELETE FROM kept_sources WHERE place = ?", [(source.place,)])

    def _documents(self, condition: str, *parameters: object) -> Iterator[Document]:
        for row in self._read(f"SELECT * FROM documents WHERE {condition}", *parameters):
            row[3], row[7] = State(row[3]), Signature.parse(row[7])
            yield Document._make(row[:-2])

    def _lessons(self, condition: str, *parameters: object) -> Iterator[Lesson]:
        query = f"SELECT * FROM lessons WHERE {condition}"
        for document, label, due, place, digest, signature in self._read(query, *parameters):
            copy = place and Copy(place, digest, signature and Signature.parse(signature))
            yield Lesson(document, label, due, copy)

    def _text(self, query: str, *parameters: object) -> str:
        """Empty if there is no such row."""
        return "".join(text for (text,) in self._read(query, *parameters))

    def _read(self, query: str, *parameters: object) -> list[list[Any]]:
        with self.reading() as sql:
            return [
                [v.decode("utf-8", "surrogateescape") if type(v) is bytes else v for v in row]
                for row in sql.execute(query, _encoded(parameters))
            ]

    def _write(self, statement: str, rows: Iterable[Iterable[object]]) -> None:
        if encoded := [_encoded(row) for row in rows]:
            with self.writing() as sql:
                sql.executemany(statement, encoded)


def _as_row(document: Document) -> tuple[object, ...]:
    signature = document.signature
    state = document.state.value
    return (*document[:3], state, *document[4:7], str(signature), *document[8:], signature.size)


def _encoded(values: Iterable[object]) -> list[object]:
    return [v.encode("utf-8", "surrogateescape") if type(v) is str else v for v in values]


def _contains(*columns: str) -> str:
    """Calling `fold` is slow, and SQLite's own `lower` will do for ASCII."""
    folded = "iif(length({0}) = length(CAST({0} AS TEXT)), lower({0}), fold({0}))"
    return f"({' OR '.join(f'instr({folded.format(column)}, fold(?))' for column in columns)})"


def _fold(name: bytes) -> str:
    """The same in any letter case and Unicode form."""
    folded = unicodedata.normalize("NFC", name.decode(errors="replace").casefold())
    return folded.replace("i\u0307", "i").replace("\u0131", "i")  # Turkish has four of them
