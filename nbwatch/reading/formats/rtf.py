"""RTF, including the parts that striprtf would skip."""

import re
from collections.abc import Iterator

from striprtf.striprtf import remove_pict_groups, rtf_to_text

from nbwatch.reading.formats.encoding import codec_of, label_of_code_page
from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.formats.pasted import with_scans
from nbwatch.reading.unreadable import UnreadableError

_ESCAPE = re.compile(r"\\[\\{}]")
_PICTURE_DATA = re.compile(r"[0-9a-fA-F]{64}[0-9a-fA-F\r\n]{256,}")
_ASIDE = re.compile(r"\{(?:\\\*)?\\(?:(?:header|footer)[lrf]?|footnote|shptxt)(?![a-zA-Z])")
_WRAPPER = re.compile(r"(?<=\{)(?:\\\*)?\\(?:shp|shpinst|shpgrp|field)(?![a-zA-Z])")
_EIGHT_BIT = {byte: f"\\'{byte:x}" for byte in range(128, 256)}
_DEFAULT_FONT = re.compile(r"\\deff(\d+)")
_BACK_TO_DEFAULT = re.compile(r"(?<!\\)\\(?:deff\d+|plain(?![a-zA-Z]))")
_CODE_PAGE = re.compile(r"\\ansicpg(\d+)")
_PICTURE = re.compile(
    r"\\(?:png|jpeg)blip.{0,400}?\s?((?:89504e47|ffd8ff)[0-9a-f\s]+)", re.I | re.S
)


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    # RTF names its own code pages, so bytes go through as they are and striprtf decodes them.
    whole = data[data.index(b"{") :].decode("latin-1")
    source = _PICTURE_DATA.sub("", remove_pict_groups(whole)).translate(_EIGHT_BIT)
    structure = _ESCAPE.sub("", source)
    if structure.count("{") > structure.count("}"):
        raise UnreadableError("damaged", "the RTF file is cut short")
    # Without their keywords, headers, footers, footnotes and text boxes are ordinary groups.
    source = _WRAPPER.sub(r"\\plain", _ASIDE.sub(r"{\\line", source))
    # striprtf knows neither the default font's charset, nor code pages by Windows's numbers.
    if default := _DEFAULT_FONT.search(source):
        source = _BACK_TO_DEFAULT.sub(rf"\g<0>\\f{default[1]}", source)
    page = _CODE_PAGE.search(source)
    if codec := page and codec_of(label_of_code_page(int(page[1]))):
        source = _CODE_PAGE.sub(r"\\ansi", source)
    text = rtf_to_text(source, codec or "cp1252", errors="replace")
    return with_scans(text, _pictures(whole), extraction)


def _pictures(source: str) -> Iterator[bytes]:
    for picture in _PICTURE.finditer(source):
        digits = "".join(picture[1].split())
        yield bytes.fromhex(digits[: len(digits) & -2])
