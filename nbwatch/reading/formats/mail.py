"""EML, Maildir and mbox files: sender, subject, body and attachments, and no other header."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes
from email.errors import CloseBoundaryNotFoundDefect, HeaderParseError
from email.header import decode_header
from email.message import Message
from typing import cast

from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.formats.identify import identify
from nbwatch.reading.formats.plain import codec, decode
from nbwatch.reading.unreadable import UnreadableError

_NEXT_IN_MBOX = re.compile(rb"\n(?=From \S+ .*\d\d:\d\d.*\n[!-9;-~]+:)")
_PADDED_SOFT_BREAK = re.compile(r"=[ \t]+(?=\r?\n)")
_ENCRYPTED = re.compile("multipart/encrypted|enveloped-data", re.IGNORECASE)
_MACHINERY = re.compile("encrypted|pkcs7|pgp-|delivery-status|rfc822-headers|text/css|javascript")


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    sources = _NEXT_IN_MBOX.split(data) if data.startswith(b"From ") else [data]
    for mail in map(message_from_bytes, sources):
        if len(sources) == 1 and _ENCRYPTED.search(_header(mail, "Content-Type")):
            raise UnreadableError("password", "the mail is encrypted; save a decrypted copy")
        unclosed = any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in mail.defects)
        yield from _text(mail, extraction, [*mail.walk()][-1] if unclosed else None)


def _text(part: Message, extraction: Extraction, cut_part: Message | None) -> Iterator[str]:
    yield _header(part, "From")
    yield _header(part, "Subject")
    kind = part.get_content_type()
    if _MACHINERY.search(kind):
        return
    if not part.is_multipart():
        yield _content(part, extraction, cut=part is cut_part)
        return
    children = cast("list[Message]", part.get_payload())
    with extraction.nested():
        if kind != "multipart/alternative":
            for child in children:
                yield from _text(child, extraction, cut_part)
        else:  # one counts; the plain one is at times only a pointer to the HTML
            versions = ("\n".join(_text(child, extraction, cut_part)) for child in children)
            yield max(versions, key=_wordiness, default="")


def _wordiness(text: str) -> int:
    return sum(len(word) for word in text.split() if "://" not in word)


def _content(part: Message, extraction: Extraction, *, cut: bool) -> str:
    data = _payload(part)
    kind, declared = part.get_content_type(), codec(part.get_content_charset())
    with suppress(UnreadableError):
        if kind == "text/html":
            from nbwatch.reading.formats.html import visible_text

            return visible_text(data, declared)
        is_body = kind == "text/plain" and not part.get_filename()
        if is_body or (declared and kind.startswith("text/") and identify(data) == "plain"):
            return decode(data, declared)
    inline = "Content-ID" in part or part.get_content_disposition() != "attachment"
    return extraction.attachment(data, inline=inline, last_of_cut_file=cut)


def _payload(part: Message) -> bytes:
    """Relays may pad lines with blanks, which the email package does not look past."""
    if encoding := _header(part, "Content-Transfer-Encoding").strip().lower():
        part.replace_header("Content-Transfer-Encoding", encoding)
    if encoding == "quoted-printable" and (source := cast("str", part.get_payload())).isascii():
        part.set_payload(_PADDED_SOFT_BREAK.sub("=", source))
    return cast("bytes", part.get_payload(decode=True))


def _header(part: Message, name: str) -> str:
    with suppress(UnreadableError, HeaderParseError):
        return "".join(
            run if isinstance(run, str) else decode(run, codec(charset))
            for run, charset in decode_header(part.get(name, ""))
        )
    return ""
