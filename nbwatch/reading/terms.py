"""Text to terms: split it into words, drop stop words, stem and count.

Each page or attachment follows its own language, out of `choices`. With none, that is any.
Any change to the terms that a text yields must raise `analysis.PIPELINE_VERSION`.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import chain

from nbwatch.model.document import Document, hash_pairs, hash_term, holds, pack
from nbwatch.reading.languages import detect, languages
from nbwatch.reading.stemming import stemmer
from nbwatch.reading.words import pairs_in, split_text

PART_BREAK = "\f"  # between pages, and around attachments

_OPENING_CHARACTERS = 2000
_MAX_WORD_LENGTH = 40
_MAX_REMEMBERED_WORDS = 300_000


def count_terms(text: str, choices: Sequence[str] = ()) -> Document:
    """Empty if the text has no terms."""
    return count_with_parts(text, choices, 0)[0]


def count_with_parts(
    text: str, choices: Sequence[str], max_parts: int
) -> tuple[Document, tuple[Document, ...]]:
    """Returns the whole text's terms and, if it has several parts, those of the first ones."""
    parts = [
        list(filter(None, lexicon.terms(words, runs)))
        for words, runs, lexicon in _parts(text, choices)
    ]
    return pack(chain(*parts)), tuple(map(pack, parts[:max_parts] if len(parts) > 1 else ()))


def spell_terms(text: str, choices: Sequence[str] = ()) -> dict[int, str]:
    """For each term of the text, the first word that gave it."""
    spelled: list[tuple[int, str]] = []
    for words, runs, lexicon in _parts(text, choices):
        spelled += zip(lexicon.terms(words, runs), words + pairs_in(runs), strict=True)
    return {term: word for term, word in reversed(spelled) if term}


def has_word(document: Document, word: str) -> bool:
    """Whether a text with these terms held the word, whichever language it was taken to be in."""
    words, runs = split_text(word)
    terms = {term for name in languages() for term in _lexicon(name).terms(words, runs)}
    return any(term and holds(document, term) for term in terms)


def language_of(text: str, choices: Sequence[str] = ()) -> str:
    """That of its first part."""
    choices = choices or tuple(languages())
    return detect(split_text(text[:_OPENING_CHARACTERS])[0], choices, choices[0])


def _parts(text: str, choices: Sequence[str]) -> Iterator[tuple[list[str], list[str], "_Lexicon"]]:
    """A part with no clue to its language, such as a table's second page, keeps the last one."""
    choices = choices or tuple(languages())
    language = choices[0]
    for words, runs in map(split_text, text.split(PART_BREAK)):
        if words or any(len(run) > 1 for run in runs):
            language = detect(words, choices, language)
            yield words, runs, _lexicon(language)


class _Lexicon(dict[str, int]):
    """Word to hashed term, or to 0 for a word that does not count. Each is stemmed once."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._stop_words = languages()[language].stop_words

    def terms(self, words: list[str], runs: list[str]) -> Iterator[int]:
        """One for each word, then one for each pair of characters in the runs."""
        terms = map(self.__getitem__, words)
        return chain(terms, hash_pairs(runs)) if runs else terms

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
