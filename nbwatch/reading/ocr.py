"""Image to text, by the system's tesseract."""

import shutil
from collections.abc import Sequence

from nbwatch.reading.unreadable import UnreadableError


class OcrDeferredError(Exception):
    """Raised by a caller's OCR function to stop reading now and read the file again later."""


def available() -> bool:
    return shutil.which("tesseract") is not None


def installed_languages() -> frozenset[str]:
    return frozenset()


def recognise(image: bytes, languages: Sequence[str]) -> str:
    raise UnreadableError("needs-ocr", "install the package tesseract-ocr")
