"""Decides between labels whose examples share one template, such as two accounts at one bank.

Their scores are nearly level, and what differs between them is mostly chance: the shops of one
month. So they are told apart by markers alone: terms that nearly all examples of one of them have,
and nearly none of the others.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nbwatch.model.batch import Batch, Floats, Integers, groups
from nbwatch.model.counts import Counts
from nbwatch.model.document import Document
from nbwatch.model.scores import Table, term_weights
from nbwatch.model.windows import window_entries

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
    found, examples = {}, counts.per_label("examples")
    for group in groups([documents[row] for row in rows.tolist()], window_entries(counts)):
        batch = Batch.of([documents[row] for row in rows[group].tolist()])
        terms, places = np.unique(batch.terms, return_inverse=True)
        (holders,), weights = counts.tables(terms, "documents"), term_weights(batch)
        for row, (start, end) in zip(rows[group].tolist(), pairwise(batch.offsets), strict=True):
            labels = np.flatnonzero(level[row])
            rates = (holders[places[start:end, None], labels] + 0.5) / (examples[labels] + 1)
            if marker := _find(rates, weights[start:end], scores[row], labels):
                found[row] = marker
    return found


def _find(rates: Floats, weights: Table, scores: Floats, level: Integers) -> Marker | None:
    """`rates` has, for each term and `level` label, the share of its examples with that term."""
    constant = rates > _NEARLY_ALL
    template = constant & constant[:, [scores[level].argmax()]]
    are_twins = weights**2 @ template >= _TEMPLATE_SHARE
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
