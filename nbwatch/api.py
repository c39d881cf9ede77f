"""The Python API, which the commands use too: train on a tree, classify text or files."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from nbwatch.model import classic
from nbwatch.reading.analysis import analyse_text
from nbwatch.reading.files import Failure, Job, Reading
from nbwatch.reading.identity import Signature, digest
from nbwatch.reading.limits import MAX_CHARACTERS
from nbwatch.reading.reader import Lanes, Reader
from nbwatch.service.logs import Log, silent_log
from nbwatch.settings.load import scratch_settings
from nbwatch.settings.schema import Settings
from nbwatch.sorting.decision import Status
from nbwatch.sorting.judge import Judge
from nbwatch.store.examples import ExampleStore
from nbwatch.store.sums import Sums
from nbwatch.training.calibrator import fit
from nbwatch.training.setup import Progress, catch_up

Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Result:
    """`reason` says why a document is unreadable, or what decided instead of the model."""

    label: str
    confidence: float
    status: Status
    reason: str = ""
    scores: Mapping[str, float] = field(default_factory=dict)
    log_joint: Mapping[str, float] | None = None


class Model:
    """A trained model. Close it, or use it in a `with` block, to end its worker processes."""

    def __init__(self, judge: Judge, lanes: Lanes, resources: ExitStack) -> None:
        self.judge = judge
        self.lanes = lanes
        self._job = Job.of(judge.settings)
        self._resources = resources

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    @property
    def labels(self) -> tuple[str, ...]:
        with self.judge.classifier() as classifier:
            return classifier.counts.labels

    def classify_text(self, text: str) -> Result:
        content = digest(text.encode("utf-8", "surrogatepass"))
        work = self.lanes.quick.submit(analyse_text, text[:MAX_CHARACTERS], self._job.recipe)
        return self.results([Reading("", Signature(0, 0, 0, 0), content, work.result())])[0]

    def classify_file(self, path: Path) -> Result:
        """Raises `OSError` if the file cannot be opened. Content with no text is a result."""
        return self.classify_files([path])[0]

    def classify_files(self, paths: Iterable[Path]) -> list[Result]:
        """Like `classify_file`, in parallel."""
        if isinstance(paths, str):
            raise TypeError("classify_files takes several paths; for one, use classify_file")
        readings = []
        for reading in Reader(self.lanes, self._job).read([os.path.abspath(p) for p in paths]):
            if isinstance(reading, Failure):
                raise reading.error
            readings.append(reading)
        return self.results(readings)

    def results(self, readings: list[Reading]) -> list[Result]:
        """Decisions, with the model's scores for every label."""
        with self.judge.classifier() as classifier:
            labels = classifier.counts.labels
            documents = [r.analysis.document for r in readings if r.analysis.document]
            scores = iter(classifier.probabilities(documents).tolist())
            results = []
            for reading, decision in zip(readings, self.judge.decide(readings), strict=True):
                result = Result(*decision)
                if document := reading.analysis.document:
                    result = replace(result, scores=dict(zip(labels, next(scores), strict=True)))
                    if classifier.kind == "classic":
                        [row] = classic.log_joint(classifier.counts, [document]).tolist()
                        result = replace(result, log_joint=dict(zip(labels, row, strict=True)))
                results.append(result)
        return results


def train(
    folder: Path,
    *,
    model: Literal["calibrated", "classic"] = "calibrated",
    language: str = "english",
    min_confidence: float = 0.9,
    label_depth: int = 1,
    low_memory: bool = False,
) -> Model:
    """Learn from `folder`, which holds a folder of examples for each label. Leaves no state."""
    options = {
        "model": model,
        "language": language,
        "min_confidence": min_confidence,
        "label_depth": label_depth,
        "low_memory": low_memory,
    }
    with ExitStack() as resources:
        settings = scratch_settings(os.fspath(folder), options, resources)
        lanes = resources.enter_context(Lanes(low_memory=low_memory))
        judge = open_judge(settings, lanes, resources, silent_log(), lambda *_: None)
        return Model(judge, lanes, resources.pop_all())


def open_judge(
    settings: Settings, lanes: Lanes, resources: ExitStack, log: Log, progress: Progress
) -> Judge:
    """A judge that answers as a fresh build of the tree would."""
    catch_up(settings, lanes, log, progress)
    store = resources.enter_context(ExampleStore(settings.model_file))
    sums = Sums(store, low_memory=settings.low_memory)
    stale = settings.model == "calibrated" and store.calibration()[0] != store.revision()
    judge = Judge(settings, sums, fit(sums)[1] if stale else None)
    with judge.classifier():  # fails now, rather than later, if there are too few labels
        return judge
