"""Which language some words are in, told by its function words and its letters."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from nbwatch.reading.words import split_words

_OPENING_WORDS = 200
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
    opening, known = words[:_OPENING_WORDS], languages()
    stop_words = function_words().intersection(opening)
    text = "".join(opening)
    letters = frozenset() if text.isascii() else _all_letters().intersection(text)
    foreign_clues = len(stop_words - known[usual].stop_words) + len(letters) / 2
    if foreign_clues <= _HEAD_START or foreign_clues < _HEAD_START + len(
        stop_words & _only_in(usual)
    ):
        return usual  # no other language can catch up

    def clues(name: str) -> float:
        by_letters = min(len(letters & known[name].letters), _MAX_LETTERS) / 2
        return len(stop_words & known[name].stop_words) + by_letters + _HEAD_START * (name == usual)

    return max(choices, key=clues)


@cache
def function_words() -> frozenset[str]:
    """Those of all languages."""
    return frozenset().union(*(language.stop_words for language in languages().values()))


@cache
def _only_in(name: str) -> frozenset[str]:
    others = (language.stop_words for other, language in languages().items() if other != name)
    return languages()[name].stop_words.difference(*others)


@cache
def _all_letters() -> frozenset[str]:
    return frozenset().union(*(language.letters for language in languages().values()))
