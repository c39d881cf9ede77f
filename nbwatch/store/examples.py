"""The model's file: which content lies where in the training tree, and each content's terms.

Triggers note every change of `examples` in `changes`, in the same transaction. The sums in `pages`
plus the rows of `changes` therefore always equal the sum over `examples` (see `counts`).
"""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from os import fsdecode, fsencode
from typing import Any, NamedTuple

from nbwatch.dates.record import Dates, Order
from nbwatch.fs.identity import Signature
from nbwatch.fs.private import PrivateFolder
from nbwatch.model.document import Document, Example
from nbwatch.store.database import Database, seal, subtree

FILE = "model.sqlite"

_MIGRATIONS = [
    """
    CREATE TABLE facts (name TEXT PRIMARY KEY, json BLOB NOT NULL);

    CREATE TABLE contents (
        digest TEXT NOT NULL UNIQUE, problem TEXT NOT NULL, lacked_ocr INTEGER NOT NULL,
        document BLOB NOT NULL
    );

    CREATE INDEX troubled_contents ON contents (digest) WHERE problem != '' OR lacked_ocr;

    CREATE TABLE examples (
        path BLOB PRIMARY KEY, label BLOB NOT NULL, signature TEXT NOT NULL, digest TEXT NOT NULL
    ) WITHOUT ROWID;

    CREATE INDEX examples_by_digest ON examples (digest, label);

    CREATE INDEX examples_by_label ON examples (label, digest);

    CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, label BLOB NOT NULL, digest TEXT NOT NULL,
        copies INTEGER NOT NULL
    );

    CREATE TABLE pages (number INTEGER PRIMARY KEY, cells BLOB NOT NULL);

    CREATE TRIGGER added AFTER INSERT ON examples BEGIN
        INSERT INTO changes VALUES (NULL, new.label, new.digest, 1);
    END;

    CREATE TRIGGER removed AFTER DELETE ON examples BEGIN
        INSERT INTO changes VALUES (NULL, old.label, old.digest, -1);
    END;

    CREATE TRIGGER edited AFTER UPDATE ON examples
    WHEN old.label != new.label OR old.digest != new.digest BEGIN
        INSERT INTO changes VALUES (NULL, old.label, old.digest, -1);
        INSERT INTO changes VALUES (NULL, new.label, new.digest, 1);
    END
    """,
    """
    ALTER TABLE contents ADD COLUMN passwords TEXT NOT NULL DEFAULT '';

    ALTER TABLE contents ADD COLUMN dates TEXT NOT NULL DEFAULT '';

    CREATE INDEX contents_by_date_order ON contents (substr(dates, 1, 3), digest) WHERE dates > '!';

    CREATE INDEX locked_contents ON contents (digest) WHERE passwords != ''
    """,
]
_NAMES = (sys.getfilesystemencoding(), "surrogateescape")  # `fsdecode`, without its overhead
_READABLE = "examples CROSS JOIN contents USING (digest) WHERE problem = ''"
_TROUBLED = "contents CROSS JOIN examples USING (digest) WHERE (problem != '' OR lacked_ocr)"


class Stored(NamedTuple):
    """One file of the training tree. `path` starts at the tree."""

    path: str
    label: str
    signature: str
    digest: str


class Content(NamedTuple):
    digest: str
    problem: str
    lacked_ocr: bool
    passwords: str  # the version of the password file, if it needed that
    dates: str
    document: bytes


class ExampleStore(Database):
    def __init__(self, folder: PrivateFolder) -> None:
        super().__init__(folder, FILE, _MIGRATIONS)
        self._parsed: dict[str, tuple[bytes, Any]] = {}

    def adopt(self, pipeline: str) -> bool:
        """Forget everything that another text pipeline counted. True if there was any."""
        if (before := self.fact("pipeline")) == pipeline:
            return False
        with self.writing() as sql:
            for table in ("examples", "changes", "contents", "pages", "facts"):
                sql.execute(f"DELETE FROM {table}")
            self.set_fact("pipeline", pipeline)
        return before is not None

    def fact(self, name: str) -> Any:
        with self.reading() as sql:
            row = sql.execute("SELECT json FROM facts WHERE name = ?", (name,)).fetchone()
        if not row:
            return None
        if (parsed := self._parsed.get(name, (b"", None)))[0] != row[0]:
            parsed = self._parsed[name] = row[0], json.loads(self.unseal(row[0]))
        return parsed[1]

    def set_fact(self, name: str, value: object) -> None:
        with self.writing() as sql:
            sql.execute(
                "REPLACE INTO facts VALUES (?, ?)", (name, seal(json.dumps(value).encode()))
            )

    def calibration(self) -> tuple[int, dict[str, Any]]:
        """The revision of the counts that it was fitted to, and the calibration."""
        revision, calibration = self.fact("calibration") or (-1, {})
        return revision, calibration

    def put(self, files: Iterable[Stored], contents: Iterable[Content] = ()) -> None:
        with self.writing() as sql:
            sql.executemany(
                f"INSERT OR IGNORE INTO contents ({', '.join(Content._fields)}) "
                f"VALUES ({', '.join('?' * len(Content._fields))})",
                [(*content[:-1], seal(content.document)) for content in contents],
            )
            sql.executemany(
                """INSERT INTO examples VALUES (?, ?, ?, ?) ON CONFLICT (path) DO UPDATE SET
                label = excluded.label, signature = excluded.signature, digest = excluded.digest""",
                [(fsencode(path), fsencode(label), *rest) for path, label, *rest in files],
            )

    def remove(self, paths: Iterable[str]) -> None:
        with self.writing() as sql:
            sql.executemany("DELETE FROM examples WHERE path = ?", [(fsencode(p),) for p in paths])

    def under(self, scope: str) -> Iterator[Stored]:
        """The files at or below `scope`, in the byte order of their paths."""
        exact, low, high = subtree(scope)
        with self.reading() as sql:
            for path, label, signature, digest in sql.execute(
                """SELECT * FROM examples WHERE path = ?
                UNION ALL SELECT * FROM examples WHERE path > ? AND path < ? ORDER BY path""",
                (exact, low, high),
            ):
                yield Stored(path.decode(*_NAMES), label.decode(*_NAMES), signature, digest)

    def count(self) -> int:
        return int(self._value("SELECT count(*) FROM examples"))

    def revision(self) -> int:
        """Rises with every change of the counts."""
        return int(self._value("SELECT total(seq) FROM sqlite_sequence"))

    def version(self, label: str) -> int:
        """The label's last change or, if that has been folded in, the last that has been."""
        query = """SELECT coalesce(
            (SELECT max(id) FROM changes WHERE label = ?), (SELECT min(id) - 1 FROM changes), ?)"""
        return int(self._value(query, fsencode(label), self.revision()))

    def growth_since(self, revision: int) -> int:
        """In the number of files. Ask before the next fold."""
        return int(self._value("SELECT total(copies) FROM changes WHERE id > ?", revision))

    def unfolded(self) -> int:
        return int(self._value("SELECT count(*) FROM changes"))

    def labels(self) -> list[str]:
        """Those of all examples, readable or not."""
        with self.reading() as sql:
            return [
                fsdecode(label) for (label,) in sql.execute("SELECT DISTINCT label FROM examples")
            ]

    def has_two_labels(self) -> bool:
        end = f"SELECT label FROM {_READABLE} ORDER BY label {{}} LIMIT 1"
        return bool(self._value(f"SELECT ({end.format('ASC')}) != ({end.format('DESC')})"))

    def labels_of(self, digests: Sequence[str]) -> dict[str, set[str]]:
        """For those contents that are examples, the labels they lie under."""
        labels: dict[str, set[str]] = {}
        with self.reading() as sql:
            for digest, label in sql.execute(
                "SELECT digest, label FROM json_each(?) CROSS JOIN examples ON digest = value",
                (json.dumps(digests),),
            ):
                labels.setdefault(digest, set()).add(fsdecode(label))
        return labels

    def digests(self, label: str, size: int) -> list[str]:
        """Those of a label's first readable contents."""
        with self.reading() as sql:
            rows = sql.execute(
                """SELECT DISTINCT digest FROM examples WHERE label = ? AND digest NOT IN
                (SELECT digest FROM contents WHERE (problem != '' OR lacked_ocr) AND problem != '')
                ORDER BY digest LIMIT ?""",
                (fsencode(label), size),
            )
            return [digest for (digest,) in rows]

    def documents(self, digests: Sequence[str]) -> list[Document]:
        with self.reading() as sql:
            rows = sql.execute(
                "SELECT document FROM json_each(?) CROSS JOIN contents ON digest = value",
                (json.dumps(digests),),
            )
            return [self.unseal(document) for (document,) in rows]

    def paths_of(self, digest: str) -> list[str]:
        with self.reading() as sql:
            rows = sql.execute("SELECT path FROM examples WHERE digest = ?", (digest,))
            return [fsdecode(path) for (path,) in rows]

    def path_of(self, label: str, digest: str) -> str:
        """The first of the label's examples with that content."""
        query = "SELECT min(path) FROM examples WHERE digest = ? AND label = ?"
        return fsdecode(self._value(query, digest, fsencode(label)))

    def dated(self, label: str, digests: Sequence[str]) -> dict[str, tuple[str, int, Dates]]:
        """For each of these contents, its first example under the label: path, mtime and dates."""
        with self.reading() as sql:
            rows = sql.execute(
                """SELECT digest, min(examples.path), signature, dates FROM json_each(?)
                CROSS JOIN examples ON examples.digest = value CROSS JOIN contents USING (digest)
                WHERE +label = ? GROUP BY digest""",
                (json.dumps(digests), fsencode(label)),
            )
            return {
                digest: (fsdecode(path), Signature.parse(signature).mtime_ns, Dates.parse(dates))
                for digest, path, signature, dates in rows
            }

    def date_orders(self) -> list[tuple[Order, int]]:
        """How many contents prove each order of day and month."""
        with self.reading() as sql:
            return sql.execute(
                """SELECT substr(dates, 1, 3), count(*) FROM contents WHERE dates > '!'
                AND EXISTS (SELECT 1 FROM examples WHERE digest = contents.digest) GROUP BY 1"""
            ).fetchall()

    def sample(self, label: str, size: int) -> list[Example]:
        """A label's first distinct contents by digest: a fair draw, the same for the same tree.

        Content that lies under two labels is left out: it says nothing of how far to trust them.
        """
        with self.reading() as sql:
            rows = sql.execute(
                f"""SELECT document, count(*) FROM {_READABLE} AND label = ?1
                AND NOT EXISTS (SELECT 1 FROM examples e WHERE e.digest = contents.digest
                AND e.label != ?1)
                GROUP BY examples.digest ORDER BY examples.digest LIMIT ?2""",
                (fsencode(label), size),
            )
            return [Example(label, self.unseal(document), copies) for document, copies in rows]

    def readable(self) -> Iterator[tuple[str, Example]]:
        """Every example with its path, in digest order."""
        with self.reading() as sql:
            for path, label, document in sql.execute(
                f"SELECT path, label, document FROM {_READABLE} ORDER BY examples.digest, label"
            ):
                yield fsdecode(path), Example(fsdecode(label), self.unseal(document))

    def unreadable(self) -> dict[str, str]:
        with self.reading() as sql:
            rows = sql.execute(f"SELECT path, problem FROM {_TROUBLED} AND problem != ''")
            return {fsdecode(path): problem for path, problem in sorted(rows)}

    def lacking_ocr(self, limit: int = -1) -> list[str]:
        with self.reading() as sql:
            rows = sql.execute(f"SELECT path FROM {_TROUBLED} AND lacked_ocr LIMIT ?", (limit,))
            return [fsdecode(path) for (path,) in rows]

    def tried_with_other_passwords(self, version: str) -> list[str]:
        with self.reading() as sql:
            rows = sql.execute(
                """SELECT path FROM contents CROSS JOIN examples USING (digest)
                WHERE passwords != '' AND passwords != ?""",
                (version,),
            )
            return [fsdecode(path) for (path,) in rows]

    def conflicts(self) -> list[list[str]]:
        """Groups of paths that hold the same text under different labels."""
        groups: dict[str, list[str]] = {}
        with self.reading() as sql:
            for digest, path in sql.execute(
                f"""SELECT digest, path FROM {_READABLE} AND digest IN
                (SELECT digest FROM examples GROUP BY digest HAVING min(label) != max(label))"""
            ):
                groups.setdefault(digest, []).append(fsdecode(path))
        return sorted(map(sorted, groups.values()))

    def _value(self, query: str, *parameters: object) -> Any:
        with self.reading() as sql:
            return sql.execute(query, parameters).fetchone()[0]
