"""Reading in this process."""

import re

from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.scans.pieces import Scans
from nbwatch.reading.unreadable import ToolError


def no_ocr(page):
    raise ToolError(what="this should need no OCR")


def english(page):
    return Scans(["eng"])(page._replace(is_first=True))


def read(data, ocr=no_ocr, password_file=""):
    return Extraction(ocr, str(password_file)).read(data)


def extract_text(data, ocr=no_ocr):
    return read(data, ocr).whole


def words(source, ocr=no_ocr):
    text = source if isinstance(source, str) else extract_text(source, ocr)
    return re.findall(r"[^\W_]+", text)
