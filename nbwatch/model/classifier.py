"""The two models behind one interface: documents in, probabilities of labels out.

A document's answer depends on that document, the examples and the calibration, and on nothing else.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from nbwatch.model import calibrated, classic
from nbwatch.model.batch import Batch, Floats, Integers, Terms
from nbwatch.model.blend import softmax
from nbwatch.model.calibrated import Doubt
from nbwatch.model.calibration import Calibration, Fitted, calibrate, lay_out
from nbwatch.model.counts import Counts
from nbwatch.model.document import Document
from nbwatch.model.examples import Examples
from nbwatch.model.neighbours import Neighbours, Sketches

__all__ = ["Calibration", "Classifier", "Doubt", "Kind", "Verdict", "calibrate"]

Kind = Literal["calibrated", "classic"]

_SCORES_AT_ONCE = 30_000
_LABELS_FOR_CLOSEST = 5
_CANDIDATES_FOR_CLOSEST = 48


class Verdict(NamedTuple):
    label: str
    confidence: float
    rival: str = ""  # the next best label
    doubt: Doubt = Doubt.RIVAL


class Closest(NamedTuple):
    similarity: float
    label: str
    digest: str


@dataclass(frozen=True)
class Classifier:
    """Needs at least two labels, and documents that are not empty."""

    counts: Counts
    examples: Examples
    kind: Kind
    calibration: Calibration
    sketches: Sketches = field(default_factory=dict)

    @property
    def scattered(self) -> list[str]:
        """The labels whose examples do not hold together."""
        return self.calibration.get("scattered", []) if self.kind == "calibrated" else []

    def probabilities(self, documents: Sequence[Document]) -> Floats:
        """A row a document and a column for each of `counts.labels`."""
        return np.array([row for _, row in self.judge_with_scores(documents)])

    def judge(self, documents: Sequence[Document]) -> list[Verdict]:
        return [verdict for verdict, _ in self.judge_with_scores(documents)]

    def judge_with_scores(self, documents: Sequence[Document]) -> Iterator[tuple[Verdict, Floats]]:
        """A tie goes to the higher prior, then to the first name."""
        labels, preference = self.counts.labels, self._preference
        size = max(_SCORES_AT_ONCE // len(labels), 1)
        for group in (documents[start : start + size] for start in range(0, len(documents), size)):
            if self.kind == "classic":
                rows = softmax(classic.log_joint(self.counts, group))
                doubts = [Doubt.RIVAL] * len(group)
            else:
                rows, doubts = calibrated.probabilities(
                    self.counts, self._fitted, self._neighbours, group
                )
            ranks = preference[np.argsort(-rows[:, preference], axis=1, kind="stable")[:, :2]]
            for row, (best, rival), doubt in zip(rows, ranks.tolist(), doubts, strict=True):
                yield Verdict(labels[best], float(row[best]), labels[rival], doubt), row

    def closest(
        self, documents: Sequence[Document], probabilities: Floats, count: int
    ) -> list[list[Closest]]:
        """Returns the most similar examples of each document, from its likeliest labels."""
        found: list[list[Closest]] = [[] for _ in documents]
        likeliest = np.argsort(-probabilities, axis=1, kind="stable")[:, :_LABELS_FOR_CLOSEST]
        for column in np.unique(likeliest).tolist():
            label, rows = self.counts.labels[column], np.nonzero(likeliest == column)[0]
            asked = [documents[row] for row in rows.tolist()]
            answers = self._neighbours.of(asked, label, _CANDIDATES_FOR_CLOSEST)
            for row, neighbours in zip(rows, answers, strict=True):
                found[row] += [Closest(s, label, digest) for s, digest in neighbours[:count] if s]
        return [sorted(each, reverse=True)[:count] for each in found]

    def evidence(self, document: Document) -> tuple[Terms, Floats]:
        """The document's terms, and what each adds to each label's score, a row a term."""
        terms = Batch.of([document]).terms
        if self.kind == "classic":
            return terms, classic.evidence(self.counts, document)
        return terms, calibrated.evidence(self.counts, self._fitted, self._neighbours, document)

    @cached_property
    def _preference(self) -> Integers:
        return np.argsort(-self.counts.per_label("examples"), kind="stable")

    @cached_property
    def _fitted(self) -> Fitted:
        return lay_out(self.calibration, self.counts.labels)

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self.counts, self.examples, self.sketches)
