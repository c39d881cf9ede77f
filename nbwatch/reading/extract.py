"""Bytes to text. Content alone decides the format."""

from collections.abc import Callable

from nbwatch.reading.limits import MAX_CHARACTERS
from nbwatch.reading.unreadable import UnreadableError

VERSION = 1

Ocr = Callable[[bytes], str]


def extract_text(data: bytes, ocr: Ocr) -> str:
    try:
        text = data.decode()[:MAX_CHARACTERS]
    except UnicodeDecodeError:
        raise UnreadableError("unsupported", "not a kind of document that nbwatch reads") from None
    if not text or text.isspace():
        raise UnreadableError("no-text", "the file holds no text")
    return text
