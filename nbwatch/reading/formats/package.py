"""Zip containers. What is inside decides the format, and is measured before it is unpacked."""

from collections.abc import Iterator
from io import BytesIO
from zipfile import ZipFile

from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.unreadable import UnreadableError

_MAX_RATIO = 200  # a monotonous spreadsheet packs about 50 to 1
_HARMLESS_BYTES = 32 * 2**20


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    archive = ZipFile(BytesIO(data))
    # In a file cut short, the index that is found can be that of an embedded document.
    if min(member.header_offset for member in archive.infolist()):
        raise UnreadableError("damaged", "the zip container is cut short")
    size_bytes = sum(member.file_size for member in archive.infolist())
    if size_bytes > max(_HARMLESS_BYTES, _MAX_RATIO * len(data)):
        raise UnreadableError("too-large", f"unpacks to over {_MAX_RATIO} times its size")
    extraction.unpack(size_bytes)

    names = set(archive.namelist())
    if "META-INF/container.xml" in names:
        from nbwatch.reading.formats import epub

        return epub.chapters(archive)
    if "META-INF/manifest.xml" in names and "mimetype" in names:
        from nbwatch.reading.formats import opendocument

        return opendocument.parts(archive)
    if "[Content_Types].xml" in names:
        from nbwatch.reading.formats import office

        folders = {name.partition("/")[0] for name in names}
        for folder, kind in office.FOLDERS.items():
            if folder in folders:
                return office.text(data, kind)
    raise UnreadableError("unsupported", "an archive is not read; unpack it first")
