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

_FAMILIAR_SHARE = 0.8
_CLEAR_SHARE = 0.4
_MIN_FAMILIARITY = 0.02
_MIN_CLARITY = 0.005
_CAUTION_EXAMPLES = 0.8
_FEW_TERMS = 2.8


def probabilities(counts: Counts, fitted: Fitted, group: Sequence[Document]) -> Floats:
    """For one of the `windows.groups`."""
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
    """Trust, from 0 to 1, falls for a document unlike the examples, and for a small winner."""
    examples = counts.per_label("examples")
    scores = fitted.blend.combine(sums.scores()) + fitted.blend.biases + np.log(prior(examples))
    familiar = sums.familiarity / max(_FAMILIAR_SHARE * fitted.usual_familiarity, _MIN_FAMILIARITY)
    clear = sums.clarity / max(_CLEAR_SHARE * fitted.usual_clarity, _MIN_CLARITY)
    support = examples[scores.argmax(axis=1)]
    trust = np.minimum(familiar, 1) * np.minimum(clear, 1) * support / (support + _CAUTION_EXAMPLES)
    return scores, trust
