"""Putting a trainer together, and running one to its end for a command that needs the model."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from nbwatch.reading.files import Job
from nbwatch.reading.reader import Lanes, Reader
from nbwatch.service.locks import locked
from nbwatch.service.logs import Log
from nbwatch.settings.schema import Settings
from nbwatch.sorting.lessons import Guesses
from nbwatch.sorting.restore import open_ledger
from nbwatch.store.database import DamagedError, set_aside
from nbwatch.store.examples import ExampleStore
from nbwatch.store.report import read_report
from nbwatch.training.trainer import Trainer
from nbwatch.watching.folders import linked_folder
from nbwatch.watching.tree import Tree

if TYPE_CHECKING:
    from nbwatch.reading.cluster import Cluster

Progress = Callable[[int, int], None]
"""Is told how many examples have been read, and how many are left."""


@contextmanager
def open_cluster(settings: Settings, log: Log) -> Iterator["Cluster | None"]:
    if not settings.cluster:
        yield None
        return
    from nbwatch.reading.cluster import Cluster

    with closing(Cluster(settings.cluster, log)) as cluster:
        yield cluster


@contextmanager
def open_trainer(
    settings: Settings, lanes: Lanes, cluster: "Cluster | None", log: Log, wake: Callable[[], None]
) -> Iterator[Trainer]:
    """The caller must hold the model's lock."""
    with ExitStack() as stack:
        store = stack.enter_context(ExampleStore(settings.model_file))
        ledger = stack.enter_context(
            open_ledger(settings, lambda detail: log.warning("ledger_restored", detail=detail))
        )
        tree = Tree(linked_folder(settings, settings.train), wake, settings.rescan_seconds)
        job = Job.of(settings)
        recipe = job.recipe._replace(phrases=(), max_parts=0)
        job = job._replace(recipe=recipe, prefix=f"{settings.train}/", outwait_clock=True)
        if job.ocr_cache:
            job.ocr_cache.prune(lambda digest: bool(store.labels_of([digest])))
        reader = Reader(lanes, job, wake, cluster)
        trainer = Trainer(settings, store, tree, reader, log, wake, Guesses(settings, ledger))
        stack.callback(trainer.calibrator.close)
        yield trainer


def replace_damaged(error: DamagedError, log: Log) -> None:
    log.error("state_damaged", file=error.path, set_aside_as=set_aside(error.path))


def catch_up(settings: Settings, lanes: Lanes, log: Log, progress: Progress) -> None:
    """Return once the stored model is that of the tree, by our own work or by the daemon's."""
    while True:
        with locked(settings.lock_file("model"), wait=False) as held:
            if held:
                try:
                    return _train(replace(settings, settle_seconds=0), lanes, log, progress)
                except DamagedError as error:
                    if error.path != settings.model_file:
                        raise
                    replace_damaged(error, log)
        if report := read_report(settings):
            if report["ready"] and not (report["paused"] and report["learning"]):
                return None
            progress(report["files_read"], report["learning"])
        time.sleep(0.05)


def _train(settings: Settings, lanes: Lanes, log: Log, progress: Progress) -> None:
    bell = threading.Event()
    with (
        open_cluster(settings, log) as cluster,
        open_trainer(settings, lanes, cluster, log, bell.set) as trainer,
    ):
        trainer.tree.hint()
        while True:
            bell.clear()
            pause = trainer.step()
            progress(trainer.learner.files_read, len(trainer.learner.unread))
            if trainer.is_idle:
                return
            bell.wait(min(pause, 1))
