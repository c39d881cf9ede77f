"""The names of months, and the words that introduce a date, in each language."""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path

_CENTURY_TURN = 70  # a year of two digits is of the last century from here on
_SHORT_LETTERS = (3, 4, 5)
_NEVER_SHORT = ("arabic", "finnish")  # "mar" is March, and not marraskuu
_MARKS = re.compile(r"[\u0300-\u036f\u064b-\u065f]")


def full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) > 2 else year + (1900 if year >= _CENTURY_TURN else 2000)


def plain(text: str) -> str:
    """In lower case and without accents."""
    text = text.lower()
    return text if text.isascii() else _MARKS.sub("", unicodedata.normalize("NFKD", text))


@cache
def month_names() -> dict[str, list[str]]:
    """By language, and by each of its other complete sets of names."""
    names = {language: table["months"].split() for language, table in _tables().items()}
    others = {f"{language}_also": table.get("also", "-") for language, table in _tables().items()}
    return names | {key: also.split() for key, also in others.items() if not {"-", "_"} & {*also}}


@cache
def cues(kind: str) -> re.Pattern[str]:
    """Finds the words of that kind in `plain` text."""
    stems = (stem for table in _tables().values() for stem in table[kind].split())
    patterns = dict.fromkeys(stem.replace("$", r"\b").replace("!", r"\W*$") for stem in stems)
    return re.compile(rf"\b(?:{'|'.join(patterns)})")


@cache
def month_numbers() -> dict[str, int]:
    """From 1 to 12, by each `plain` name and abbreviation in any language."""
    months: dict[str, int] = {}
    for language, table in _tables().items():
        for names in (table["months"], table.get("also", "")):
            for number, name in enumerate(plain(names).split(), 1):
                months.setdefault(name.replace("_", " "), number)
                for letters in () if language in _NEVER_SHORT else _SHORT_LETTERS:
                    months.setdefault(name[:letters], number)
    return months | {"mrz": 3}


@cache
def _tables() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
