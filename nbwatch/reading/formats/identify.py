"""Which module reads these bytes. Plain text fails every test within a few microseconds."""

import re
from typing import Literal

from nbwatch.reading.unreadable import UnreadableError

Format = Literal["pdf", "image", "package", "compound", "rtf", "mail", "html", "xml", "plain"]

_SIGNATURE = re.compile(
    rb"""
    (?P<pdf> %PDF- )
    | (?P<image> \x89PNG\r\n | \xff\xd8\xff | II[*+]\0 | MM\0[*+] | GIF8[79]a
        | RIFF.{4}WEBP | BM.{4}\0{4} )
    | (?P<package> PK\x03\x04 )
    | (?P<compound> \xd0\xcf\x11\xe0 )
    | (?P<rtf> (?:\xef\xbb\xbf)? \s*+ \{\\rtf )
    | (?P<markup> [\xef\xbb\xbf\xfe\xff\0\s]*+ < )
    | (?P<postscript> %!PS )
    """,
    re.VERBOSE | re.DOTALL,
)
_SIGNED: dict[str | None, Format] = {
    name: name for name in ("pdf", "image", "package", "compound", "rtf")
}
_PDF_AFTER_JUNK = re.compile(rb"%PDF-\d\.\d\s+(?:%[^\r\n]*+\s+)*+\d+ \d+ obj")

_HEADERS = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:From .*\n)?(?:[!-9;-~]++:.*\n(?:[ \t].*\n)*+){2,}+"
)
_TRANSPORT = re.compile(rb"\n(?:received:\s+(?:from|by|\()|message-id:\s*<|delivered-to:)")
_MIME = re.compile(rb"\n(?:mime-version|content-t(?:ype|ransfer-encoding)):|=\?[\w-]+\?[bq]\?")

_HTML = re.compile(
    rb"<(?:!doctype\s+html|!--|(?:html|head|body|meta|title|link|script|style|div|p|h[1-6]|table"
    rb"|span|font|center|section|article|main|header|footer|nav|aside|form|figure|blockquote"
    rb"|ul|ol|pre|br|hr|img|a|b|i|em|strong)(?:/?>|\s+[\w:-]+=))"
)
_COMMENTS = re.compile(rb"\A(?:<!--.*?-->\s*(?=\S))+", re.DOTALL)  # Markdown opens with them too


def identify(data: bytes) -> Format:
    if signature := _SIGNATURE.match(data):
        if signature.lastgroup == "postscript":
            raise UnreadableError("unsupported", "PostScript is not read; convert it to PDF")
        if signature.lastgroup != "markup":
            return _SIGNED[signature.lastgroup]
    elif _is_mail(data):
        return "mail"
    if _PDF_AFTER_JUNK.search(data, 0, 1024):
        return "pdf"
    return _markup(data[signature.end() - 1 :][:4096]) if signature else "plain"


def _is_mail(data: bytes) -> bool:
    """Header-like lines are left as text unless they hold noise to drop or MIME to decode."""
    if not (match := _HEADERS.match(data, 0, 2**18)):
        return False
    headers = b"\n" + match[0].lower()
    if _TRANSPORT.search(headers):
        return True
    # A saved news article, known by its line count, may keep MIME headers that no longer apply.
    return b"\nlines:" not in headers and _MIME.search(headers) is not None


def _markup(start: bytes) -> Format:
    start = start.replace(b"\0", b"").lower()  # tags are ASCII, in UTF-16 too
    if start.startswith(b"<?xml"):
        return "html" if b"<html" in start else "xml"
    return "html" if _HTML.match(_COMMENTS.sub(b"", start)) else "plain"
