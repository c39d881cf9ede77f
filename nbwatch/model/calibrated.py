"""The calibrated model: blended Naive Bayes scores, checked against the examples themselves.

The scores say which label fits best. All else here asks whether the document belongs to any label
at all, and holds the confidence back where it may not. See docs/model.md.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from nbwatch.model import resemblance, twins
from nbwatch.model.batch import Batch, Floats, Integers
from nbwatch.model.blend import softmax
from nbwatch.model.calibration import Fitted
from nbwatch.model.counts import Counts
from nbwatch.model.document import Document
from nbwatch.model.neighbours import Neighbours
from nbwatch.model.scores import Tally, TermSums, profile, tally, term_weights
from nbwatch.model.windows import window_entries, windows

_FULL_TRUST = 1.035  # makes up for the little that ordinary documents are held back
_CAUTION_EXAMPLES = 2.4
# The shares of the usual that a document must reach: among many labels, and among hardly any.
_FAMILIAR_SHARES = (0.7, 1.1)
_CLEAR_SHARES = (0.6, 1.2)
_FEW_LABELS = 3.75
_SHORT_TERMS = 40  # in shorter documents both measures are largely chance
_FEW_TERMS, _FEW_TERMS_SHARE = 2.8, 0.125
# As a share of the expected resemblance: where belonging is an even chance, and where it is plain.
_EVEN_RESEMBLANCE, _PLAIN_RESEMBLANCE = 0.68, 0.9
_STEEPNESS = 16
_PROOF_EXPONENT = 16
_LEAST_CHANCE = 1e-6  # so that even a stranger's labels keep their order
_RUNNERS_UP = 2
_SCATTERED_CHANCE = 0.5


class Doubt(Enum):
    """The main reason why the confidence is not higher."""

    SCATTERED = auto()
    FEW_TERMS = auto()
    UNLIKE = auto()
    FEW_EXAMPLES = auto()
    RIVAL = auto()


class _Steps(NamedTuple):
    """What each step made of a group of documents, a row a document."""

    sums: Tally
    trust: Floats
    markers: dict[int, twins.Marker]
    shares: Floats
    doubts: list[Doubt]


def probabilities(
    counts: Counts, fitted: Fitted, neighbours: Neighbours, group: Sequence[Document]
) -> tuple[Floats, list[Doubt]]:
    steps = _judge(counts, fitted, neighbours, group)
    return steps.shares, steps.doubts


def evidence(counts: Counts, fitted: Fitted, neighbours: Neighbours, document: Document) -> Floats:
    """What each term adds to each label's score, a row a term in the document's order."""
    steps = _judge(counts, fitted, neighbours, [document])
    whole = Batch.of([document])
    weights = term_weights(whole)
    table = np.empty((len(weights), len(counts.labels)))
    for part, batch in windows(whole, window_entries(counts)):
        terms, columns = np.unique(batch.terms, return_inverse=True)
        votes = profile(TermSums.of(counts, terms)).votes.take(columns, 2) * weights[part]
        scores = steps.sums.normalise(votes.transpose(2, 0, 1).astype(float))
        table[part] = fitted.blend.combine(scores)
    for marker in steps.markers.values():
        table[marker.entry, marker.label] += marker.lead
    return table * steps.trust


def _judge(
    counts: Counts, fitted: Fitted, neighbours: Neighbours, group: Sequence[Document]
) -> _Steps:
    sums = tally(counts, group)
    examples = counts.per_label("examples") * fitted.originality
    scores = fitted.blend.scores(sums.scores(), examples)
    markers = twins.find_markers(counts, group, scores, sums.familiarity)
    for row, marker in markers.items():
        marker.put_ahead(scores[row])
    resembles = _check_resemblance(fitted, neighbours, group, scores)
    best, untrusted = scores.argmax(axis=1), softmax(scores).max(axis=1)

    # Where documents recur, a plain resemblance is proof enough, also for a label's rarer forms.
    proven = fitted.recurrence[best] * resembles**_PROOF_EXPONENT
    typical = proven + (1 - proven) * _typicality(sums, fitted, best)
    supported = examples[best] / (examples[best] + _CAUTION_EXAMPLES)
    trust = _FULL_TRUST * supported * typical
    shares = softmax(scores * trust[:, None])

    # A handful of known words proves nothing, however well they agree.
    few_terms = min(_FEW_TERMS, _FEW_TERMS_SHARE * fitted.usual_terms)
    informed = 1 - np.exp(-((sums.known_terms / few_terms) ** 2))
    scattered = fitted.scattered[best]
    most = np.where(scattered, _SCATTERED_CHANCE / shares.max(axis=1), 1)
    belongs = np.minimum(resembles * informed, most)[:, None]

    distrust = np.maximum(untrusted - shares.max(axis=1), 0)
    losses = {
        Doubt.SCATTERED: 2.0 * scattered,
        Doubt.FEW_TERMS: 1 - informed,
        Doubt.UNLIKE: np.maximum(1 - resembles, distrust * (typical < supported)),
        Doubt.FEW_EXAMPLES: distrust,
        Doubt.RIVAL: 1 - untrusted,
    }
    kinds = list(losses)
    doubts = [kinds[kind] for kind in np.argmax(list(losses.values()), axis=0)]
    return _Steps(sums, trust, markers, belongs * shares + (1 - belongs) / len(examples), doubts)


def _typicality(sums: Tally, fitted: Fitted, best: Integers) -> Floats:
    """Falls where a document's terms are less familiar or less telling than is usual.

    The fewer labels there are, the more arrivals belong to none, so the higher the bars.
    """
    caution = 1 / (1 + (len(fitted.scattered) / _FEW_LABELS) ** 4)
    leniency = min(fitted.usual_terms / _SHORT_TERMS, 1)

    def reached(values: Floats, usual: Floats, shares: tuple[float, float]) -> Floats:
        bars = usual[best] * np.interp(caution, (0, 1), shares) * leniency
        return np.minimum(values / bars, 1)

    familiar = reached(sums.familiarity, fitted.usual_familiarity, _FAMILIAR_SHARES)
    clear = reached(sums.clarity, fitted.usual_clarity, _CLEAR_SHARES)
    return familiar * clear**2


def _check_resemblance(
    fitted: Fitted, neighbours: Neighbours, group: Sequence[Document], scores: Floats
) -> Floats:
    """Returns the chance that each document belongs with its best label's examples.

    One that plainly resembles those of a runner-up instead has the two `scores` swapped. That is a
    rare form in a broad folder, which shares most words with a common form in a narrow one.
    """

    def measure(rows: Integers, columns: Integers) -> tuple[Floats, Floats]:
        documents = [group[row] for row in rows]
        actual, expected = resemblance.measure(
            neighbours, documents, columns, fitted.usual_resemblance
        )
        return actual, actual / np.maximum(expected * fitted.recurrence[columns], 1e-6)

    chances = np.ones(len(group))
    rows = np.flatnonzero(fitted.recurrence[scores.argmax(axis=1)])
    if not len(rows):
        return chances
    ranking = np.argsort(-scores[rows], axis=1, kind="stable")
    best = ranking[:, 0].copy()
    actual, ratios = measure(rows, best)
    for rivals in ranking.T[1 : 1 + _RUNNERS_UP]:
        may_win = (fitted.recurrence[rivals] == 1) & ~fitted.scattered[rivals]
        unclear = np.flatnonzero(may_win & (ratios < _PLAIN_RESEMBLANCE))
        theirs, their_ratios = measure(rows[unclear], rivals[unclear])
        wins = (their_ratios >= _PLAIN_RESEMBLANCE) & (
            _PLAIN_RESEMBLANCE * theirs > actual[unclear]
        )
        ratios[unclear[wins]], best[unclear[wins]] = their_ratios[wins], rivals[unclear[wins]]
    first = ranking[:, 0]
    scores[rows, first], scores[rows, best] = scores[rows, best], scores[rows, first]
    odds = (ratios / _EVEN_RESEMBLANCE) ** _STEEPNESS
    chances[rows] = np.maximum(odds / (1 + odds), _LEAST_CHANCE)
    return chances
