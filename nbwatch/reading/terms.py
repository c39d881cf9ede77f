"""Text to terms: split into words, drop stop words, stem, count.

Any change to the terms that a text yields must raise `analysis.PIPELINE_VERSION`.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, cached_property
from operator import add
from pathlib import Path

from nbwatch.model.document import Document, hash_term, pack
from nbwatch.reading.stemming import stemmer

_STOP_WORDS = Path(__file__).with_name("stop_words")
_MAX_WORD_LENGTH = 40
_MAX_REMEMBERED_WORDS = 300_000
_ASCII_FOLD = bytes(
    ord(chr(byte).lower()) if chr(byte).isalnum() else ord(" ") for byte in range(128)
) + bytes(range(128, 256))
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
# Soft hyphens, joiners and direction marks sit inside words without being part of them.
_INVISIBLE = re.compile(r"[\xad\u200c-\u200f\u2060\ufeff\ufe00-\ufe0f]")
_UNSPACED = re.compile(
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai and Lao, Burmese, Khmer
    r"\u3041-\u30ff\u31f0-\u31ff"  # kana
    r"\u3005\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]+"  # Han
)


def count_terms(text: str, language: str) -> Document:
    """Empty if the text has no terms."""
    return pack(filter(None, map(_lexicon(language).__getitem__, split_words(text))))


def spell_terms(text: str, language: str) -> dict[int, str]:
    """For each term of the text, the first word that gave it."""
    lexicon = _lexicon(language)
    return {term: word for word in reversed(split_words(text)) if (term := lexicon[word])}


def split_words(text: str) -> list[str]:
    """Normalised, case-folded words; character bigrams in scripts written without spaces."""
    runs = []
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).casefold().replace("i\u0307", "i")
        text = _NOT_ASCII.sub(lambda run: run[0].translate(_letters), text)
        if runs := _UNSPACED.findall(text):
            text = _UNSPACED.sub(" ", text)
    words = text.encode().translate(_ASCII_FOLD).decode().split()
    for run in runs:
        words += map(add, run, run[1:])
    return words


class _Letters(dict[int, str]):
    """A table for `str.translate` that keeps letters, combining marks and digits."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kept = character if unicodedata.category(character)[0] in "LMN" else " "
        self[code] = "" if _INVISIBLE.match(character) else kept
        return self[code]


class _Lexicon(dict[str, int]):
    """Word to hashed term, or to 0 for a word that does not count. Each is stemmed once."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._stop_words = frozenset(split_words((_STOP_WORDS / language).read_text("utf-8")))

    @cached_property
    def _stem(self) -> Callable[[str], str]:
        return stemmer(self._language)

    def __missing__(self, word: str) -> int:
        if len(self) >= _MAX_REMEMBERED_WORDS:
            self.clear()
        if not 1 < len(word) <= _MAX_WORD_LENGTH or word in self._stop_words:
            term = 0
        else:
            term = hash_term(self._stem(word) if len(word) > 2 and word.isalpha() else word)
        self[word] = term
        return term


_letters = _Letters()
_lexicon = cache(_Lexicon)
