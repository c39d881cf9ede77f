"""The two models behind one interface: documents in, probabilities of labels out.

A document's answer depends on that document, the counts and the calibration, and on nothing else.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from nbwatch.model import calibrated, classic
from nbwatch.model.batch import Batch, Floats, Terms, groups
from nbwatch.model.blend import softmax
from nbwatch.model.calibration import Calibration, Fitted, calibrate, lay_out
from nbwatch.model.counts import Counts
from nbwatch.model.document import Document
from nbwatch.model.windows import window_entries

__all__ = ["Calibration", "Classifier", "Kind", "Verdict", "calibrate"]

Kind = Literal["calibrated", "classic"]


class Verdict(NamedTuple):
    label: str
    confidence: float


@dataclass(frozen=True)
class Classifier:
    """Needs at least two labels, and documents that are not empty."""

    counts: Counts
    kind: Kind
    calibration: Calibration

    def probabilities(self, documents: Sequence[Document]) -> Floats:
        """A row a document and a column for each of `counts.labels`."""
        table = np.empty((len(documents), len(self.counts.labels)))
        for group, rows in self._by_group(documents):
            table[group] = rows
        return table

    def judge(self, documents: Sequence[Document]) -> list[Verdict]:
        """The best label of each. A tie goes to the higher prior, then to the first name."""
        preference = np.argsort(-self.counts.per_label("examples"), kind="stable")
        verdicts: list[Verdict] = []
        for _, rows in self._by_group(documents):
            best = preference[rows[:, preference].argmax(axis=1)]
            labels = [self.counts.labels[column] for column in best]
            verdicts += map(Verdict, labels, rows.max(axis=1).tolist())
        return verdicts

    def evidence(self, document: Document) -> tuple[Terms, Floats]:
        """The document's terms, and what each adds to each label's score, a row a term."""
        terms = Batch.of([document]).terms
        if self.kind == "classic":
            return terms, classic.evidence(self.counts, document)
        return terms, calibrated.evidence(self.counts, self._fitted, document)

    def _by_group(self, documents: Sequence[Document]) -> Iterator[tuple[slice, Floats]]:
        for group in groups(documents, window_entries(self.counts)):
            if self.kind == "classic":
                yield group, softmax(classic.log_joint(self.counts, documents[group]))
            else:
                yield group, calibrated.probabilities(self.counts, self._fitted, documents[group])

    @cached_property
    def _fitted(self) -> Fitted:
        return lay_out(self.calibration, self.counts.labels)
