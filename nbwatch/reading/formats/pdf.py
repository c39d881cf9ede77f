"""PDF: each page's own text, or OCR where it has none that is usable."""

import re
from collections.abc import Iterator
from contextlib import closing

from pypdfium2 import PdfDocument, PdfiumError, PdfPage, raw

from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.limits import MAX_PAGES
from nbwatch.reading.terms import PART_BREAK
from nbwatch.reading.unreadable import UnreadableError

_OCR_DPI = 300
_STAMP_CHARACTERS = 200  # a fax line, a page number, a scanner's signature
_SCAN_SHARE = 0.2  # of the page's area; a logo has less

_OBJECT = re.compile(rb"\d \d+ obj\b")
_UNMARKED_END = re.compile(rb"startxref\s+\d+\s+\Z")
_UNMAPPED = re.compile(r"[\x00-\x08\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")
_LINE_END_HYPHEN = re.compile(r"[\x02\ufffe]")


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    """A page that is broken, or needs OCR that is missing, matters only if no other has text."""
    failure: Exception | None = None
    has_text = False
    with closing(_open(data)) as document:
        document.init_forms()
        for index in range(min(len(document), MAX_PAGES)):
            text = ""
            try:
                with closing(_page(document, index)) as page:
                    text = _own_text(page)
                    if extraction.ocr_pages_left and not _is_usable(text, page):
                        text = _recognise(page, extraction) or text
                has_text = has_text or bool(text)
            except (PdfiumError, UnreadableError) as error:
                failure = error
            yield text + PART_BREAK
    if failure and not has_text:
        raise failure


def _open(data: bytes) -> PdfDocument:
    # PDFium would repair half a file. Junk may follow the last end mark, but no more objects.
    end = data.rfind(b"%%EOF")
    if (end < 0 or _OBJECT.search(data, end)) and not _UNMARKED_END.search(data[-64:]):
        raise UnreadableError("damaged", "the PDF is cut short")
    try:
        return PdfDocument(data)
    except PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            detail = "the PDF is encrypted; save it without a password"
            raise UnreadableError("password", detail) from None
        raise


def _page(document: PdfDocument, index: int) -> PdfPage:
    """With form fields and typed-on notes made part of its text, which takes a reload."""
    page = document[index]
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) != raw.FLATTEN_SUCCESS:
        return page
    page.close()
    return document[index]


def _own_text(page: PdfPage) -> str:
    """Empty where the fonts do not say which letters they draw."""
    text = _LINE_END_HYPHEN.sub("", page.get_textpage().get_text_range()).strip()
    return "" if len(_UNMAPPED.findall(text)) > len(text) / 4 else text.replace("\r\n", "\n")


def _is_usable(text: str, page: PdfPage) -> bool:
    if len(text) > _STAMP_CHARACTERS:
        return True
    width, height = page.get_size()
    return bool(text) and _image_area(page) < _SCAN_SHARE * width * height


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


def _recognise(page: PdfPage, extraction: Extraction) -> str:
    from nbwatch.reading.formats import image

    if not raw.FPDFPage_CountObjects(page):
        return ""
    width, height = page.get_size()
    scale = min(_OCR_DPI / 72, (image.OCR_PIXELS / (width * height)) ** 0.5)
    return image.recognise(page.render(scale, grayscale=True).to_pil().convert("L"), extraction)
