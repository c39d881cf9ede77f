"""The Python API, which the commands use too: train on a tree, classify text or files."""

import os
from collections.abc import Iterable, Mapping, Sequence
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
class CloseExample:
    path: str
    similarity: float


@dataclass(frozen=True)
class Result:
    """`reason` says why a document is not sure, or what decided instead of the model."""

    label: str
    confidence: float
    status: Status
    reason: str = ""
    scores: Mapping[str, float] = field(default_factory=dict)
    log_joint: Mapping[str, float] | None = None
    closest: tuple[CloseExample, ...] = ()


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

    def classify_text(self, text: str, *, closest: int = 0) -> Result:
        content = digest(text.encode("utf-8", "surrogatepass"))
        work = self.lanes.quick.submit(analyse_text, text[:MAX_CHARACTERS], self._job.recipe)
        reading = Reading("", Signature(0, 0, 0, 0), content, work.result())
        return self.results([reading], closest)[0]

    def classify_file(self, path: Path, *, closest: int = 0) -> Result:
        """Raises `OSError` if the file cannot be opened. Content with no text is a result."""
        return self.classify_files([path], closest=closest)[0]

    def classify_files(self, paths: Iterable[Path], *, closest: int = 0) -> list[Result]:
        """Like `classify_file`, in parallel."""
        if isinstance(paths, str):
            raise TypeError("classify_files takes several paths; for one, use classify_file")
        readings = []
        for reading in Reader(self.lanes, self._job).read([os.path.abspath(p) for p in paths]):
            if isinstance(reading, Failure):
                raise reading.error
            readings.append(reading)
        return self.results(readings, closest)

    def results(self, readings: list[Reading], closest: int = 0) -> list[Result]:
        """Decisions, with the model's scores for every label and so many `closest` examples."""
        settings, store = self.judge.settings, self.judge.sums.store
        with self.judge.classifier() as classifier:
            labels, results = classifier.counts.labels, []
            decided = self.judge.decide_with_scores(readings)
            for reading, (decision, scores) in zip(readings, decided, strict=True):
                result, documents = Result(*decision), [reading.analysis.document]
                if scores is not None:
                    result = replace(result, scores=dict(zip(labels, scores.tolist(), strict=True)))
                if scores is not None and classifier.kind == "classic":
                    [row] = classic.log_joint(classifier.counts, documents).tolist()
                    result = replace(result, log_joint=dict(zip(labels, row, strict=True)))
                if scores is not None and closest:
                    [found] = classifier.closest(documents, scores[None], closest)
                    paths = (f"{settings.train}/{store.path_of(*each[1:])}" for each in found)
                    places = map(settings.place, paths)
                    similar = map(CloseExample, places, (each.similarity for each in found))
                    result = replace(result, closest=tuple(similar))
                results.append(result)
        return results


def train(
    folder: Path,
    *,
    model: Literal["calibrated", "classic"] = "calibrated",
    language: str | Sequence[str] = (),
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
