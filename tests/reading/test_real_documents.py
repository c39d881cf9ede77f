"""Other people's documents, whose licences keep them outside the project."""

import csv
import re
import unicodedata
from functools import partial
from pathlib import Path

import pytest

from nbwatch.reading.scans import tesseract
from nbwatch.reading.unreadable import UnreadableError
from tests.reading.support import english, extract_text

EXPECTED = Path(__file__).parents[3] / "shared" / "documents" / "expected.tsv"
if not EXPECTED.exists():
    pytest.skip("no sample documents beside the project", allow_module_level=True)
ROWS = list(csv.DictReader(EXPECTED.read_text("utf-8").splitlines(), delimiter="\t"))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_a_document_gives_what_is_expected(row):
    if row["needs_ocr"] == "yes" and not tesseract.available():
        pytest.skip("tesseract-ocr is not installed")
    data = EXPECTED.with_name(row["file"]).read_bytes()
    read = partial(extract_text, data, english)
    if row["expect"].startswith("unreadable:"):
        with pytest.raises(UnreadableError, match=f"^{row['expect'].partition(':')[2]}"):
            read()
        return
    text = unicodedata.normalize("NFKC", read()).lower()
    for word in row["expect"].split():
        is_cjk = unicodedata.east_asian_width(word[0]) == "W"
        assert word in (text if is_cjk else re.findall(r"\w+", text))
    assert "{\\rtf" not in text
    assert "<script" not in text
