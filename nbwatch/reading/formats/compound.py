"""OLE compound files. Their streams decide the format, and must all be there in full."""

from collections.abc import Iterator
from io import BytesIO

from olefile import MAXREGSECT, OleFileIO

from nbwatch.reading.formats import office
from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.unreadable import UnreadableError


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    container = OleFileIO(BytesIO(data))
    sizes = [(path, container.get_size(path)) for path in container.listdir()]
    extraction.unpack(sum(size for _, size in sizes))
    if any(container.nb_sect <= sector <= MAXREGSECT for sector in container.fat) or any(
        len(container.openstream(path).read()) < size for path, size in sizes
    ):
        raise UnreadableError("damaged", "the file is cut short")

    if container.exists("__properties_version1.0"):
        from nbwatch.reading.formats import mapi, outlook

        return mapi.text(outlook.message(container), extraction)
    for stream, kind in office.STREAMS.items():
        if container.exists(stream):
            return office.text(data, kind, extraction)
    if not sizes:
        raise UnreadableError("damaged", "the file is cut short")
    detail = "it is no Word, Excel, PowerPoint or Outlook file; save it as a PDF"
    raise UnreadableError("unsupported", detail)
