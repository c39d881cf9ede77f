"""How a person writes a date in a name: `2025-03`, `FY2025`, `03 March`, `Q1 2025`, `20250314`.

A spelling is a format string, such as `{Y}-{m}`. One name can be read in several ways, and those of
many names together show which is meant.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple
from unicodedata import normalize

from nbwatch.dates.words import full_year, month_names, month_numbers, plain

_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+|.", re.DOTALL)
_SEPARATORS = " -_.,"
# Each with the field that it announces.
_PREFIXES = dict.fromkeys(("fy", "ty"), "Y") | dict.fromkeys(
    ("q", "t", "quarter", "quartal", "kvartal", "kwartaal", "trimestre", "квартал"), "q"
)
_YEAR_WORDS = frozenset(
    (
        "year",
        "jahr",
        "steuerjahr",
        "jaar",
        "ar",
        "annee",
        "ano",
        "anno",
        "anul",
        "vuosi",
        "ev",
        "год",
        "г",
    )
)
_PACKED = {6: ("Ym", "ymd"), 8: ("Ymd", "dmY", "mdY")}
_WIDTHS = {"Y": 4, "y": 2, "m": 2, "d": 2}
_MAX_TOKENS = 9
_YEARS = range(1900, 2100)
# The orders in which people write the fields. B is a month's name, and N the year after.
_ORDERS = re.compile("Ym?B?d?|m?BY?|mY|[dm]|(?:d[mB]|[mB]d)[Yy]|dB|ymd|Y?q|qY|YN")


class Period(NamedTuple):
    """What a name tells of a date. A field that it does not tell is 0."""

    year: int = 0
    quarter: int = 0
    month: int = 0
    day: int = 0

    def holds(self, day: date, months_later: int = 0) -> bool:
        """Whether it holds `day`, once that has been moved by so many months."""
        whole = _period_of(shifted(day, months_later))
        return all(told in (0, actual) for told, actual in zip(self, whole, strict=True))


class Spelled(NamedTuple):
    spelling: str
    period: Period


class _Field(NamedTuple):
    kind: str  # as in `_ORDERS`; empty for a separator or a prefix
    spelling: str
    value: int = 0


@lru_cache(4096)
def spellings(text: str) -> tuple[Spelled, ...]:
    """Each way in which all of `text` is a date, the most usual first."""
    tokens = _TOKEN.findall(text)
    if len(tokens) > _MAX_TOKENS:
        return ()
    befores = ["", *(token.lower() for token in tokens if token not in _SEPARATORS)]
    options = []
    for token in tokens:
        options.append(list(_fields(token, befores[0])))
        befores = befores if token in _SEPARATORS else befores[1:]
    readings = ([field for run in runs for field in run] for runs in product(*options))
    return tuple(filter(None, map(_as_spelled, readings)))


def spell(spelling: str, day: date, months_later: int = 0) -> str:
    return spelling.format_map(_Values(shifted(day, months_later)))


def shifted(day: date, months: int) -> date:
    if not months:
        return day
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, 28))


def literal(text: str) -> str:
    """The spelling that always gives `text`."""
    return text.replace("{", "{{").replace("}", "}}")


def _fields(token: str, before: str) -> Iterator[list[_Field]]:
    """Each way to read one token, as one or more fields."""
    announced = _PREFIXES.get(before)
    if token in _SEPARATORS or token.lower() in _PREFIXES or plain(token) in _YEAR_WORDS:
        yield [_Field("", token)]
    elif token in ("st", "nd", "rd", "th") and before.isdigit():
        yield [_Field("", "{nth}")]
    elif not (token.isascii() and token.isdigit()):
        yield from ([field] for field in _month_fields(token))
    elif announced == "q":
        yield from [[_Field("q", "{q}", int(token))]] if token in "1234" else ()
    elif announced and len(token) == 2:
        yield [_Field("Y", "{y}", full_year(token))]
    else:
        yield from _number_fields(token)


def _number_fields(token: str) -> Iterator[list[_Field]]:
    number = int(token)
    if len(token) == 4:
        yield from ([_Field(kind, f"{{{kind}}}", number)] for kind in "YN")
    for kind in "md" if len(token) <= 2 else "":
        yield from [[_Field(kind, f"{{{kind}}}", number)]] if len(token) == 2 else ()
        yield from [[_Field(kind, f"{{bare_{kind}}}", number)]] if token[0] != "0" else ()
    if len(token) == 2:
        yield [_Field("y", "{y}", full_year(token))]
        yield [_Field("N", "{n}", full_year(token))]
    for order in _PACKED.get(len(token), ()):
        fields, rest = [], token
        for kind in order:
            digits, rest = rest[: _WIDTHS[kind]], rest[_WIDTHS[kind] :]
            fields.append(_Field(kind, f"{{{kind}}}", (full_year if kind == "y" else int)(digits)))
        yield fields


def _month_fields(word: str) -> Iterator[_Field]:
    case = "upper" if word.isupper() else "lower" if word.islower() else "title"
    for language, letters, accents, number in _month_forms().get(
        normalize("NFC", word.lower()), ()
    ):
        yield _Field("B", f"{{{language} {letters} {case} {accents}}}", number)


@cache
def _month_forms() -> dict[str, list[tuple[str, int, str, int]]]:
    """Names in full or cut to so many letters, with their accents or without."""
    forms = defaultdict(list, sept=[("english", 3, "", 9)])
    for letters, accents, (language, names) in product(
        (0, 3, 4), ("", "plain"), month_names().items()
    ):
        for number, name in enumerate(names, 1):
            form = (plain(name) if accents else name.lower())[: letters or None]
            if month_numbers().get(plain(form)) == number:
                forms[form].append((language, letters, accents, number))
    return forms


def _as_spelled(fields: list[_Field]) -> Spelled | None:
    values = {field.kind: field.value for field in fields}
    year = values.get("Y") or values.get("y", 0)
    months = {values[kind] for kind in "mB" if kind in values}
    is_date = (
        _ORDERS.fullmatch("".join(field.kind for field in fields))
        and any(kind for kind in values)
        and (year in _YEARS or not values.keys() & {"Y", "y"})
        and values.get("N", year + 1) == year + 1
        and len(months) <= 1
        and all(1 <= month <= 12 for month in months)
        and 1 <= values.get("d", 1) <= 31
        and (months or not (year and "d" in values))
    )
    period = Period(year, values.get("q", 0), max(months, default=0), values.get("d", 0))
    spelling = "".join(field.spelling for field in fields).replace("{d}{nth}", "{bare_d}{nth}")
    return Spelled(spelling, period) if is_date else None


def _period_of(day: date) -> Period:
    return Period(day.year, (day.month + 2) // 3, day.month, day.day)


class _Values(dict[str, object]):
    """Those of a spelling's fields, for one day."""

    def __init__(self, day: date) -> None:
        self._month = day.month
        self.update(Y=day.year, y=f"{day:%y}", N=day.year + 1, n=f"{(day.year + 1) % 100:02}")
        self.update(q=_period_of(day).quarter, m=f"{day:%m}", d=f"{day:%d}")
        self["nth"] = {1: "st", 2: "nd", 3: "rd"}.get(
            day.day if day.day < 20 else day.day % 10, "th"
        )
        self.update(bare_m=day.month, bare_d=day.day)

    def __missing__(self, key: str) -> str:
        language, letters, case, accents = key.split(" ")
        name = month_names()[language][self._month - 1][: int(letters) or None]
        name = plain(name) if accents else name
        return {"upper": name.upper(), "lower": name.lower()}.get(case, name.title())
