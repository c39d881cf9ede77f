"""Which spelling of a date some examples agree on, and by how much it trails their own dates."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from nbwatch.dates.spelling import Period, spell

_TAX_YEAR = -12
_SHIFTS = (0, _TAX_YEAR, *sorted(set(range(-24, 13)) - {0, _TAX_YEAR}, key=abs))
# Any other shift must win by this much, since a December bill is often filed under January.
_ODD_SHIFT_EXAMPLES, _ODD_SHIFT_SHARE = 1.5, 0.4


class Habit(NamedTuple):
    spelling: str
    months_later: int = 0  # -12 for tax years

    def spelled(self, day: date) -> str:
        return spell(self.spelling, day, self.months_later)


class Witness(NamedTuple):
    """An example: each way to read its name or folders, and the days on which it may be dated."""

    readings: Sequence[tuple[str, Period]]
    days: Sequence[date]
    weight: float


def elect(witnesses: Sequence[Witness], likely_shift: int = 0) -> Habit:
    """A tie goes to the reading that comes first. One that fits an example's date counts more."""
    votes: dict[str, float] = defaultdict(float)
    for readings, days, weight in witnesses:
        fitting = {s for s, period in readings if period.day and any(map(period.holds, days))}
        for spelling in dict.fromkeys(spelling for spelling, _ in readings):
            votes[spelling] += weight * (1.01 if spelling in fitting else 1)
    spelling = max(votes, key=votes.__getitem__)
    return Habit(spelling, _shift(spelling, witnesses, likely_shift))


def _shift(spelling: str, witnesses: Iterable[Witness], likely: int) -> int:
    dated = [
        (period, days, weight)
        for readings, days, weight in witnesses
        if days and (period := dict(readings).get(spelling)) and any(period) and not period.day
    ]
    total = sum(weight for *_, weight in dated)
    handicap = total and min(_ODD_SHIFT_EXAMPLES * total / len(dated), _ODD_SHIFT_SHARE * total)

    def support(shift: int) -> float:
        fits = (w for period, days, w in dated if any(period.holds(day, shift) for day in days))
        return round(sum(fits) - (0 if shift in (0, _TAX_YEAR, likely) else handicap), 9)

    usual = max((likely, 0), key=support) if dated else 0
    return usual if support(usual) >= total - handicap else max(_SHIFTS, key=support)
