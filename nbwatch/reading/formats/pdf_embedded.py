"""What a PDF holds beside its pages: files, and the XML of an XFA form."""

import ctypes
import re
from collections.abc import Callable, Iterator
from io import BytesIO

from pypdfium2 import PdfAttachment, PdfDocument, PdfPage, raw

from nbwatch.reading.formats.extraction import named
from nbwatch.reading.formats.minor import is_minor
from nbwatch.reading.formats.xml import between_tags

File = tuple[str, Callable[[], bytes]]

_COLLECTION = re.compile(rb"/Collection\s*(?:<<|\d+ \d+ R)")
_FORM_PACKETS = (b"datasets", b"template", b"")  # a form that is all in one has no name


def files(document: PdfDocument) -> list[File]:
    return _listed(list(map(document.get_attachment, range(document.count_attachments()))))


def pinned(page: PdfPage) -> list[File]:
    """Files that are attached to a page, and shown there as a paper clip."""
    attachments = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        if handle := raw.FPDFAnnot_GetFileAttachment(annotation):
            attachments.append(PdfAttachment(handle, page.pdf))
        raw.FPDFPage_CloseAnnot(annotation)
    return _listed(attachments)


def is_portfolio(document: PdfDocument) -> bool:
    """PDFium does not say, but the copy that it writes has every dictionary in the clear."""
    document.save(copy := BytesIO())
    return _COLLECTION.search(copy.getbuffer()) is not None


def form_text(document: PdfDocument) -> Iterator[str]:
    """What was filled in, and then the form's own wording."""
    packets = dict(_packet(document, i) for i in range(raw.FPDF_GetXFAPacketCount(document)))
    for name in _FORM_PACKETS:
        if name in packets:
            yield from between_tags(packets[name])


def _packet(document: PdfDocument, index: int) -> tuple[bytes, bytes]:
    name, size = ctypes.create_string_buffer(64), ctypes.c_ulong()
    raw.FPDF_GetXFAPacketName(document, index, name, len(name))
    raw.FPDF_GetXFAPacketContent(document, index, None, 0, size)
    content = ctypes.create_string_buffer(size.value)
    raw.FPDF_GetXFAPacketContent(document, index, content, len(content), size)
    return name.value, content.raw


def _listed(attachments: list[PdfAttachment]) -> list[File]:
    def as_file(attachment: PdfAttachment) -> File:
        return named("attachment", attachment.get_name()), lambda: bytes(attachment.get_data())

    return [as_file(each) for each in attachments if not is_minor(each.get_name())]
