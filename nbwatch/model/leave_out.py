"""Score examples as if they had never been learned, by subtracting them from the sums.

An example's copies leave with it. Otherwise they would vouch for it, and the model would look
better than it is on anything new.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nbwatch.model.batch import Batch, Floats
from nbwatch.model.counts import Counts
from nbwatch.model.document import Example
from nbwatch.model.scores import Sums, Table, Tally, profile, term_weights
from nbwatch.model.windows import windows

_PEAK_RATIO = 1.5
_PEAK_MARGIN_TERMS = 6


def tally_left_out(
    counts: Counts, label: str, group: Sequence[Example], entries: int
) -> tuple[Tally, Floats]:
    """Score a group of the label's examples, and say how many examples left with each."""
    row = counts.labels.index(label)
    whole = Batch.of([example.document for example in group])
    weights = term_weights(whole)
    result = Tally.empty(len(group), len(counts.labels))
    copies = np.array([example.copies for example in group], float)
    for part, batch in windows(whole, entries):
        terms, columns = np.unique(batch.terms, return_inverse=True)
        shared = Sums.of(counts, terms)
        weight, documents = shared.weight.take(columns, 1), shared.documents.take(columns, 1)
        alike = [
            _near_copies(documents[row, a:b], example.copies)
            for example, (a, b) in zip(group, pairwise(batch.offsets), strict=True)
        ]
        copies = np.maximum(copies, alike)

        leaving = batch.spread(copies).astype(np.float32)
        documents[row] = np.maximum(documents[row] - leaving, 0)
        weight[row] = np.maximum(weight[row] - leaving * weights[part], 0) * (documents[row] > 0)
        label_weight = _less(shared.label_weight, row, copies * whole.sum(weights), batch)
        label_examples = _less(shared.label_examples, row, copies, batch)
        remaining = profile(Sums(weight, documents, label_weight, label_examples))
        result.add(batch, weights[part], remaining, np.arange(len(columns)))
    return result, copies


def _near_copies(holders: Table, exact_copies: int) -> int:
    """How many of its label's examples are much the same as this one, itself included.

    `holders` is how many of them have each of its terms. For an original the most frequent value
    is 1. For one of five near copies it is 5, since they share all that is peculiar to them.
    """
    terms = np.bincount(holders.astype(np.intp), minlength=exact_copies + 1)[exact_copies:]
    terms[0] = terms[0] * _PEAK_RATIO + _PEAK_MARGIN_TERMS
    return exact_copies + int(terms.argmax())


def _less(totals: Table, row: int, amounts: Floats, batch: Batch) -> Table:
    """The labels' totals, a column an entry, with its document's amount taken from one row."""
    table = totals.repeat(len(amounts), axis=1)
    table[row] = np.maximum(table[row] - amounts, 1)
    return table.repeat(np.diff(batch.offsets), axis=1)
