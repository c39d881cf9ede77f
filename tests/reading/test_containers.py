"""A document is read through whatever wraps it, and a part that is not read is named."""

from base64 import encodebytes
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest

from nbwatch.reading.limits import MAX_CHARACTERS, MAX_MEMBERS
from nbwatch.reading.unreadable import UnreadableError
from tests.reading import makers, wrappers
from tests.reading.support import read, words
from tests.reading.wrappers import WRAPPERS

LOCKED = (Path(__file__).with_name("files") / "locked.pdf").read_bytes()
BODY = " ".join(f"word{number}" for number in range(30))
LOGO = makers.saved(makers.picture("Acme").reduce(4), "PNG")


def gap(data, ocr=lambda image: ""):
    try:
        return read(data, ocr).unread
    except UnreadableError as error:
        return str(error)


@pytest.mark.parametrize("name", WRAPPERS)
def test_only_the_words_within_are_read(name):
    data = WRAPPERS[name](makers.pdf("Rechnung für März"))
    assert words(data, lambda page: "") == ["Rechnung", "für", "März"]
    assert not gap(data)


def test_wrappers_may_be_within_each_other():
    data = makers.pdf("invoice")
    for name in ("p7m", "ZIP", "winmail.dat in mail", "portfolio", "S/MIME", "e-invoice"):
        data = WRAPPERS[name](data)
    assert words(data) == ["invoice"]


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_locked_document_is_a_gap_in_any_wrapper(name):
    assert gap(WRAPPERS[name](LOCKED)).startswith("password: ")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (wrappers.mail(BODY, LOCKED, "pay.pdf"), 'password: attachment "pay.pdf": the PDF'),
        (
            wrappers.mail(BODY, b"Rar!\x1a\7", "a\tb.rar"),
            'unsupported: attachment "ab.rar": it is a 7z',
        ),
        (wrappers.mail(BODY, makers.png("x"), "scan.png"), 'no-text: attachment "scan.png"'),
        (wrappers.mail(BODY, makers.pdf(BODY)[:300], "a.pdf"), 'damaged: attachment "a.pdf"'),
        (
            wrappers.mail(BODY, makers.archive({"a.txt": BODY, "b.pdf": LOCKED}), "all.zip"),
            'password: member "b.pdf" in attachment "all.zip"',
        ),
        (
            wrappers.mail(BODY, b"", "a.pdf", headers=["X-Apple-Content-Length: 9"]),
            'unsupported: attachment "a.pdf": it is stored outside',
        ),
        (
            wrappers.mail(
                "Sent from my phone", makers.png("x"), "a.png", "image/png", disposition="inline"
            ),
            'no-text: attachment "a.png"',
        ),
        (b"From: Ann\n" + wrappers.entity(b"text/plain", bytes(99)), "unsupported: the body"),
        (makers.mail("-----BEGIN PGP MESSAGE-----\nhQEM", subject="Hi"), "password: the body"),
        (wrappers.smime_msg(wrappers.enveloped()), "password: it is encrypted"),
        (wrappers.mail(BODY, makers.png("x"), "a.png", "image/png", cid="<1>"), "no-text"),
        (wrappers.mail(BODY, b"", "a.pdf"), 'no-text: attachment "a.pdf": the file is empty'),
        (wrappers.e_invoice(bytes(9000)), "unsupported: an embedded file"),
        (wrappers.signed(b""), "no-text: it is only a signature"),
        (makers.archive(dict.fromkeys(map(str, range(MAX_MEMBERS + 1)), "x")), "too-large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_reason_names_the_part(data, reason):
    assert gap(data).startswith(reason)


@pytest.mark.parametrize(
    "data",
    [
        wrappers.mail(BODY, LOGO, "logo.png", "image/png"),
        wrappers.mail(BODY, makers.png("x"), "banner.png", "image/png", disposition="inline"),
        wrappers.mail(BODY, wrappers.signed(b""), "signature"),
        wrappers.mail(BODY, bytes(99), "smime.p7s", "application/pkcs7-signature"),
        wrappers.mail(BODY, b"BEGIN:VCALENDAR", "invite", "text/calendar"),
        wrappers.mail(BODY, b" ", "ATT00001.htm", "text/html"),
    ],
    ids=len,
)
def test_a_logo_a_signature_or_a_calendar_is_no_gap(data):
    text = read(data, lambda image: "")
    assert (text.whole, text.unread) == (BODY, "")


def test_winmail_has_a_body():
    assert words(wrappers.winmail(b"bill", "<p>Grüße".encode())) == ["Grüße", "bill"]


def test_a_dynamic_form_gives_its_data_and_wording_but_not_its_placeholder():
    packets = {
        "template": b"<template><text>Claim</text><script>app.alert</script></template>",
        "config": b"<config>unseen</config>",
        "datasets": b"<xfa:datasets><name>Erika</name></xfa:datasets>",
    }
    assert words(makers.pdf("Please wait", xfa=packets)) == ["Erika", "Claim"]
    assert gap(makers.pdf("Please wait", xfa={"config": b"<c/>"})).startswith("no-text")


def test_an_invoice_may_hold_its_text_in_attributes_or_quote_another():
    data = (
        b'<?xml version="1.0"?><c:A xmlns:c="urn:x" Name="Acme"><ds:KeyInfo>Issuer</ds:KeyInfo>'
        b'<b><![CDATA[<?xml version="1.0" encoding="utf-16"?><i>M\xc3\xa4rz</i>]]></b></c:A>'
    )
    assert words(data) == ["Acme", "März"]


@pytest.mark.parametrize(
    "around", [b'{"pdf": "%s", "note": "end"}', b"<pdf>%s</pdf>\nnote end", b"pdf\n\n%s\nnote end"]
)
def test_a_file_in_base64_is_read_wherever_it_lies(around):
    found = words(around % encodebytes(makers.pdf("invoice")))
    assert [word for word in found if word != "pdf"] == ["invoice", "note", "end"]


def test_a_long_member_leaves_room_for_the_others():
    text = read(makers.archive({"a": "long " * MAX_CHARACTERS, "b": "short"}))
    assert text.whole.endswith("short")
    assert len(text.members) == 2


@pytest.mark.parametrize("name", ["docx", "odt", "rtf"])
def test_a_scan_pasted_into_an_office_file_is_read(name):
    wrap = getattr(wrappers, f"{name}_with_picture")
    assert words(wrap(makers.png("x")), lambda image: "scanned") == ["scanned"]


def test_the_pictures_of_an_ordinary_document_cost_no_ocr():
    text = BODY + BODY.upper()
    assert words(wrappers.docx_with_picture(makers.png("x"), text)) == words(text)


def test_backslashes_may_part_the_names_in_an_office_file():
    source = ZipFile(BytesIO(makers.docx("Gebühr")))
    data = makers.archive({n.replace("/", "\\"): source.read(n) for n in source.namelist()})
    assert words(data) == ["Gebühr"]


@pytest.mark.parametrize(
    ("data", "what"),
    [
        (makers.archive({"Index/Document.iwa": b"\0", "preview.jpg": b""}), "Numbers.*export"),
        (makers.archive({"[Content_Types].xml": "", "a.fdseq": ""}), "XPS.*save it as a PDF"),
        (b"AT&TFORM\0\0", "DjVu.*save it as a PDF"),
        (b"\x1f\x8b\x08\0", "archive.*unpack"),
        (b"\0\0\0\x18ftypmp42", "video.*by hand"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_read_says_what_it_is_and_what_to_do(data, what):
    with pytest.raises(UnreadableError, match=f"^unsupported: .*{what}"):
        read(data)
