"""Word, Excel and PowerPoint, in their zip and their older compound containers."""

import re
from base64 import b64decode
from collections.abc import Iterator
from typing import Literal

from office_oxide import Document, OfficeOxideError

from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.formats.pasted import with_scans
from nbwatch.reading.unreadable import UnreadableError

Kind = Literal["docx", "xlsx", "pptx", "doc", "xls", "ppt"]

FOLDERS: dict[str, Kind] = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
STREAMS: dict[str, Kind] = {
    "WordDocument": "doc",
    "Workbook": "xls",
    "Book": "xls",
    "PowerPoint Document": "ppt",
    "EncryptedPackage": "docx",
}
_PICTURE = re.compile(r"\[image-base64:([^\]]+)\]")


def text(data: bytes, kind: Kind, extraction: Extraction) -> Iterator[str]:
    try:
        document = Document.from_bytes(data, kind)
    except OfficeOxideError as error:
        # The library has one error type, so only its message tells the causes apart.
        if "encrypted" in str(error):
            detail = "the document is encrypted; save it without a password"
            raise UnreadableError("password", detail) from None
        raise

    def pictures() -> Iterator[bytes]:
        yield from map(b64decode, _PICTURE.findall(document.to_markdown_with_images()))

    return with_scans(document.plain_text(), pictures(), extraction)
