"""The date folders that a label's examples lie in, in their place and spelling."""

from datetime import date
from itertools import islice, product

from nbwatch.dates.folders import date_folders
from nbwatch.dates.spelling import Period, Spelled, literal
from nbwatch.placing.file_names import months_in
from nbwatch.placing.kin import Kin
from nbwatch.placing.votes import Habit, Witness, elect

_MAX_READINGS = 200
_MIN_WEIGHT = 0.01


def folder_habit(label: str, kin: Kin, today: date) -> Habit:
    """It spells the whole path below the tree. The closer an example, the more it counts."""
    witnesses = [
        Witness(_readings(label, each.path), each.days(today), max(each.similarity**2, _MIN_WEIGHT))
        for each in kin
    ]
    if not witnesses:
        return Habit(literal(label))
    # Only a few examples lie at the turn of a year, but each name with a month shows the shift.
    by_name = [
        Witness(
            [("", period) for period in months_in(each.path)[:1]] or [("", Period())],
            w.days,
            w.weight,
        )
        for each, w in zip(kin, witnesses, strict=True)
    ]
    return elect(witnesses, elect(by_name).months_later)


def _readings(label: str, path: str) -> list[tuple[str, Period]]:
    """Folders that are neither a date nor part of the label are left out."""
    folders = tuple(path.split("/")[:-1])
    subjects, options = label.split("/"), []
    for dates in date_folders(folders):
        if dates:
            options.append(dates)
        elif subjects:
            options.append((Spelled(literal(subjects.pop(0)), Period()),))
    return [
        (
            "/".join(each.spelling for each in parts),
            Period(*map(max, Period(), *(p for _, p in parts))),
        )
        for parts in islice(product(*options), _MAX_READINGS)
    ]
