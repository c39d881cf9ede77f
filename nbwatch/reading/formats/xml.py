"""XML without its markup: OpenDocument's parts, and files such as electronic invoices."""

import codecs
import re
from collections.abc import Iterable, Iterator
from xml.parsers.expat import ParserCreate

from nbwatch.reading.formats.encoded import decoded, replace_files
from nbwatch.reading.formats.encoding import decode, label_within
from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.formats.identify import identify

CHUNK_SIZE = 2**16

_DECLARED = re.compile(rb"""\s*<\?xml[^>]+encoding\s*=\s*["']([\w-]+)""")
_INLINE = frozenset({"text:span", "text:a", "text:soft-page-break", "text:bookmark"})
_UNSEEN = frozenset(
    {
        *("script", "style", "office:scripts", "office:settings"),
        *("office:meta", "office:styles", "office:automatic-styles", "text:tracked-changes"),
        *("text:note-citation", "text:page-number", "text:page-count", "text:sheet-name"),
    }
)
_SIGNATURE_PARTS = frozenset({"SignedInfo", "SignatureValue", "KeyInfo", "QualifyingProperties"})
_TECHNICAL = re.compile(r"(?i).*:.*|xmlns|id|class|style|href|version|mime.*|(?:scheme|list).*id")
_BASE64 = re.compile(
    r"(?:data:[^,]*,)?+((?:[A-Za-z0-9+/]{48,}+\s*+)++[A-Za-z0-9+/]*+=*+|[A-Za-z0-9+/]{22,}+=++)"
)
_CONTROLS = re.compile(rb"[\0-\x08\x0e-\x1f]")
_MIN_TEXT_BYTES, _MAX_SEAL_BYTES = 100, 8192


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    for run in _runs(_chunks(data), with_attributes=True):
        if run.startswith("<?xml"):  # one invoice that is quoted whole within another
            yield extraction.attachment(codecs.BOM_UTF8 + run.encode(), "an embedded file")
        elif encoded := _BASE64.fullmatch(run):
            yield _embedded(encoded[1], extraction)
        else:
            yield replace_files(run, extraction.embedded)


def between_tags(chunks: bytes | Iterable[bytes]) -> Iterator[str]:
    """The text of a part of some other format: no attributes, and no embedded files."""
    source = _chunks(chunks) if isinstance(chunks, bytes) else chunks
    return (run for run in _runs(source, with_attributes=False) if not _BASE64.fullmatch(run))


def _chunks(data: bytes) -> Iterator[str]:
    declared = _DECLARED.match(data)
    text = decode(data, label_within(declared and declared[1])).lstrip()
    return (text[at : at + CHUNK_SIZE] for at in range(0, len(text), CHUNK_SIZE))


def _embedded(base64: str, extraction: Extraction) -> str:
    """Seals, digests and certificates are base64 too, and are dropped."""
    content = decoded(base64)
    is_text = len(content) >= _MIN_TEXT_BYTES and not _CONTROLS.search(content)
    with extraction.part("an embedded file"):
        if (kind := identify(content)) != "plain" or is_text or len(content) > _MAX_SEAL_BYTES:
            return extraction.attachment(content, is_inline_picture=kind == "image")
    return ""


def _runs(chunks: Iterable[bytes | str], *, with_attributes: bool) -> Iterator[str]:
    """Each paragraph or value. It streams, so a huge spreadsheet costs only its first part."""
    found: list[str] = []
    unfinished: list[str] = []
    unseen_depth = 0

    def tag(name: str, step: int) -> None:
        nonlocal unseen_depth
        unseen_depth += step * (name in _UNSEEN or name.rpartition(":")[2] in _SIGNATURE_PARTS)
        if name == "text:s":
            unfinished.append(" ")
        elif name not in _INLINE and unfinished:
            found.append("".join(unfinished).strip())
            unfinished.clear()

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal with_attributes
        tag(name, 1)
        with_attributes &= name != "svg"  # a drawing's are its shapes
        if with_attributes and not unseen_depth:
            found.extend(v for key, v in attributes.items() if not _TECHNICAL.fullmatch(key))

    parser = ParserCreate()
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda name: tag(name, -1)
    parser.CharacterDataHandler = lambda text: None if unseen_depth else unfinished.append(text)
    for chunk in chunks:
        parser.Parse(chunk)
        yield from found
        found.clear()
    parser.Parse("", True)
    yield from found
