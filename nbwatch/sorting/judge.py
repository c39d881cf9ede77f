"""From readings to decisions: a rule first, then an identical example, then the model."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase

from nbwatch.errors import NbwatchError
from nbwatch.model.classifier import Calibration, Classifier
from nbwatch.reading.files import Reading
from nbwatch.settings.schema import Rule, Settings
from nbwatch.sorting.decision import Decision
from nbwatch.store.sums import Sums

IDENTICAL = "identical to an example"


class TooFewLabelsError(NbwatchError):
    def __init__(self, train: str) -> None:
        super().__init__(
            f"fewer than two labels have readable examples in {train}; "
            "make a folder there for each label, and put examples in it"
        )


class Judge:
    """Follows the stored model. A `calibration` given here is used instead of the stored one."""

    def __init__(
        self, settings: Settings, sums: Sums, calibration: Calibration | None = None
    ) -> None:
        self.settings = settings
        self.sums = sums
        self._calibration = calibration
        self._last: Classifier | None = None

    @contextmanager
    def classifier(self) -> Iterator[Classifier]:
        with self.sums.current() as counts:
            if len(counts.labels) < 2:
                raise TooFewLabelsError(self.settings.train)
            calibration = self._calibration
            if calibration is None:
                calibration = self.sums.store.calibration()[1]
            last = self._last
            if not (last and last.counts is counts and last.calibration == calibration):
                last = self._last = Classifier(counts, self.settings.model, calibration)
            yield last

    def decide(self, readings: Sequence[Reading]) -> list[Decision]:
        with self.classifier() as classifier:
            examples = self.sums.store.labels_of([reading.digest for reading in readings])
            outright = [self._outright(r, examples.get(r.digest, set())) for r in readings]
            rest = [r.analysis.document for r, o in zip(readings, outright, strict=True) if not o]
            verdicts = iter(classifier.judge(rest) if rest else ())
        return [decision or self._by_model(*next(verdicts)) for decision in outright]

    def _outright(self, reading: Reading, example_labels: set[str]) -> Decision | None:
        for rule in self.settings.rule:
            if _matches(rule, reading):
                return Decision(rule.label, 1.0, "sure", str(rule))
        if reading.analysis.problem:
            return Decision("", 0.0, "unreadable", reading.analysis.problem)
        if len(example_labels) == 1:
            return Decision(next(iter(example_labels)), 1.0, "sure", IDENTICAL)
        return None

    def _by_model(self, label: str, confidence: float) -> Decision:
        sure = confidence >= self.settings.min_confidence
        return Decision(label, confidence, "sure" if sure else "unsure")


def _matches(rule: Rule, reading: Reading) -> bool:
    name, glob = (
        unicodedata.normalize("NFC", text).casefold()
        for text in (os.path.basename(reading.path), rule.glob or "*")
    )
    return fnmatchcase(name, glob) and (not rule.phrase or rule.phrase in reading.analysis.phrases)
