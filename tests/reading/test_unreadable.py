"""Whatever the bytes, the result is text or a reason."""

import struct
import zlib
from pathlib import Path
from random import Random

import pytest

from nbwatch.reading.limits import MAX_CHARACTERS
from nbwatch.reading.unreadable import UnreadableError
from tests.reading import makers
from tests.reading.support import extract_text

TEXT = "Confidential invoice, payment due in thirty days"
FILES = Path(__file__).with_name("files")
SMALL_PAGE = makers.picture(TEXT).reduce(10)
WHOLE_OR_DAMAGED = {
    **{
        name: getattr(makers, name)(TEXT)
        for name in ("pdf", "docx", "xlsx", "pptx", "odt", "epub", "rtf", "msg")
    },
    **{kind: makers.saved(SMALL_PAGE, kind) for kind in ("PNG", "JPEG")},
    "TIFF": makers.saved(SMALL_PAGE, "TIFF", save_all=True, append_images=[SMALL_PAGE]),
    **{name: (FILES / name).read_bytes() for name in ("parts.doc", "parts.xls")},
}
SAMPLES = WHOLE_OR_DAMAGED | {
    "html": makers.html(TEXT),
    "mail": makers.mail(TEXT, makers.docx(TEXT), subject="Grüße"),
    "utf-16": TEXT.encode("utf-16"),
}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL")


def outcome(data: bytes) -> str:
    try:
        text = extract_text(data, lambda page: "" if page.render(False).getcolors(1) else "scanned")
    except UnreadableError as error:
        reason, detail = error.reason, error.detail
    else:
        assert text.encode().strip()
        return "text"
    assert "Confidential" not in detail
    return reason


@pytest.mark.parametrize("name", SAMPLES)
def test_altered_files_give_text_or_a_reason(name):
    random = Random(name)
    for _ in range(60):
        data = bytearray(SAMPLES[name])
        for _ in range(random.randint(1, 4)):
            at, length = random.randrange(len(data)), random.choice([1, 4, 30])
            data[at : at + length] = random.randbytes(random.choice([length, length, 1]))
        outcome(bytes(data[: random.choice([None, random.randrange(len(data))])]))


@pytest.mark.parametrize("name", WHOLE_OR_DAMAGED)
def test_a_file_cut_short_is_damaged(name):
    data = WHOLE_OR_DAMAGED[name]
    assert outcome(data) == "text"
    assert {outcome(data[: len(data) * tenths // 10]) for tenths in range(1, 10)} == {"damaged"}


def test_a_pdf_cut_within_its_second_revision_is_damaged():
    assert outcome(makers.pdf(TEXT) + b"9 0 obj\n<</Length 500>>\nstream\n") == "damaged"


def test_a_mail_cut_within_its_attachment_is_damaged():
    assert outcome(makers.mail(TEXT, makers.pdf(TEXT))[:-300]) == "damaged"


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b" \r\n",
        b"\xef\xbb\xbf",
        makers.pdf(""),
        makers.docx(""),
        makers.html(""),
        makers.png(""),
    ],
    ids=len,
)
def test_blank_files_have_no_text(data):
    assert outcome(data) == "no-text"


def test_other_files_are_unsupported():
    random = Random(1)
    others = [
        makers.compound({"Drawing": b"lines"}),
        b"\x7fELF\2\1\1" + bytes(200),
        b"\0\0\0\x18ftypmp42" + random.randbytes(5000),
        b"%!PS-Adobe-3.0\n(text) show",
        *(random.randbytes(size) for size in range(200, 5000, 50)),
    ]
    assert set(map(outcome, others)) == {"unsupported"}


def test_encrypted_files_need_a_password():
    locked = [
        *(path.read_bytes() for path in FILES.glob("locked.*")),
        makers.compound({"EncryptionInfo": b"", "EncryptedPackage": b"secret"}),
        makers.odt(TEXT, manifest="<manifest:encryption-data/>"),
        makers.epub(TEXT, encrypted="book/part%200.xhtml"),
        b"From: Ann\nContent-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nAAAA",
    ]
    assert set(map(outcome, locked)) == {"password"}


def test_a_zip_bomb_is_too_large_but_spares_its_mail():
    bomb = makers.archive({"[Content_Types].xml": "", "word/document.xml": bytes(40 * 2**20)})
    assert outcome(bomb) == "too-large"
    assert outcome(makers.mail(TEXT, bomb)) == "text"


@pytest.mark.parametrize("depth", [100, 1000])
@pytest.mark.parametrize("kind", [b"message/rfc822", b"application/octet-stream"])
def test_deeply_nested_mail_is_too_large(kind, depth):
    assert outcome(b"From: Ann\nContent-Type: %s\n\n" % kind * depth + b"body") == "too-large"


def test_a_vast_image_is_too_large():
    data = makers.png(TEXT)
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + data[24:29]
    vast = data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]
    assert outcome(vast) == "too-large"


@pytest.mark.parametrize("make", [str.encode, makers.odt])
def test_a_long_document_gives_its_first_part(make):
    text = extract_text(make("first\n" + "word word word\n" * 40_000), str)
    assert text.startswith("first")
    assert len(text) == MAX_CHARACTERS
