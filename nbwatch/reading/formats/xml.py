"""XML without its markup: OpenDocument's parts, and files such as electronic invoices."""

from collections.abc import Iterable, Iterator
from xml.parsers.expat import ParserCreate

from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.formats.plain import decode

CHUNK_SIZE = 2**16

_INLINE = frozenset({"text:span", "text:a", "text:soft-page-break", "text:bookmark"})
_UNSEEN = frozenset(
    {
        *("script", "style", "office:scripts", "office:binary-data", "office:settings"),
        *("office:meta", "office:styles", "office:automatic-styles", "text:tracked-changes"),
        *("text:note-citation", "text:page-number", "text:page-count", "text:sheet-name"),
    }
)


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    text = decode(data).lstrip()
    return character_data(text[at : at + CHUNK_SIZE] for at in range(0, len(text), CHUNK_SIZE))


def character_data(chunks: Iterable[bytes | str]) -> Iterator[str]:
    """Streams, so a huge spreadsheet costs only its first part."""
    found: list[str] = []
    unseen_depth = 0

    def tag(name: str, step: int) -> None:
        nonlocal unseen_depth
        unseen_depth += step * (name in _UNSEEN)
        if name not in _INLINE:
            found.append(" " if name == "text:s" else "\n")

    parser = ParserCreate()
    parser.StartElementHandler = lambda name, _: tag(name, 1)
    parser.EndElementHandler = lambda name: tag(name, -1)
    parser.CharacterDataHandler = lambda text: None if unseen_depth else found.append(text)
    for chunk in chunks:
        parser.Parse(chunk)
        *lines, unfinished = "".join(found).split("\n")
        found[:] = [unfinished]
        yield from lines
    parser.Parse("", True)
    yield "".join(found)
