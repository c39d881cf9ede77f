"""Decides when to learn, and says whether the model is fit to file against.

`step` does whatever is due and never waits, so the daemon and the commands can both drive it.
"""

import time
from collections.abc import Callable
from itertools import chain
from math import inf

from nbwatch.reading.reader import Reader
from nbwatch.service.logs import Log
from nbwatch.settings.schema import Settings
from nbwatch.sorting.lessons import Guesses
from nbwatch.store.examples import ExampleStore, Stored
from nbwatch.training.calibrator import Calibrator
from nbwatch.training.learner import Learner
from nbwatch.training.pace import Pace
from nbwatch.training.plan import Plan, plan
from nbwatch.watching.tree import Tree, outermost

LEARNING = "learning the training tree"
NO_EXAMPLES = "the training tree is missing or has no examples"
TOO_FEW_LABELS = "fewer than two labels have examples"

_OCR_CHECK_SECONDS = 3
_ABSENT_CHECK_SECONDS = 3
_PROGRESS_SECONDS = 5
_REMOVAL_QUIET_SECONDS = 0.15
_MAX_REMOVAL_DELAY_SECONDS = 5


class Trainer:
    def __init__(
        self,
        settings: Settings,
        store: ExampleStore,
        tree: Tree,
        reader: Reader,
        log: Log,
        wake: Callable[[], None],
        guesses: Guesses,
    ) -> None:
        self.hold = LEARNING  # why arrivals must wait; empty when they need not
        self.is_ready = False
        self.tree = tree
        self.learner = Learner(settings, store, tree, reader, log)
        self.calibrator = Calibrator(settings, store, wake)
        self._settings = settings
        self._store = store
        self.reader = reader
        self._log = log
        self._guesses = guesses
        self._pace = Pace(settings.settle_seconds)
        self._is_absent = self._lacked_labels = self._has_nothing_to_do = False
        self._in_bulk = True
        self._ready_at = self._bulk_revision = inf
        self._caught_up_with = -inf
        self._put_off: dict[str, bool] = {}
        self._put_off_since = inf
        self._next_ocr_check = 0.0
        self._next_progress = time.monotonic() + _PROGRESS_SECONDS

    @property
    def is_behind(self) -> bool:
        """Whether an edit has been announced that is about to count, but does not yet."""
        return self._caught_up_with < self.tree.last_event

    @property
    def has_scanned(self) -> bool:
        return self._ready_at != inf

    @property
    def is_idle(self) -> bool:
        return not self.tree.has_hints and self._has_nothing_to_do

    def step(self) -> float:
        """Returns the seconds until it wants to be called again, unless it is woken first."""
        announced, self._has_nothing_to_do = self.tree.last_event, False
        for path in self._guesses.newly_taught():
            self.tree.hint(path)
        try:
            if hints := self.tree.take():
                self._reconcile(hints)
            learned = self.learner.store_readings()
        except OSError:
            self.tree.hint()  # what was taken but not stored is found again
            raise
        now = time.monotonic()
        self._report(learned, now)
        if not self.reader.is_prompt:
            self._caught_up_with = announced
        if now >= self._next_ocr_check and not self.learner.unread:
            self._next_ocr_check = now + _OCR_CHECK_SECONDS
            self.learner.notice_ocr()
        self.learner.fold_if_due()
        pause = self._update_hold(now)
        busy = self.learner.unread or self._put_off or self.hold == LEARNING
        self._has_nothing_to_do = not busy and self.calibrator.is_fresh
        return 0 if self.reader.has_results else min(pause, self.tree.pause())

    def _reconcile(self, hints: dict[str, bool]) -> None:
        for path in filter(hints.get, hints):
            self.tree.recheck_if_folder(path)
        scopes = [""] if self._is_absent else outermost(hints | self._put_off)
        self._put_off = {}
        scans = ((scope, self.tree.scan(scope)) for scope in scopes)
        changes = plan(scans, self._store, self._settings, self._guesses)
        now = time.monotonic()
        if absent := self._leaves_no_examples(changes):
            self._is_absent = True
            self._set_hold(NO_EXAMPLES)
            self.tree.hint_later("", _ABSENT_CHECK_SECONDS)
        self._ready_at = min(self._ready_at, now + self._pace.quiet_seconds)
        if absent:
            return
        self._in_bulk |= self._is_absent
        self._is_absent = False
        self._note_pace(changes, now)
        if self._should_put_off(changes, now):
            self._put_off = dict.fromkeys(scopes, False)
            self.tree.hint_later(scopes[0], _REMOVAL_QUIET_SECONDS)
        else:
            self._put_off_since = inf
            self.learner.apply(changes, scopes)

    def _leaves_no_examples(self, changes: Plan) -> bool:
        if "" in changes.errors:
            return True
        if changes.read or changes.relabel or self.learner.unread:
            return False
        return self.learner.size == len(changes.remove)

    def _note_pace(self, changes: Plan, now: float) -> None:
        offset, learner = now - time.time(), self.learner
        moved = ((stored.path, now) for stored in (*changes.remove, *changes.relabel))
        written = (
            (path, min(now, changed_at + offset))
            for path, changed_at in zip(changes.read, changes.changed_at, strict=True)
            if path not in learner.unread and path not in learner.errors
        )
        bulk = self._pace.note(chain(moved, written), now, learner.size)
        if self._lacked_labels and changes.new:
            self._pace.wait_for_quiet()
        if bulk:
            self._in_bulk, self._bulk_revision = True, inf
            self._set_hold(self.hold or LEARNING)

    def _should_put_off(self, changes: Plan, now: float) -> bool:
        """A tree that is being emptied will soon look absent, and should then keep its counts."""
        self._put_off_since = min(self._put_off_since, now)
        return (
            len(changes.remove) > 1
            and not (changes.read or changes.relabel)
            and now - self.tree.last_event < _REMOVAL_QUIET_SECONDS
            and now - self._put_off_since < _MAX_REMOVAL_DELAY_SECONDS
        )

    def _update_hold(self, now: float) -> float:
        if not self.has_scanned:
            return inf
        pause = inf
        reading = self._in_bulk and bool(self.learner.unread or self._put_off)
        if reading or now < self._pace.calm_at:
            self._bulk_revision = inf
        elif self._in_bulk:  # later single edits must not keep putting off the end of a hold
            self._bulk_revision = min(self._bulk_revision, self._store.revision())
        if not reading:
            pause = self.calibrator.step(now, urgent=self._in_bulk and now >= self._pace.calm_at)
        fitted = self.calibrator.is_fresh or self.calibrator.fitted >= self._bulk_revision
        whole = not reading and fitted
        if self._is_absent or (not reading and not self._store.has_two_labels()):
            self._in_bulk = self._lacked_labels = True
            self._bulk_revision = inf
            self._set_hold(NO_EXAMPLES if self._is_absent else TOO_FEW_LABELS)
        elif self._in_bulk and whole and now >= self._pace.calm_at:
            self._in_bulk = self._lacked_labels = False
            self._bulk_revision = inf
            self._set_hold("")
        elif self._in_bulk:
            self._set_hold(LEARNING)
        self.is_ready |= whole and (self.hold != LEARNING or now >= self._ready_at)
        timers = (self._pace.calm_at, self._ready_at)
        return min([pause, *(timer - now for timer in timers if timer > now)])

    def _set_hold(self, hold: str) -> None:
        if hold == self.hold:
            return
        self.hold = hold
        if hold in (NO_EXAMPLES, TOO_FEW_LABELS):
            self._log.warning("sorting_paused", reason=hold, train=self._settings.train)
        elif hold:
            self._log.info("sorting_paused", reason=hold)
        else:
            self._log.info("model_ready", examples=self.learner.size)
            for paths in self._store.conflicts() if self.learner.files_read else ():
                self._log.warning("same_content_under_two_labels", files=", ".join(paths))

    def _report(self, learned: list[Stored], now: float) -> None:
        if not self._in_bulk:
            self._next_progress = now + _PROGRESS_SECONDS
            for stored in learned:
                self._log.info("learned", file=stored.path, label=stored.label)
                if len(labels := self._store.labels_of([stored.digest])[stored.digest]) > 1:
                    both = ", ".join(sorted(labels))
                    self._log.warning(
                        "same_content_under_two_labels", files=stored.path, labels=both
                    )
        elif learned and now >= self._next_progress:
            self._next_progress = now + _PROGRESS_SECONDS
            self._log.info("learning", read=self.learner.files_read, left=len(self.learner.unread))
