"""The examples that are closest to a document, as far as they show its owner's habits."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from nbwatch.dates.record import Dates


class Relative(NamedTuple):
    """One example. Its path starts at the training tree."""

    path: str
    similarity: float
    dates: Dates
    mtime_day: date
    digest: str

    def days(self, today: date) -> list[date]:
        """The readings of its date: none, one, or two."""
        return list(map(date.fromisoformat, self.dates.possible_days(str(today))))


Kin = Sequence[Relative]
"""The closest first."""

_CLOSE_SHARE = 0.8


def closest(kin: Kin) -> Kin:
    """Those that are nearly as similar as the best, and so likely of the same sender and kind."""
    return [each for each in kin if each.similarity >= _CLOSE_SHARE * kin[0].similarity]
