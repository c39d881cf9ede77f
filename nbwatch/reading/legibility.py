"""Whether some text is words, or only looks like text. It needs no dictionary.

Each test looks at the start of the text, and passes tables, codes and any language.
"""

import re

_SAMPLE_CHARACTERS = 3000

# What a wrong encoding leaves: replaced bytes, controls, an accented capital in the middle of a
# word or before a symbol, rules within a word, and nothing but accented letters in a row.
_CAPITAL = "[À-ÖØ-ÞĂĹΑ-ΩЀ-Я]"
_WRONGLY_DECODED = re.compile(
    rf"""[\x80-\u2593\ufffd] (?: (?<=[\ufffd\x80-\x9f]) | (?<=[a-zß-ÿ]{_CAPITAL})
    | (?<={_CAPITAL})[¡-©¬¯-±µ-¸¼-¿†‡‰ƒˆ˜€] | (?<=\b[а-я])[А-Я]{{3}} | (?<=[РС])[ђ-џЂ-Џ‚‘‹›™][РС]
    | (?<=[^\W\d][─-▓])[^\W\d] | (?<=[–—])[Ѐ-џ][–—] | (?<=[À-ÿ])[À-ÿ]{{4}} )""",
    re.VERBOSE,
)
_CHUNK = re.compile(r"\S{1,16}")  # a word, or a few in a script without spaces
_MIN_GARBLED, _GARBLED_SHARE = 3, 0.1

_UNMAPPED = re.compile(r"[\x00-\x08\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")
_ALPHABETIC_WORD = re.compile(r"(?<!\S)[A-Za-zÀ-ɏΑ-ӿ]+(?!\S)")
_LATIN_WORD = re.compile(r"\b[a-z]{3,}\b")
_MIN_WORDS = 12
_MIN_LETTERS = 80
_SPACED_SHARE = 0.7
# These make up over half the letters of a language in Latin script, and 35% of a random alphabet.
_COMMON = re.compile("[aeilnorstu]")
_COMMON_SHARE = 0.48
_VOWEL = re.compile("[aeiouy]")
_VOWEL_SHARE = 0.2
# No writer puts these in a word: a digit or sign for a letter, or a heap of consonants.
_MISSHAPEN = re.compile(
    r"[a-z][015!|$\[\]{}~^`#%*<>;][a-z]|^[015|$!][a-z]{3}|[a-z]{3}[015|$]\W*$|\b[a-z]+[A-Z]+\b"
    r"|[a-z]I[a-z]{,3}\b|[bcdfgjklmnpqrtvwxz]{5}|\b[b-df-hj-np-tv-xz]{4,}\b"
)
_ADDRESS_OR_CODE = re.compile(r"[/_=2-46-9]|@\w+\.")
_MISSHAPEN_SHARE = 0.12
_SYMBOL = re.compile(r"""[!"#$%&'()*+<=>?@\[\\\]^`{|}~]""")
_MIN_SYMBOLS, _SYMBOL_SHARE = 10, 0.25


def is_garbled(text: str) -> bool:
    """Whether many of its words show that it was decoded with the wrong encoding."""
    if text.isascii() or not _WRONGLY_DECODED.search(text := text[:_SAMPLE_CHARACTERS]):
        return False
    words = _CHUNK.findall(text)
    garbled = sum(1 for word in words if _WRONGLY_DECODED.search(word))
    return garbled >= _MIN_GARBLED and garbled > _GARBLED_SHARE * len(words)


def is_false_layer(text: str) -> bool:
    """Whether a page's own text is spaced out, badly misread, or mapped to the wrong letters."""
    text = text[:_SAMPLE_CHARACTERS]
    if len(_UNMAPPED.findall(text)) > len(text) / 4 or is_garbled(text):
        return True
    is_alphabetic = len(text.encode(errors="ignore")) < 2 * len(text)
    tests = (_is_spaced_out, _has_wrong_letters, _has_misshapen_words, _is_symbols)
    return is_alphabetic and any(test(text) for test in tests)


def _is_spaced_out(text: str) -> bool:
    """A table's marks and initials are single letters too, but only a few different ones."""
    words = _ALPHABETIC_WORD.findall(text)
    letters = [word for word in words if len(word) == 1]
    return len(letters) > _SPACED_SHARE * len(words) and len(set(letters)) >= _MIN_WORDS


def _has_wrong_letters(text: str) -> bool:
    """Each word counts once, so that a repeated abbreviation does not decide."""
    words = set(_LATIN_WORD.findall(text.lower()))
    letters = "".join(words)
    if len(letters) < max(_MIN_LETTERS, len(text.encode(errors="ignore")) - len(text)):
        return False
    common, vowels = (len(kind.findall(letters)) / len(letters) for kind in (_COMMON, _VOWEL))
    return common < _COMMON_SHARE or vowels < _VOWEL_SHARE


def _has_misshapen_words(text: str) -> bool:
    words = {word for word in text.split() if not _ADDRESS_OR_CODE.search(word)}
    misshapen = sum(1 for word in words if _MISSHAPEN.search(word))
    return misshapen > max(_MIN_GARBLED, _MISSHAPEN_SHARE * len(words))


def _is_symbols(text: str) -> bool:
    symbols = _SYMBOL.findall(text)
    return len(symbols) > _SYMBOL_SHARE * len(text) and len(set(symbols)) >= _MIN_SYMBOLS
