"""When OCR is called, and what it finds."""

import subprocess
from functools import partial
from io import BytesIO

import pytest
from PIL import Image, ImageChops, ImageOps
from PIL.PngImagePlugin import PngInfo
from pillow_heif import from_pillow

from nbwatch.reading import ocr
from nbwatch.reading.limits import MAX_OCR_PAGES
from nbwatch.reading.unreadable import UnreadableError
from tests.reading import makers, wrappers
from tests.reading.support import extract_text, read

LETTER = (
    "Please find enclosed the invoice for the repair of your kitchen window. Payment is due "
    "within thirty days. We thank you for your order and hope to serve you again soon."
)
PAGE = makers.picture(LETTER)

english = partial(ocr.recognise, languages=["eng"])
needs_tesseract = pytest.mark.skipif(
    "eng" not in ocr.installed_languages(), reason="tesseract-ocr is not installed"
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


def test_only_pages_without_usable_text_go_to_ocr_and_always_as_the_same_bytes():
    data = makers.pdf("typed", "", PAGE)
    assert len(images_sent(data)) == 1
    assert images_sent(data) == images_sent(data)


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
    assert not images_sent(makers.pdf(PAGE, stamp=f"{layer}\n{layer}"))


def test_a_stamp_does_not_hide_a_scan():
    assert len(images_sent(makers.pdf(PAGE, stamp="Scanned on 3 May, page 1"))) == 1


def test_the_limit_on_ocr_pages_spans_attachments():
    small = PAGE.reduce(2)
    scan = makers.saved(small, "TIFF", save_all=True, append_images=[small] * (MAX_OCR_PAGES - 2))
    assert len(images_sent(makers.mail("body", scan, scan))) == MAX_OCR_PAGES


def test_deferral_passes_through_attachments():
    def defer(image: bytes) -> str:
        raise ocr.OcrDeferredError

    with pytest.raises(ocr.OcrDeferredError):
        extract_text(makers.mail("body", makers.mail("inner", makers.pdf("typed", PAGE))), defer)


@pytest.mark.usefixtures("no_tesseract")
def test_without_tesseract_a_scan_names_the_package():
    assert not ocr.available()
    for data in (makers.png(LETTER), makers.pdf(PAGE, stamp="Page 1")):
        with pytest.raises(UnreadableError, match=r"needs-ocr.*tesseract-ocr"):
            extract_text(data, english)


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


def test_a_missing_language_names_its_package():
    with pytest.raises(UnreadableError, match=r"needs-ocr.*tesseract-ocr-not-real"):
        ocr.recognise(makers.png(LETTER), ["eng", "not_real"])


def test_tesseract_gets_images_only(tmp_path):
    (tmp_path / "scan.png").write_bytes(makers.png(LETTER))
    with pytest.raises(UnreadableError, match="unsupported"):
        english(bytes(tmp_path / "scan.png"))
