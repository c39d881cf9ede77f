"""Text to words, in any script. A change here must raise `analysis.PIPELINE_VERSION`."""

import re
import unicodedata
from operator import add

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


_letters = _Letters()
