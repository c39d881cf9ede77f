"""Reading in this process."""

import re

from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.ocr import OcrDeferredError


def defer(image):
    raise OcrDeferredError


def read(data, ocr=defer, password_file=""):
    return Extraction(ocr, str(password_file)).read(data)


def extract_text(data, ocr=defer):
    return read(data, ocr).whole


def words(source, ocr=defer):
    text = source if isinstance(source, str) else extract_text(source, ocr)
    return re.findall(r"[^\W_]+", text)
