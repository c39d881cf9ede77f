"""ODT, ODS and ODP."""

from collections.abc import Iterator
from functools import partial
from zipfile import ZipFile

from nbwatch.reading.formats.extraction import Extraction, joined
from nbwatch.reading.formats.pasted import with_scans
from nbwatch.reading.formats.xml import CHUNK_SIZE, between_tags
from nbwatch.reading.unreadable import UnreadableError


def read(archive: ZipFile, extraction: Extraction) -> Iterator[str]:
    if b":encryption-data" in archive.read("META-INF/manifest.xml"):
        raise UnreadableError("password", "the document is encrypted; save it without a password")
    pictures = (archive.read(n) for n in archive.namelist() if n.startswith("Pictures/"))
    return with_scans(joined(_paragraphs(archive)), pictures, extraction)


def _paragraphs(archive: ZipFile) -> Iterator[str]:
    for name in ("content.xml", "styles.xml"):  # the second holds headers and footers
        if name in archive.namelist():
            with archive.open(name) as part:
                yield from between_tags(iter(partial(part.read, CHUNK_SIZE), b""))
