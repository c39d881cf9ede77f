"""When OCR is called, and what it finds."""

from functools import partial

import pytest
from PIL import Image, ImageChops, ImageOps

from nbwatch.reading import ocr
from nbwatch.reading.extract import extract_text
from nbwatch.reading.limits import MAX_OCR_PAGES
from nbwatch.reading.unreadable import UnreadableError
from tests.reading import makers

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


SCANS = {
    "png": lambda: makers.png(LETTER),
    "tiff": lambda: makers.tiff(LETTER[:71], LETTER[71:]),
    "pdf": lambda: makers.scanned_pdf(LETTER),
    "upside down": lambda: makers.saved(PAGE.rotate(180), "JPEG"),
    "photographed": photographed,
    "transparent": transparent,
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


def test_a_stamp_does_not_hide_a_scan():
    assert len(images_sent(makers.pdf(PAGE, stamp="Scanned on 3 May, page 1"))) == 1


def test_the_limit_on_ocr_pages_spans_attachments():
    small = PAGE.reduce(20)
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
def test_without_tesseract_the_rest_is_read():
    assert extract_text(makers.pdf(PAGE, "typed"), english) == "typed"
    assert extract_text(makers.mail("body", makers.png(LETTER)), english) == "body"


def test_a_missing_language_names_its_package():
    with pytest.raises(UnreadableError, match=r"needs-ocr.*tesseract-ocr-not-real"):
        ocr.recognise(makers.png(LETTER), ["eng", "not_real"])


def test_tesseract_gets_images_only(tmp_path):
    (tmp_path / "scan.png").write_bytes(makers.png(LETTER))
    with pytest.raises(UnreadableError, match="unsupported"):
        english(bytes(tmp_path / "scan.png"))
