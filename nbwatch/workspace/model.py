"""A workspace's model, brought up to date, for classifying text or files."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Self

import anyio

from nbwatch.filing.decision import Status
from nbwatch.filing.judge import Judge
from nbwatch.flows.context import Context
from nbwatch.flows.corrections import Corrections
from nbwatch.flows.examples import Examples
from nbwatch.flows.reading import Attempt, Reader
from nbwatch.flows.streams import flow, run_to_end
from nbwatch.fs.identity import Signature, digest
from nbwatch.model import classic
from nbwatch.placing.placer import Wish
from nbwatch.reading.analysis import analyse_text
from nbwatch.reading.files import Failure, Job, Reading
from nbwatch.reading.limits import MAX_CHARACTERS
from nbwatch.reading.pools import Pools
from nbwatch.reading.text import Text
from nbwatch.service.logs import Log, open_log
from nbwatch.store.database import DamagedError
from nbwatch.store.report import read_report
from nbwatch.store.store import Store

Path = str | os.PathLike[str]

CLOSEST = 3  # examples, where they are shown

_POLL_SECONDS = 0.05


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
    date: str | None = None


class Model:
    """A trained model. Close it, or use it in a `with` block, to end its worker processes."""

    def __init__(self, store: Store, pools: Pools, *, low_memory: bool = False) -> None:
        self.judge = Judge(store, low_memory=low_memory or store.settings.low_memory)
        self.pools = pools
        self.resources = ExitStack()
        self._job = Job.of(store.settings, store.folder, "named")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.resources.close()

    @property
    def labels(self) -> tuple[str, ...]:
        with self.judge.classifier() as classifier:
            return classifier.counts.labels

    def classify_text(self, text: str, *, closest: int = 0) -> Result:
        content = digest(text.encode("utf-8", "surrogatepass"))
        work = self.pools.quick.submit(analyse_text, Text(text[:MAX_CHARACTERS]), self._job.recipe)
        reading = Reading("", Signature(0, 0, 0, 0), content, work.result())
        return self.results([reading], closest)[0]

    def classify_file(self, path: Path, *, closest: int = 0) -> Result:
        """Raises `OSError` if the file cannot be opened. Content with no text is a result."""
        return self.classify_files([path], closest=closest)[0]

    def classify_files(self, paths: Iterable[Path], *, closest: int = 0) -> list[Result]:
        """Like `classify_file`, in parallel."""
        if isinstance(paths, str):
            raise TypeError("classify_files takes several paths; for one, use classify_file")
        readings, files = [], [os.path.abspath(path) for path in paths]
        for reading in run_to_end(Reader(self.pools, self._job).read_all, files):
            if isinstance(reading, Failure):
                raise reading.error
            readings.append(reading)
        return self.results(readings, closest)

    def results_or_errors(
        self, attempts: list[Attempt], *, closest: bool
    ) -> list[Result | OSError]:
        readings = [attempt for attempt in attempts if isinstance(attempt, Reading)]
        results = iter(self.results(readings, CLOSEST if closest else 0))
        return [each.error if isinstance(each, Failure) else next(results) for each in attempts]

    def results(self, readings: list[Reading], closest: int = 0) -> list[Result]:
        """Decisions, with the model's scores for every label and so many `closest` examples."""
        settings, store = self.judge.settings, self.judge.examples
        with self.judge.classifier() as classifier, self.judge.placer() as placer:
            labels, results = classifier.counts.labels, []
            decided = list(self.judge.decide_with_scores(readings))
            dated = placer.place(
                [Wish(r, d.label, "") for r, (d, _) in zip(readings, decided, strict=True)]
            )
            for reading, (decision, scores), (day, *_) in zip(
                readings, decided, dated, strict=True
            ):
                result = Result(*decision[:4], date=day or None)
                documents = [reading.analysis.document]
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


def learn(
    store: Store,
    pools: Pools,
    progress: Callable[[int, int], None] = lambda *_: None,
    only: Sequence[str] | None = None,
) -> None:
    """The whole tree, or `only` what is at some places."""
    run_to_end(catch_up, store, pools, open_log(store.settings.log_format, "error"), progress, only)


def catch_up_with_moves(store: Store) -> None:
    """Follow what people have moved, and teach that, as a daemon would."""

    async def correct() -> None:
        log = open_log(store.settings.log_format, "error")
        await Corrections(Context(store, log, is_live=False)).run()

    run_to_end(correct)


async def catch_up(
    store: Store,
    pools: Pools,
    log: Log,
    progress: Callable[[int, int], None],
    only: Sequence[str] | None = None,
) -> None:
    """Return once the stored model is that of the tree, by our own work or by the daemon's."""
    while True:
        with store.folder.lock("model", wait=False) as is_ours:
            try:
                if is_ours:
                    context = Context(store, log, is_live=False)
                    if only and store.examples.has_two_labels():
                        context.train.take()
                        context.look_at_examples(only)
                    return await _learn(context, pools, progress)
            except DamagedError as error:
                if error.path == store.ledger.path:
                    raise
                log.error(
                    "state_damaged", file=error.path, set_aside_as=store.set_aside(error.path)
                )
        if report := read_report(store.folder):
            if report.ready and not (report.paused and report.learning):
                return None
            progress(report.files_read, report.learning)
        await anyio.sleep(_POLL_SECONDS)


async def _learn(context: Context, pools: Pools, progress: Callable[[int, int], None]) -> None:
    async def tell() -> None:
        async for read, left in context.board.values(
            lambda now: (now.files_read, now.model.unread)
        ):
            if read or left:
                progress(read, left)

    with ExitStack() as resources:
        examples = Examples(context, pools, resources, settle_seconds=0)
        async with flow() as tasks:
            tasks.background(tell)
            await examples.run()
