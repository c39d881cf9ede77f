"""Which language some words are in, told by its function words and its letters."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from nbwatch.reading.words import split_words

_OPENING_WORDS = 400
_MAX_LETTERS = 4  # each is half a clue: a foreign name must not outweigh a function word
_HEAD_START = 1.5  # so one clue alone, such as the "de" of a name, changes nothing


class Language(NamedTuple):
    letters: frozenset[str]
    stop_words: frozenset[str]


@cache
def languages() -> dict[str, Language]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {
        name: Language(frozenset(table["letters"]), frozenset(split_words(table["words"])))
        for name, table in tables.items()
    }


def detect(words: Sequence[str], choices: Sequence[str], usual: str) -> str:
    """Returns the one of `choices` with the most distinct clues, or `usual` if none stands out."""
    opening = words[:_OPENING_WORDS]
    stop_words = _all_stop_words().intersection(opening)
    text = "".join(opening)
    letters = set() if text.isascii() else set(text)

    def clues(name: str) -> float:
        language = languages()[name]
        by_letters = min(len(letters & language.letters), _MAX_LETTERS) / 2 if letters else 0
        return len(stop_words & language.stop_words) + by_letters + _HEAD_START * (name == usual)

    return max(choices, key=clues)


@cache
def _all_stop_words() -> frozenset[str]:
    return frozenset().union(*(language.stop_words for language in languages().values()))
