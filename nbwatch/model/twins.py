"""Decides between labels whose examples share one template, such as two accounts at one bank.

Their scores are nearly level, and what differs between them is mostly chance: the shops of one
month. So they are told apart by markers alone: terms that nearly all examples of one of them have,
and nearly none of the others.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbwatch.model.batch import Batch, Floats
from nbwatch.model.counts import Counts
from nbwatch.model.document import Document
from nbwatch.model.scores import term_weights

_LEVEL_SCORES = 5  # labels this close to the best may be its twins
_TEMPLATE_SHARE = 1 / 3  # of a document, in terms that nearly all examples of both labels have
_NEARLY_ALL = 0.75


class Marker(NamedTuple):
    entry: int  # of the document
    label: int
    other_twins: list[int]
    lead: float  # the log odds ratio of the term

    def put_ahead(self, scores: Floats) -> None:
        scores[self.label] = max(scores[self.label], scores[self.other_twins].max() + self.lead)


def find_markers(
    counts: Counts, documents: Sequence[Document], scores: Floats, familiarity: Floats
) -> dict[int, Marker]:
    """Returns a marker, by row, for each document whose markers are all for the same twin."""
    level = scores > scores.max(axis=1, keepdims=True) - _LEVEL_SCORES
    rows = np.flatnonzero((level.sum(axis=1) > 1) & (familiarity > _TEMPLATE_SHARE * _NEARLY_ALL))
    found = {row: _find(counts, documents[row], scores[row], level[row]) for row in rows.tolist()}
    return {row: marker for row, marker in found.items() if marker}


def _find(
    counts: Counts, document: Document, scores: Floats, is_level: NDArray[np.bool_]
) -> Marker | None:
    batch = Batch.of([document])
    terms, rows = np.unique(batch.terms, return_inverse=True)
    level = np.flatnonzero(is_level)
    (holders,) = counts.tables(terms, "documents")
    rates = (holders[rows][:, level] + 0.5) / (counts.per_label("examples")[level] + 1)
    constant = rates > _NEARLY_ALL
    template = constant & constant[:, [scores[level].argmax()]]
    are_twins = term_weights(batch) ** 2 @ template >= _TEMPLATE_SHARE
    if are_twins.sum() < 2:
        return None
    twins, rates = level[are_twins], rates[:, are_twins]
    second, first = np.sort(rates, axis=1)[:, -2:].T
    markers = np.flatnonzero(first - second > _NEARLY_ALL)
    winners = twins[rates[markers].argmax(axis=1)]
    if len(set(winners)) != 1:
        return None
    leads = np.log(first / (1 - first) * (1 - second) / second)[markers]
    others = twins[twins != winners[0]].tolist()
    return Marker(int(markers[leads.argmax()]), int(winners[0]), others, float(leads.max()))
