"""What a person is shown of a document: pictures of its pages, or its plain text.

Call these only in a worker. Nothing of the document's own markup or script is passed on.
"""

import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

from nbwatch.reading.files import Job, Reading, load_file, read_quickly
from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.formats.identify import identify
from nbwatch.reading.limits import MAX_PIXELS
from nbwatch.reading.unreadable import UnreadableError, failures_named

if TYPE_CHECKING:
    from PIL.Image import Image

_SECONDS = 20
_TALLEST = 4  # times its width, as a till receipt is
_QUALITY = 80


class Preview(NamedTuple):
    """With neither pages nor text, there is nothing to show."""

    pages: int = 0
    text: str = ""


def previews(files: list[str], job: Job, characters: int) -> list[Preview]:
    """No OCR is done for them: a scan within a mail shows its text once that has been read."""
    found = []
    for path in files:
        pages, text = 0, ""
        with suppress(OSError, UnreadableError), _limited():
            pages = _page_count(_bytes_of(path, job), job)
        if not pages and isinstance(reading := read_quickly([path], job)[0], Reading):
            text = reading.analysis.text.whole[:characters]
        found.append(Preview(pages, text))
    return found


def picture(path: str, job: Job, index: int, width: int) -> bytes:
    """Returns one page as a new JPEG, at most `width` pixels wide; or nothing."""
    with suppress(OSError, UnreadableError), _limited():
        data = _bytes_of(path, job)
        page = (
            _pdf_page(data, job, index, width)
            if identify(data) == "pdf"
            else _frame(data, index, width)
        )
        page.save(output := BytesIO(), "JPEG", quality=_QUALITY)
        return output.getvalue()
    return b""


def _page_count(data: bytes, job: Job) -> int:
    kind = identify(data)
    if kind == "image":
        from nbwatch.reading.formats import image

        return image.page_count(image.opened(data))
    if kind != "pdf":
        return 0
    from nbwatch.reading.formats import pdf

    with closing(pdf.opened(data, Extraction(str, job.recipe.password_file))) as document:
        return 0 if pdf.is_only_a_cover(document) else len(document)


def _pdf_page(data: bytes, job: Job, index: int, width: int) -> "Image":
    from nbwatch.reading.formats import pdf

    with closing(pdf.opened(data, Extraction(str, job.recipe.password_file))) as document:
        document.init_forms()
        across, down = (page := document[index]).get_size()
        shown: Image = page.render(width / max(across, down / _TALLEST)).to_pil().convert("RGB")
        return shown


def _frame(data: bytes, index: int, width: int) -> "Image":
    from PIL import Image, ImageOps

    from nbwatch.reading.formats import image

    source = image.opened(data)
    if index:
        source.seek(index)
    if source.width * source.height > MAX_PIXELS:
        raise UnreadableError("too-large", "the image has too many pixels")
    source.draft("RGB", (width, width))
    upright = ImageOps.exif_transpose(source)
    shades = (image.as_8_bits(upright) if upright.mode.startswith("I") else upright).convert("RGBA")
    shades.thumbnail((width, width * _TALLEST))
    page = Image.new("RGB", shades.size, "white")
    page.paste(shades, mask=shades)
    return page


def _bytes_of(path: str, job: Job) -> bytes:
    with job.open_paths() as paths:
        return load_file(paths, path, job)[0] or b""


@contextmanager
def _limited() -> Iterator[None]:
    signal.setitimer(signal.ITIMER_REAL, _SECONDS)
    try:
        with failures_named():
            yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
