"""Text in any encoding. Every format that has to decode bytes does it here."""

import codecs
import re

import bytesense

from nbwatch.reading.unreadable import UnreadableError

# Each candidate costs a microsecond a file, and rare ones steal short Western texts: with
# cp1255, cp1256 or cp874 here, "CAFÉ", "Köln" and "café" are misread.
_ENCODINGS = [
    *("utf_8", "utf_8_sig", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1252", "cp1250", "iso8859_2", "cp1251", "koi8_r", "cp1253", "cp1254"),
    *("gb18030", "big5", "cp932", "euc_jp", "cp949"),
]
# Old text holds such bytes, which the library would count as signs of a binary file.
_STRAY_CONTROLS = bytes.maketrans(b"\2\3\4\5\6\7\b", b" " * 7)
# It would also take the £ of a Western bill for a Polish or Japanese letter, but knows a €.
_POUND_SIGN = re.compile(rb"\xa3(?<![\x80-\x9f\xa1-\xff]\xa3)(?=[\d\s),])")


def decode(data: bytes, declared: str | None = None) -> str:
    """`declared` is a codec that the document names for itself."""
    if not data:
        return ""
    encoding = bytesense.from_bytes(
        _POUND_SIGN.sub(b"\x80", data.translate(_STRAY_CONTROLS)),
        cp_isolation=[*_ENCODINGS, declared] if declared else _ENCODINGS,
        encoding_hint=declared,
        min_confidence=0.25,  # below this, random bytes pass for text
    ).encoding
    if encoding is None:
        raise UnreadableError("unsupported", "neither text nor a kind of document nbwatch reads")
    return data.decode(encoding)


def codec(label: str | None) -> str | None:
    """Python's name for a charset label; documents also bear labels that mean nothing."""
    try:
        "a".encode(label or "")
    except (LookupError, ValueError):
        return None
    return codecs.lookup(label or "").name
