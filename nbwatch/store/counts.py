"""The counts as they are stored: pages of cells, and the changes not yet folded into them.

An edit only adds a row to `changes`, so it costs the same however large the model is. Readers
replay those rows onto the pages' sums. Now and then the writer folds them in.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from os import fsdecode

from nbwatch.model.cells import index
from nbwatch.model.counts import Counts, Totals
from nbwatch.model.document import Example
from nbwatch.store.examples import ExampleStore
from nbwatch.store.pages import Pages


class StoredCounts:
    """Follows a store's counts. With `low_memory` the pages stay on disk."""

    def __init__(self, store: ExampleStore, *, low_memory: bool) -> None:
        self.store = store
        self._pages = Pages(store)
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
            self._pages.add(counts.overlay)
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
        base = self._pages.look_up if self._low_memory else index(self._pages.read_all())
        return Counts(base, totals, vocabulary)
