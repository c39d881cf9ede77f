"""Everything the models know: sums over the examples, by term and by label.

Counts never change: `changed` returns new ones, at the cost of the examples concerned. Most cells
lie in a large base, in memory or on disk. Changes since the base was made lie in a small overlay.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Literal, NamedTuple

import numpy as np

from nbwatch.model.batch import LOW_MASK, Batch, Floats, Integers, Terms, groups
from nbwatch.model.cells import CELL, NO_CELLS, Cells, Lookup, combine, index, join, terms_of
from nbwatch.model.document import Example

Sum = Literal["weight", "count", "documents"]

WEIGHT_UNIT = 2**20
_OPENING_TERMS = 40
_ENTRIES_AT_ONCE = 100_000


class Totals(NamedTuple):
    """A label's place in the cells' keys, and its sums over all terms."""

    slot: int
    examples: int = 0
    occurrences: int = 0
    weight: int = 0


def weigh(batch: Batch) -> Integers:
    """Each document's vector of term weights, scaled to a length of `WEIGHT_UNIT`.

    Repeating a term adds little. Using it early adds more, as titles and letterheads come first.
    """
    ranks = np.arange(len(batch.counts)) - batch.spread(batch.offsets[:-1])
    raw = (1 + np.log(batch.counts) / 2) * (1 + 2 / (1 + ranks / _OPENING_TERMS))
    weights: Floats = raw * batch.spread(WEIGHT_UNIT / np.sqrt(batch.sum(raw**2)))
    return np.rint(weights).astype(np.int64)


@dataclass(frozen=True)
class Counts:
    base: Lookup = field(default_factory=lambda: index(NO_CELLS))
    totals: Mapping[str, Totals] = field(default_factory=dict)
    vocabulary: int = 0
    overlay: Cells = field(default_factory=lambda: NO_CELLS)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The labels that have examples, by name: the order of every row of scores."""
        return tuple(sorted(label for label, totals in self.totals.items() if totals.examples))

    def per_label(self, total: Literal["examples", "occurrences", "weight"]) -> Floats:
        values: Floats = self._per_label[Totals._fields.index(total)]
        return values

    def cells(self, terms: Terms) -> Cells:
        """The cells of some sorted, distinct terms."""
        if not len(self.overlay):
            return self.base(terms)
        return combine(join(self.base(terms), self._overlay_lookup(terms)))

    def tables(self, terms: Terms, *sums: Sum) -> list[Floats]:
        """For each of `sums`, a row for each of the sorted, distinct terms and a column a label."""
        cells = self.cells(terms)
        places = self._column_of_slot.take(cells["key"] & LOW_MASK) * len(terms)
        places += _rows(cells, terms)
        tables = np.zeros((len(sums), len(self.labels), len(terms)))
        for table, name in zip(tables, sums, strict=True):
            table.ravel()[places] = cells[name]
        return [table.T for table in tables]

    def holders(self, terms: Terms) -> Floats:
        """How many examples have each of some sorted, distinct terms."""
        cells = self.cells(terms)
        return np.bincount(_rows(cells, terms), cells["documents"], len(terms)).astype(float)

    def changed(self, examples: Sequence[Example]) -> "Counts":
        """These counts with `examples` added or, where their copies are negative, taken away."""
        if not examples:
            return self
        totals = dict(self.totals)
        used = {label_totals.slot for label_totals in totals.values()}
        free_slots = (slot for slot in count() if slot not in used)
        for label in sorted({example.label for example in examples} - totals.keys()):
            totals[label] = Totals(next(free_slots))
        parts = groups([example.document for example in examples], _ENTRIES_AT_ONCE)
        change = combine(join(*(_tally(examples[part], totals) for part in parts)))

        before = self.cells(terms_of(change))
        new_terms = len(terms_of(combine(join(before, change)))) - len(terms_of(before))
        overlay = combine(join(self.overlay, change))
        return Counts(self.base, totals, self.vocabulary + new_terms, overlay)

    @cached_property
    def _per_label(self) -> Floats:
        table = np.array([self.totals[label] for label in self.labels], float)
        table = table.reshape(-1, len(Totals._fields)).T.copy()
        table.flags.writeable = False
        return table

    @cached_property
    def _overlay_lookup(self) -> Lookup:
        return index(self.overlay)

    @cached_property
    def _column_of_slot(self) -> Integers:
        slots = [self.totals[label].slot for label in self.labels]
        columns = np.zeros(max(slots, default=0) + 1, np.int64)
        columns[slots] = np.arange(len(slots))
        return columns


def _rows(cells: Cells, terms: Terms) -> Integers:
    """The place in `terms` of each cell's term."""
    starts = cells["key"].searchsorted(terms)
    return np.repeat(np.arange(len(terms)), np.diff(starts, append=len(cells)))


def _tally(examples: Sequence[Example], totals: dict[str, Totals]) -> Cells:
    """The cells that `examples` contribute. Their sums by label are added to `totals`."""
    batch = Batch.of([example.document for example in examples])
    slots = np.array([totals[example.label].slot for example in examples], np.uint64)
    copies = batch.spread(np.array([example.copies for example in examples]))
    cells = np.empty(len(batch.terms), CELL)
    cells["key"] = batch.terms | batch.spread(slots)
    cells["weight"] = weigh(batch) * copies
    cells["count"] = batch.counts * copies
    cells["documents"] = copies

    sums = zip(examples, batch.sum(cells["count"]), batch.sum(cells["weight"]), strict=True)
    for example, occurrences, weight in sums:
        old = totals[example.label]
        totals[example.label] = Totals(
            old.slot,
            old.examples + example.copies,
            old.occurrences + int(occurrences),
            old.weight + int(weight),
        )
    return combine(cells)
