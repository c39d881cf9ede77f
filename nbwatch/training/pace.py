"""Tells single edits of the training tree from a bulk change. The time is passed in."""

from collections import OrderedDict
from collections.abc import Iterable

_MAX_QUIET_SECONDS = 2
_FEWEST, _MOST = 10, 300


class Pace:
    """A change is bulk once a tenth of the tree, within limits, changes in one quiet period."""

    def __init__(self, settle_seconds: float) -> None:
        self.quiet_seconds = min(settle_seconds, _MAX_QUIET_SECONDS)
        self.calm_at = 0.0  # a quiet period after the latest change
        self._recent: dict[str, float] = {}

    def is_bulk(self, changes: Iterable[tuple[str, float]], now: float, tree_size: int) -> bool:
        """Notes paths with the time of their change, and says whether they are part of one."""
        start = now - self.quiet_seconds
        recent = OrderedDict(item for item in self._recent.items() if item[1] >= start)
        count = len(recent)
        fresh = False
        for path, when in changes:
            count, fresh = count + (path not in recent), True
            if when >= start:
                self.calm_at = max(self.calm_at, when + self.quiet_seconds)
                recent.pop(path, None)
                recent[path] = when
                if len(recent) > _MOST:
                    recent.popitem(last=False)
        self._recent = recent
        return fresh and count >= min(max(tree_size // 10, _FEWEST), _MOST)
