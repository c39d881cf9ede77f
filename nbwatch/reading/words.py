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
_PLAIN_RUN = re.compile(
    r"([\u3005\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\u4e00-\u9fff]+)[\u3000、。，・「」『』（）！？]*"
)
# What joins or parts such runs once it is normalised, or is of another script without spaces.
_CHANGES_A_RUN = re.compile(
    r"[\xad\u0e00-\u17ff\u200c-\u200f\u2060\u2e80-\u2fdf\u3038-\u303a\u3099-\u309f\u30fd-\u4dff"
    r"\uf900-\ufe0f\ufeff\uff66-\uff9f\U0001f200-\U0001f2ff\U00020000-\U0003ffff]"
)


def split_words(text: str) -> list[str]:
    """Each pair of characters in a script without spaces counts as a word."""
    words, runs = split_text(text)
    return words + pairs_in(runs)


def pairs_in(runs: list[str]) -> list[str]:
    return [pair for run in runs for pair in map(add, run, run[1:])]


def split_text(text: str) -> tuple[list[str], list[str]]:
    """Returns its normalised, case-folded words, and its runs in scripts written without spaces."""
    runs: list[str] = []
    if not text.isascii():
        if not _CHANGES_A_RUN.search(text):  # then these need no normalising, which is slow
            parts = _PLAIN_RUN.split(text)
            text, runs = " ".join(parts[::2]), parts[1::2]
        text = unicodedata.normalize("NFKC", text).casefold().replace("i\u0307", "i")
        text = _NOT_ASCII.sub(lambda run: run[0].translate(_letters), text)
        if more := _UNSPACED.findall(text):
            text, runs = _UNSPACED.sub(" ", text), runs + more
    return text.encode().translate(_ASCII_FOLD).decode().split(), runs


class _Letters(dict[int, str]):
    """A table for `str.translate` that keeps letters, combining marks and digits."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kept = character if unicodedata.category(character)[0] in "LMN" else " "
        self[code] = "" if _INVISIBLE.match(character) else kept
        return self[code]


_letters = _Letters()
