"""winmail.dat, in which Outlook wraps a mail's body and attachments. The format is [MS-OXTNEF]."""

from collections.abc import Iterator

from nbwatch.reading.formats import mapi
from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.unreadable import UnreadableError

_HEADER_BYTES = 6
_ATTRIBUTE_BYTES = 11  # around each value
_NEXT_ATTACHMENT, _MESSAGE_PROPERTIES, _ATTACHMENT_PROPERTIES = 0x9002, 0x9003, 0x9005
_OF_MESSAGE = 1
_AS_PROPERTY = {
    0x8004: (mapi.SUBJECT, mapi.NARROW),
    0x800C: (mapi.BODY, mapi.NARROW),
    0x800F: (mapi.ATTACHED, mapi.BINARY),
    0x8010: (mapi.SHORT_NAME, mapi.NARROW),
    0x9007: (mapi.CODE_PAGE, mapi.WHOLE),
}
_FIXED_BYTES = {1: 4, 2: 4, 3: 4, 4: 4, 10: 4, 11: 4, 5: 8, 6: 8, 7: 8, 20: 8, 64: 8, 72: 16}
_SEVERAL, _FIRST_NAMED, _GUID_BYTES = 0x1000, 0x8000, 16


class _Cursor:
    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    @property
    def left(self) -> int:
        return len(self._data) - self._at

    def take(self, size: int) -> bytes:
        if size > self.left:
            raise UnreadableError("damaged", "winmail.dat is cut short or corrupt")
        self._at += size
        return self._data[self._at - size : self._at]

    def number(self, size: int = 4) -> int:
        return int.from_bytes(self.take(size), "little")

    def padded(self) -> bytes:
        value = self.take(size := self.number())
        self.take(-size % 4)
        return value


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    cursor, message = _Cursor(data), mapi.Item()
    cursor.take(_HEADER_BYTES)
    while cursor.left >= _ATTRIBUTE_BYTES:
        level, attribute, _kind = cursor.number(1), cursor.number(2), cursor.number(2)
        value, _checksum = cursor.take(cursor.number()), cursor.number(2)
        if attribute == _NEXT_ATTACHMENT:
            message.attachments.append(mapi.Item())
        item = message if level == _OF_MESSAGE else message.attachments[-1]
        if attribute in (_MESSAGE_PROPERTIES, _ATTACHMENT_PROPERTIES):
            item.properties.update(_properties(_Cursor(value)))
        elif attribute in _AS_PROPERTY:
            item.properties[_AS_PROPERTY[attribute]] = value
    return mapi.text(message, extraction)


def _properties(cursor: _Cursor) -> Iterator[tuple[tuple[int, int], bytes]]:
    for _ in range(cursor.number()):
        kind, number = cursor.number(2), cursor.number(2)
        if number >= _FIRST_NAMED:
            cursor.take(_GUID_BYTES)
            _name = cursor.padded() if cursor.number() else cursor.number()
        size = _FIXED_BYTES.get(kind & ~_SEVERAL)
        for _ in range(cursor.number() if kind & _SEVERAL or not size else 1):
            value = cursor.take(size) if size else cursor.padded()
            if kind == mapi.OBJECT:  # after the name of its interface, it is a file like any other
                yield (number, mapi.BINARY), value[_GUID_BYTES:]
            else:
                yield (number, kind), value
