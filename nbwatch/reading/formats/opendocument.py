"""ODT, ODS and ODP."""

from collections.abc import Iterator
from functools import partial
from zipfile import ZipFile

from nbwatch.reading.formats.xml import CHUNK_SIZE, character_data
from nbwatch.reading.unreadable import UnreadableError


def parts(archive: ZipFile) -> Iterator[str]:
    if b":encryption-data" in archive.read("META-INF/manifest.xml"):
        raise UnreadableError("password", "the document is encrypted; save it without a password")
    if not archive.read("mimetype").startswith(b"application/vnd.oasis.opendocument"):
        raise UnreadableError("unsupported", "an archive is not read; unpack it first")
    for name in ("content.xml", "styles.xml"):  # the second holds headers and footers
        if name in archive.namelist():
            with archive.open(name) as part:
                yield from character_data(iter(partial(part.read, CHUNK_SIZE), b""))
