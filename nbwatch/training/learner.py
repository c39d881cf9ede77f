"""The stored model's only writer: it compares, applies plans, and stores what has been read.

Each method blocks, and they are called one at a time.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from nbwatch.errors import describe
from nbwatch.fs.identity import ChangedError
from nbwatch.fs.mounts import is_within
from nbwatch.fs.paths import Paths
from nbwatch.model.classifier import calibrate
from nbwatch.placing.layout import label_below
from nbwatch.reading import passwords
from nbwatch.reading.analysis import Recipe
from nbwatch.reading.files import Failure, Reading
from nbwatch.reading.scans import tesseract
from nbwatch.reading.scans.cache import OcrCache
from nbwatch.service.logs import Log
from nbwatch.store.counts import StoredCounts
from nbwatch.store.examples import Content, Stored
from nbwatch.store.store import Store
from nbwatch.tracking.guesses import Guesses
from nbwatch.training.pause import ModelState
from nbwatch.training.plan import Plan, plan
from nbwatch.watching.settling import backoff_seconds
from nbwatch.watching.tree import Tree

_FOLD_WHEN_IDLE = 512
_FOLD_WHEN_BUSY = 16_384
_FOLD_WHEN_SHORT_OF_MEMORY = 2048
_PROMPT_RETRIES = 3


class Step(NamedTuple):
    """What one step has left to do, and how the model stands after it."""

    state: ModelState
    to_read: list[str]
    look_again: dict[str, float]  # paths, each after so many seconds


class Learner:
    def __init__(self, store: Store, guesses: Guesses, log: Log) -> None:
        self.files_read = 0
        self.passwords = ""
        self.errors: dict[str, str] = {}  # an example that cannot be read keeps its counts
        self.unread: set[str] = set()
        self._store, self._settings, self._examples = store, store.settings, store.examples
        self.guesses = guesses
        self._log = log
        self._attempts: dict[str, int] = {}
        self._ocr_data = frozenset[str]()
        if self._examples.adopt(Recipe.of(store.settings).pipeline):
            log.info("rebuilding", reason="the language or the text pipeline has changed")
        self.size = self._examples.count()
        cache = OcrCache(store.folder, store.settings.tesseract_languages)
        cache.prune(lambda digest: bool(self._examples.paths_of(digest)))

    def compare(self, tree: Tree, scopes: list[str]) -> Plan:
        with self._store.paths() as paths:
            changes = plan(self._store, paths, {scope: tree.scan(paths, scope) for scope in scopes})
            new = [*changes.read, *(stored.path for stored in changes.relabel)]
            changes.leave_out(self._store, self.guesses.under(paths, scopes, new, changes.moved))
        return changes

    def leaves_no_examples(self, changes: Plan) -> bool:
        if "" in changes.errors and not changes.is_stalled:
            return True
        if changes.read or changes.relabel or self.unread:
            return False
        return self.size == len(changes.remove)

    def apply(self, changes: Plan) -> Step:
        if changes.remove or changes.relabel:
            self._change((stored.path for stored in changes.remove), changes.relabel)
            removed = max(0, len(changes.remove) - len(changes.relabel))
            self._log.info("examples_changed", removed=removed, moved=len(changes.relabel))
        self._fold_if_due(is_busy=bool(self.unread or changes.read))
        state = self._state()
        for path in set(self.errors).difference(changes.read, changes.errors):
            if any(not scope or is_within(path, scope) for scope in changes.scopes):
                self._forgive(path)
        look_again = {path: self._try_again(path, why) for path, why in changes.errors.items()}
        to_read = [path for path in changes.read if path not in self.unread]
        self.unread.update(to_read)
        return Step(state._replace(unread=len(self.unread)), to_read, look_again)

    def store(self, results: Sequence[Reading | Failure], log_each: bool) -> Step:
        with self._store.paths() as paths:
            in_transit = self.guesses.in_transit()
            results = [self._still_true(paths, result, in_transit) for result in results]
            readings = [result for result in results if isinstance(result, Reading)]
            guesses = self.guesses.among(paths, readings)
            examples = [reading for reading in readings if reading.path not in guesses]
            files = [self._as_stored(reading) for reading in examples]
            self._change(guesses, files, map(_as_content, examples))
            self._fold_if_due(is_busy=len(self.unread) > len(results))
            state = self._state()
            failures = (result for result in results if isinstance(result, Failure))
            look_again = {path: self._after_failure(paths, path, error) for path, error in failures}
        for reading in readings:
            self._forgive(reading.path)
        self._log_stored(examples, guesses, log_each)
        self.files_read += len(results)
        self.unread.difference_update(result.path for result in results)
        if not self.unread:
            self.unread = set()  # a set never shrinks
            for group in [] if log_each else self._examples.conflicts():
                self._log.warning("same_content_under_two_labels", files=", ".join(group))
        return Step(state._replace(unread=len(self.unread)), [], look_again)

    def forget_outdated(self) -> list[str]:
        """Returns the examples to read again, now that tesseract or the passwords have changed."""
        self.passwords = passwords.version(self._settings.password_file)
        paths = self._examples.tried_with_other_passwords(self.passwords)
        if lacking := self._examples.lacking_ocr():
            with suppress(OSError):
                before, self._ocr_data = self._ocr_data, tesseract.installed_languages()
                if before != self._ocr_data >= set(self._settings.tesseract_languages):
                    paths += lacking
        if not paths:
            return []
        with self._examples.writing():
            self._examples.remove(paths)
            StoredCounts(self._examples, low_memory=True).fold()
        self.size = self._examples.count()
        return paths

    def _change(
        self, gone: Iterable[str], files: Iterable[Stored], contents: Iterable[Content] = ()
    ) -> None:
        with self._examples.writing():
            revision = self._examples.revision()
            self._examples.remove(gone)
            self._examples.put(files, contents)
            growth = self._examples.growth_since(revision)
        self.size += growth

    def _state(self) -> ModelState:
        with self._examples.reading():
            has_two_labels, revision = self._examples.has_two_labels(), self._examples.revision()
            lacks_ocr = bool(self._examples.lacking_ocr(1))
        return ModelState(has_two_labels=has_two_labels, revision=revision, lacks_ocr=lacks_ocr)

    def _fold_if_due(self, *, is_busy: bool) -> None:
        """A fold rewrites every page, and holds all the changes in memory."""
        most = _FOLD_WHEN_SHORT_OF_MEMORY if self._settings.low_memory else _FOLD_WHEN_BUSY
        if self._examples.unfolded() >= (most if is_busy else _FOLD_WHEN_IDLE):
            StoredCounts(self._examples, low_memory=True).fold()

    def _as_stored(self, reading: Reading) -> Stored:
        label = label_below(self._settings, reading.path)
        return Stored(reading.path, label, str(reading.signature), reading.digest)

    def _still_true(
        self, paths: Paths, result: Reading | Failure, in_transit: set[tuple[str, int]]
    ) -> Reading | Failure:
        """Events for a file are dropped while it is being read, so look once more."""
        if isinstance(result, Failure):
            return result
        if (result.digest, result.signature.mtime_ns) in in_transit:
            return Failure(result.path, ChangedError())
        try:
            signature = paths.signature(f"{self._settings.train}/{result.path}", follow=True)
        except OSError as error:
            return Failure(result.path, error)
        return result if signature == result.signature else Failure(result.path, ChangedError())

    def _after_failure(self, paths: Paths, path: str, error: OSError) -> float:
        """Returns the seconds until it should be looked at again."""
        with suppress(OSError):
            if not paths.exists(f"{self._settings.train}/{path}"):
                self._forgive(path)
                return 0
        if not isinstance(error, ChangedError):
            return self._try_again(path, describe(error))
        # One that keeps changing must not hold the others up.
        self._attempts[path] = attempts = self._attempts.get(path, 0) + 1
        return 0 if attempts <= _PROMPT_RETRIES else backoff_seconds(0)

    def _try_again(self, path: str, problem: str) -> float:
        if self.errors.get(path) != problem:
            self._log.warning("example_not_read", file=path, problem=problem)
        self.errors[path] = problem
        self._attempts[path] = attempts = self._attempts.get(path, -1) + 1
        return backoff_seconds(attempts)

    def _forgive(self, path: str) -> None:
        self.errors.pop(path, None)
        self._attempts.pop(path, None)

    def _log_stored(self, examples: list[Reading], guesses: set[str], log_each: bool) -> None:
        for path in guesses:
            self._log.info("not_learned", file=path, reason="it is a guess, until it is confirmed")
        for reading in examples:
            if problem := reading.analysis.gap:
                self._log.warning("example_unreadable", file=reading.path, reason=problem)
            elif log_each:
                self._log.info("learned", file=reading.path, label=self._as_stored(reading).label)
                if len(labels := self._examples.labels_of([reading.digest])[reading.digest]) > 1:
                    both = ", ".join(sorted(labels))
                    self._log.warning(
                        "same_content_under_two_labels", files=reading.path, labels=both
                    )


def refit(store: Store) -> int:
    """Store a calibration of the counts as they are now, and return their revision.

    It reads from a snapshot, so it may run beside a `Learner`.
    """
    with StoredCounts(store.examples, low_memory=store.settings.low_memory).current() as counts:
        calibration = calibrate(counts, store.examples) if len(counts.labels) > 1 else {}
        revision = store.examples.revision()
    store.examples.set_fact("calibration", (revision, calibration))
    return revision


def _as_content(reading: Reading) -> Content:
    analysis = reading.analysis
    document = b"" if analysis.gap else analysis.document
    lacked_ocr, version = analysis.lacked_ocr, analysis.text.passwords
    return Content(reading.digest, analysis.gap, lacked_ocr, version, str(analysis.dates), document)
