"""From readings to decisions: a rule first, then an identical example, then the model."""

import os
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase

from nbwatch.errors import NbwatchError
from nbwatch.filing.decision import Decision
from nbwatch.model.batch import Floats
from nbwatch.model.classifier import Calibration, Classifier, Doubt, Verdict, calibrate
from nbwatch.model.fingerprint import Fingerprint
from nbwatch.model.neighbours import Sketches
from nbwatch.placing.layout import as_label
from nbwatch.placing.placer import Placer, Wish
from nbwatch.reading.analysis import Analysis, Recipe
from nbwatch.reading.files import Reading
from nbwatch.settings.schema import Rule
from nbwatch.store.counts import StoredCounts
from nbwatch.store.store import Store

IDENTICAL = "identical to an example"

_SURE = 0.9  # for telling a stack, whatever min_confidence is
_EVEN = 0.5
_DOUBTS = {
    Doubt.SCATTERED: "the examples of {label} do not hold together",
    Doubt.FEW_TERMS: "too few of its words occur in the examples",
    Doubt.UNLIKE: "it is not enough like the examples of {label}",
    Doubt.FEW_EXAMPLES: "{label} has too few examples to be sure",
    Doubt.RIVAL: "it could also be {rival}",
}


class NoModelError(NbwatchError):
    """The stored model cannot judge anything just now."""


class TooFewLabelsError(NoModelError):
    def __init__(self, train: str) -> None:
        super().__init__(
            f"fewer than two labels have readable examples in {train}; "
            "make a folder there for each label, and put examples in it"
        )


class OtherPipelineError(NoModelError):
    def __init__(self) -> None:
        super().__init__(
            "the stored model was counted with another language, ocr_languages or version of "
            "nbwatch; give the running daemon's --config, or have it reread its own"
        )


class Judge:
    """Follows the stored model. For one thread at a time."""

    def __init__(self, store: Store, *, low_memory: bool) -> None:
        self.settings, self.examples = store.settings, store.examples
        self._counts = StoredCounts(store.examples, low_memory=low_memory)
        self._pipeline = Recipe.of(store.settings).pipeline
        self._own_calibration: Calibration | None = None
        self._store = store
        self._placer: Placer | None = None
        self._last: Classifier | None = None
        self._sketches: Sketches = {}

    def catch_up(self) -> None:
        """Load the latest counts now, rather than when a file is waiting."""
        with self._counts.current():
            pass

    def calibrate_if_stale(self) -> None:
        """For a command, which must answer as a fresh build would while a daemon is refitting."""
        with self.classifier() as classifier:
            is_stale = self.examples.calibration()[0] != self.examples.revision()
            if is_stale and classifier.kind == "calibrated":
                self._own_calibration = calibrate(classifier.counts, self.examples)

    @contextmanager
    def classifier(self) -> Iterator[Classifier]:
        with self._counts.current() as counts:
            if self.examples.fact("pipeline") != self._pipeline:
                raise OtherPipelineError
            if len(counts.labels) < 2:
                raise TooFewLabelsError(self.settings.train)
            calibration = self._own_calibration
            if calibration is None:
                calibration = self.examples.calibration()[1]
            last = self._last
            if not (last and last.counts is counts and last.calibration is calibration):
                kind = self.settings.model
                last = Classifier(counts, self.examples, kind, calibration, self._sketches)
            self._last = last
            yield last

    @contextmanager
    def placer(self) -> Iterator[Placer]:
        """It works also while there are too few labels to judge by."""
        with self._counts.current() as counts:
            if not (self._placer and self._placer.is_for(counts)):
                self._placer = Placer(self._store, counts, self._sketches)
            yield self._placer

    def decide(self, readings: Sequence[Reading]) -> list[Decision]:
        """Each with its date and, if it is sure, its place."""
        with self.placer() as placer:
            decisions = [
                decision for decision, _ in self.decide_with_scores(readings, for_all=False)
            ]
            wishes = [
                Wish(reading, d.label, os.path.basename(reading.path) if d.status == "sure" else "")
                for reading, d in zip(readings, decisions, strict=True)
            ]
            placements = placer.place(wishes)
        return [d._replace(placement=p) for d, p in zip(decisions, placements, strict=True)]

    def decide_with_scores(
        self, readings: Sequence[Reading], *, for_all: bool = True
    ) -> Iterator[tuple[Decision, Floats | None]]:
        """The scores are the model's probabilities; `for_all`, also where it does not decide."""
        with self.classifier() as classifier:
            examples = self.examples.labels_of([reading.digest for reading in readings])
            outright = [
                self._outright(r, examples.get(r.digest, set()).difference(classifier.scattered))
                for r in readings
            ]
            asked = [
                reading.analysis
                if reading.analysis.document and (for_all or not decision)
                else None
                for reading, decision in zip(readings, outright, strict=True)
            ]
            judged = self._by_model(classifier, list(filter(None, asked)))
            for reading, decision, is_asked in zip(readings, outright, asked, strict=True):
                guess, scores = next(judged) if is_asked else (None, None)
                decision, document = decision or guess, reading.analysis.document
                assert decision
                if self.settings.files_among_examples and document and decision.status == "sure":
                    is_example = reading.digest in examples
                    fingerprint = Fingerprint.of(document, classifier.counts, is_example=is_example)
                    decision = decision._replace(fingerprint=str(fingerprint))
                yield decision, scores

    def _by_model(
        self, classifier: Classifier, analyses: Sequence[Analysis]
    ) -> Iterator[tuple[Decision, Floats]]:
        wholes = classifier.judge_with_scores([analysis.document for analysis in analyses])
        stacked = [a.parts if classifier.kind == "calibrated" else () for a in analyses]
        pages = iter(classifier.judge([part for parts in stacked for part in parts if part]))
        members = iter(classifier.judge([m for a in analyses for m in a.members if m]))
        for analysis, parts, (verdict, scores) in zip(analyses, stacked, wholes, strict=True):
            by_part = {number: next(pages) for number, part in enumerate(parts, 1) if part}
            by_member = [next(members) for member in analysis.members if member]
            objection = analysis.gap or _describe_discord(verdict, by_member)
            yield self._on(verdict, objection or _describe_stack(verdict, by_part)), scores

    def _outright(self, reading: Reading, example_labels: set[str]) -> Decision | None:
        for rule in self.settings.rule:
            if _matches(rule, reading):
                return Decision(as_label(rule.label), 1.0, "sure", str(rule))
        if reading.analysis.problem:
            return Decision("", 0.0, "unreadable", reading.analysis.problem)
        if len(example_labels) == 1 and not reading.analysis.gap:
            return Decision(next(iter(example_labels)), 1.0, "sure", IDENTICAL)
        return None

    def _on(self, verdict: Verdict, objection: str) -> Decision:
        label, confidence, rival, doubt = verdict
        if objection:
            return Decision(label, min(confidence, _EVEN), "unsure", objection)
        if confidence >= self.settings.min_confidence and doubt is not Doubt.SCATTERED:
            return Decision(label, confidence, "sure")
        return Decision(
            label, confidence, "unsure", _DOUBTS[doubt].format(label=label, rival=rival)
        )


def _describe_discord(whole: Verdict, members: Sequence[Verdict]) -> str:
    """Empty if the files in an archive or a portfolio all lean to the label of the whole."""
    others = [member.label for member in members if member.label != whole.label]
    if not others:
        return ""
    return f"the files in it disagree: they look like {whole.label} and like {others[0]}"


def _describe_stack(whole: Verdict, by_part: Mapping[int, Verdict]) -> str:
    """Empty unless the parts are sure of different labels, or of another than the whole is.

    The more parts, the surer each must be: among many pages, one is often off the subject.
    """
    if not by_part:
        return ""
    odds = _SURE / (1 - _SURE) * (len(by_part) - 1)
    names: dict[str, str] = {}
    for number, part in by_part.items():
        if part.confidence >= max(odds / (1 + odds), _SURE):
            names.setdefault(part.label, f"part {number}")
    if whole.confidence >= _SURE:
        names.setdefault(whole.label, "the whole")
    if len(names) < 2:
        return ""
    likenesses = ", ".join(f"{name} looks like {label}" for label, name in names.items())
    return f"it may be several documents: {likenesses}"


def _matches(rule: Rule, reading: Reading) -> bool:
    name, glob = (
        unicodedata.normalize("NFC", text).casefold()
        for text in (os.path.basename(reading.path), rule.glob or "*")
    )
    return fnmatchcase(name, glob) and (not rule.phrase or rule.phrase in reading.analysis.phrases)
