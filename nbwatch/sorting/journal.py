"""Delivery: commit the intent, move, append, mark done.

Every step can be repeated, and recovery after a crash runs the same steps. A batch shares its
syncs. Everything that moves a file, in the daemon or in a command, goes through here.
"""

import errno
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

from nbwatch.reading.files import ChangedError
from nbwatch.reading.identity import Signature, holds, inode_of, signature_of
from nbwatch.service.locks import locked
from nbwatch.service.mounts import is_within
from nbwatch.settings.schema import Settings
from nbwatch.sorting import output
from nbwatch.sorting.bookkeeping import Intent, write_up
from nbwatch.sorting.names import Names, portable
from nbwatch.sorting.transfer import (
    Transfer,
    make_folder,
    place,
    remove_source,
    sync_folder,
    was_placed,
)
from nbwatch.store.ledger import Entry, Ledger

# A stalled training tree must not hold up filing, so each has its own journal and lock.
Lane = Literal["filing", "teaching"]

_BAD_NAME = (errno.EINVAL, errno.EILSEQ, errno.ENOENT)
_MAX_RENAMINGS = 20


@dataclass
class Outcome:
    intent: Intent
    error: OSError | None = None
    placed: bool = False
    arrived: Signature | None = None
    copied: bool = True  # so the source may still be there


class Journal:
    def __init__(
        self,
        settings: Settings,
        ledger: Ledger,
        lane: Lane,
        on_done: Callable[[Entry], object] = lambda _: None,
    ) -> None:
        self._settings = settings
        self._ledger = ledger
        self._lane = lane
        self._on_done = on_done

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Shut other processes out, and first finish whatever one of them left half done."""
        with locked(self._settings.lock_file(self._lane)):
            if stored := self._ledger.intents(self._lane):
                self._carry_out([self._resumed(self._decode(row)) for row in stored], resuming=True)
            yield

    def deliver(self, intents: Sequence[Intent]) -> list[Outcome]:
        """Call during a `turn`. Each target is a wish: a clash gets a numbered name."""
        if any(intent.has_row for intent in intents):
            output.check_writable(self._settings.output)
        names, inode = Names(), inode_of(self._settings.inbox)
        outcomes = [Outcome(self._aimed(i._replace(inbox_inode=inode), names)) for i in intents]
        if outcomes:
            self._commit(outcomes)
            self._carry_out(outcomes, resuming=False)
        return outcomes

    def _resumed(self, intent: Intent) -> Outcome:
        """How far an intent got. If that cannot be told just now, the error keeps the journal."""
        placed = was_placed(intent.transfer) if intent.transfer.target else True
        if placed is None:
            # It was moved, and someone has moved it on, unless this is not the same inbox.
            inbox = self._settings.inbox
            placed = intent.entry.event != "sorted" or intent.inbox_inode == inode_of(inbox)
            if not placed and not os.listdir(inbox):
                raise OSError(errno.ENODEV, "it is not the inbox that was being sorted", inbox)
        arrived = signature_of(intent.transfer.target) if placed else None
        return Outcome(intent, placed=placed, arrived=arrived)

    def _carry_out(self, outcomes: list[Outcome], *, resuming: bool) -> None:
        self._place_all(outcomes)
        done = [outcome for outcome in outcomes if outcome.placed]
        if len(done) < len(outcomes):
            self._commit(done)
        moves = [outcome.intent.transfer for outcome in done if outcome.intent.transfer.target]
        for folder in {move.target.rpartition("/")[0] for move in moves}:
            sync_folder(folder)
        copies = (outcome.intent.transfer for outcome in done if outcome.copied)
        remaining = {move.source for move in copies if move.keep_source or not remove_source(move)}
        for folder in {move.source.rpartition("/")[0] for move in moves if not move.keep_source}:
            sync_folder(folder)

        rows = [output.format_row(o.intent.entry) for o in done if o.intent.has_row]
        output.append(self._settings.output, rows, resuming=resuming)
        with self._ledger.writing():
            placed = [(outcome.intent, outcome.arrived) for outcome in done]
            write_up(self._settings, self._ledger, placed, remaining)
            self._ledger.clear_intents(self._lane)
        for outcome in done:
            self._on_done(outcome.intent.entry)

    def _place_all(self, outcomes: list[Outcome]) -> None:
        folders: set[str] = set()
        todo = [outcome for outcome in outcomes if not outcome.placed]
        for _ in range(_MAX_RENAMINGS):
            for outcome in todo:
                try:
                    self._place(outcome, folders)
                    outcome.placed, outcome.error = True, None
                except OSError as error:
                    outcome.error = error
            names = Names()
            if not (todo := [outcome for outcome in todo if self._aim_again(outcome, names)]):
                return
            self._commit([outcome for outcome in outcomes if outcome.placed] + todo)

    def _place(self, outcome: Outcome, folders: set[str]) -> None:
        transfer = outcome.intent.transfer
        if not transfer.target:
            if signature_of(transfer.source) != transfer.signature:
                raise ChangedError
        elif outcome.intent.may_merge and holds(transfer.target, transfer.digest):
            outcome.arrived = signature_of(transfer.target)
        else:
            if (folder := transfer.target.rpartition("/")[0]) not in folders:
                self._refuse_loop(folder)
                make_folder(folder)
                folders.add(folder)
            outcome.arrived, outcome.copied = place(transfer)

    def _aim_again(self, outcome: Outcome, names: Names) -> bool:
        """Choose another name if the target turned out to be taken, or cannot spell this one."""
        if outcome.error is None:
            return False
        wanted = outcome.intent.transfer.target
        if outcome.error.errno in _BAD_NAME and wanted and portable(wanted) != wanted:
            wanted = portable(wanted)
        elif outcome.error.errno != errno.EEXIST:
            return False
        outcome.intent = self._with_target(outcome.intent, names.free(wanted))
        return True

    def _aimed(self, intent: Intent, names: Names) -> Intent:
        wanted = intent.transfer.target
        with suppress(OSError):
            if not wanted or (intent.may_merge and holds(wanted, intent.transfer.digest)):
                return self._with_target(intent, wanted)
        return self._with_target(intent._replace(may_merge=False), names.free(wanted))

    def _with_target(self, intent: Intent, target: str) -> Intent:
        entry = intent.entry._replace(destination=self._settings.place(target))
        return Intent(entry, intent.transfer._replace(target=target), *intent[2:])

    def _refuse_loop(self, folder: str) -> None:
        real = os.path.realpath(folder)
        for watched in (self._settings.inbox, self._settings.train):
            if is_within(real, watched) and not is_within(folder, watched):
                raise OSError(errno.ELOOP, f"a link leads from here into {watched}", folder)

    def _commit(self, outcomes: list[Outcome]) -> None:
        self._ledger.commit_intents(self._lane, [self._encode(o.intent) for o in outcomes])

    def _encode(self, intent: Intent) -> list[object]:
        """Part of the ledger's format: new fields of an intent go last, and have a default."""
        source, _, *rest = intent.transfer
        return [intent.entry, [self._settings.place(source), *rest], *intent[2:]]

    def _decode(self, row: list[Any]) -> Intent:
        entry = Entry(*row[0])
        source, signature, *rest = row[1]
        target = entry.destination and self._settings.path(entry.destination)
        transfer = Transfer(self._settings.path(source), target, Signature(*signature), *rest)
        return Intent(entry, transfer, *row[2:])


def places_in_transit(ledger: Ledger) -> set[str]:
    """Where files are being filed right now, and are not yet on record."""
    return {Entry(*row[0]).destination for row in ledger.intents("filing")}
