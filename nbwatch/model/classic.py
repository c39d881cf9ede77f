"""Textbook multinomial Naive Bayes with add-one smoothing.

See Manning, Raghavan and Schütze, Introduction to Information Retrieval, section 13.2.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nbwatch.model.batch import Batch, Floats, Terms
from nbwatch.model.counts import Counts
from nbwatch.model.document import Document


def log_prior(counts: Counts) -> Floats:
    examples = counts.per_label("examples")
    return np.log(examples / examples.sum())


def log_likelihoods(counts: Counts, terms: Terms) -> Floats:
    """ln P(term | label), a row a term. Terms never seen get the smoothing alone."""
    (occurrences,) = counts.tables(terms, "count")
    return np.log((occurrences + 1) / (counts.per_label("occurrences") + counts.vocabulary))


def log_joint(counts: Counts, documents: Sequence[Document]) -> Floats:
    """ln of prior × likelihoods, a row a document."""
    batch = Batch.of(documents)
    terms, rows = np.unique(batch.terms, return_inverse=True)
    table = log_likelihoods(counts, terms)
    sums = [batch.counts[a:b] @ table[rows[a:b]] for a, b in pairwise(batch.offsets)]
    return np.array(sums) + log_prior(counts)
