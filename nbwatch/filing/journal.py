"""Carrying out actions: commit to them, move the files, record the outcome.

Every step can be repeated, and recovery after a crash runs the same steps. A batch shares its
syncs. Everything that moves a file, in the daemon or in a command, goes through here.

Each mount has a journal, so that one that stalls holds up only its own files. Lessons have another.
"""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache

from nbwatch.filing import actions as written
from nbwatch.filing import output
from nbwatch.filing.actions import Action, FileArrival, PutBack, Refile, Teach, Withdraw
from nbwatch.filing.bookkeeping import Outcome, had_its_row, write_up
from nbwatch.filing.duplicates import Duplicates
from nbwatch.filing.names import BAD_NAME, Names, portable
from nbwatch.filing.recovery import resumed
from nbwatch.filing.transfer import Source, place, remove_source
from nbwatch.fs.access import close_up, guards_lost, make_folder
from nbwatch.fs.identity import ChangedError, digest
from nbwatch.fs.links import mount_behind
from nbwatch.fs.mounts import is_local, is_within
from nbwatch.fs.paths import Paths
from nbwatch.placing.layout import split
from nbwatch.store.records import MOVES
from nbwatch.store.store import Store

LESSONS = "teaching"

_MAX_RENAMINGS = 20


def by_journal(actions: Sequence[Action]) -> dict[str, list[Action]]:
    """Each is named by a mount point: the target's, unless only the source is on a share."""

    @cache
    def name(source: str, target: str) -> str:
        here, there = mount_behind(source), mount_behind(target)
        return here if is_local(there) and not is_local(here) else there

    groups: dict[str, list[Action]] = {}
    for action in actions:
        source, target = action.transfer.source, action.transfer.target or action.transfer.source
        folders = source.rpartition("/")[0], target.rpartition("/")[0]
        groups.setdefault(name(*folders), []).append(action)
    return groups


def unfinished(store: Store) -> list[Action]:
    with store.ledger.reading():
        texts = [store.ledger.journal(name) for name in store.ledger.journal_names()]
    return [action for text in texts for action in written.decode(store.settings, text)]


def abandoned(store: Store) -> frozenset[str]:
    """The journals that hold actions, and that nobody is at work on."""
    names = store.ledger.journal_names()
    return frozenset(name for name in names if not store.folder.is_locked(_lock_of(name)))


def carry_out(store: Store, name: str, actions: Sequence[Action] = ()) -> list[Outcome]:
    with open_journal(store, name) as journal:
        return journal.carry_out(actions)


def carry_out_all(store: Store, actions: Sequence[Action]) -> list[Outcome]:
    """Each in its own journal, after whatever an earlier process left half done."""
    for name in abandoned(store):
        with suppress(OSError):  # it holds up only its own files, and its own mount's
            carry_out(store, name)
    groups = by_journal(actions).items()
    return [outcome for name, group in groups for outcome in carry_out(store, name, group)]


def rehearse(store: Store, actions: Sequence[Action]) -> list[Action]:
    """For a dry run."""
    with store.paths() as paths:
        return Journal(store, "", paths).aim(actions)


@contextmanager
def open_journal(store: Store, name: str) -> Iterator["Journal"]:
    """Shut others out of it, and first finish whatever one of them left half done."""
    with store.folder.lock(_lock_of(name)), store.paths() as paths:
        journal = Journal(store, name, paths)
        journal.recover()
        yield journal


def _lock_of(name: str) -> str:
    return f"journal-{digest(os.fsencode(name))[:8]}"


def _as_closed_as(action: Action) -> Sequence[str]:
    """A lesson must be under its label, however open that is. Its own mode guards it."""
    return () if isinstance(action, Teach) else action.transfer.like


class Journal:
    def __init__(self, store: Store, name: str, paths: Paths) -> None:
        self.paths = paths
        self._store, self._settings, self._ledger = store, store.settings, store.ledger
        self._name = name

    def recover(self) -> None:
        if text := self._ledger.journal(self._name):
            outcomes = resumed(self._settings, self.paths, written.decode(self._settings, text))
            self._commit(outcomes)
            self._finish(outcomes)

    def carry_out(self, actions: Sequence[Action]) -> list[Outcome]:
        """Each target is a wish: a clash gets a numbered name. Rows are queued, not written."""
        if not actions:
            return []
        if any(action.entry.has_row for action in actions):
            output.check_writable(self.paths, self._settings.output)
        last_entry = self._ledger.last_entry_id()
        outcomes = list(map(self._checked, self.aim(actions)))
        with self._ledger.writing_durably():
            self._commit(new := self._admitted(outcomes, last_entry))
        if new:
            self._finish(new)
        return outcomes

    def aim(self, actions: Sequence[Action]) -> list[Action]:
        """Returns them with the targets that they would get now. It changes nothing."""
        names, inode = Names(self.paths), self.paths.inode(self._settings.inbox)
        duplicates, aimed = Duplicates(self._store, self.paths, actions), []
        for action in actions:
            aimed.append(self._aimed(duplicates.marked(action), names, inode))
            duplicates.note(aimed[-1])
        return aimed

    def _checked(self, action: Action) -> Outcome:
        """Recovery takes a source that has gone for moved, so none may be committed to."""
        try:
            if self.paths.signature(action.transfer.source) != action.transfer.signature:
                raise ChangedError
            return Outcome(action if isinstance(action, FileArrival) else self._guarded(action))
        except OSError as error:
            return Outcome(action, error)

    def _guarded(self, action: Action) -> Action:
        """A file that leaves a closed folder for a more open one is closed itself, beforehand."""
        paths, transfer = self.paths, action.transfer
        if isinstance(action, Refile | PutBack) and not transfer.merge:
            tree, _ = split(self._settings, transfer.source)
            # Like the inbox, unsure/ is only a stop on the way, and may well be more closed.
            stop = tree if tree in (self._settings.inbox, self._settings.unsure) else "/"
            lost = guards_lost(paths, *map(os.path.dirname, transfer[:2]))
            behind = [f for f in lost if f not in transfer.like and not is_within(stop, f)]
            transfer = transfer._replace(behind=behind)
        if transfer.behind and not transfer.keep_source:
            close_up(paths, transfer.source, transfer.behind)
            signature = paths.signature(transfer.source)
            if not (signature and signature[:3] == transfer.signature[:3]):
                raise ChangedError
            transfer = transfer._replace(signature=signature)
        return action._replace(transfer=transfer)

    def _admitted(self, outcomes: list[Outcome], checked_at: int) -> list[Outcome]:
        """Those whose file has not had its row, nor been moved by another journal since then."""
        others = unfinished(self._store)
        moved = {entry.file for entry in self._ledger.entries_after(checked_at, MOVES)}
        busy = {action.transfer.source for action in others}
        coming_back = {action.transfer.target for action in others if isinstance(action, PutBack)}
        # A document may have been confirmed while a retry was deciding on it.
        entries = (outcome.action.entry for outcome in outcomes)
        confirmed = self._ledger.taught_among(e.document for e in entries if e.event == "retried")
        any_left, admitted = self._ledger.has_left_behind(), []
        for outcome in (outcome for outcome in outcomes if not outcome.error):
            entry, source = outcome.action.entry, outcome.action.transfer.source
            if source in busy:
                outcome.error = OSError(errno.EBUSY, "an earlier move of it is unfinished", source)
            elif source in coming_back or entry.file in moved or entry.document in confirmed:
                outcome.error = ChangedError()
            elif not (any_left and had_its_row(self._ledger, outcome.action)):
                admitted.append(outcome)
        return admitted

    def _finish(self, outcomes: list[Outcome]) -> None:
        self._place_all(outcomes)
        done = [outcome for outcome in outcomes if outcome.placed]
        if len(done) < len(outcomes):
            self._commit(done)
        moves = [outcome.action.transfer for outcome in done if outcome.action.transfer.target]
        for folder in {move.target.rpartition("/")[0] for move in moves}:
            self.paths.sync_folder(folder)
        for outcome in done:
            if outcome.source is Source.STAYS and not outcome.action.transfer.keep_source:
                outcome.source = remove_source(self.paths, outcome.action.transfer)
                self._check_withdrawn(outcome)
        done = [outcome for outcome in done if outcome.placed]
        for folder in {move.source.rpartition("/")[0] for move in moves if not move.keep_source}:
            self.paths.sync_folder(folder)
        folders = {move.target.rpartition("/")[0] for move in moves}
        inodes = {folder: self.paths.inode(folder) for folder in folders}
        with self._ledger.writing():
            write_up(self._settings, self._ledger, done, inodes)
            self._ledger.set_journal(self._name, None)

    def _check_withdrawn(self, outcome: Outcome) -> None:
        """A lesson whose old copy could not be removed stays due."""
        source, _, signature, *_ = outcome.action.transfer
        stays = isinstance(outcome.action, Teach | Withdraw) and outcome.source is Source.STAYS
        if stays and self.paths.signature(source) == signature:
            outcome.placed = False
            outcome.error = OSError(errno.EACCES, "it cannot be removed", source)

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
            names = Names(self.paths)
            if not (todo := [outcome for outcome in todo if self._aim_again(outcome, names)]):
                return
            self._commit([outcome for outcome in outcomes if outcome.placed] + todo)

    def _place(self, outcome: Outcome, folders: set[str]) -> None:
        paths, transfer = self.paths, outcome.action.transfer
        if transfer.target and not transfer.merge:
            if (folder := transfer.target.rpartition("/")[0]) not in folders:
                self._prepare(folder, transfer.like)
                folders.add(folder)
            outcome.arrived, is_copy = place(paths, transfer)
            outcome.source = Source.STAYS if is_copy else Source.GONE
        elif paths.signature(transfer.source) != transfer.signature:
            raise ChangedError
        elif transfer.merge:
            if not paths.holds(transfer.target, transfer.digest):
                raise ChangedError
            outcome.arrived = paths.signature(transfer.target)

    def _prepare(self, folder: str, like: Sequence[str]) -> None:
        """Make the folder, unless a link would take it into the inbox or the training tree."""
        existing = self.paths.nearest_folder(folder)
        real = self.paths.folder(existing).real_path
        for watched in (self._settings.inbox, self._settings.train):
            if is_within(real, watched) and not is_within(folder, watched):
                raise OSError(errno.ELOOP, f"a link leads from here into {watched}", folder)
        self.paths.remember_mount(existing)
        make_folder(self.paths, folder, like)

    def _aimed(self, action: Action, names: Names, inbox_inode: str) -> Action:
        if isinstance(action, (FileArrival, PutBack)):
            action = action._replace(inbox_inode=inbox_inode)
        transfer = action.transfer
        if not transfer.target or isinstance(action, Withdraw):
            return action
        if transfer.merge:
            with suppress(OSError):
                if self.paths.holds(transfer.target, transfer.digest):
                    return self._with_target(action, transfer.target, merge=True)
        return self._with_target(action, names.free(transfer.target, _as_closed_as(action)))

    def _aim_again(self, outcome: Outcome, names: Names) -> bool:
        """Choose another name if the target turned out to be taken, or cannot spell this one."""
        wanted = outcome.action.transfer.target
        if outcome.error is None or not wanted or outcome.action.transfer.merge:
            return False
        if outcome.error.errno in BAD_NAME and portable(self.paths, wanted) != wanted:
            wanted = portable(self.paths, wanted)
        elif outcome.error.errno != errno.EEXIST:
            return False
        outcome.action = self._with_target(
            outcome.action, names.free(wanted, _as_closed_as(outcome.action))
        )
        return True

    def _with_target(self, action: Action, target: str, *, merge: bool = False) -> Action:
        entry, transfer = action.entry, action.transfer
        if (transfer.target, transfer.merge) != (target, merge):
            transfer = transfer._replace(target=target, merge=merge)
        entry = entry._replace(destination=self._settings.place(target))
        return action._replace(entry=entry, transfer=transfer)

    def _commit(self, outcomes: list[Outcome]) -> None:
        text = written.encode(self._settings, (o.action for o in outcomes)) if outcomes else None
        with self._ledger.writing_durably():
            self._ledger.set_journal(self._name, text)
