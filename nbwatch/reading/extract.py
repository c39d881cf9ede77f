"""Bytes to text. Content alone decides the format, and every failure becomes a reason.

Any change to the text that a file yields must raise `analysis.PIPELINE_VERSION`.
"""

from nbwatch.reading.formats.extraction import Extraction, Ocr

__all__ = ["Ocr", "extract_text"]


def extract_text(data: bytes, ocr: Ocr) -> str:
    """The first `MAX_CHARACTERS` of a document, never blank; or `UnreadableError`.

    `ocr` gets one image or textless page a call, as the same bytes each time the file is read.
    An `OcrDeferredError` that it raises passes through.
    """
    return Extraction(ocr).text(data)
