"""Scans and photos: each page goes to OCR in grey, at a size that suits it."""

import warnings
from collections.abc import Iterator
from functools import partial
from io import BytesIO

from PIL import Image, ImageFilter, ImageOps, PngImagePlugin

from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.limits import MAX_PIXELS
from nbwatch.reading.scans.pieces import Page
from nbwatch.reading.terms import PART_BREAK
from nbwatch.reading.unreadable import NoContentError, UnreadableError

# For the quick way and the careful one: A4 at 200 and at 350 dpi. More only slows OCR down.
OCR_PIXELS = (4_000_000, 12_000_000)

_FORMATS = ["PNG", "JPEG", "TIFF", "GIF", "WEBP", "BMP", "AVIF", "JPEG2000", "PPM"]
_COARSE_PIXELS = (800_000, 2_000_000)  # screenshots and the like, whose letters are too small

Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS is checked instead, for every page
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # an editor's history can be long


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    image = opened(data)
    if extraction.is_logo(*image.size):
        raise NoContentError
    if image.format == "PNG" and b"IEND\xaeB`\x82" not in data:
        raise UnreadableError("damaged", "the image is cut short")
    for index in range(min(page_count(image), max(1, extraction.ocr_pages_left))):
        if index:
            image.seek(index)
        if image.width * image.height > MAX_PIXELS:
            raise UnreadableError("too-large", f"the image has over {MAX_PIXELS:,} pixels")
        yield extraction.recognise(Page(partial(_grey, image), not index)) + PART_BREAK


def opened(data: bytes) -> Image.Image:
    if data[4:8] != b"ftyp" or b"avif" in data[8:32]:
        return Image.open(BytesIO(data), formats=_FORMATS)
    from pillow_heif import register_heif_opener

    register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    return Image.open(BytesIO(data), formats=["HEIF", "AVIF"])


def page_count(image: Image.Image) -> int:
    if image.format not in ("TIFF", "HEIF"):  # other frames are animation or previews
        return 1
    with warnings.catch_warnings():  # Pillow only warns when the list of pages breaks off
        warnings.filterwarnings("error", "(?i).*(corrupt exif|truncated)")
        return getattr(image, "n_frames", 1)


def as_8_bits(image: Image.Image) -> Image.Image:
    return image.convert("I").point(lambda value: value / 256).convert("L")


def _grey(image: Image.Image, carefully: bool) -> Image.Image:
    across_dpi, down_dpi = image.info.get("dpi", (1, 1))
    stretch = 2 if across_dpi > 1.5 * down_dpi > 0 else 1  # a fax has half as many rows
    if image.mode.startswith("I"):
        page = as_8_bits(image)
    elif image.has_transparency_data:
        page = Image.new("L", image.size, "white")
        page.paste(shades := image.convert("RGBA"), mask=shades)
        page.info = image.info
    else:
        page = image.convert("L")
    pixels = page.width * page.height * stretch
    scale = (
        2 if pixels < _COARSE_PIXELS[carefully] else min(1, (OCR_PIXELS[carefully] / pixels) ** 0.5)
    )
    size = (max(1, round(page.width * scale)), max(1, round(page.height * scale * stretch)))
    page = page.resize(size)
    if image.mode == "1" and scale > 1:  # or the steps of its edges are enlarged too
        page = page.filter(ImageFilter.GaussianBlur(1))
    return ImageOps.exif_transpose(page)
