"""The ledger's formats. Each step takes the one before to the next, and never changes."""

import json
import os
import sqlite3
import unicodedata
from typing import Any

from nbwatch.store.database import Migration, run_script

_FORMAT_1 = """
    CREATE TABLE history (
        id INTEGER PRIMARY KEY, time, event, file, label, confidence, status, destination, reason
    );

    CREATE TABLE filed (
        id INTEGER PRIMARY KEY, file, guess, place, label, digest, signature, folder_inode,
        missing, tidied, owed, taught, lesson, lesson_digest, size
    );

    CREATE TABLE left_behind (file PRIMARY KEY, digest, signature, inbox_inode) WITHOUT ROWID;

    CREATE TABLE journal (lane TEXT PRIMARY KEY, intents TEXT NOT NULL);

    CREATE TABLE milestones (name TEXT PRIMARY KEY)
"""

_FORMAT_2 = """
    CREATE TABLE documents (
        id INTEGER PRIMARY KEY, file, guess, state, place, label, digest, signature, folder_inode,
        moved_ns, fingerprint, size, turn
    );

    INSERT INTO documents SELECT
        id, file, nfc(guess),
        CAST(CASE
            WHEN missing AND place IN
                (SELECT destination FROM history WHERE event = CAST('undone' AS BLOB))
            THEN 'returned'
            WHEN missing THEN 'missing' WHEN tidied THEN 'tidied' ELSE 'filed'
        END AS BLOB),
        place, nfc(label), digest, signature, folder_inode, NULL, X'', size, id
    FROM filed;

    CREATE INDEX documents_by_place ON documents (place);

    CREATE INDEX documents_by_size ON documents (size, digest);

    CREATE INDEX documents_by_state ON documents (state, turn);

    CREATE INDEX documents_by_turn ON documents (turn);

    CREATE TABLE lessons (document INTEGER PRIMARY KEY, label, due, place, digest, signature);

    INSERT INTO lessons SELECT
        id, nfc(CASE WHEN owed THEN label ELSE taught END),
        CASE WHEN owed THEN CAST('corrected' AS BLOB) END, nullif(lesson, X''), lesson_digest, NULL
    FROM filed WHERE owed OR taught != X'';

    UPDATE lessons SET label = X'', due = CAST('withdrawn' AS BLOB) WHERE label = X'' OR document IN
        (SELECT id FROM documents WHERE state = CAST('returned' AS BLOB));

    CREATE INDEX lessons_due ON lessons (document) WHERE due IS NOT NULL;

    CREATE TABLE guess_copies (place PRIMARY KEY, signature) WITHOUT ROWID;

    ALTER TABLE history ADD COLUMN document;

    ALTER TABLE history ADD COLUMN date DEFAULT X'';

    ALTER TABLE history ADD COLUMN copy_of DEFAULT X'';

    CREATE INDEX history_by_document ON history (document);

    CREATE TABLE queue (entry INTEGER PRIMARY KEY, has_row INTEGER NOT NULL);

    CREATE INDEX queue_by_stage ON queue (has_row);

    CREATE TABLE kept_sources (place PRIMARY KEY, original, signature, since) WITHOUT ROWID;

    CREATE TABLE facts (name PRIMARY KEY, value) WITHOUT ROWID;

    INSERT INTO facts SELECT CAST(name AS BLOB), CAST('yes' AS BLOB) FROM milestones;

    CREATE TABLE journals (name PRIMARY KEY, actions NOT NULL);

    DROP TABLE filed;

    DROP TABLE milestones
"""


def _to_format_2(sql: sqlite3.Connection) -> None:
    sql.create_function("nfc", 1, lambda name: os.fsencode(_nfc(os.fsdecode(name))))
    run_script(sql, _FORMAT_2)
    _link_history(sql)
    for lane, intents in sql.execute("SELECT * FROM journal").fetchall():
        actions = json.dumps([_as_action(*intent) for intent in json.loads(intents)])
        sql.execute("INSERT INTO journals VALUES (?, ?)", (lane.encode(), actions.encode()))
    sql.execute("DROP TABLE journal")


def _link_history(sql: sqlite3.Connection) -> None:
    """Format 1 has only names to go by. An entry that they leave open refers to no document."""
    by_file: dict[bytes, list[int]] = {}
    by_place = {}
    for number, file, place in sql.execute("SELECT id, file, place FROM documents ORDER BY id"):
        by_file.setdefault(file, []).append(number)
        by_place[file, place] = number
    arrivals = dict(
        sql.execute(
            "SELECT file, count(*) FROM history WHERE event = CAST('sorted' AS BLOB) GROUP BY 1"
        )
    )
    links = []
    for number, file, place in sql.execute(
        "SELECT id, file, destination FROM history ORDER BY id DESC"
    ):
        is_unique = len(by_file.get(file, ())) == 1 == arrivals.get(file)
        links.append((by_file[file][0] if is_unique else by_place.pop((file, place), None), number))
    sql.executemany("UPDATE history SET document = ? WHERE id = ?", links)


def _as_action(
    entry: list[Any], transfer: list[Any], document: int | None, merge: bool, inbox_inode: str
) -> dict[str, Any]:
    names = ("time", "event", "file", "label", "confidence", "status", "destination", "reason")
    fields = dict(zip(names, entry, strict=True))
    fields |= {"label": _nfc(fields["label"]), "document": document}
    kinds = {"sorted": "FileArrival", "undone": "PutBack", "retried": "Refile", "moved": "Refile"}
    moved = dict(zip(("source", "signature", "digest", "keep_source"), transfer, strict=True))
    moved |= {"target": fields["destination"], "merge": merge, "like": []}
    action = {"kind": kinds.get(fields["event"], "Teach"), "entry": fields, "transfer": moved}
    return action | (
        {"inbox_inode": inbox_inode} if fields["event"] in ("sorted", "undone") else {}
    )


def _nfc(name: str) -> str:
    return unicodedata.normalize("NFC", name)


LEDGER: list[Migration] = [_FORMAT_1, _to_format_2]
