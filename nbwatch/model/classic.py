"""Textbook multinomial Naive Bayes with add-one smoothing.

See Manning, Raghavan and Schütze, Introduction to Information Retrieval, section 13.2.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nbwatch.model.batch import Batch, Floats, Terms, groups
from nbwatch.model.counts import Counts
from nbwatch.model.document import Document
from nbwatch.model.windows import window_entries, windows


def log_prior(counts: Counts) -> Floats:
    examples = counts.per_label("examples")
    shares: Floats = examples / examples.sum()
    return np.log(shares)


def log_likelihoods(counts: Counts, terms: Terms) -> Floats:
    """ln P(term | label), a row a term. Terms never seen get the smoothing alone."""
    (occurrences,) = counts.tables(terms, "count")
    return np.log((occurrences + 1) / (counts.per_label("occurrences") + counts.vocabulary))


def log_joint(counts: Counts, documents: Sequence[Document]) -> Floats:
    """ln of prior × likelihoods, a row a document."""
    entries = window_entries(counts)
    sums = np.zeros((len(documents), len(counts.labels)))
    for group in groups(documents, entries):
        for _, batch in windows(Batch.of(documents[group]), entries):
            terms, rows = np.unique(batch.terms, return_inverse=True)
            table = log_likelihoods(counts, terms)
            sums[group] += [
                batch.counts[a:b] @ table[rows[a:b]] for a, b in pairwise(batch.offsets)
            ]
    return sums + log_prior(counts)


def evidence(counts: Counts, document: Document) -> Floats:
    """What each term adds to each label's `log_joint`, a row a term in the document's order."""
    batch = Batch.of([document])
    terms, rows = np.unique(batch.terms, return_inverse=True)
    return batch.counts[:, None] * log_likelihoods(counts, terms)[rows]
