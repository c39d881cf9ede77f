"""How good the model is on the user's own tree: everything that `evaluate` shows."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from nbwatch.filing.judge import Judge
from nbwatch.flows.reading import Reader
from nbwatch.flows.streams import run_to_end
from nbwatch.insight.tables import ENOUGH_EXAMPLES
from nbwatch.insight.words import telling_words
from nbwatch.model.classifier import Kind, Verdict
from nbwatch.model.document import Example
from nbwatch.model.evaluation import Fold, Outcomes, judge_fold, make_folds, make_label_folds
from nbwatch.reading.files import Job, Reading
from nbwatch.reading.pools import Pools
from nbwatch.store.store import Store

QUICK_EXAMPLES = 5000  # that are tested where somebody is waiting

_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_MISFILED_CONFIDENCE = 0.9
_FILES_FOR_WORDS = 8


class LabelScore(NamedTuple):
    examples: int
    precision: float | None
    recall: float


class Misfiled(NamedTuple):
    file: str
    label: str
    looks_like: str
    confidence: float


class Contender(NamedTuple):
    name: str
    accuracy: float
    seconds: float


@dataclass
class Assessment:
    model: Kind
    min_confidence: float
    paths: Sequence[str]
    examples: Sequence[Example]
    folds: list[Fold]
    outcomes: Outcomes
    scattered: list[str]
    strays: list[Verdict] = field(default_factory=list)  # of examples whose label was left out
    comparison: list[Contender] = field(default_factory=list)

    @property
    def accuracy(self) -> float:
        return float(self.outcomes.right.mean())

    @property
    def thresholds(self) -> list[float]:
        return sorted({*_THRESHOLDS, self.min_confidence})

    def strays_sure(self, threshold: float) -> float | None:
        """The share of documents of a missing label that would be filed. It takes three labels."""
        sure = [verdict.confidence >= threshold for verdict in self.strays]
        return sum(sure) / len(sure) if sure else None

    def by_label(self) -> dict[str, LabelScore]:
        matrix, sizes = self.outcomes.confusion(), Counter(self.outcomes.truths)
        return {
            label: LabelScore(
                sizes[label], right / guesses if guesses else None, right / sizes[label]
            )
            for label, right, guesses in zip(
                self.outcomes.labels,
                matrix.diagonal().tolist(),
                matrix.sum(axis=0).tolist(),
                strict=True,
            )
        }

    def too_few(self) -> list[str]:
        return [
            label for label, score in self.by_label().items() if score.examples < ENOUGH_EXAMPLES
        ]

    def misfiled(self) -> list[Misfiled]:
        """Examples that the others are sure belong elsewhere. A label's only one always would."""
        sizes = Counter(self.outcomes.truths)
        rows = zip(self.paths, self.outcomes.truths, self.outcomes.verdicts, strict=True)
        suspects = [
            Misfiled(path, truth, verdict.label, verdict.confidence)
            for path, truth, verdict in rows
            if verdict.label != truth
            and verdict.confidence >= _MISFILED_CONFIDENCE
            and sizes[truth] > 1
        ]
        return sorted(suspects, key=lambda suspect: (-suspect.confidence, suspect.file))

    def as_json(self) -> dict[str, object]:
        outcomes = self.outcomes
        return {
            "model": self.model,
            "documents": len(self.paths),
            "folds": len(self.folds),
            "accuracy": self.accuracy,
            "labels": {label: score._asdict() for label, score in self.by_label().items()},
            "confusion": {"labels": outcomes.labels, "matrix": outcomes.confusion().tolist()},
            "thresholds": [outcomes.cut(threshold)._asdict() for threshold in self.thresholds],
            "reliability": [step._asdict() for step in outcomes.reliability()],
            "too_few_examples": self.too_few(),
            "scattered_labels": self.scattered,
            "strays_sure": self.strays_sure(self.min_confidence),
            "misfiled": [suspect._asdict() for suspect in self.misfiled()],
            "comparison": [contender._asdict() for contender in self.comparison],
        }


def cross_validate(
    judge: Judge, progress: Callable[[int, int], None], most: int | None = None
) -> Assessment:
    """Of a tree with more than `most` examples, it takes a fair draw of so many."""
    paths, examples = zip(*islice(judge.examples.readable(), most), strict=True)
    settings, folds = judge.settings, make_folds(examples)
    verdicts: dict[int, Verdict] = {}
    for fold in folds:
        progress(len(verdicts), len(examples) - len(verdicts))
        verdicts |= zip(fold.test, judge_fold(examples, fold, settings.model), strict=True)
    outcomes = Outcomes([e.label for e in examples], [verdicts[n] for n in range(len(examples))])
    with judge.classifier() as classifier:
        scattered = classifier.scattered
    return Assessment(
        settings.model, settings.min_confidence, paths, examples, folds, outcomes, scattered
    )


def assess(judge: Judge, progress: Callable[[int, int], None]) -> Assessment:
    """It also leaves out whole labels, to see how their examples fare as strays."""
    assessment = cross_validate(judge, lambda done, left: progress(done, done + 2 * left))
    paths, examples, scattered = assessment.paths, assessment.examples, assessment.scattered
    # An example that belongs under another label is no stray without its own.
    misfiled = {suspect.file for suspect in assessment.misfiled()}
    tested = [
        n for n, e in enumerate(examples) if not (e.label in scattered or paths[n] in misfiled)
    ]
    for fold in make_label_folds(examples, tested):
        progress(len(examples) + len(assessment.strays), len(examples) - len(assessment.strays))
        assessment.strays += judge_fold(examples, fold, assessment.model)
    progress(2 * len(examples), 0)
    return assessment


def race(name: str, assessment: Assessment, guess: Callable[[Fold], Sequence[str]]) -> Contender:
    """Accuracy and time of one way of guessing, on the assessment's folds."""
    started, right, truths = time.perf_counter(), 0, assessment.outcomes.truths
    for fold in assessment.folds:
        right += sum(truths[n] == label for n, label in zip(fold.test, guess(fold), strict=True))
    return Contender(name, right / len(truths), time.perf_counter() - started)


def words_by_label(
    assessment: Assessment, store: Store, judge: Judge, pools: Pools
) -> dict[str, list[str]]:
    """Reads a few examples of each label again, since the model stores no words."""
    settings = judge.settings
    paths: dict[str, list[str]] = {label: [] for label in assessment.outcomes.labels}
    for path, label in zip(assessment.paths, assessment.outcomes.truths, strict=True):
        if len(paths[label]) < _FILES_FOR_WORDS:
            paths[label].append(f"{settings.train}/{path}")
    reader = Reader(pools, Job.of(settings, store.folder, "examples").keeping_text())
    read = run_to_end(reader.read_all, [path for some in paths.values() for path in some])
    analyses, words = {r.path: r.analysis for r in read if isinstance(r, Reading)}, {}
    with judge.classifier() as classifier:
        for label in paths.keys() & classifier.counts.labels:
            samples = (analyses[path] for path in paths[label] if path in analyses)
            words[label] = telling_words(classifier.counts, label, samples, settings.language)
    return words
