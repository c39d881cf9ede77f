"""The two models behind one interface: documents in, probabilities of labels out.

A document's answer depends on that document, the counts and the calibration, and on nothing else.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from nbwatch.model import classic
from nbwatch.model.batch import Batch, Floats, Terms, runs
from nbwatch.model.counts import Counts
from nbwatch.model.document import Document, Example

Kind = Literal["calibrated", "classic"]
Calibration = dict[str, Any]

_TABLE_SIZE = 1_000_000


class Verdict(NamedTuple):
    label: str
    confidence: float


def calibrate(counts: Counts, sample: Callable[[str, int], Sequence[Example]]) -> Calibration:
    """`sample(label, n)` gives the label's first `n` distinct contents, in order of digest."""
    return {}


@dataclass(frozen=True)
class Classifier:
    counts: Counts
    kind: Kind
    calibration: Calibration

    def probabilities(self, documents: Sequence[Document]) -> Floats:
        """A row a document and a column for each of `counts.labels`."""
        scores = np.empty((len(documents), len(self.counts.labels)))
        for run in runs(documents, _TABLE_SIZE // len(self.counts.labels)):
            scores[run] = classic.log_joint(self.counts, documents[run])
        odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def judge(self, documents: Sequence[Document]) -> list[Verdict]:
        """The best label of each. A tie goes to the higher prior, then to the first name."""
        order = np.argsort(-self.counts.per_label("examples"), kind="stable")
        rows = self.probabilities(documents)
        best = order[rows[:, order].argmax(axis=1)]
        return [
            Verdict(self.counts.labels[i], float(row[i])) for i, row in zip(best, rows, strict=True)
        ]

    def evidence(self, document: Document) -> tuple[Terms, Floats]:
        """The document's terms, and what each adds to each label's score, a row a term."""
        batch = Batch.of([document])
        order = batch.terms.argsort()
        terms = batch.terms[order]
        return terms, batch.counts[order, None] * classic.log_likelihoods(self.counts, terms)
