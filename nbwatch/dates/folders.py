"""Which folders of a path say when, and not what: `2025`, `2025/03`, `FY2025`, `03 March`."""

import re
from collections.abc import Sequence
from functools import lru_cache

from nbwatch.dates.spelling import Period, Spelled, spellings

_DIGIT = re.compile(r"[0-9]")
_SIX_DIGITS = re.compile(r"(?!19|20)\d{6}")  # an account or a project, rather than a day


@lru_cache(4096)
def date_folders(folders: Sequence[str]) -> tuple[tuple[Spelled, ...], ...]:
    """For each folder, from the top, the ways to read it as a date; none if it is a subject.

    `03`, `May` and `Q1` are dates only below a year, and `14` only below a month.
    """
    found, above = [], Period()
    for name in folders:
        readings = spellings(name) if above.year or _DIGIT.search(name) else ()
        found.append(kept := tuple(each for each in readings if _fits(name, each, above)))
        if kept:
            above = Period(*map(max, above, kept[0].period))
    return tuple(found)


def _fits(name: str, spelled: Spelled, above: Period) -> bool:
    year, quarter, month, day = spelled.period
    if year:
        return not _SIX_DIGITS.fullmatch(name)
    if day:
        return bool(above.month and not above.day)
    has_number_and_name = month and not name.isdigit() and bool(_DIGIT.search(name))
    return bool(has_number_and_name or (above.year and not above.month and (month or quarter)))
