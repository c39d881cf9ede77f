"""When OCR is called, and what it finds."""

import subprocess
from io import BytesIO

import pytest
from PIL import Image, ImageChops, ImageOps
from PIL.PngImagePlugin import PngInfo
from pillow_heif import from_pillow

from nbwatch.reading.limits import MAX_OCR_PAGES
from nbwatch.reading.scans import tesseract
from nbwatch.reading.scans.pieces import Piece, Scans
from nbwatch.reading.unreadable import ToolError, UnreadableError
from tests.reading import makers, wrappers
from tests.reading.support import english, extract_text, read

LETTER = (
    "Please find enclosed the invoice for the repair of your kitchen window. Payment is due "
    "within thirty days. We thank you for your order and hope to serve you again soon."
)
PAGE = makers.picture(LETTER)

needs_tesseract = pytest.mark.skipif(
    "eng" not in tesseract.installed_languages(), reason="tesseract-ocr is not installed"
)


@pytest.fixture
def no_tesseract(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


def images_sent(data: bytes) -> list[bytes]:
    images = []
    extract_text(data, lambda image: images.append(image) or "text")
    return images


def photographed() -> bytes:
    shadow = Image.linear_gradient("L").resize(PAGE.size).point(lambda shade: 70 + shade * 0.6)
    on_desk = ImageOps.expand(ImageChops.multiply(PAGE, shadow), 100, 50)
    return makers.saved(on_desk.rotate(9, Image.Resampling.BICUBIC, True, fillcolor=50), "JPEG")


def transparent() -> bytes:
    image = Image.new("RGBA", PAGE.size)
    image.putalpha(ImageOps.invert(PAGE))
    return makers.saved(image, "PNG")


def heic(page: Image.Image) -> bytes:
    from_pillow(page).save(output := BytesIO(), enc_params={"preset": "ultrafast"})
    return output.getvalue()


def png_with_history() -> bytes:
    (notes := PngInfo()).add_itxt("XML:com.adobe.xmp", "x" * 2**21, zip=True)
    return makers.saved(PAGE, "PNG", pnginfo=notes)


SCANS = {
    "png": lambda: makers.png(LETTER),
    "tiff": lambda: makers.tiff(LETTER[:71], LETTER[71:]),
    "pdf": lambda: makers.scanned_pdf(LETTER),
    "upside down": lambda: makers.saved(PAGE.rotate(180), "JPEG"),
    "photographed": photographed,
    "transparent": transparent,
    "HEIC": lambda: heic(PAGE),
    "HEIC in mail": lambda: wrappers.mail("", heic(PAGE), "a.heic", "image/heic", cid="<1>"),
    "AVIF": lambda: makers.saved(PAGE, "AVIF", speed=10),
    "JPEG 2000": lambda: makers.saved(PAGE, "JPEG2000"),
    "PBM": lambda: makers.saved(PAGE.convert("1", dither=Image.Dither.NONE), "PPM"),
    "PGM, 16 bits": lambda: makers.saved(PAGE.convert("I").point(lambda v: v * 257), "PPM"),
    "PNG with large metadata": png_with_history,
}


@needs_tesseract
@pytest.mark.parametrize("name", SCANS)
def test_scans_are_read(name):
    assert {"invoice", "kitchen", "thirty"} <= set(extract_text(SCANS[name](), english).split())


@needs_tesseract
def test_a_picture_without_text_has_none():
    picture = Image.effect_mandelbrot((600, 400), (-2, -1, 1, 1), 100)
    with pytest.raises(UnreadableError, match="no-text"):
        extract_text(makers.saved(picture, "JPEG"), english)


def test_only_pages_without_usable_text_go_to_ocr():
    data = makers.pdf("typed", "", PAGE)
    assert len(images_sent(data)) == 1


@pytest.mark.parametrize(
    "layer",
    [
        " ".join(LETTER),
        LETTER.translate(str.maketrans("eith", "clfb")),
        LETTER.translate(str.maketrans("ois", "015")),
        "".join(chr(ord(c) + 1) if c.isalpha() else c for c in LETTER),
        LETTER.translate({ord(c): 33 + n for n, c in enumerate(dict.fromkeys(LETTER))}),
        "Ñ÷åò çà ýëåêòðîýíåðãèþ çà ìàðò ìåñÿö, ïðîñèì îïëàòèòü",
    ],
    ids=lambda layer: layer[:10],
)
def test_a_layer_that_lies_is_replaced_by_ocr(layer):
    assert extract_text(makers.pdf(layer), lambda image: "true") == "true"


@pytest.mark.parametrize(
    "layer",
    [
        LETTER,
        LETTER.upper(),
        "Geschäftszeichen: Rechtsschutzversicherung, Selbstbeteiligung, Kontoführungsentgelt, "
        "Buchungstag, Lastschrift, Wertstellung, MwSt, GmbH, Schlussrechnung, Durchschnitt",
        "Przesylamy fakture za pazdziernik wraz z zestawieniem wszystkich kosztow. Prosimy o "
        "platnosc przelewem w terminie czternastu dni od daty wystawienia dokumentu.",
        "\n".join(
            f"{n:02}.03. SKU-X{n}Q7 POS kWh VAT {n * 7}.50 EUR A x www.b{n}.org/q"
            for n in range(20)
        ),
    ],
    ids=lambda layer: layer[:10],
)
def test_a_good_layer_costs_no_ocr(layer):
    assert not images_sent(makers.pdf(PAGE, stamp=f"1\n2\n3\n{layer}\n{layer}"))


SIGNED = (
    "This copy was signed electronically by the clerk of the district court on 3 May 2025, and "
    "is a true copy.\nThe original is in the records of that court. To check it, give the "
    "registry the first line of this stamp."
)


@pytest.mark.parametrize("stamp", ["Scanned on 3 May, page 1", SIGNED])
def test_a_stamp_does_not_hide_a_scan(stamp):
    assert len(images_sent(makers.pdf(PAGE, stamp=stamp))) == 1
    assert not images_sent(makers.pdf("", stamp=stamp))


def test_the_limit_on_ocr_pages_spans_attachments():
    small = PAGE.resize((500, 500))
    scan = makers.saved(small, "TIFF", save_all=True, append_images=[small] * (MAX_OCR_PAGES - 2))
    assert len(images_sent(makers.mail("body", scan, scan))) == MAX_OCR_PAGES


def test_the_pieces_within_attachments_are_wanted_together():
    scans = Scans(["eng"], now=lambda piece: False, every_word=False)
    extract_text(makers.mail("body", makers.mail("inner", makers.pdf(PAGE, "typed", PAGE))), scans)
    assert scans.wanted == [Piece(0, "top"), Piece(0, "rest"), Piece(1, "top")]


def test_a_layer_that_only_looks_false_is_kept():
    layer = "getId setId userId isId hasId myId toId ofId"
    assert extract_text(makers.pdf(layer), lambda page: layer.replace("ofId", "ofld")) == layer


@pytest.mark.usefixtures("no_tesseract")
def test_without_tesseract_a_scan_names_the_package():
    assert not tesseract.available()
    with pytest.raises(UnreadableError, match=r"needs-ocr.*tesseract-ocr"):
        extract_text(makers.png(LETTER), english)
    assert "tesseract-ocr" in read(makers.pdf(PAGE, stamp="Page 1"), english).unread


@pytest.mark.usefixtures("no_tesseract")
def test_without_tesseract_the_rest_is_read_and_the_scan_is_named():
    text = read(makers.pdf(PAGE, "typed"), english)
    assert (text.whole, text.unread[:17]) == ("typed", "needs-ocr: page 1")
    assert extract_text(makers.mail("body", makers.png(LETTER)), english) == "body"


@needs_tesseract
def test_without_orientation_data_only_upright_pages_are_read(tmp_path, monkeypatch):
    heading = subprocess.check_output(["tesseract", "--list-langs"], text=True)
    (tmp_path / "eng.traineddata").symlink_to(heading.split('"')[1] + "eng.traineddata")
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    assert "kitchen" in extract_text(SCANS["png"](), english)
    with pytest.raises(UnreadableError, match=r"needs-ocr.*tesseract-ocr-osd"):
        extract_text(SCANS["upside down"](), english)
    (tmp_path / "osd.traineddata").write_bytes(b"cut short")
    with pytest.raises(ToolError, match=r"osd\.traineddata is broken"):
        extract_text(SCANS["upside down"](), english)


def test_a_missing_language_names_its_package():
    with pytest.raises(UnreadableError, match=r"needs-ocr.*tesseract-ocr-not-real"):
        extract_text(makers.png(LETTER), Scans(["eng", "not_real"]))


def dense(heading, last):
    return makers.picture(f"{heading}\n{LETTER * 6}\n{last}")


@needs_tesseract
def test_of_a_later_page_the_top_will_do_unless_another_document_starts_there():
    pages = dense("First", "zebra"), dense("Second", "giraffe"), dense("Date: 3 May 2024", "lion")
    data, known = makers.tiff(*pages), {}
    for every_word, expected in ((False, {"zebra", "lion"}), (True, {"zebra", "giraffe", "lion"})):
        scans = Scans(["eng"], known, every_word=every_word)
        found = extract_text(data, scans).split()
        assert {"zebra", "giraffe", "lion"}.intersection(found) == expected
        assert {"First", "Second"} <= set(found)
        known = scans.known
    assert found.count("kitchen") == 18  # none is lost or doubled at a cut
    assert "careful" not in {piece.kind for piece in known}
