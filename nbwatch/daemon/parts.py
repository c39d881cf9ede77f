"""The daemon's wiring: which parts there are, and who wakes whom."""

from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from nbwatch.daemon.loop import Loop, Step
from nbwatch.reading.files import Job
from nbwatch.reading.reader import Lanes, Reader
from nbwatch.service.logs import Log
from nbwatch.settings.schema import Settings
from nbwatch.sorting.corrections import Corrections
from nbwatch.sorting.hook import Hook
from nbwatch.sorting.inbox import Inbox
from nbwatch.sorting.journal import Journal
from nbwatch.sorting.judge import Judge
from nbwatch.sorting.output import format_confidence
from nbwatch.sorting.sorter import Sorter
from nbwatch.sorting.transfer import make_folder
from nbwatch.store.examples import ExampleStore
from nbwatch.store.ledger import Entry, Ledger
from nbwatch.store.sums import Sums
from nbwatch.training.setup import open_cluster, open_trainer
from nbwatch.training.trainer import NO_EXAMPLES
from nbwatch.watching.folders import inbox_folder, linked_folder
from nbwatch.watching.tree import Tree
from nbwatch.watching.watcher import Watcher

if TYPE_CHECKING:
    from nbwatch.service.metrics import Metrics


class Parts:
    """Everything opened here is closed by `stack`. Each loop has its own connections."""

    def __init__(self, settings: Settings, log: Log, stack: ExitStack) -> None:
        self.settings = settings
        self.log = log
        self.training, self.sorting, self.correcting, self.hooking = (
            Loop(name, log) for name in ("training", "sorting", "correcting", "on_result")
        )
        self.training.followers.append(self.sorting)
        self.metrics = self._open_metrics(stack)
        self.hook = Hook(settings, log)
        self.cluster = stack.enter_context(open_cluster(settings, log))
        lanes = Lanes(niceness=10, low_memory=settings.low_memory, warm=not settings.low_memory)
        self.trainer = stack.enter_context(
            open_trainer(
                settings, stack.enter_context(lanes), self.cluster, log, self.training.wake
            )
        )
        self.reader = Reader(
            stack.enter_context(Lanes(niceness=5, low_memory=settings.low_memory)),
            Job.of(settings)._replace(follow_links=False),
            self.sorting.wake,
        )
        self.sorter = self._open_sorter(stack)
        self.corrections = self._open_corrections(stack)
        self.trees = {"train": self.trainer.tree, "inbox": self.sorter.inbox.tree}
        self.trees |= zip(("sorted", "unsure"), self.corrections.trees, strict=True)
        self.watcher = Watcher(list(self.trees.values()), settings.rescan_seconds, log)
        # For what gives no event: tesseract being installed and, among the examples, `confirm`.
        tick = 1 if settings.files_among_examples else 3
        self.steps: dict[Loop, Step] = {
            self.training: lambda: min(self.trainer.step(), tick),
            self.sorting: self.sorter.step,
            self.correcting: self.corrections.step,
            self.hooking: self.hook.step,
        }

    @property
    def is_ready(self) -> bool:
        return self.trainer.is_ready and self.sorter.inbox.has_scanned

    def _open_metrics(self, stack: ExitStack) -> "Metrics | None":
        if not self.settings.metrics_port:
            return None
        from nbwatch.service.metrics import Metrics

        return stack.enter_context(closing(Metrics(self.settings.metrics_port)))

    def _open_sorter(self, stack: ExitStack) -> Sorter:
        settings = self.settings
        ledger = stack.enter_context(Ledger(settings.ledger_file))
        store = stack.enter_context(ExampleStore(settings.model_file))
        tree = Tree(inbox_folder(settings), self.sorting.wake, settings.rescan_seconds)
        return Sorter(
            Inbox(settings, ledger, tree, self.log),
            self.reader,
            Judge(settings, Sums(store, low_memory=settings.low_memory)),
            Journal(settings, ledger, "filing", self._on_row),
            ledger,
            self.trainer,
            self.metrics.latency.observe if self.metrics else lambda _: None,
        )

    def _open_corrections(self, stack: ExitStack) -> Corrections:
        settings, trainer = self.settings, self.trainer
        trees = []
        for root in (settings.sorted, settings.unsure):
            if settings.action != "none" and root != settings.train:
                try:
                    make_folder(root)
                except OSError as error:  # deliveries try again, and say why they fail
                    self.log.warning("folder_not_made", folder=root, problem=error.strerror)
            folder = linked_folder(settings, root)
            trees.append(Tree(folder, self.correcting.wake, settings.rescan_seconds))
        return Corrections(
            settings,
            stack.enter_context(Ledger(settings.ledger_file)),
            trees,
            self.log,
            # One lesson in an unmounted tree would make it look like a tree of one example.
            can_teach=lambda: trainer.hold != NO_EXAMPLES if trainer.has_scanned else None,
            on_taught=trainer.tree.hint,
        )

    def _on_row(self, entry: Entry) -> None:
        if entry.event not in ("sorted", "retried"):
            return
        if entry.status == "unreadable":
            self.log.warning(
                "unreadable", file=entry.file, to=entry.destination, reason=entry.reason
            )
        else:
            confidence = float(format_confidence(entry.confidence))
            self.log.info(
                entry.status,
                file=entry.file,
                label=entry.label,
                confidence=confidence,
                to=entry.destination,
            )
        if self.metrics:
            self.metrics.rows.labels(entry.status).inc()
        if self.hook.add(entry):
            self.hooking.wake()
