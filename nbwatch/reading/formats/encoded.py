"""Files that lie within a text in base64, as in an e-invoice, JSON or a bounced mail."""

import re
from base64 import b64decode
from collections.abc import Callable

# How a PDF, a ZIP, a JPEG, a PNG and a TIFF begin.
_STARTS = ("JVBERi0", "UEsDBB", "/9j/4", "iVBORw0KGgo", "SUkqA")
# A line that is followed by a space is words again. JSON spells its line ends as escapes.
_FILE = re.compile(
    rf"(?<![\w+/])(?:{'|'.join(_STARTS)})[\w+/]{{16,}}+(?:(?:\s|\\[rn])++[\w+/]++(?! ))*+=*+",
    re.ASCII,
)
_NOT_BASE64 = re.compile(r"\\[rn]|[^A-Za-z0-9+/]")


def replace_files(text: str, read: Callable[[bytes], str]) -> str:
    """Returns the text with each such file replaced by what `read` makes of it."""
    if not any(start in text for start in _STARTS):
        return text
    return _FILE.sub(lambda found: read(decoded(found[0])), text)


def decoded(base64: str) -> bytes:
    """As much as there is of it."""
    digits = _NOT_BASE64.sub("", base64)
    return b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + "==")
