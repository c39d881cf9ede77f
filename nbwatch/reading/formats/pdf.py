"""PDF: each page's own text, or OCR where it has none that is usable; and its attachments."""

import re
from collections.abc import Iterator
from contextlib import closing

from pypdfium2 import PdfDocument, PdfiumError, PdfPage, raw

from nbwatch.reading.formats import pdf_embedded as embedded
from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.legibility import is_false_layer
from nbwatch.reading.limits import MAX_PAGES
from nbwatch.reading.terms import PART_BREAK
from nbwatch.reading.unreadable import UnreadableError

_OCR_DPI = 300
_STAMP_CHARACTERS = 200  # a fax line, a page number, a scanner's signature
_SCAN_SHARE = 0.2  # of the page's area; a logo has less

_OBJECT = re.compile(rb"\d \d+ obj\b")
_UNMARKED_END = re.compile(rb"startxref\s+\d+\s+\Z")
_LINE_END_HYPHEN = re.compile(r"[\x02\ufffe]")


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    with closing(opened(data, extraction)) as document:
        files = embedded.files(document)
        if files and embedded.is_portfolio(document):  # its page is only a cover
            yield from extraction.members(files)
        elif document.get_formtype() == raw.FORMTYPE_XFA_FULL:  # and this one's a placeholder
            yield from embedded.form_text(document)
        else:
            yield from _pages(document, files, extraction)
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
                    stamp, text = text, ""
                    text = _recognise(page, extraction) or stamp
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
    """Empty where it is not what the page shows."""
    text = _LINE_END_HYPHEN.sub("", page.get_textpage().get_text_range()).strip()
    return "" if is_false_layer(text) else text.replace("\r\n", "\n")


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
