"""Applies plans and readings to the store. It is the model's only writer.

One path serves start-up, events and scans: compare, list the changes, read, store.
"""

import os
from collections.abc import Iterable

from nbwatch.errors import describe
from nbwatch.reading import ocr
from nbwatch.reading.files import ChangedError, Failure
from nbwatch.reading.identity import signature_of
from nbwatch.reading.reader import Reader, Result
from nbwatch.service.logs import Log
from nbwatch.service.mounts import is_within
from nbwatch.settings.schema import Settings
from nbwatch.store.examples import Content, ExampleStore, Stored
from nbwatch.store.sums import Sums
from nbwatch.training.plan import Plan
from nbwatch.watching.settling import backoff_seconds
from nbwatch.watching.tree import Tree

_STORE_AT_ONCE = 2048
_FOLD_WHEN_IDLE = 512
_FOLD_WHEN_BUSY = 16_384
_FOLD_WHEN_SHORT_OF_MEMORY = 2048
_PROMPT_RETRIES = 3


class Learner:
    def __init__(
        self, settings: Settings, store: ExampleStore, tree: Tree, reader: Reader, log: Log
    ) -> None:
        self.files_read = 0
        self.errors: dict[str, str] = {}
        self.unread: set[str] = set()
        self._settings = settings
        self._store = store
        self._tree = tree
        self._reader = reader
        self._log = log
        self._attempts: dict[str, int] = {}
        self._had_ocr = False
        if store.adopt(reader.job.recipe.pipeline):
            log.info("rebuilding", reason="the language or the text pipeline has changed")
        self.size = store.count()

    def apply(self, changes: Plan, scopes: Iterable[str]) -> None:
        for path in set(self.errors).difference(changes.read, changes.errors):
            if any(not scope or is_within(path, scope) for scope in scopes):
                self._forgive(path)
        for path, problem in changes.errors.items():
            self._try_again(path, problem)
        if changes.remove or changes.relabel:
            with self._store.writing():
                self._store.remove(stored.path for stored in changes.remove)
                self._store.put(changes.relabel)
            self.size = self._store.count()
            removed = max(0, len(changes.remove) - len(changes.relabel))
            self._log.info("examples_changed", removed=removed, moved=len(changes.relabel))
        new = [path for path in changes.read if path not in self.unread]
        self.unread.update(new)
        self._reader.add(new)

    def store_readings(self) -> list[Stored]:
        """Returns those that count."""
        files, contents = [], []
        results = self._reader.take(_STORE_AT_ONCE)
        self.unread.difference_update(result.path for result in results)
        if results and not self.unread:
            self.unread = set()  # a set never shrinks
        self.files_read += len(results)
        for result in map(self._still_true, results):
            path = result.path
            if isinstance(result, Failure):
                self._handle_failure(path, result.error)
                continue
            self._forgive(path)
            label, analysis = self._settings.label_of(path), result.analysis
            files.append(Stored(path, label, str(result.signature), result.digest))
            contents.append(
                Content(result.digest, analysis.problem, analysis.lacked_ocr, analysis.document)
            )
            if analysis.problem:
                self._log.warning("example_unreadable", file=path, reason=analysis.problem)
        if files:
            self._store.put(files, contents)
            self.size = self._store.count()
        return [file for file, content in zip(files, contents, strict=True) if not content.problem]

    def fold_if_due(self) -> None:
        """A fold rewrites every page, and holds all the changes in memory."""
        most = _FOLD_WHEN_SHORT_OF_MEMORY if self._settings.low_memory else _FOLD_WHEN_BUSY
        if self._store.unfolded() >= (most if self.unread else _FOLD_WHEN_IDLE):
            Sums(self._store, low_memory=True).fold()

    def notice_ocr(self) -> None:
        """Once tesseract has been installed, read again the examples that needed it."""
        if not (paths := self._store.lacking_ocr()):
            self._had_ocr = False
            return
        has_ocr = ocr.installed_languages().issuperset(self._settings.tesseract_languages)
        if has_ocr and not self._had_ocr:
            with self._store.writing():
                self._store.remove(paths)
                Sums(self._store, low_memory=True).fold()
            self.size = self._store.count()
            self._tree.hint()
        self._had_ocr = has_ocr

    def _handle_failure(self, path: str, error: OSError) -> None:
        attempts = self._attempts.get(path, 0)
        if not os.path.lexists(f"{self._settings.train}/{path}"):
            self._forgive(path)
            self._tree.hint(path)
        elif isinstance(error, ChangedError) and attempts < _PROMPT_RETRIES:
            self._attempts[path] = attempts + 1
            self._tree.hint(path)
        elif isinstance(error, ChangedError):  # it keeps changing, and must not hold others up
            self._tree.hint_later(path, backoff_seconds(0))
        else:
            self._try_again(path, describe(error))

    def _try_again(self, path: str, problem: str) -> None:
        """What cannot be read just now keeps its counts."""
        if self.errors.get(path) != problem:
            self._log.warning("example_not_read", file=path, problem=problem)
        self.errors[path] = problem
        self._attempts[path] = attempts = self._attempts.get(path, -1) + 1
        self._tree.hint_later(path, backoff_seconds(attempts))

    def _forgive(self, path: str) -> None:
        self.errors.pop(path, None)
        self._attempts.pop(path, None)

    def _still_true(self, result: Result) -> Result:
        """Events for a file are dropped while it is being read, so look once more."""
        if isinstance(result, Failure):
            return result
        try:
            signature = signature_of(f"{self._settings.train}/{result.path}", follow_links=True)
        except OSError as error:
            return Failure(result.path, error)
        return result if signature == result.signature else Failure(result.path, ChangedError())
