"""Outlook MSG: a compound file with a folder for each item, and a stream for each property."""

import re
import struct

from olefile import OleFileIO

from nbwatch.reading.formats.mapi import FIXED_KINDS, Item

_VARIABLE = re.compile(r"__substg1\.0_([0-9A-F]{4})([0-9A-F]{4})", re.IGNORECASE)
_FIXED = "__properties_version1.0"
_MESSAGE_HEADER_BYTES, _INNER_MESSAGE_HEADER_BYTES = 32, 24


def message(container: OleFileIO) -> Item:
    items = _items(container)
    for *above, name in container.listdir():
        if (item := items.get(tuple(above))) is None:
            continue
        value = container.openstream([*above, name]).read()
        if tag := _VARIABLE.fullmatch(name):
            item.properties[int(tag[1], 16), int(tag[2], 16)] = value
        elif name == _FIXED and len(above) % 2 == 0:  # an attachment's are of no use here
            table = value[_INNER_MESSAGE_HEADER_BYTES if above else _MESSAGE_HEADER_BYTES :]
            rows = struct.iter_unpack("<HH4x8s", table[: len(table) & -16])
            item.properties |= {(n, kind): value for kind, n, value in rows if kind in FIXED_KINDS}
    return items[()]


def _items(container: OleFileIO) -> dict[tuple[str, ...], Item]:
    """The message, its attachments, and the messages that those are, each by its folder."""
    items: dict[tuple[str, ...], Item] = {(): Item()}
    for *above, name in container.listdir(streams=False, storages=True):
        parent = items.get(tuple(above))
        if parent and name.startswith("__attach"):
            parent.attachments.append(items.setdefault((*above, name), Item()))
        elif parent and name.upper().endswith("3701000D"):
            parent.message = items[*above, name] = Item()
    return items
