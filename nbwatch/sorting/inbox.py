"""Takes a file from the inbox only when it is complete, and only if it has not had its row."""

import os
import time
from collections.abc import Iterable
from math import inf
from operator import attrgetter

from nbwatch.errors import describe
from nbwatch.reading.files import ChangedError, Reading
from nbwatch.reading.identity import Signature, inode_of
from nbwatch.service.linux import has_writer
from nbwatch.service.logs import Log
from nbwatch.settings.schema import Settings
from nbwatch.store.ledger import Ledger, LeftBehind
from nbwatch.watching.scan import Found, compare
from nbwatch.watching.settling import (
    BEING_WRITTEN,
    CUT_SHORT,
    EMPTY,
    READY,
    SETTLING,
    SPECIAL,
    Arrival,
    Settling,
)
from nbwatch.watching.tree import Tree, outermost

_RECHECK_SECONDS = 0.25


class Inbox:
    def __init__(self, settings: Settings, ledger: Ledger, tree: Tree, log: Log) -> None:
        self.tree = tree
        self.settling = Settling(settings.settle_seconds)
        self.has_scanned = False
        self.errors: set[str] = set()
        self._settings = settings
        self._ledger = ledger
        self._log = log

    def look(self, now: float) -> None:
        """Follow up the tree's hints."""
        if not (hints := self.tree.take()):
            return
        any_left = self._ledger.has_left_behind()
        for scope in outermost(hints):
            # Each file that is filed echoes back as an event, of which nothing need come.
            is_echo = not (hints[scope] or any_left or scope in self.settling.arrivals)
            if not (scope and is_echo) or os.path.lexists(f"{self._settings.inbox}/{scope}"):
                self._look_at(scope, hints, any_left, now)
        self.has_scanned |= "" in hints

    def take_complete(self, now: float, limit: int) -> list[str]:
        """Each file that is returned must later be passed to `done` or `postpone`."""
        complete = []
        for file in self.settling.take_due(now, limit):
            try:
                if self._is_complete(file, now):
                    self.settling.arrivals[file].why = READY
                    complete.append(file)
            except OSError as error:
                self.postpone(file, error)
        return complete

    def accepts(self, file: str, reading: Reading, now: float) -> bool:
        """Whether the reading is of the file that settled, and of one that has stopped coming."""
        arrival = self.settling.arrivals[file]
        if reading.signature != arrival.signature or arrival.why != READY:
            self.postpone(file, ChangedError())
            return False
        if reading.analysis.may_be_cut_short:
            quiet = max(now - arrival.quiet_since, time.time() - reading.signature.ctime_ns / 1e9)
            if (wait := self._settings.grace_seconds - quiet) > 0:
                self.settling.schedule(file, now + wait, CUT_SHORT)
                return False
        return True

    def had_its_row(self, file: str, reading: Reading) -> bool:
        """Whether this is a file left in the inbox, of which no more than the times changed."""
        left = self._ledger.left_behind(file)
        if left is None:
            return False
        if left.digest == reading.digest:
            self._ledger.leave([left._replace(signature=str(reading.signature))])
        else:
            self._ledger.forget_left([file])
        return left.digest == reading.digest

    def done(self, file: str) -> None:
        self.errors.discard(file)
        if self.settling.arrivals.pop(file).why != READY:  # another file has taken its name
            self.tree.hint(file)

    def start_again(self, file: str) -> None:
        self.settling.schedule(file, time.monotonic(), SETTLING)

    def postpone(self, file: str, error: OSError) -> None:
        now, arrival = time.monotonic(), self.settling.arrivals[file]
        if isinstance(error, ChangedError):
            arrival.written = True
            self.start_again(file)
            return
        problem = describe(error)
        if next(self.tree.folder.scan(file), None) is None:
            self._drop(file, even_if_taken=True)
            return
        if file not in self.errors:
            self._log.warning("will_retry", file=file, problem=problem)
        self.errors.add(file)
        self.settling.back_off(file, now, problem)

    def _look_at(self, scope: str, hints: dict[str, bool], any_left: bool, now: float) -> None:
        seen: set[str] = set()
        gone = []
        records: Iterable[LeftBehind] = self._ledger.left_under(scope) if any_left else ()
        for found, left in compare(self.tree.scan(scope), records, attrgetter("file")):
            if found is None:
                assert left
                gone.append(left)
                continue
            seen.add(found.path)
            if not (left and left.signature == str(found.signature)):
                self._note(found, hints.get(found.path), now)
        if gone:
            # Another folder that is wholly empty is a mount point, and the files may come back.
            inode = inode_of(self._settings.inbox)
            self._ledger.forget_left(f.file for f in gone if seen or f.inbox_inode == inode)
        if scope not in seen:
            if hints[scope]:
                self.tree.recheck_if_folder(scope)
            for file in [scope] if scope else list(self.settling.arrivals.keys() - seen):
                self._drop(file)

    def _note(self, found: Found, appeared: bool | None, now: float) -> None:
        """`appeared` is None for a file that no event named."""
        arrival = self.settling.observe(found.path, found.signature, now)
        arrival.written |= appeared is False
        if arrival.due == inf or arrival.why != SETTLING:
            return
        if found.signature is None or (appeared and self._looks_whole(arrival, found.signature)):
            self.settling.schedule(found.path, now, SETTLING)

    def _looks_whole(self, arrival: Arrival, signature: Signature) -> bool:
        age = time.time() - signature.mtime_ns / 1e9
        return not arrival.written and age >= self._settings.settle_seconds

    def _is_complete(self, file: str, now: float) -> bool:
        arrival = self.settling.arrivals[file]
        fresh = arrival.quiet_since == now and arrival.signature  # it was seen in this very step
        found = Found(file, arrival.signature) if fresh else next(self.tree.scan(file), None)
        if found is None or found.path != file:
            self._drop(file, even_if_taken=True)
            self.tree.hint(file)
            return False
        if found.error:
            raise found.error
        self.settling.observe(file, found.signature, now)
        if not found.signature or not found.signature.size:
            self.settling.back_off(file, now, EMPTY if found.signature else SPECIAL)
            return False
        quiet = self.settling.is_quiet(arrival, now)
        writer = (
            has_writer(f"{self._settings.inbox}/{file}") if quiet or not arrival.written else None
        )
        if quiet and writer:
            wait = max(_RECHECK_SECONDS, self._settings.settle_seconds / 5)
            self.settling.schedule(file, now + wait, BEING_WRITTEN)
        elif quiet or writer is False:
            return True
        else:
            self.settling.schedule(
                file, arrival.quiet_since + self._settings.settle_seconds, SETTLING
            )
        return False

    def _drop(self, file: str, *, even_if_taken: bool = False) -> None:
        arrival = self.settling.arrivals.get(file)
        if arrival and (even_if_taken or arrival.due != inf):
            del self.settling.arrivals[file]
            self.errors.discard(file)
