"""A message as Outlook holds it, in MSG and in winmail.dat. The numbers are from [MS-OXPROPS]."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from compressed_rtf import decompress

from nbwatch.reading.formats import html, rtf
from nbwatch.reading.formats.encoding import decode, label_of_code_page
from nbwatch.reading.formats.extraction import Extraction, joined, named
from nbwatch.reading.formats.minor import is_minor
from nbwatch.reading.unreadable import UnreadableError

SUBJECT, BODY, ATTACHED, SHORT_NAME, CODE_PAGE = 0x0037, 0x1000, 0x3701, 0x3704, 0x3FFD
WHOLE, OBJECT, NARROW, UNICODE, BINARY = 0x0003, 0x000D, 0x001E, 0x001F, 0x0102
TIME = 0x0040
FIXED_KINDS = (WHOLE, TIME)

_SENDER_NAME, _SENDER_ADDRESS, _SENDER_SMTP_ADDRESS = 0x0C1A, 0x0C1F, 0x5D01
_CLASS, _RTF_BODY, _HTML_BODY, _INTERNET_CODE_PAGE = 0x001A, 0x1009, 0x1013, 0x3FDE
_LONG_NAME, _MEDIA_TYPE, _CONTENT_ID = 0x3707, 0x370E, 0x3712
_SENT, _TICKS_START = 0x0039, datetime(1601, 1, 1)
_NEVER_NARROW = ("utf-8", "iso-2022-jp")  # a mail may travel in these, but is not stored in them


@dataclass
class Item:
    """A message or an attachment. Each property is keyed by its number and its type."""

    properties: dict[tuple[int, int], bytes] = field(default_factory=dict)
    attachments: list["Item"] = field(default_factory=list)
    message: "Item | None" = None  # of an attachment that is one

    def binary(self, number: int) -> bytes:
        return self.properties.get((number, BINARY), b"")

    def string(self, number: int, label: str | None = None) -> str:
        if wide := self.properties.get((number, UNICODE)):
            return wide.decode("utf-16-le", "replace").rstrip("\0")
        return decode(self.properties.get((number, NARROW), b"").rstrip(b"\0"), label)

    def charset(self, number: int) -> str | None:
        code_page = self.properties.get((number, WHOLE), b"")[:4]
        return label_of_code_page(int.from_bytes(code_page, "little"))


def text(message: Item, extraction: Extraction) -> Iterator[str]:
    travelled_in = message.charset(_INTERNET_CODE_PAGE)
    label = message.charset(CODE_PAGE) or (None if travelled_in in _NEVER_NARROW else travelled_in)
    if ticks := int.from_bytes(message.properties.get((_SENT, TIME), b""), "little"):
        with suppress(OverflowError):
            sent = _TICKS_START + timedelta(microseconds=ticks // 10)
            extraction.sent = extraction.sent or str(sent.date())
    address = message.string(_SENDER_SMTP_ADDRESS, label) or message.string(_SENDER_ADDRESS, label)
    yield f"{message.string(_SENDER_NAME, label)} {address if '@' in address else ''}"
    yield message.string(SUBJECT, label)
    if ".smime" in message.string(_CLASS, label).lower() and message.attachments:
        yield extraction.unwrapped(message.attachments[0].binary(ATTACHED))  # the whole mail
        return
    body = ""
    with extraction.part("the body"):
        body = extraction.vetted(_body(message, label, travelled_in, extraction))
    yield body
    for attachment in message.attachments:
        yield _attached(attachment, label, message.binary(_HTML_BODY), extraction)


def _body(message: Item, label: str | None, html_label: str | None, extraction: Extraction) -> str:
    if body := message.string(BODY, label).strip():
        return body
    if page := message.binary(_HTML_BODY):
        return html.visible_text(page, html_label)
    if source := message.string(_HTML_BODY, label):
        return html.visible_text(source.encode(), "utf-8")
    packed = message.binary(_RTF_BODY)
    return joined(rtf.read(decompress(packed), extraction)) if packed else ""


def _attached(attachment: Item, label: str | None, page: bytes, extraction: Extraction) -> str:
    if attachment.message:
        with extraction.nested():
            return joined(text(attachment.message, extraction))
    file_name = attachment.string(_LONG_NAME, label) or attachment.string(SHORT_NAME, label)
    media_type, name = attachment.string(_MEDIA_TYPE, label), named("attachment", file_name)
    if is_minor(file_name, media_type):
        return ""
    if (ATTACHED, BINARY) not in attachment.properties:
        extraction.skip(UnreadableError("unsupported", f"{name}: it is only a link; save the file"))
        return ""
    is_picture = media_type.startswith("image/") or not media_type
    content_id = attachment.string(_CONTENT_ID, label).encode()
    is_inline = bool(is_picture and content_id and (content_id in page or not page))
    return extraction.attachment(attachment.binary(ATTACHED), name, is_inline_picture=is_inline)
