"""HTML: what a reader of the page would see, and its title."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from nbwatch.reading.formats.encoded import decoded
from nbwatch.reading.formats.encoding import codec_of, decode, label_within
from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.formats.pasted import with_scans
from nbwatch.reading.limits import MAX_HTML_TAGS

_CHARSET = re.compile(
    rb"""<(?:meta[^<>]+charset|\?xml[^<>]+encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE
)
# XHTML may close these at once, which an HTML parser takes as opening them for good.
_SELF_CLOSED = re.compile(r"<(?:title|script|style|textarea|iframe)\b[^<>]*/>", re.IGNORECASE)
_DATA_PICTURE = re.compile(rb"data:image/[\w+]+;base64,([\w+/\s]+)")
_UNSEEN = ["script", "style", "template", "noscript", "noembed", "noframes", "iframe", "xml", "rt"]
_BREAKS_WORDS = (
    ":not(a, abbr, b, bdi, big, cite, code, del, em, font, i, ins, mark, ruby, s, small, span,"
    " strong, sub, tt, u, wbr, html)"
)


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    pictures = (decoded(found[1].decode()) for found in _DATA_PICTURE.finditer(data))
    return with_scans(extraction.vetted(visible_text(data)), pictures, extraction)


def visible_text(data: bytes, label: str | None = None) -> str:
    """`label` is the charset that the mail around it names."""
    if not codec_of(label) and (declared := _CHARSET.search(data)):
        label = label_within(declared[1])
    source = "<".join(decode(data, label).split("<", MAX_HTML_TAGS)[:MAX_HTML_TAGS])
    tree = LexborHTMLParser(_SELF_CLOSED.sub("", source))
    tree.strip_tags(_UNSEEN)
    for node in tree.css(_BREAKS_WORDS):
        node.insert_before("\n")
        node.insert_after("\n")
    lines = tree.root.text().splitlines() if tree.root else []
    return "\n".join(filter(None, map(str.strip, lines)))
