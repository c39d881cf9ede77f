"""Outlook MSG: sender, subject, body and attachments. The numbers are from [MS-OXPROPS]."""

import struct
from collections.abc import Iterator
from contextlib import suppress

from compressed_rtf import decompress
from olefile import OleFileIO

from nbwatch.reading.formats import html, rtf
from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.formats.plain import codec, decode
from nbwatch.reading.unreadable import UnreadableError

_SENDER_NAME, _SENDER_ADDRESS, _SENDER_SMTP_ADDRESS, _SUBJECT = "0C1A", "0C1F", "5D01", "0037"
_BODY, _RTF_BODY, _HTML_BODY = "1000", "1009", "1013"
_ATTACHED, _CONTENT_ID = "3701", "3712"
_UNICODE, _NARROW, _BINARY, _MESSAGE = "001F", "001E", "0102", "000D"
_MESSAGE_CODE_PAGE, _INTERNET_CODE_PAGE = 0x3FFD0003, 0x3FDE0003


def message(container: OleFileIO, folder: str, extraction: Extraction) -> Iterator[str]:
    """`folder` is empty, or the path of an attached message with its closing slash."""
    declared = _code_page(container, folder)

    def stream(tag: str, within: str = "") -> bytes:
        path = f"{folder}{within}__substg1.0_{tag}"
        return container.openstream(path).read() if container.exists(path) else b""

    def string(tag: str, within: str = "") -> str:
        if wide := stream(tag + _UNICODE, within):
            return wide.decode("utf-16-le", "replace").rstrip("\0")
        with suppress(UnreadableError):
            return decode(stream(tag + _NARROW, within).rstrip(b"\0"), declared)
        return ""

    address = string(_SENDER_SMTP_ADDRESS) or string(_SENDER_ADDRESS)
    yield f"{string(_SENDER_NAME)} {address if '@' in address else ''}"
    yield string(_SUBJECT)
    if body := string(_BODY).strip():
        yield body
    elif page := stream(_HTML_BODY + _BINARY) or string(_HTML_BODY).encode():
        yield html.visible_text(page)
    elif packed := stream(_RTF_BODY + _BINARY):
        yield from rtf.read(decompress(packed), extraction)

    for path in container.listdir(streams=False, storages=True):
        within = f"{path[-1]}/"
        if within.startswith("__attach") and "/".join(path) + "/" == folder + within:
            if container.exists(inner := f"{folder}{within}__substg1.0_{_ATTACHED}{_MESSAGE}"):
                with extraction.nested():
                    yield from message(container, f"{inner}/", extraction)
            else:
                inline = bool(string(_CONTENT_ID, within))
                yield extraction.attachment(stream(_ATTACHED + _BINARY, within), inline=inline)


def _code_page(container: OleFileIO, folder: str) -> str | None:
    if not container.exists(path := f"{folder}__properties_version1.0"):
        return None
    table = container.openstream(path).read()[24 if folder else 32 :]
    values = dict(struct.iter_unpack("<I4xI4x", table[: len(table) // 16 * 16]))
    return codec(f"cp{values.get(_MESSAGE_CODE_PAGE) or values.get(_INTERNET_CODE_PAGE)}")
