"""The one way in for the commands and the Python API. It works with or without a daemon.

Whatever needs numpy or an event loop is imported on first use, which keeps the rest quick.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from nbwatch.filing.bookkeeping import Outcome
from nbwatch.filing.restore import GUESSES_UNKNOWN, restore_if_lost
from nbwatch.fs.access import make_folder
from nbwatch.fs.mounts import is_within
from nbwatch.fs.paths import Paths
from nbwatch.placing.layout import as_label
from nbwatch.reading.analysis import Recipe
from nbwatch.reading.files import Failure, Files, Job, Reading
from nbwatch.reading.pools import Pools
from nbwatch.settings.load import scratch_settings
from nbwatch.settings.schema import Settings
from nbwatch.store.records import Document, Entry, State
from nbwatch.store.store import Store
from nbwatch.watching.litter import litter_filter
from nbwatch.watching.scan import Scanner
from nbwatch.workspace import review

if TYPE_CHECKING:
    from nbwatch.flows.reading import Attempt
    from nbwatch.insight.assessment import Assessment
    from nbwatch.workspace.export import Row
    from nbwatch.workspace.insights import Explanation
    from nbwatch.workspace.model import Model, Result
    from nbwatch.workspace.sorting import Preview

Progress = Callable[[int, int], None]
"""Is told how much has been done, and how much is left."""

_FEW_FILES = 20


class Workspace:
    """Close it, or use it in a `with` block, to end its worker processes."""

    def __init__(self, settings: Settings, warn: Callable[[str], None] = lambda _: None) -> None:
        self.settings = settings
        self.resources = ExitStack()
        self._warn = warn

    @classmethod
    def around(cls, train: str, options: Mapping[str, object]) -> Self:
        """One that has only a training tree, and whose state vanishes when it is closed."""
        with ExitStack() as resources:
            workspace = cls(scratch_settings(train, options, resources))
            workspace.resources = resources.pop_all()
        return workspace

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.resources.close()

    @cached_property
    def store(self) -> Store:
        store = self.resources.enter_context(Store(self.settings))
        if restored := restore_if_lost(store):
            self._warn(restored)
        return store

    @cached_property
    def pools(self) -> Pools:
        return self.resources.enter_context(Pools(low_memory=self.settings.low_memory))

    def make_folders(self) -> list[str]:
        """Returns those that were missing."""
        settings = self.settings
        folders = dict.fromkeys((settings.train, settings.inbox, settings.sorted, settings.unsure))
        with Paths() as paths:
            missing = [folder for folder in folders if not paths.is_folder(folder)]
            for folder in missing:
                make_folder(paths, folder)
        return missing

    # Asking.

    def status(self) -> dict[str, Any]:
        from nbwatch.workspace.status import gather_status

        return gather_status(self.settings)

    def history(self, limit: int, since: str = "", name: str = "", **equal: str) -> list[Entry]:
        return self.store.ledger.history(limit, since, name, **equal)

    def model(self, progress: Progress = lambda *_: None, *, few_files: bool = False) -> "Model":
        """It answers as a fresh build would. For a few files, it leaves the counts on disk."""
        self.learn(progress)

        from nbwatch.workspace.model import Model

        model = Model(self.store, self.pools, low_memory=few_files)
        model.judge.calibrate_if_stale()  # which fails now if there are too few labels
        return model

    def learn(self, progress: Progress = lambda *_: None) -> None:
        """Bring the stored model up to date with the tree, or wait for the daemon to."""
        store = self.store
        self.pools.warm_up(Recipe.of(self.settings))  # a worker starts up while numpy loads

        from nbwatch.workspace.model import learn

        learn(store, self.pools, progress)

    def read(
        self,
        files: Sequence[str],
        *,
        keep_text: bool = False,
        every_word: bool = False,
        kind: Files = "named",
    ) -> list["Attempt"]:
        """Any files, by their absolute paths. It makes no state where there is none."""
        from nbwatch.flows.reading import Reader
        from nbwatch.flows.streams import run_to_end

        has_state = os.path.exists(f"{self.settings.state}/ocr")
        job = Job.of(self.settings, self.store.folder if has_state else None, kind)
        return run_to_end(
            Reader(
                self.pools, job.keeping_text(every_word=every_word) if keep_text else job
            ).read_all,
            files,
        )

    def read_text(self, file: str, *, every_word: bool = False) -> Reading:
        [attempt] = self.read([file], keep_text=True, every_word=every_word)
        if isinstance(attempt, Failure):
            raise attempt.error
        return attempt

    def preview(self, progress: Progress = lambda *_: None) -> "Preview":
        from nbwatch.workspace.sorting import preview

        return preview(self.store, self.model(progress))

    def classify(
        self, files: Sequence[str], progress: Progress = lambda *_: None, *, closest: bool = False
    ) -> list["Result | OSError"]:
        model = self.model(progress, few_files=len(files) <= _FEW_FILES)
        return model.results_or_errors(self.read(files), closest=closest)

    def explain(self, file: str, progress: Progress = lambda *_: None) -> "Explanation":
        from nbwatch.workspace.insights import explain

        return explain(self.model(progress, few_files=True), self.read_text(file))

    def evaluate(
        self, progress: Progress = lambda *_: None, *, compare: bool = False
    ) -> "Assessment":
        from nbwatch.workspace.insights import evaluate

        return evaluate(self.model(progress, few_files=True), progress, compare=compare)

    def evaluation_page(self, assessment: "Assessment") -> str:
        from nbwatch.workspace.insights import evaluation_page

        return evaluation_page(self.store, self.model(few_files=True), assessment)

    def find(self, names: Sequence[str], *, with_copies: bool = False) -> list[Document]:
        """By the path of a file or folder, from here or from ROOT, or by the name on arrival."""
        return review.find(self.store, names, with_copies=with_copies)

    def has_arrived(self, name: str) -> bool:
        """Whether a filed document arrived with this name."""
        return bool(self.store.ledger.latest_named(name))

    def latest(self, count: int) -> list[Document]:
        return review.latest(self.store, count)

    def tidied(self) -> list[Document]:
        return self.store.ledger.documents_in(State.TIDIED)[::-1]

    def unsure(self) -> list[Document]:
        return self.store.in_unsure()

    def export(self) -> Iterator["Row"]:
        from nbwatch.workspace.export import rows

        return rows(self.store)

    def twin_of(self, label: str) -> str:
        """The label that exists and is probably meant by a new one, or ""."""
        label = as_label(label)
        return review.twin_of(self.store, label) or review.completed(self.store, label)

    def weak_guesses(self, documents: Sequence[Document]) -> list[Entry]:
        return review.weak_guesses(self.store, documents)

    def files_in(self, folder: str) -> list[str]:
        """Those at any depth, less the litter, by their paths below the folder."""
        scanner = Scanner(os.path.realpath(folder), litter_filter(self.settings.ignore), True)
        with Paths() as paths:
            return [found.path for found in scanner.scan(paths) if found.signature or found.error]

    # Doing.

    def undo(self, documents: Sequence[Document]) -> list[Outcome]:
        return review.undo(self.store, documents)

    def confirm(self, documents: Sequence[Document], label: str = "") -> list[review.Confirmed]:
        if label := as_label(label):
            review.check_label(self.settings, label)
        placements = {}
        if self.settings.destination and (
            moving := [d for d in documents if review.must_move(d, label)]
        ):
            from nbwatch.workspace.sorting import placements_of

            placements = placements_of(self.store, self.pools, moving, label)
        return review.confirm(self.store, documents, label, placements)

    def retry(
        self,
        progress: Progress = lambda *_: None,
        *,
        everything: bool = False,
        dry_run: bool = False,
    ) -> list[Outcome]:
        """Those in unsure/ and, with `everything`, all that nobody has confirmed."""
        from nbwatch.filing.retry import unconfirmed
        from nbwatch.workspace.sorting import retry

        model = self.model(progress)
        documents = unconfirmed(self.store) if everything else self.unsure()
        return retry(self.store, model, documents, dry_run=dry_run)

    def save(self, path: str, text: str) -> None:
        """In the workspace, through no link that somebody else has planted."""
        with Paths() as paths:

            def safely(path: str, flags: int) -> int:
                descriptor = paths.open(path, flags & ~os.O_TRUNC, 0o666, follow=True)
                os.ftruncate(descriptor, 0)
                return descriptor

            is_inside = is_within(path := os.path.abspath(path), self.settings.root)
            with open(path, "w", encoding="utf-8", opener=safely if is_inside else None) as file:
                file.write(text)

    def dismiss_mounts(self) -> list[str]:
        """Stop waiting for the mounts that are gone, and return them."""
        return self.store.mounts.forget_unmounted()

    def dismiss_lost_ledger(self) -> None:
        self.store.ledger.set_fact(GUESSES_UNKNOWN, "")
