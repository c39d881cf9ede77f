"""The calibrated model: blended Naive Bayes scores, held back where the evidence is thin.

Holding back lowers the confidence and never changes which label is best. See docs/model.md.
"""

from collections.abc import Sequence

import numpy as np

from nbwatch.model.batch import Batch, Floats
from nbwatch.model.blend import prior, softmax
from nbwatch.model.calibration import Fitted
from nbwatch.model.counts import Counts
from nbwatch.model.document import Document
from nbwatch.model.scores import Sums, Tally, profile, tally, term_weights
from nbwatch.model.windows import window_entries, windows

_FULL_TRUST = 1.05  # makes up for the little that ordinary documents are held back
_CAUTION_EXAMPLES = 1.6
_FAMILIAR_SHARE = 0.85
_CLEAR_SHARE = 0.6
_LOWEST_BAR = 0.05
_FEW_TERMS = 2.8


def probabilities(counts: Counts, fitted: Fitted, group: Sequence[Document]) -> Floats:
    """For one of the `batch.groups`."""
    sums = tally(counts, group)
    scores, trust = _scores_and_trust(counts, fitted, sums)
    # A handful of known words proves nothing, however well they agree.
    doubt = np.exp(-((sums.known_terms[:, None] / _FEW_TERMS) ** 2))
    shares: Floats = (1 - doubt) * softmax(scores * trust[:, None]) + doubt / len(counts.labels)
    return shares


def evidence(counts: Counts, fitted: Fitted, document: Document) -> Floats:
    """What each term adds to each label's score, a row a term in the document's order."""
    sums = tally(counts, [document])
    _, trust = _scores_and_trust(counts, fitted, sums)
    whole = Batch.of([document])
    weights = term_weights(whole)
    table = np.empty((len(weights), len(counts.labels)))
    for part, batch in windows(whole, window_entries(counts)):
        terms, columns = np.unique(batch.terms, return_inverse=True)
        votes = profile(Sums.of(counts, terms)).votes.take(columns, 2) * weights[part]
        scores = sums.normalise(votes.transpose(2, 0, 1).astype(float))
        table[part] = fitted.blend.combine(scores) * trust
    return table


def _scores_and_trust(counts: Counts, fitted: Fitted, sums: Tally) -> tuple[Floats, Floats]:
    """Trust falls if the best label has few examples, or if the document is unlike them."""
    examples = counts.per_label("examples") * fitted.originality
    scores = fitted.blend.combine(sums.scores()) + fitted.blend.biases + np.log(prior(examples))
    best = scores.argmax(axis=1)
    supported = examples[best] / (examples[best] + _CAUTION_EXAMPLES)
    familiar = _reached(sums.familiarity, _FAMILIAR_SHARE * fitted.usual_familiarity[best])
    clear = _reached(sums.clarity, _CLEAR_SHARE * fitted.usual_clarity[best])
    return scores, _FULL_TRUST * supported * familiar * clear**2


def _reached(values: Floats, bars: Floats) -> Floats:
    return np.minimum(values / np.maximum(bars, _LOWEST_BAR), 1)
