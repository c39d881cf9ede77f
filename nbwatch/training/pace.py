"""Tells single edits of the training tree from a bulk change. The time is passed in."""

from collections import OrderedDict
from collections.abc import Iterable
from math import inf

_MAX_QUIET_SECONDS = 2
_FEWEST, _MOST = 10, 300


class Pace:
    """A change is bulk once a tenth of the tree, within limits, changes in one quiet period."""

    def __init__(self, settle_seconds: float) -> None:
        self.quiet_seconds = min(settle_seconds, _MAX_QUIET_SECONDS)
        self.calm_at = self._last_change = -inf
        self._recent: dict[str, float] = {}

    def note(self, changes: Iterable[tuple[str, float]], now: float, tree_size: int) -> bool:
        """Takes paths with the time of their change. True if they are part of a bulk change."""
        start = now - self.quiet_seconds
        recent = OrderedDict(item for item in self._recent.items() if item[1] >= start)
        count = len(recent)
        fresh = False
        for path, when in changes:
            count, fresh = count + (path not in recent), True
            if when >= start:
                self._last_change = max(self._last_change, when)
                recent.pop(path, None)
                recent[path] = when
                if len(recent) > _MOST:
                    recent.popitem(last=False)
        self._recent = recent
        bulk = fresh and count >= min(max(tree_size // 10, _FEWEST), _MOST)
        if bulk:
            self.wait_for_quiet()
        return bulk

    def wait_for_quiet(self) -> None:
        self.calm_at = self._last_change + self.quiet_seconds
