"""Cross-validation, and the figures that follow from its verdicts.

Examples with the same terms share a fold, so neither a document nor its duplicates help with it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbwatch.model.batch import Floats, Integers
from nbwatch.model.cells import index
from nbwatch.model.classifier import Classifier, Kind, Verdict, calibrate
from nbwatch.model.counts import Counts
from nbwatch.model.document import Example
from nbwatch.model.examples import ListedExamples

_LARGE_TREE = 2000


class Fold(NamedTuple):
    """Positions of examples."""

    train: list[int]
    test: list[int]


class Cut(NamedTuple):
    """The share of examples at or over a threshold of confidence, and of those the share right."""

    threshold: float
    sorted: float
    right: float | None


class Bin(NamedTuple):
    confidence: float
    right: float
    examples: int


def make_folds(examples: Sequence[Example]) -> list[Fold]:
    """Deals each label's distinct documents round the folds, like cards."""
    twins: dict[bytes, list[int]] = defaultdict(list)
    for position, example in enumerate(examples):
        entries = np.sort(np.frombuffer(example.document, np.uint64))
        twins[blake2b(entries.tobytes(), digest_size=16).digest()].append(position)
    groups = sorted(twins.values(), key=lambda group: examples[group[0]].label)
    count = min(5 if len(groups) > _LARGE_TREE else 10, len(groups))
    tests = [{position for group in groups[n::count] for position in group} for n in range(count)]
    return [Fold([p for p in range(len(examples)) if p not in t], sorted(t)) for t in tests]


def make_label_folds(examples: Sequence[Example], tested: Sequence[int]) -> list[Fold]:
    """Each lacks whole labels, and tests those of their examples that are among `tested`."""
    labels = sorted({example.label for example in examples})
    count = min(5 if len(examples) > _LARGE_TREE else 10, len(labels)) if len(labels) > 2 else 0
    return [
        Fold(
            [p for p, example in enumerate(examples) if example.label not in missing],
            [p for p in tested if examples[p].label in missing],
        )
        for missing in (set(labels[n::count]) for n in range(count))
    ]


def judge_fold(examples: Sequence[Example], fold: Fold, kind: Kind) -> list[Verdict]:
    """Builds a model from nothing but the fold's training part."""
    train = [examples[position] for position in fold.train]
    built = Counts().changed(train)
    if len(built.labels) < 2:
        return [Verdict(train[0].label if train else "", 0.0)] * len(fold.test)
    counts = Counts(index(built.overlay), built.totals, built.vocabulary)
    listed = ListedExamples(train)
    calibration = calibrate(counts, listed) if kind == "calibrated" else {}
    classifier = Classifier(counts, listed, kind, calibration)
    return classifier.judge([examples[position].document for position in fold.test])


@dataclass(frozen=True)
class Outcomes:
    """Each example's true label and its verdict."""

    truths: Sequence[str]
    verdicts: Sequence[Verdict]

    @cached_property
    def labels(self) -> list[str]:
        return sorted(set(self.truths))

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        return np.array([t == v.label for t, v in zip(self.truths, self.verdicts, strict=True)])

    @cached_property
    def confidences(self) -> Floats:
        return np.array([verdict.confidence for verdict in self.verdicts])

    def confusion(self) -> Integers:
        """A row for each true label, a column for each guess."""
        place = {label: number for number, label in enumerate(self.labels)}
        matrix = np.zeros((len(place), len(place)), np.int64)
        for truth, verdict in zip(self.truths, self.verdicts, strict=True):
            if verdict.label:
                matrix[place[truth], place[verdict.label]] += 1
        return matrix

    def cut(self, threshold: float) -> Cut:
        sure = self.confidences >= threshold
        right = float(self.right[sure].mean()) if sure.any() else None
        return Cut(threshold, float(sure.mean()), right)

    def reliability(self, bins: int = 10) -> Iterator[Bin]:
        numbers = np.minimum((self.confidences * bins).astype(int), bins - 1)
        for number in np.unique(numbers):
            inside = numbers == number
            confidence, right = self.confidences[inside].mean(), self.right[inside].mean()
            yield Bin(float(confidence), float(right), int(inside.sum()))
