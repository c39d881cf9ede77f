"""Which module reads these bytes. Plain text fails every test within a few microseconds."""

import re
from typing import Literal

from nbwatch.reading.formats.unsupported import refuse_by_start

Format = Literal[
    "pdf", "image", "package", "compound", "rtf", "signed", "tnef", "mail", "html", "xml", "plain"
]
PICTURED = ("pdf", "image", "package", "compound")  # these may show something and give no text
EMLX = re.compile(rb"(\d{2,10}) *\r?\n")

_SIGNATURE = re.compile(
    rb"""
    (?P<pdf> %PDF- )
    | (?P<image> \x89PNG\r\n | \xff\xd8\xff | II[*+]\0 | MM\0[*+] | GIF8[79]a
        | RIFF.{4}WEBP | BM.{4}\0{4} | \0\0\0\x0cjP | \xff\x4f\xff\x51
        | .{4}ftyp(?:hei[cmsx]|hev[cx]|mif1|msf1|avi[fs])
        | P(?:4|1(?=(?:\s|\#[^\n]*+|\d){40}))(?:(?:\s|\#[^\n]*+)++\d++){2}[ \r]*+\n
        | P(?:[56]|[23](?=(?:\s|\#[^\n]*+|\d){40}))(?:(?:\s|\#[^\n]*+)++\d++){3}\s )
    | (?P<signed> \x30(?:[\0-\x80]|\x81.|\x82..|\x83...|\x84....)
        \x06(?:\x09\*\x86H\x86\xf7\r\x01\x07[\x02\x03]|\x0b\*\x86H\x86\xf7\r\x01\t\x10\x01\x17)
        | \s*+-----BEGIN\ (?:PKCS7|CMS)-----
        | \s*+MI[\w+/]{0,6}(?:GCSqGSIb3DQEH|YJKoZIhvcNAQc|BgkqhkiG9w0BB) )
    | (?P<tnef> \x78\x9f\x3e\x22 )
    | (?P<package> PK\x03\x04 )
    | (?P<compound> \xd0\xcf\x11\xe0 )
    | (?P<rtf> (?:\xef\xbb\xbf)? \s*+ \{\\rtf )
    | (?P<markup> [\xef\xbb\xbf\xfe\xff\0\s]*+ < )
    """,
    re.VERBOSE | re.DOTALL,
)
_SIGNED: dict[str | None, Format] = {
    name: name for name in ("pdf", "image", "package", "compound", "rtf", "signed", "tnef")
}
_PDF_AFTER_JUNK = re.compile(rb"%PDF-\d\.\d\s+(?:%[^\r\n]*+\s+)*+\d+ \d+ obj")

_HEADERS = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:From .*\n)?(?:[!-9;-~]++:.*\n(?:[ \t].*\n)*+){2,}+"
)
_ENTITY = re.compile(rb"(?i)content-type:\s*\w+/\w")  # as a signed mail holds it
_TRANSPORT = re.compile(rb"\n(?:received:\s+(?:from|by|\()|message-id:\s*<|delivered-to:)")
_MIME = re.compile(rb"\n(?:mime-version|content-t(?:ype|ransfer-encoding)):|=\?[\w-]+\?[bq]\?")

_HTML = re.compile(
    rb"<(?:!doctype\s+html|!--|(?:html|head|body|meta|title|link|script|style|div|p|h[1-6]|table"
    rb"|span|font|center|section|article|main|header|footer|nav|aside|form|figure|blockquote"
    rb"|ul|ol|pre|br|hr|img|a|b|i|em|strong)(?:/?>|\s+[\w:-]+=))"
)
_XHTML = re.compile(rb"(?s)(?:<\?.*?\?>|<!--.*?-->|\s)*+<(?:!doctype\s+)?html")
_NAMESPACED = re.compile(rb"<[\w:.-]+\s[^<>]*xmlns")
_COMMENTS = re.compile(rb"\A(?:<!--.*?-->\s*(?=\S))+", re.DOTALL)  # Markdown opens with them too


def identify(data: bytes) -> Format:
    if signature := _SIGNATURE.match(data):
        if signature.lastgroup != "markup":
            return _SIGNED[signature.lastgroup]
    elif _is_mail(data, length.end() if (length := EMLX.match(data)) else 0):
        return "mail"
    refuse_by_start(data)
    if _PDF_AFTER_JUNK.search(data, 0, 1024):
        return "pdf"
    return _markup(data[signature.end() - 1 :][:4096]) if signature else "plain"


def _is_mail(data: bytes, start: int) -> bool:
    """Header-like lines are left as text unless they hold noise to drop or MIME to decode."""
    if not (match := _HEADERS.match(data, start, 2**18)):
        return _ENTITY.match(data) is not None
    headers = b"\n" + match[0].lower()
    if _TRANSPORT.search(headers):
        return True
    # A saved news article, known by its line count, may keep MIME headers that no longer apply.
    return b"\nlines:" not in headers and _MIME.search(headers) is not None


def _markup(start: bytes) -> Format:
    start = start.replace(b"\0", b"").lower()  # tags are ASCII, in UTF-16 too
    if start.startswith(b"<?xml"):
        return "html" if _XHTML.match(start) else "xml"
    start = _COMMENTS.sub(b"", start)
    return "html" if _HTML.match(start) else "xml" if _NAMESPACED.match(start) else "plain"
