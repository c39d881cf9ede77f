"""Settles whether `03/04/2025` is in March or in April, where the document itself does not."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date

from nbwatch.dates.folders import date_folders
from nbwatch.dates.record import Dates, Order
from nbwatch.placing.file_names import months_in
from nbwatch.placing.kin import Kin, Relative, closest

_MIN_SIMILARITY = 0.4  # a stranger's habits say nothing
_AGREEMENT = 0.8
_SAVED_WITHIN_DAYS = 7
_RHYTHM = 3
_ORDERS: tuple[Order, Order] = ("dmy", "mdy")


def settle(dates: Dates, today: date, *orders: Order) -> date | None:
    """`orders` are tried in turn. With none that says anything, there is no date."""
    days = dates.possible_days(str(today))
    if len(days) == 2 and (order := next(filter(None, orders), None)):
        days = (days[_ORDERS.index(order)],)
    return date.fromisoformat(days[0]) if len(days) == 1 else None


def order_of(kin: Kin, today: date) -> Order:
    """The one that the closest examples follow."""
    near = [each for each in closest(kin) if each.similarity >= _MIN_SIMILARITY]
    shown = agreed(Counter(_order_of(each, today) for each in near).items())
    return shown or _by_rhythm([days for each in near if len(days := each.days(today)) == 2])


def settled(kin: Kin, today: date, order: Order) -> Kin:
    """The same examples, each with one day: in its own order, or else in that one."""

    def with_one_day(example: Relative) -> Relative:
        day = settle(example.dates, today, _order_of(example, today), order)
        return example._replace(dates=Dates(((str(day),),))) if day else example

    return list(map(with_one_day, kin))


def _by_rhythm(readings: Sequence[list[date]]) -> Order:
    """A sender writes on the same day of many months, rather than on many days of one."""
    months = [len({days[n].month for days in readings}) for n in range(2)]
    return _ORDERS[months.index(max(months))] if max(months) >= _RHYTHM * min(months) > 0 else ""


def agreed(votes: Iterable[tuple[Order, int]]) -> Order:
    counts = {order: count for order, count in votes if order}
    best = max(counts, key=counts.__getitem__, default=None)
    return best if best and counts[best] >= _AGREEMENT * sum(counts.values()) else ""


def _order_of(example: Relative, today: date) -> Order:
    """By its own text, else by the dates in its path, else by when it was saved."""
    if len(days := example.days(today)) < 2:
        return example.dates.order
    folders = (dates[0].period for dates in date_folders((*example.path.split("/")[:-1],)) if dates)
    periods = [period for period in (*folders, *months_in(example.path)) if period.month]
    in_path = [any(period.holds(day) for period in periods) for day in days]
    was_saved = [0 <= (example.mtime_day - day).days <= _SAVED_WITHIN_DAYS for day in days]
    for fits in (in_path, was_saved):
        if fits.count(True) == 1:
            return _ORDERS[fits.index(True)]
    return ""
