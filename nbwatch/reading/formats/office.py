"""Word, Excel and PowerPoint, in their zip and their older compound containers."""

from collections.abc import Iterator
from typing import Literal

from office_oxide import Document, OfficeOxideError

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


def text(data: bytes, kind: Kind) -> Iterator[str]:
    try:
        yield Document.from_bytes(data, kind).plain_text()
    except OfficeOxideError as error:
        # The library has one error type, so only its message tells the causes apart.
        if "encrypted" in str(error):
            detail = "the document is encrypted; save it without a password"
            raise UnreadableError("password", detail) from None
        raise
