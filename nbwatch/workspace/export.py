"""One row for each document, as things are now."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple, TextIO

from nbwatch.service.escaping import format_confidence, printable
from nbwatch.store.records import BY_A_PERSON, Document, Entry, State
from nbwatch.store.store import Store
from nbwatch.workspace.whereabouts import follow_moves, still_there

Decider = Literal["model", "rule", "person", "nobody"]

_AT_ONCE = 5000
# A spreadsheet may take these for the start of a formula; some also split cells at a semicolon.
_FORMULA = re.compile(r"(?:^|(?<=;))(?=[\s\"]*[=+\-@])")


class Row(NamedTuple):
    path: str
    first_name: str
    label: str
    date: str
    confidence: float | None  # of the model, where it has decided or has been unsure
    decided_by: Decider
    arrived: str


def rows(store: Store) -> Iterator[Row]:
    """In the order of their arrival. Documents that have been deleted are left out."""
    documents = store.ledger.all_documents()
    if len(there := still_there(store, documents)) < len(documents):
        follow_moves(store)
        there = still_there(store, store.ledger.all_documents())
    return described(store, there)


def described(store: Store, documents: Sequence[Document]) -> Iterator[Row]:
    for start in range(0, len(documents), _AT_ONCE):
        some = documents[start : start + _AT_ONCE]
        stories = store.ledger.stories(document.id for document in some)
        yield from (_row(document, stories[document.id]) for document in some)


def write_csv(listed: Iterable[Row], output: TextIO) -> None:
    """Excel needs the byte order mark to see that it is UTF-8."""
    output.write("\ufeff")
    table = csv.writer(output)
    table.writerow(Row._fields)
    for row in listed:
        arrived = row.arrived and f"{datetime.fromisoformat(row.arrived).astimezone():%F %T}"
        confidence = "" if row.confidence is None else format_confidence(row.confidence)
        names = (_FORMULA.sub("'", printable(name)) for name in row[:3])
        table.writerow([*names, row.date, confidence, row.decided_by, arrived])


def _row(document: Document, story: Sequence[Entry]) -> Row:
    decider = _decider(document, story)
    confidence = story[-1].confidence if story and decider in ("model", "nobody") else None
    day = next((entry.date for entry in reversed(story) if entry.date), "")
    arrived = story[0].time if story else ""
    return Row(document.place, document.file, document.label, day, confidence, decider, arrived)


def _decider(document: Document, story: Sequence[Entry]) -> Decider:
    if not document.label:
        return "nobody"
    last = story[-1] if story else None
    if not (last and last.has_row and document.state is State.FILED) or last.status != "sure":
        return "person"
    return (
        "person"
        if last.reason.startswith(BY_A_PERSON)
        else "rule"
        if last.reason.startswith("rule")
        else "model"
    )
