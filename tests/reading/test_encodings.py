"""What a document declares is obeyed, and text that comes out garbled says so."""

import struct
from base64 import b64encode

import pytest

from tests.reading import makers, wrappers
from tests.reading.support import extract_text, read, words

RUSSIAN = "Направляем вам счёт за февраль. Просим оплатить его до пятницы."


def mail(label, data):
    return b"From: \n" + wrappers.entity(b"text/plain; charset=" + label, data)


def subject(label, data):
    return b"From: \nSubject: =?%s?B?%s?=\n\n" % (label, b64encode(data))


DECLARERS = [
    mail,
    subject,
    lambda label, data: b"<html><meta charset='%s'>%s" % (label, data),
    lambda label, data: b"<?xml version='1.0' encoding='%s'?><a>%s</a>" % (label, data),
    lambda label, data: b"<?xml version='1.0' encoding='%s'?><html>%s</html>" % (label, data),
]


@pytest.mark.parametrize("declare", DECLARERS)
@pytest.mark.parametrize(
    ("label", "data", "text"),
    [
        (b"ISO-8859-8-I", "חשבון".encode("iso8859_8"), "חשבון"),
        (b"iso-8859-1", "cœur".encode("cp1252"), "cœur"),
        (b"ks_c_5601-1987", "청구".encode("cp949"), "청구"),
        (b"gb2312", "镕㐀".encode("gb18030"), "镕㐀"),
        (b"windows-874", "บิล".encode("cp874"), "บิล"),
        (b"us-ascii", "Grüße".encode(), "Grüße"),
        (b"cp850", "Grüße".encode("cp850"), "Grüße"),
        (b"utf-8", "счёт ".encode() + b"\x92", "счёт \ufffd"),
    ],
)
def test_a_label_means_what_it_does_to_a_browser(declare, label, data, text):
    assert extract_text(declare(label, data)) == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_is_obeyed_whatever_follows(encoding):
    assert extract_text(RUSSIAN.encode(encoding) + b"\xd8") == RUSSIAN + "\ufffd"


def test_a_declaration_that_is_itself_in_ascii_cannot_mean_utf_16():
    assert words("<?xml version='1.0' encoding='utf-16'?><a>Grüße</a>".encode()) == ["Grüße"]


def test_outlook_names_its_encoding_by_code_page():
    table = bytes(32) + struct.pack("<HH4xQ", 3, 0x3FFD, 28595)
    streams = {"__properties_version1.0": table, "__substg1.0_1000001E": "да".encode("iso8859_5")}
    assert words(makers.compound(streams)) == ["да"]


@pytest.mark.parametrize(
    "source",
    [
        rb"{\rtf1\deff1{\fonttbl{\f0\fcharset0 A;}{\f1\fcharset204 B;}}\'e4\f0\plain\'e0}",
        rb"{\rtf1\ansicpg28595 \'d4\'d0}",
    ],
)
def test_rtf_follows_its_default_font_or_code_page(source):
    assert words(source) == ["да"]


@pytest.mark.parametrize(
    "data",
    [
        mail(b"utf-8", RUSSIAN.encode("cp1251")),
        mail(b"iso-8859-1", RUSSIAN.encode("cp1251")),
        mail(b"iso-8859-1", RUSSIAN.encode()),
        RUSSIAN.encode() * 3 + b"\xff",
        "Grüße aus Köln, die Gebühr für März ist fällig. ".encode() * 3 + b"\xff",
    ],
    ids=len,
)
def test_garbled_text_is_a_gap(data):
    assert read(data).unread.startswith("garbled: ")


def test_one_bad_byte_or_a_unit_is_no_gap():
    assert not read("День 120 кВт, ночь 80 кВт, всего 200 кВт, сеть 10 кВ".encode()).unread
    assert not read(mail(b"utf-8", RUSSIAN.encode() + b"\xff")).unread
