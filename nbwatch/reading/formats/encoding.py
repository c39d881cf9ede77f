"""Text in any encoding. Every format that has to decode bytes does it here."""

import codecs
import re
from contextlib import suppress

import bytesense
import webencodings

from nbwatch.reading.unreadable import UnreadableError

# Left to choose among all that it knows, the library takes "£12" and "Müller" for DOS or Thai.
_CANDIDATES = [
    *("utf_8", "utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("iso8859_2", "iso8859_5", "iso8859_7", "koi8_r", "cp855", "cp866", "mac_cyrillic"),
    *("gb18030", "big5", "cp932", "euc_jp", "iso2022_jp", "cp949", "iso2022_kr", "johab"),
]
_NO_CLAIM = ("us-ascii", "ascii", "x-user-defined")  # a program's default, whatever follows
_ONLY_IN_MAIL = re.compile(r"(?:unicode-1-1-)?utf-7|(?:cp|ibm)\d+|iso-2022-[\w-]+|hz-gb-2312")
_MARKS = {
    codecs.BOM_UTF8: "utf_8_sig",
    codecs.BOM_UTF32_LE: "utf_32",  # it starts like the mark of UTF-16
    codecs.BOM_UTF32_BE: "utf_32",
    codecs.BOM_UTF16_LE: "utf_16",
    codecs.BOM_UTF16_BE: "utf_16",
}
_CODE_PAGES = {
    **{page: f"windows-{page}" for page in (874, *range(1250, 1259))},
    **{28590 + part: f"iso-8859-{part}" for part in range(1, 17)},
    **dict.fromkeys((50220, 50221, 50222), "iso-2022-jp"),
    866: "ibm866",
    932: "shift_jis",
    936: "gbk",
    949: "euc-kr",
    950: "big5",
    65001: "utf-8",
    10000: "macintosh",
    10007: "x-mac-cyrillic",
    20866: "koi8-r",
    21866: "koi8-u",
    20932: "euc-jp",
    51932: "euc-jp",
    51949: "euc-kr",
    54936: "gb18030",
    38598: "iso-8859-8",
}


def decode(data: bytes, label: str | None = None) -> str:
    """By its byte order mark, else by the `label` that the document gives, else by a guess."""
    codec = _MARKS.get(data[:4]) or _MARKS.get(data[:3]) or _MARKS.get(data[:2])
    codec = codec or (label and codec_of(label)) or _guess(data)
    return data.decode(codec, "replace")


def codec_of(label: str | None) -> str | None:
    """Python's name for what a browser means by the label, or else what mail programs do."""
    label = (label or "").encode("ascii", "replace").decode().strip().lower()
    encoding = webencodings.lookup(label)
    if label in _NO_CLAIM:
        return None
    if encoding is None or encoding.name == "replacement":
        with suppress(LookupError):
            return codecs.lookup(label).name if _ONLY_IN_MAIL.fullmatch(label) else None
        return None
    return "gb18030" if encoding.name == "gbk" else str(encoding.codec_info.name)


def label_of_code_page(number: int) -> str | None:
    """Windows names its encodings by number."""
    return _CODE_PAGES.get(number)


def label_within(found: bytes | None) -> str | None:
    """A label that could be read as ASCII within the text is wrong if it says UTF-16."""
    label = found and found.decode()
    return label if label and not (codec_of(label) or "").startswith("utf-16") else None


def _guess(data: bytes) -> str:
    candidates = None if data.isascii() else _CANDIDATES  # looking through them takes longest
    encoding = bytesense.from_bytes(data, cp_isolation=candidates).encoding if data else "ascii"
    if encoding is None:
        raise UnreadableError("unsupported", "neither text nor a kind of document nbwatch reads")
    return encoding
