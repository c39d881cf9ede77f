"""The counts as they are stored: pages of cells, and the changes not yet folded into them.

An edit only adds a row to `changes`, so it costs the same however large the model is. Readers
replay those rows onto the pages' sums. Now and then the writer folds them in.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from os import fsdecode

import numpy as np

from nbwatch.model.batch import Terms
from nbwatch.model.cells import CELL, NO_CELLS, Cells, combine, index, join
from nbwatch.model.counts import Counts, Totals
from nbwatch.model.document import Example
from nbwatch.store.database import seal
from nbwatch.store.examples import ExampleStore

_PAGE_SHIFT = np.uint64(52)  # a cell's page is the top 12 bits of its key
_PAGES_AT_ONCE = 128


class Sums:
    """Follows a store's counts. With `low_memory` the pages stay on disk."""

    def __init__(self, store: ExampleStore, *, low_memory: bool) -> None:
        self.store = store
        self._low_memory = low_memory
        self._counts = Counts()
        self._folded: object = object()
        self._last_change = 0

    @contextmanager
    def current(self) -> Iterator[Counts]:
        """The latest counts. Until the block ends, the store is seen as it was at its start."""
        with self.store.reading() as sql:
            folded = self.store.fact("folded")
            if folded != self._folded:
                self._counts = Counts()  # free the old base before loading the new
                self._counts = self._load() if folded else Counts()
                self._folded, self._last_change = folded, 0
            rows = sql.execute(
                """SELECT id, label, document, copies FROM changes CROSS JOIN contents
                USING (digest) WHERE id > ? AND problem = '' ORDER BY id""",
                (self._last_change,),
            ).fetchall()
            if rows:
                changes = [Example(fsdecode(r[1]), self.store.unseal(r[2]), r[3]) for r in rows]
                self._counts, self._last_change = self._counts.changed(changes), rows[-1][0]
            yield self._counts

    def fold(self) -> None:
        """Add the changes to the pages, and drop the contents that no example has any more."""
        with self.store.writing() as sql, self.current() as counts:
            for numbers, change in _by_pages(counts.overlay["key"]):
                cells = combine(join(self._read(numbers), counts.overlay[change]))
                pages = cells["key"] >> _PAGE_SHIFT
                starts = [*pages.searchsorted(np.array(numbers, np.uint64)), len(cells)]
                blobs = [seal(cells[a:b].tobytes()) for a, b in pairwise(starts)]
                sql.executemany(
                    "REPLACE INTO pages VALUES (?, ?)", zip(numbers, blobs, strict=True)
                )
            totals = {label: counts.totals[label] for label in counts.labels}
            self.store.set_fact("totals", [totals, counts.vocabulary])
            self.store.set_fact("folded", self.store.revision())
            sql.execute(
                """DELETE FROM contents WHERE digest IN
                (SELECT digest FROM changes WHERE copies < 0)
                AND NOT EXISTS (SELECT 1 FROM examples WHERE digest = contents.digest)"""
            )
            sql.execute("DELETE FROM changes")

    def _load(self) -> Counts:
        stored, vocabulary = self.store.fact("totals")
        totals = {label: Totals(*values) for label, values in stored.items()}
        counts = Counts(self._look_up, totals, vocabulary)
        return counts if self._low_memory else replace(counts, base=index(self._read_all()))

    def _look_up(self, terms: Terms) -> Cells:
        found = [index(self._read(numbers))(terms[part]) for numbers, part in _by_pages(terms)]
        return join(NO_CELLS, *found)

    def _read(self, numbers: list[int]) -> Cells:
        return self._cells("WHERE number IN (SELECT value FROM json_each(?))", json.dumps(numbers))

    def _read_all(self) -> Cells:
        return self._cells("")

    def _cells(self, condition: str, *parameters: str) -> Cells:
        cells = bytearray()
        with self.store.reading() as sql:
            query = f"SELECT cells FROM pages {condition} ORDER BY number"
            for (blob,) in sql.execute(query, parameters):
                cells += self.store.unseal(blob)
        return np.frombuffer(cells, CELL)


def _by_pages(keys: Terms) -> Iterator[tuple[list[int], slice]]:
    """Cut sorted keys into stretches of a few pages each, so that memory stays bounded."""
    numbers, starts = np.unique(keys >> _PAGE_SHIFT, return_index=True)
    bounds = pairwise([*starts[::_PAGES_AT_ONCE], len(keys)])
    for at, (start, end) in zip(range(0, len(numbers), _PAGES_AT_ONCE), bounds, strict=False):
        yield numbers[at : at + _PAGES_AT_ONCE].tolist(), slice(start, end)
