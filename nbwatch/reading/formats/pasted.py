"""An office file or a web page whose main content is a scan that somebody has pasted into it."""

from collections.abc import Iterable, Iterator

from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.text import is_slight

_CAPTION_WORDS = 50  # a letterhead and a line or two


def with_scans(text: str, pictures: Iterable[bytes], extraction: Extraction) -> Iterator[str]:
    """The file's own text and, if there is little of that, the text of its pictures."""
    yield text
    if is_slight(text, _CAPTION_WORDS):
        for number, picture in enumerate(dict.fromkeys(pictures), 1):
            yield extraction.attachment(picture, f"picture {number}", is_inline_picture=True)
