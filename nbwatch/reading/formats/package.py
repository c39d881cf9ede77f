"""ZIP files and the formats built on them. What is inside is measured before it is unpacked."""

from collections.abc import Iterator
from functools import partial
from io import BytesIO
from zipfile import ZipFile, ZipInfo

from nbwatch.reading.formats.extraction import Extraction, named
from nbwatch.reading.formats.minor import is_minor
from nbwatch.reading.formats.unsupported import refuse_by_members
from nbwatch.reading.unreadable import UnreadableError

_MAX_RATIO = 200  # a monotonous spreadsheet packs about 50 to 1
_HARMLESS_BYTES = 32 * 2**20
_ENCRYPTED = 1


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    archive = ZipFile(BytesIO(data))
    # In a file cut short, the index that is found can be that of an embedded document.
    if min(member.header_offset for member in archive.infolist()):
        raise UnreadableError("damaged", "the zip container is cut short")
    size_bytes = sum(member.file_size for member in archive.infolist())
    if size_bytes > max(_HARMLESS_BYTES, _MAX_RATIO * len(data)):
        raise UnreadableError("too-large", f"unpacks to over {_MAX_RATIO} times its size")
    extraction.unpack(size_bytes)

    if any("\\" in name for name in archive.namelist()):
        archive = ZipFile(BytesIO(data := _with_forward_slashes(archive)))
    return _contents(data, archive, extraction)


def _contents(data: bytes, archive: ZipFile, extraction: Extraction) -> Iterator[str]:
    names = set(archive.namelist())
    refuse_by_members(names)
    if "META-INF/container.xml" in names:
        from nbwatch.reading.formats import epub

        return epub.chapters(archive)
    if "mimetype" in names and b"opendocument" in archive.read("mimetype"):
        from nbwatch.reading.formats import opendocument

        return opendocument.read(archive, extraction)
    if "[Content_Types].xml" in names:
        from nbwatch.reading.formats import office

        folders = {name.partition("/")[0] for name in names}
        for folder, kind in office.FOLDERS.items():
            if folder in folders:
                return office.text(data, kind, extraction)
        raise UnreadableError("unsupported", "it is some program's own format; save it as a PDF")
    files = (each for each in archive.infolist() if not (each.is_dir() or is_minor(each.filename)))
    return extraction.members(
        [(named("member", each.filename), partial(_load, archive, each)) for each in files]
    )


def _load(archive: ZipFile, member: ZipInfo) -> bytes:
    if member.flag_bits & _ENCRYPTED:
        raise UnreadableError("password", "the ZIP is encrypted; unpack it first")
    try:
        return archive.read(member)
    except NotImplementedError:
        raise UnreadableError("unsupported", "it is packed in a rare way; unpack it") from None


def _with_forward_slashes(archive: ZipFile) -> bytes:
    """Some Windows programs part the folders of a name with backslashes."""
    with ZipFile(output := BytesIO(), "w") as mended:
        for member in archive.infolist():
            mended.writestr(member.filename.replace("\\", "/"), _load(archive, member))
    return output.getvalue()
