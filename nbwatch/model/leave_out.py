"""Score examples as if they had never been learned, by subtracting them from the sums.

An example's exact copies leave with it, or they would vouch for it. The rest of its sender's
monthly documents stay: the next arrival will have those to go by too.
"""

from collections.abc import Sequence

import numpy as np

from nbwatch.model.batch import Batch, Floats
from nbwatch.model.counts import Counts
from nbwatch.model.document import Example
from nbwatch.model.scores import Table, Tally, TermSums, profile, term_weights
from nbwatch.model.windows import windows


def tally_left_out(counts: Counts, label: str, group: Sequence[Example], entries: int) -> Tally:
    """Score a group of the label's examples."""
    row = counts.labels.index(label)
    whole = Batch.of([example.document for example in group])
    weights = term_weights(whole)
    result = Tally.empty(len(group), len(counts.labels))
    copies = np.array([example.copies for example in group], float)
    for part, batch in windows(whole, entries):
        terms, columns = np.unique(batch.terms, return_inverse=True)
        shared = TermSums.of(counts, terms)
        weight, documents = shared.weight.take(columns, 1), shared.documents.take(columns, 1)
        leaving = batch.spread(copies).astype(np.float32)
        documents[row] = np.maximum(documents[row] - leaving, 0)
        weight[row] = np.maximum(weight[row] - leaving * weights[part], 0) * (documents[row] > 0)
        label_weight = _less(shared.label_weight, row, copies * whole.sum(weights), batch)
        label_examples = _less(shared.label_examples, row, copies, batch)
        remaining = profile(TermSums(weight, documents, label_weight, label_examples))
        result.add(batch, weights[part], remaining, np.arange(len(columns)))
    return result


def _less(totals: Table, row: int, amounts: Floats, batch: Batch) -> Table:
    """The labels' totals, a column an entry, with its document's amount taken from one row."""
    table = totals.repeat(len(amounts), axis=1)
    table[row] = np.maximum(table[row] - amounts, 1)
    return table.repeat(np.diff(batch.offsets), axis=1)
