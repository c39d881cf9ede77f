"""Reads one piece of a page."""

from collections.abc import Sequence
from io import BytesIO

from PIL import Image

from nbwatch.reading.scans import tesseract
from nbwatch.reading.scans.pictures import Print, evenly_lit, level
from nbwatch.reading.scans.pieces import Page, Piece, Recognised
from nbwatch.reading.scans.tesseract import Word
from nbwatch.reading.unreadable import UnreadableError

# As shares of a page that its print takes up. A full page of 10-point type has about 0.2.
_TOP_SHARE, _DENSE_SHARE = 0.045, 0.09
_OVERLAP = 0.02  # of the page's height, so that a line at the cut is whole on one side
_WELL_READ = 0.85
_UPRIGHT = 0.5
_MAX_UNREAD_PRINT = 0.2


def recognise(page: Page, piece: Piece, languages: Sequence[str]) -> Recognised:
    tesseract.require(languages)
    picture = page.render(piece.kind == "careful")
    if picture.getcolors(1):
        return Recognised()
    if piece.kind == "careful":
        return _carefully(level(evenly_lit(picture)), languages)
    ink, height = Print(picture := evenly_lit(picture)), picture.height
    cut = height
    if ink.share > _DENSE_SHARE:
        cut = ink.row_below(ink.share / 2 if page.is_first else _TOP_SHARE)
    top, bottom = (0, cut) if piece.kind == "top" else (cut, height)
    if top == bottom:
        return Recognised()
    words = _words_between(picture, top, bottom, languages)
    is_well_read = tesseract.fair_share(words) >= _WELL_READ
    is_all_read = ink.unread_share(top, bottom, (word.box for word in words)) <= _MAX_UNREAD_PRINT
    inside = [word for word in words if top <= (word.box[1] + word.box[3]) // 2 < bottom]
    return Recognised(tesseract.confident_text(inside), is_well_read and is_all_read, cut < height)


def _words_between(
    picture: Image.Image, top: int, bottom: int, languages: Sequence[str]
) -> list[Word]:
    """Also those just beyond. Their boxes are on the whole page."""
    overlap = round(_OVERLAP * picture.height)
    top, bottom = max(0, top - overlap), min(picture.height, bottom + overlap)
    words = tesseract.read(_as_bytes(picture.crop((0, top, picture.width, bottom))), languages)
    return [
        word._replace(box=(west, north + top, east, south + top))
        for word in words
        for west, north, east, south in [word.box]
    ]


def _carefully(picture: Image.Image, languages: Sequence[str]) -> Recognised:
    words = tesseract.read(_as_bytes(picture), languages, any_way_up=True)
    is_upright = tesseract.fair_share(words) >= _UPRIGHT
    if not is_upright and tesseract.ORIENTATION not in tesseract.installed_languages():
        package = tesseract.package_of(tesseract.ORIENTATION)
        raise UnreadableError("needs-ocr", f"a page may not be upright; install {package}")
    return Recognised(tesseract.confident_text(words))


def _as_bytes(picture: Image.Image) -> bytes:
    picture.save(output := BytesIO(), "PPM")
    return output.getvalue()
