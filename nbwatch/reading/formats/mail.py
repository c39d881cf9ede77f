"""EML, EMLX, Maildir and mbox: sender, subject, body and attachments, and no other header."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import suppress
from email import message_from_bytes
from email.errors import CloseBoundaryNotFoundDefect, HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime
from quopri import decodestring
from typing import cast

from nbwatch.reading.formats.encoding import decode
from nbwatch.reading.formats.extraction import Extraction, named
from nbwatch.reading.formats.identify import EMLX, identify
from nbwatch.reading.formats.minor import is_minor
from nbwatch.reading.unreadable import UnreadableError

_NEXT_IN_MBOX = re.compile(rb"\n(?=From \S+ .{,40}\d\d:\d\d.{,40}\n[!-9;-~]+:)")
_PADDED_SOFT_BREAK = re.compile(r"=[ \t]+(?=\r?\n)")
_ENCRYPTED = re.compile("multipart/encrypted|enveloped-data", re.IGNORECASE)
_PGP_MESSAGE = re.compile(rb"(?m)^-----BEGIN PGP MESSAGE")
_ELSEWHERE = ("message/external-body", "message/partial", "text/x-moz-deleted")
_DECODERS: dict[str, Callable[[bytes], bytes]] = {
    "base64": lambda data: b64decode(data + b"=="),
    "quoted-printable": decodestring,
}
_LOCKED = "the mail is encrypted; save a decrypted copy"


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    if length := EMLX.match(data):  # Apple Mail's own notes follow the mail
        data = data[length.end() :][: int(length[1])]
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    sources = _NEXT_IN_MBOX.split(data) if data.startswith(b"From ") else [data]
    for mail in map(message_from_bytes, sources):
        if len(sources) == 1 and _is_encrypted(mail):
            raise UnreadableError("password", _LOCKED)
        if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in mail.defects):
            _refuse_if_cut([*mail.walk()][-1])
        with suppress(ValueError, OverflowError):
            extraction.sent = extraction.sent or str(
                parsedate_to_datetime(_header(mail, "Date")).date()
            )
        yield from _text(mail, extraction)


def _refuse_if_cut(last: Message) -> None:
    """Some programs leave out the closing boundary, so it is the last part that tells."""
    try:
        Extraction(lambda _page: "").text(_payload(last))
    except UnreadableError as error:
        if error.reason == "damaged":
            raise UnreadableError("damaged", "the mail is cut short") from None


def _text(part: Message, extraction: Extraction, *, is_related: bool = False) -> Iterator[str]:
    yield _header(part, "From")
    yield _header(part, "Subject")
    kind, file_name = part.get_content_type(), _decoded(part.get_filename() or "")
    name = named("attachment", file_name)
    if _is_encrypted(part):
        extraction.skip(UnreadableError("password", _LOCKED))
    elif is_minor(file_name, kind):
        return
    elif _is_elsewhere(part):
        detail = f"{name}: it is stored outside this file; save the whole mail"
        extraction.skip(UnreadableError("unsupported", detail))
    elif not part.is_multipart():
        yield _content(part, file_name, extraction, is_related=is_related)
    elif kind.startswith("message/") and (undo := _DECODERS.get(_encoding(part))):
        inner = cast("list[Message]", part.get_payload())[0]
        yield extraction.attachment(undo(inner.as_bytes()), name)
    else:
        yield from _children(part, extraction)


def _children(part: Message, extraction: Extraction) -> Iterator[str]:
    children = cast("list[Message]", part.get_payload())
    with extraction.nested():
        if part.get_content_type() != "multipart/alternative":
            for child in children:
                yield from _text(
                    child, extraction, is_related=part.get_content_subtype() == "related"
                )
        else:  # one counts; the plain one is at times only a pointer to the HTML
            versions = ("\n".join(_text(child, extraction)) for child in children)
            yield max(versions, key=_wordiness, default="")


def _wordiness(text: str) -> int:
    return sum(len(word) for word in text.split() if "://" not in word)


def _content(part: Message, file_name: str, extraction: Extraction, *, is_related: bool) -> str:
    data, kind, label = _payload(part), part.get_content_type(), part.get_content_charset()
    is_body = kind == "text/plain" and not file_name
    is_named = file_name or not kind.startswith("text/")
    with extraction.part(named("attachment", file_name) if is_named else "the body"):
        if kind == "text/html":
            from nbwatch.reading.formats.html import visible_text

            return extraction.vetted(visible_text(data, label))
        if is_body and _PGP_MESSAGE.search(data):
            raise UnreadableError("password", _LOCKED)
        if is_body or (kind.startswith("text/") and identify(data) == "plain"):
            return extraction.vetted(decode(data, label))
        is_shown = is_related or part.get_content_disposition() != "attachment"
        is_inline_picture = is_shown and kind.startswith("image/")
        return extraction.attachment(data, is_inline_picture=is_inline_picture)
    return ""


def _is_elsewhere(part: Message) -> bool:
    """Mail programs keep a stub of an attachment that they have not fetched, or have taken out."""
    is_stub = "X-Apple-Content-Length" in part and not _payload(part)
    return is_stub or "X-Mozilla-Altered" in part or part.get_content_type() in _ELSEWHERE


def _is_encrypted(part: Message) -> bool:
    return bool(_ENCRYPTED.search(_header(part, "Content-Type")))


def _encoding(part: Message) -> str:
    return _header(part, "Content-Transfer-Encoding").strip().lower()


def _payload(part: Message) -> bytes:
    """Relays may pad lines with blanks, which the email package does not look past."""
    if encoding := _encoding(part):
        part.replace_header("Content-Transfer-Encoding", encoding)
    if encoding == "quoted-printable" and (source := cast("str", part.get_payload())).isascii():
        part.set_payload(_PADDED_SOFT_BREAK.sub("=", source))
    return cast("bytes | None", part.get_payload(decode=True)) or b""


def _header(part: Message, name: str) -> str:
    return _decoded(part.get(name, ""))


def _decoded(header: str) -> str:
    with suppress(UnreadableError, HeaderParseError):
        return "".join(
            run if isinstance(run, str) else decode(run, label and label.partition("*")[0])
            for run, label in decode_header(header)
        )
    return ""
