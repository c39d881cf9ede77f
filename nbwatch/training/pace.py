"""Tells single edits of the training tree from a bulk change. The time is passed in."""

from collections.abc import Iterable
from math import inf

_MAX_QUIET_SECONDS = 2
_FEWEST, _MOST = 10, 300


class Pace:
    """A change is bulk once a tenth of the tree, within limits, changes in one quiet period."""

    def __init__(self, settle_seconds: float) -> None:
        self.quiet_seconds = min(settle_seconds, _MAX_QUIET_SECONDS)
        self.calm_at = -inf
        self._recent: dict[str, float] = {}

    def note(self, changes: Iterable[tuple[str, float]], now: float, tree_size: int) -> bool:
        """Takes paths with the time of their change. True if they are part of a bulk change."""
        start = now - self.quiet_seconds
        recent = {path: when for path, when in self._recent.items() if when >= start}
        count = len(recent)
        for path, when in changes:
            count += path not in recent
            if when >= start:
                recent[path] = when
        latest = sorted(recent, key=recent.__getitem__)[-_MOST:]
        self._recent = {path: recent[path] for path in latest}
        bulk = count >= min(max(tree_size // 10, _FEWEST), _MOST)
        if bulk:
            self.wait_for_quiet()
        return bulk

    def wait_for_quiet(self) -> None:
        last_change = max(self._recent.values(), default=-inf)
        self.calm_at = max(self.calm_at, last_change + self.quiet_seconds)
