"""Learns from filed documents that people move to another label.

The move is put on record first and the lesson taught second; a lesson that is owed stays owed.
"""

import time
from collections.abc import Callable, Sequence
from math import inf

from nbwatch.errors import describe
from nbwatch.reading.identity import signature_of
from nbwatch.service.locks import locked
from nbwatch.service.logs import Log
from nbwatch.settings.schema import Settings
from nbwatch.sorting.lessons import Teacher
from nbwatch.sorting.output import timestamp
from nbwatch.sorting.tidying import Tidying
from nbwatch.sorting.tracking import Move, Tracker
from nbwatch.store.ledger import Entry, Filed, Ledger
from nbwatch.watching.tree import Tree, outermost

_TIDIED = "tidied, so not learned"
_NO_TREE = "corrections wait for the training tree"

_QUIET_SECONDS = 0.25
_START_SECONDS = 0.1
_MAX_DELAY_SECONDS = 10
_RETRY_SECONDS = 3


class Corrections:
    def __init__(
        self,
        settings: Settings,
        ledger: Ledger,
        trees: Sequence[Tree],
        log: Log,
        can_teach: Callable[[], bool | None],
        on_taught: Callable[[], None],
    ) -> None:
        """`can_teach` gives None until the training tree has been looked at."""
        self.is_idle = False
        self.problem = ""
        self.trees = trees
        self._settings = settings
        self._ledger = ledger
        self._log = log
        self._can_teach = can_teach
        self._on_taught = on_taught
        self._teacher = Teacher(settings, ledger)
        self._waiting_since = inf
        self._next_lessons = inf
        self._tracker = Tracker(settings, ledger)
        self._tidying = Tidying(settings)

    def step(self) -> float:
        """Returns the seconds until it wants to be called again, unless it is woken first."""
        if self._can_teach() is None:
            return _START_SECONDS
        now = time.monotonic()
        if min(tree.pause() for tree in self.trees) <= 0:
            # Let a run of moves end first, to see whether it is tidying.
            self._waiting_since = min(self._waiting_since, now)
            quiet_at = max(tree.last_event for tree in self.trees) + _QUIET_SECONDS
            if (wait := min(quiet_at, self._waiting_since + _MAX_DELAY_SECONDS) - now) > 0:
                return wait
            self._waiting_since = inf
            try:
                self._follow([(t, scope) for t in self.trees for scope in outermost(t.take())])
            except OSError:
                for tree in self.trees:
                    tree.hint()
                raise
            self._next_lessons = now
        if now >= self._next_lessons:
            self._teach_what_is_owed(now)
        return min(self._next_lessons - now, *(tree.pause() for tree in self.trees))

    def _follow(self, scopes: list[tuple[Tree, str]]) -> None:
        survey = self._tracker.survey(scopes)
        everything = [(tree, "") for tree in self.trees]
        if len(survey.lost) > len(survey.strangers) and scopes != everything:
            # A move between disks is a copy and, maybe much later, a deletion.
            survey = self._tracker.survey(everything)
        self._ledger.refresh(survey.touched)
        if survey.lost or survey.strangers:
            with locked(self._settings.lock_file("teaching")):
                self._ledger.mark_missing(survey.lost)
                moves = list(self._tracker.recognise(survey))
                self._record(moves)
            if moves and self._settings.files_among_examples:
                self._on_taught()

    def _record(self, moves: list[Move]) -> None:
        relabelled = [move for move in moves if move.old.label != move.new.label]
        corrected = self._tidying.corrections_among(relabelled)
        documents = [new for old, new in moves if old.label == new.label]
        entries = []
        for _, new in relabelled:
            owed = new.id in corrected and new.label != new.taught
            tidied = new.id not in corrected and new.label not in ("", new.taught)
            documents.append(new._replace(owed=owed, tidied=tidied))
            if tidied:
                entry = Entry(timestamp(), "moved", new.file, new.label)
                entries.append(entry._replace(destination=new.place, reason=_TIDIED))
        with self._ledger.writing():
            self._ledger.file(documents)
            self._ledger.record(entries)
        if entries:
            self._log.info("tidied", files=len(entries), note="not learned until confirmed")

    def _teach_what_is_owed(self, now: float) -> None:
        problem = ""
        if self._ledger.owed() or self._ledger.intents("teaching"):
            problem = self._teach_all() if self._can_teach() else _NO_TREE
        if problem and problem != self.problem:
            self._log.warning("will_retry", problem=problem)
        self.problem, self.is_idle = problem, True
        self._next_lessons = now + _RETRY_SECONDS if problem else inf

    def _teach_all(self) -> str:
        problem = ""
        with self._teacher.journal.turn():
            for document in self._ledger.owed():
                try:
                    self._teach(document)
                except OSError as error:
                    problem = f"cannot learn from {document.place}: {describe(error)}"
        self._on_taught()
        return problem

    def _teach(self, document: Filed) -> None:
        signature = signature_of(self._settings.path(document.place))
        if signature is None or not signature.same_bytes(document.signature):
            return  # it has been moved or edited again, and is followed there first
        document = document._replace(signature=signature)
        if document.label:
            entry = self._teacher.teach(document, "corrected")
        else:
            entry = self._teacher.withdraw(document)
        self._log.info(
            entry.event, file=document.place, label=entry.label, example=entry.destination
        )
