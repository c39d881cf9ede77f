"""Each format gives its words, and nothing of its markup."""

from base64 import b64encode
from pathlib import Path

import pytest
from compressed_rtf import compress

from tests.reading import makers
from tests.reading.support import extract_text, words

LETTER = "Sehr geehrte Frau Müller,\nanbei die Rechnung für März.\nMit freundlichen Grüßen"
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
FORMATS = ["pdf", "docx", "xlsx", "pptx", "odt", "epub", "html", "rtf", "mail", "msg"]
MIME = b"From: \nMIME-Version: 1.0\n"


def multipart(kind: bytes, *parts: bytes) -> bytes:
    body = b"".join(b"--b\n%s\n" % part for part in parts)
    return MIME + b"Content-Type: multipart/%s; boundary=b\n\n%s--b--\n" % (kind, body)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_letter_is_the_same_in_every_encoding(encoding):
    assert extract_text(LETTER.encode(encoding)) == LETTER
    assert words(makers.html(LETTER).decode().encode(encoding)) == words(LETTER)


@pytest.mark.parametrize("name", FORMATS)
def test_a_letter_has_the_same_words_in_every_format(name):
    assert words(getattr(makers, name)(LETTER)) == words(LETTER)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Tack för din beställning, vi skickar den på måndag"),
        ("cp1252", "Veuillez trouver la facture de février. Le règlement est dû à réception."),
        ("cp1255", "מצורף חשבון החשמל לחודש פברואר, נא לשלם עד יום שישי"),
        ("cp1256", "مرفق فاتورة الكهرباء لشهر فبراير، يرجى الدفع قبل يوم الجمعة"),
        ("utf-8", "<!-- note -->\n# Markdown\nif a<b then pay"),
        ("cp1250", "W załączeniu przesyłam fakturę za październik. Proszę o płatność."),
        ("cp1251", "Направляем вам счёт за февраль. Просим оплатить его до пятницы."),
        ("utf-16-le", "Направляем вам счёт за февраль. Просим оплатить его до пятницы."),
        ("gbk", "尊敬的客户，附件是二月份的发票，请在星期五之前付款。"),
        ("shift_jis", "二月分の請求書を添付いたします。金曜日までにお支払いください。"),
        ("euc_kr", "이월 청구서를 첨부합니다. 금요일까지 결제해 주시기 바랍니다."),
        ("utf-8", "€€ ★ → ✓ 🎉 ½ ┌──┐ ü"),
        ("utf-8", "no UTF-7: 1+AGE-2"),
    ],
)
def test_short_texts_are_decoded(encoding, text):
    assert extract_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text",
    [
        "From: ann@example.org\nSubject: Gears\nOrganization: Club\nLines: 1\n\nHello\n",
        "From: ann@example.org\nMime-Version: 1.0\nLines: 1\n\nHello\n",
        "From: Ann\nReceived: 3 March\nAmount: 40\n\nThanks",
        "<b\n\nnoise from a scanner",
        "BMW sends its invoice",
        "A PDF opens with %PDF-1.7 and ends otherwise.",
    ],
)
def test_text_that_resembles_a_format_is_kept_whole(text):
    assert extract_text(text.encode()) == text


def test_html_breaks_words_at_blocks_only():
    page = b"<table><tr><td>in<b>voice</b></td><td>caf&eacute;<br>due</td></tr></table><!-- no -->"
    assert words(page) == ["invoice", "café", "due"]


def test_html_is_read_in_the_charset_it_declares():
    assert words('<meta charset="windows-1256"><p>فاتورة'.encode("cp1256")) == ["فاتورة"]


def test_xml_gives_its_character_data():
    assert words(b'<?xml version="1.0"?><a id="no"><b>Acme</b><c>40</c></a>') == ["Acme", "40"]


def test_opendocument_has_footers_and_notes_but_no_deleted_text():
    body = (
        "<d><text:tracked-changes><text:p>deleted</text:p></text:tracked-changes>"
        "<text:p>in<text:span>voice</text:span><text:s/>due<text:note>"
        "<text:note-citation>1</text:note-citation><text:p>note</text:p></text:note></text:p></d>"
    )
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": body,
        "styles.xml": "<d><style:footer><text:p>footer</text:p></style:footer></d>",
    }
    assert words(makers.archive(members)) == ["invoice", "due", "note", "footer"]


def test_rtf_has_headers_footnotes_and_text_boxes():
    source = (
        rb"{\rtf1\ansi\ansicpg1251{\header head\par}body{\*\footnote note\par}"
        rb"{\shp{\*\shpinst{\sp{\sn hidden}}{\shptxt box\par}}}\'e4\'e0 \u-10176?\u-9216?}"
    )
    assert words(source) == ["head", "body", "note", "box", "да", "\U00020000"]


def test_epub_chapters_come_in_reading_order():
    assert words(makers.epub("first", "second")) == ["first", "second"]


def test_pdf_mends_hyphenation_and_has_form_fields():
    assert words(makers.pdf("the pay-\nment", field="Erika")) == ["the", "payment", "Erika"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"\r\nprinter junk\r\n" + data,
        lambda data: data + b"\0" * 5000 + b"<html>server junk</html>",
        lambda data: data.removesuffix(b"%%EOF\n"),
        lambda data: data.replace(b"startxref\n", b"startxref\n1"),
        lambda data: data.replace(b"/Count 1/Kids[", b"/Count 2/Kids[99 0 R "),
    ],
)
def test_a_sloppy_but_whole_pdf_is_read(spoil):
    assert words(spoil(makers.pdf(LETTER))) == words(LETTER)


@pytest.mark.parametrize("make", [makers.mail, makers.msg])
def test_mail_gives_sender_subject_body_and_readable_attachments(make):
    attachments = [makers.pdf("first"), makers.pdf("cut")[:300], bytes(99), makers.docx("second")]
    data = make("body", *attachments, sender="Jörg", subject="Grüße")
    assert words(data) == ["Jörg", "Grüße", "body", "first", "second"]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"Received: by mx\r\nFrom: Ann\r\nSubject: Gears\r\n\r\nbody", "Ann Gears body"),
        (
            b"From: Ann\nSubject: =?iso-8859-1?q?Gr=FC=DFe?= aus Wien\n\nbody",
            "Ann Grüße aus Wien body",
        ),
        ("Message-ID: <1@a>\nSubject: Grüße\n\nschön".encode(), "Grüße schön"),
        (
            b"From a@b Mon May  3 10:00:00 2021\nMessage-ID: <1@a>\nFrom: A\n\none\n\n" * 2,
            "A one " * 2,
        ),
        (MIME + b"Content-Transfer-Encoding: quoted-printable \n\nsch=C3= \n=B6n", "schön"),
        (MIME + b"Content-Type: text/plain; charset=nonsense\n\nbody", "body"),
        (
            MIME + "Content-Type: text/plain; charset=iso-2022-jp\n\n請求".encode("iso2022_jp"),
            "請求",
        ),
        (
            multipart(
                b"alternative", b"\nsee HTML", b"Content-Type: text/html\n\nthe <i>real</i> body"
            ),
            "the real body",
        ),
        (
            multipart(
                b"mixed", b"\nouter", b"Content-Type: message/rfc822\n\n" + makers.mail("inner")
            ),
            "outer inner",
        ),
    ],
)
def test_mail_as_it_is_found(data, expected):
    assert words(data) == expected.split()


def test_outlook_has_rtf_bodies_and_attached_messages():
    inner = "__attach_version1.0_#00000000/__substg1.0_3701000D"
    streams = {
        "__properties_version1.0": b"",
        "__substg1.0_10090102": compress(makers.rtf("outer")),
        f"{inner}/__substg1.0_1000001E": b"inner",
    }
    assert words(makers.compound(streams)) == ["outer", "inner"]


def test_a_logo_in_a_mail_costs_no_ocr():
    logo = b64encode(makers.saved(makers.picture("Acme").reduce(4), "PNG"))
    part = b"Content-Type: image/png\nContent-ID: <1>\nContent-Transfer-Encoding: base64\n\n" + logo
    assert words(multipart(b"related", b"\nbody", part)) == ["body"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("parts.docx", "header footer footnote endnote frame shape left right"),
        ("parts.doc", "header footer footnote endnote frame shape left right"),
        ("parts.xls", "comment formula 4711 left right"),
    ],
)
def test_office_files_give_all_their_parts(name, expected):
    """LibreOffice wrote these. Each part holds its own name."""
    data = (Path(__file__).with_name("files") / name).read_bytes()
    assert {"body", "Grüße", "счёт", *expected.split()} <= set(words(data))
