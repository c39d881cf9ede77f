"""RTF, including the parts that striprtf would skip."""

import re
from collections.abc import Iterator

from striprtf.striprtf import remove_pict_groups, rtf_to_text

from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.unreadable import UnreadableError

_ESCAPE = re.compile(r"\\[\\{}]")
_PICTURE_DATA = re.compile(r"[0-9a-fA-F]{64}[0-9a-fA-F\r\n]{256,}")
_ASIDE = re.compile(r"\{(?:\\\*)?\\(?:(?:header|footer)[lrf]?|footnote|shptxt)(?![a-zA-Z])")
_WRAPPER = re.compile(r"(?<=\{)(?:\\\*)?\\(?:shp|shpinst|shpgrp|field)(?![a-zA-Z])")
_EIGHT_BIT = {byte: f"\\'{byte:x}" for byte in range(128, 256)}


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    # RTF names its own code pages, so bytes go through as they are and striprtf decodes them.
    source = remove_pict_groups(data[data.index(b"{") :].decode("latin-1"))
    source = _PICTURE_DATA.sub("", source).translate(_EIGHT_BIT)
    structure = _ESCAPE.sub("", source)
    if structure.count("{") > structure.count("}"):
        raise UnreadableError("damaged", "the RTF file is cut short")
    # Without their keywords, headers, footers, footnotes and text boxes are ordinary groups.
    source = _WRAPPER.sub(r"\\plain", _ASIDE.sub(r"{\\line", source))
    yield rtf_to_text(source, errors="replace")
