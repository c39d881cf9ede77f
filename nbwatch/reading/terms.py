"""Text to terms: split into words, drop stop words, stem, count.

Any change to the terms that a text yields must raise `analysis.PIPELINE_VERSION`.
"""

import unicodedata
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path

from nbwatch.model.document import Document, hash_term, pack
from nbwatch.reading.stemming import stemmer

_STOP_WORDS = Path(__file__).with_name("stop_words")
_MAX_WORD_LENGTH = 40
_MAX_REMEMBERED_WORDS = 300_000
_ASCII_FOLD = bytes(ord(c.lower()) if c.isalnum() else 32 for c in map(chr, range(128))).ljust(256)
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = r"[\p{L}\p{M}\p{N}]"


def count_terms(text: str, language: str) -> Document:
    """Empty if the text has no terms."""
    return pack(filter(None, map(_lexicon(language).__getitem__, split_words(text))))


def spell_terms(text: str, language: str) -> dict[int, str]:
    """For each term of the text, the first word that gave it."""
    lexicon = _lexicon(language)
    return {term: word for word in reversed(split_words(text)) if (term := lexicon[word])}


def split_words(text: str) -> list[str]:
    """Normalised, case-folded words; character bigrams in scripts written without spaces."""
    if text.isascii():
        return text.encode().translate(_ASCII_FOLD).decode().split()
    return _unicode_splitter()(unicodedata.normalize("NFKC", text).casefold())


@cache
def _unicode_splitter() -> Callable[[str], list[str]]:
    import regex

    # Soft hyphens, joiners and direction marks sit inside words without being part of them.
    invisible = regex.compile(r"[\xad\u200c-\u200f\u2060\ufeff\ufe00-\ufe0f]|(?<=i)\u0307")
    spaced = regex.compile(rf"[{_LETTER}--{_UNSPACED}]+", regex.V1)
    unspaced = regex.compile(rf"[{_LETTER}&&{_UNSPACED}]+", regex.V1)

    def split(text: str) -> list[str]:
        text = invisible.sub("", text)
        words = spaced.findall(text)
        for run in unspaced.findall(text):
            words += map(str.__add__, run, run[1:])
        return words

    return split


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


_lexicon = cache(_Lexicon)
