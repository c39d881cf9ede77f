"""After a crash: how far each action of a journal got. People may have moved its files since."""

import errno
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from nbwatch.filing.actions import Action, FileArrival
from nbwatch.filing.bookkeeping import Outcome
from nbwatch.filing.names import BAD_NAME
from nbwatch.filing.transfer import Transfer
from nbwatch.fs.paths import GONE, Paths
from nbwatch.settings.schema import Settings

_OF_ONE_PATH = (*BAD_NAME, errno.EACCES, errno.EPERM, errno.ELOOP, errno.ENAMETOOLONG)


def resumed(settings: Settings, paths: Paths, actions: Sequence[Action]) -> list[Outcome]:
    """It clears away half-done work. If it cannot tell just now, its error keeps the journal."""
    return list(map(_Recovery(settings, paths).outcome, actions))


class _Recovery:
    def __init__(self, settings: Settings, paths: Paths) -> None:
        self._inbox, self._paths = settings.inbox, paths

    def outcome(self, action: Action) -> Outcome:
        paths, transfer = self._paths, action.transfer
        if not transfer.target:
            return Outcome(action, placed=True)
        is_in_place = paths.signature(transfer.source) == transfer.signature
        source = None if is_in_place else self._renamed(action)
        if source and paths.signature(source) == transfer.signature:  # only its folder was renamed
            transfer, is_in_place = transfer._replace(source=source), True
        try:
            self._clear_up(action.transfer)
            if is_in_place:
                placed = paths.holds(transfer.target, transfer.digest)
            else:
                placed = bool(paths.signature(transfer.target)) or self._was_moved_on(action)
        except OSError as error:
            if not (is_in_place and error.errno in _OF_ONE_PATH):
                raise
            placed = False  # the move meets the same error, which then holds up this file alone
        if not placed:
            return Outcome(action)
        arrived = paths.signature(transfer.target)
        return Outcome(action._replace(transfer=transfer), placed=True, arrived=arrived)

    def _clear_up(self, transfer: Transfer) -> None:
        with suppress(*GONE):
            self._paths.unlink(transfer.hidden(transfer.target, "copy"))
        at_target = self._paths.signature(transfer.target)
        if at_target and at_target.size == 0 < transfer.signature.size:  # our placeholder
            self._paths.unlink(transfer.target)

    def _was_moved_on(self, action: Action) -> bool:
        """Of a file that is not at its target: whether it has been there."""
        paths, transfer = self._paths, action.transfer
        at_source = paths.signature(transfer.source)
        was_changed = at_source and at_source.inode == transfer.signature.inode
        if transfer.keep_source or was_changed or self._renamed(action):
            return False
        if isinstance(action, FileArrival) and action.inbox_inode != paths.inode(self._inbox):
            with paths.entries(self._inbox) as entries:
                if not any(entries):  # it may be a bare mount point
                    raise OSError(errno.ENODEV, "it is not the inbox that was sorted", self._inbox)
        return True

    def _renamed(self, action: Action) -> str | None:
        """Where else in the inbox an arrival is, that was to be moved."""
        if not isinstance(action, FileArrival) or action.transfer.keep_source:
            return None
        return self._in_inbox.get(action.transfer.signature[:3])

    @cached_property
    def _in_inbox(self) -> dict[tuple[int, ...], str]:
        """Each file by its size, mtime and inode."""
        with suppress(*GONE):
            return {signature[:3]: path for path, signature in self._paths.files_below(self._inbox)}
        return {}
