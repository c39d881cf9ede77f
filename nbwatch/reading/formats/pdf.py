"""PDF: each page's own text, or OCR where it has none that is usable; and its attachments."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from pypdfium2 import PdfDocument, PdfiumError, PdfPage, raw

from nbwatch.reading.formats import pdf_embedded as embedded
from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.legibility import is_false_layer
from nbwatch.reading.limits import MAX_PAGES
from nbwatch.reading.scans.pieces import Page
from nbwatch.reading.terms import PART_BREAK
from nbwatch.reading.unreadable import UnreadableError

if TYPE_CHECKING:
    from PIL.Image import Image

_OCR_DPI = (200, 300)  # the quick way, and the careful one
_STAMP_CHARACTERS = 200  # a fax line, a page number, a scanner's signature
_MARGIN = 0.125  # of each side, where a court or an e-signature puts a longer stamp
_AGREEMENT = 0.8
_SCAN_SHARE = 0.2  # of the page's area; a logo has less

_OBJECT = re.compile(rb"\d \d+ obj\b")
_UNMARKED_END = re.compile(rb"startxref\s+\d+\s+\Z")
_LINE_END_HYPHEN = re.compile(r"[\x02\ufffe]")


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    with closing(opened(data, extraction)) as document:
        files = embedded.files(document)
        if files and embedded.is_portfolio(document):  # its page is only a cover
            yield from extraction.members(files)
            return
        form_type = document.get_formtype()
        if form_type != raw.FORMTYPE_XFA_FULL:  # whose page is a placeholder
            yield from _pages(document, files, extraction)
        if form_type in (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND):
            yield from embedded.form_text(document)
        for name, load in files:
            text = ""
            with extraction.part(name):
                text = extraction.attachment(load())
            yield text


def is_only_a_cover(document: PdfDocument) -> bool:
    is_portfolio = document.count_attachments() and embedded.is_portfolio(document)
    return bool(is_portfolio or document.get_formtype() == raw.FORMTYPE_XFA_FULL)


def _pages(
    document: PdfDocument, files: list[embedded.File], extraction: Extraction
) -> Iterator[str]:
    """It adds to `files` those that are pinned to a page."""
    document.init_forms()
    has_text = False
    for index in range(min(len(document), MAX_PAGES)):
        text = ""
        with extraction.part(f"page {index + 1}"):
            files += embedded.pinned(page := document[index])
            with closing(_flattened(document, index, page)) as page:
                text = _own_text(page)
                if not _is_usable(text, page) and (extraction.ocr_pages_left or not has_text):
                    text = _truer(text, _recognise(page, extraction, is_first=not index))
        has_text = has_text or bool(text)
        yield text + PART_BREAK


def opened(data: bytes, extraction: Extraction) -> PdfDocument:
    # PDFium would repair half a file. Junk may follow the last end mark, but no more objects.
    end = data.rfind(b"%%EOF")
    if (end < 0 or _OBJECT.search(data, end)) and not _UNMARKED_END.search(data[-64:]):
        raise UnreadableError("damaged", "the PDF is cut short")
    if (document := _unlocked(data, None)) is not None:
        return document
    passwords = extraction.passwords()
    for password in passwords:
        if (document := _unlocked(data, password)) is not None:
            return document
    remedy = "no line of password_file opens it" if passwords else "set password_file to open it"
    raise UnreadableError("password", f"the PDF is encrypted; {remedy}")


def _unlocked(data: bytes, password: str | None) -> PdfDocument | None:
    try:
        return PdfDocument(data, password)
    except PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_SECURITY:
            detail = "the PDF is locked by a certificate or a plug-in; save an open copy"
            raise UnreadableError("password", detail) from None
        if error.err_code != raw.FPDF_ERR_PASSWORD:
            raise
    return None


def _flattened(document: PdfDocument, index: int, page: PdfPage) -> PdfPage:
    """With form fields and typed-on notes made part of its text, which takes a reload."""
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) != raw.FLATTEN_SUCCESS:
        return page
    page.close()
    return document[index]


def _own_text(page: PdfPage) -> str:
    text = _LINE_END_HYPHEN.sub("", page.get_textpage().get_text_range()).strip()
    return text.replace("\r\n", "\n")


def _truer(own: str, recognised: str) -> str:
    """Text that only looked false is kept if OCR finds the same words."""
    if not recognised:
        return "" if is_false_layer(own) else own
    words, seen = set(own.split()), recognised.split()
    return own if sum(word in words for word in seen) >= _AGREEMENT * len(seen) else recognised


def _is_usable(text: str, page: PdfPage) -> bool:
    if is_false_layer(text):
        return False
    if len(text) > _STAMP_CHARACTERS and not _is_all_in_the_margins(text, page):
        return True
    width, height = page.get_size()
    return bool(text) and _image_area(page) < _SCAN_SHARE * width * height


def _is_all_in_the_margins(text: str, page: PdfPage) -> bool:
    if len(text) > 10 * _STAMP_CHARACTERS:
        return False
    left, bottom, right, top = page.get_bbox()
    x, y = _MARGIN * (right - left), _MARGIN * (top - bottom)
    within = page.get_textpage().get_text_bounded(left + x, bottom + y, right - x, top - y)
    return not within.strip()


def _image_area(page: PdfPage) -> float:
    """A nested image counts as its outermost group, whose bounds are in the page's units."""
    area = outer_area = 0.0
    for item in page.get_objects():
        if item.level == 0:
            left, bottom, right, top = item.get_bounds()
            outer_area = (right - left) * (top - bottom)
        if item.type == raw.FPDF_PAGEOBJ_IMAGE:
            area, outer_area = area + outer_area, 0
    return area


def _recognise(page: PdfPage, extraction: Extraction, *, is_first: bool) -> str:
    def render(carefully: bool) -> "Image":
        from nbwatch.reading.formats.image import OCR_PIXELS

        width, height = page.get_size()
        scale = min(_OCR_DPI[carefully] / 72, (OCR_PIXELS[carefully] / (width * height)) ** 0.5)
        picture: Image = page.render(scale, grayscale=True).to_pil().convert("L")
        return picture

    return extraction.recognise(Page(render, is_first)) if raw.FPDFPage_CountObjects(page) else ""
