"""Tells corrections from tidying: a folder that is moved whole, or files moved by the dozen."""

import os
from collections import Counter
from collections.abc import Sequence

from nbwatch.settings.schema import Settings
from nbwatch.sorting.tracking import Move
from nbwatch.store.ledger import Filed

_TIDY_FILES = 24  # this many moves, each hard on the last, are tidying
_TIDY_GAP_NS = 10**9


class Tidying:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._streak: list[int] = []  # the times of the latest run of moves

    def corrections_among(self, moves: Sequence[Move]) -> set[int | None]:
        """The ids of the documents that were moved one by one. A move sets a file's ctime."""
        routes = Counter((self._folder(old), self._folder(new)) for old, new in moves)
        by_hand = [
            new
            for old, new in moves
            if not self._went_with_folder(old, new, routes[self._folder(old), self._folder(new)])
        ]
        streaks: list[list[int]] = []
        for when in sorted([*self._streak, *(new.signature.ctime_ns for new in by_hand)]):
            if not streaks or when - streaks[-1][-1] > _TIDY_GAP_NS:
                streaks.append([])
            streaks[-1].append(when)
        self._streak = streaks[-1][-_TIDY_FILES:] if streaks else []
        in_bulk = {when for streak in streaks if len(streak) >= _TIDY_FILES for when in streak}
        return {new.id for new in by_hand if new.signature.ctime_ns not in in_bulk}

    def _went_with_folder(self, old: Filed, new: Filed, on_same_route: int) -> bool:
        if not old.label:  # taking a dropped folder out of unsure/ is a decision
            return False
        if old.signature.inode == new.signature.inode:
            return old.folder_inode == new.folder_inode
        # It was copied, as between disks. So was its folder, if that is gone too.
        names = {os.path.basename(self._folder(document)) for document in (old, new)}
        return (len(names) == 1 or on_same_route > 1) and not os.path.isdir(self._folder(old))

    def _folder(self, document: Filed) -> str:
        return os.path.dirname(self._settings.path(document.place))
