"""EPUB: its chapters in reading order."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from nbwatch.reading.formats.html import visible_text
from nbwatch.reading.unreadable import UnreadableError


def chapters(archive: ZipFile) -> Iterator[str]:
    def attributes(name: str, tag: str) -> list[dict[str, str]]:
        return [element.attrib for element in fromstring(archive.read(name)).iterfind(f".//{tag}")]

    names = set(archive.namelist())
    encrypted = set()  # often only the fonts
    if (listing := "META-INF/encryption.xml") in names:
        encrypted = {unquote(entry["URI"]) for entry in attributes(listing, "{*}CipherReference")}
    index = attributes("META-INF/container.xml", "{*}rootfile")[0]["full-path"]
    links = {item["id"]: unquote(item["href"]) for item in attributes(index, "{*}item")}
    for key in dict.fromkeys(entry["idref"] for entry in attributes(index, "{*}itemref")):
        name = posixpath.normpath(posixpath.join(posixpath.dirname(index), links.get(key, "")))
        if name in encrypted:
            raise UnreadableError("password", "the book is copy-protected")
        if name in names:
            yield visible_text(archive.read(name))
