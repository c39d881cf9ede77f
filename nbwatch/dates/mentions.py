"""Finds each date that a line of text mentions."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from nbwatch.dates.words import full_year, month_numbers, plain

_MISREAD = str.maketrans("015|", "olsl")
_MIN_MISREAD_LETTERS = 5
_YEAR = r"(?:19|20)\d\d"
_MONTH = r"(?:كانون |تشرين )?[^\W\d_](?:[^\W\d_]|[015|](?=[^\W\d_])){1,11}|0[ck]t[a-z]*"
_NTH = r"(?:st|nd|rd|th|er|[eº°])?"
_OF = r"(?:\s+(?:day\s+of|of|del?)\b)?"
_END = r"(?![\d%]|[.,:/]\d)"
_DATE = re.compile(
    rf"""
    (?<![\d/]) (?<!\d[.,:-]) (?:
        (?P<year>{_YEAR}) \s?(?:(?P<mark>[-./])|年)\s? (?P<month>\d\d?) \s?(?(mark)(?P=mark)|月)\s?
        (?P<day>\d\d?) (?!\d)
      | (?P<first>\d\d?) \s?(?P<between>[-./,])\s? (?P<second>\d\d?) \s?[-./,]\s?
        (?:(?P<last>{_YEAR})(?!\d(?!\d:))|(?P<short>\d\d)(?![\d%]|[-.,:/]\d))
      | (?P<packed>{_YEAR}[01]\d[0-3]\d) \b
      | (?P<day1>\d\d?){_NTH} [»"”]? {_OF} [-./\s]{{0,3}} (?P<name1>{_MONTH}) {_OF} [-./,'\s]{{0,3}}
        (?P<year1>{_YEAR}|\d\d) {_END}
      | \b (?P<name2>{_MONTH}) [-./\s]{{0,2}} (?P<day2>\d\d?){_NTH} [-./,\s]{{1,3}}
        (?P<year2>{_YEAR}) {_END}
      | (?P<year3>{_YEAR}) [-./\s]{{1,2}} (?P<name3>{_MONTH}) [-./\s]{{1,2}} (?P<day3>\d\d?) {_END}
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Each date has a year of four digits, or three numbers, or a word between two numbers.
SIGN = re.compile(
    r"\d(?:(?<=[1١１])[9٩９]\d\d|(?<=[2٢２])[0O٠０][\dOlI]{2}|[-./][\dOlI]{1,2}[-./]\d"
    r"|[a-z]{0,2}[-./ ]{0,2}[^\W\d]{3,10}[-./,' ]{0,2}\d\d\b)"
)
_REACH = 32
_HAS_OTHER_DIGITS = re.compile("[٠-٩０-９–]")
_HAS_MISREAD_DIGITS = re.compile(r"[0-9](?:[./-]?[OolI|]|(?<=[OolI|].)|(?<=[OolI|][./-].))")
_DIGITS_MISREAD = re.compile(r"(?<![^\W\d])(?=[OolI|]{0,2}[./-]?\d)[\dOolI|./-]{4,}(?![^\W\d])")
_AS_DIGITS = str.maketrans("OolI|", "00111")
_OTHER_DIGITS = str.maketrans("٠١٢٣٤٥٦٧٨٩０１２３４５６７８９–", "01234567890123456789-")


class Mention(NamedTuple):
    """`03/04/2025` is another day in each order. Where an order gives no day, it has None."""

    start: int
    end: int
    day_first: date | None
    month_first: date | None
    mark: str = ""  # between the numbers, if their order is a matter of habit
    may_be_a_number: bool = False  # as 20250314 and 1.2.25 are

    @property
    def days(self) -> set[date]:
        return {day for day in (self.day_first, self.month_first) if day}


def mentions(line: str) -> Iterator[Mention]:
    if _HAS_OTHER_DIGITS.search(line):
        line = line.translate(_OTHER_DIGITS)
    if _HAS_MISREAD_DIGITS.search(line):
        line = _DIGITS_MISREAD.sub(lambda number: number[0].translate(_AS_DIGITS), line)
    at = 0
    for sign in SIGN.finditer(line):  # the whole pattern is too slow to try everywhere
        at, end = max(at, sign.start() - _REACH), sign.end() + _REACH
        while (match := _DATE.search(line, at, end)) and match.start() < sign.end():
            mention = _as_mention(match)
            at = match.end() if mention.days else match.start() + 1
            if mention.days:
                yield mention


def _as_mention(match: re.Match[str]) -> Mention:
    start, end = match.span()
    if first := match["first"]:
        second, year, mark = match["second"], match["last"] or match["short"], match["between"]
        if match["short"] and (match[0].count(mark) < 2 or mark == "," or " " in match[0]):
            return Mention(start, end, None, None)  # amounts and versions look like this
        mark = "." if mark == "," else mark
        days = _day(year, second, first), _day(year, first, second)
        return Mention(start, end, *days, mark, mark == "." and len(match[0]) < len("01.02.25"))
    if packed := match["packed"]:
        day = _day(packed[:4], packed[4:6], packed[6:])
        return Mention(start, end, day, day, may_be_a_number=True)
    if match["year"]:
        day = _day(match["year"], match["month"], match["day"])
    else:
        form = next(form for form in "123" if match[f"name{form}"])
        month = _month_of(match[f"name{form}"]) or 0
        day = _day(match[f"year{form}"], month, match[f"day{form}"])
    return Mention(start, end, day, day)


@lru_cache(1024)
def _month_of(word: str) -> int | None:
    """OCR may have got a letter or two wrong."""
    months, word = month_numbers(), plain(word).translate(_MISREAD)
    for form in (word, word.replace("rn", "m"), word.replace("l", "i")):
        if form in months:
            return months[form]
    if len(word) < _MIN_MISREAD_LETTERS:
        return None
    names = [name for name in months if name[0] == word[0] and len(name) == len(word)]
    numbers = {months[name] for name in get_close_matches(word, names, cutoff=0.8)}
    return numbers.pop() if len(numbers) == 1 else None


def _day(year: str, month: str | int, day: str) -> date | None:
    with suppress(ValueError):
        return date(full_year(year), int(month), int(day))
    return None
