"""Scans and photos: each page is made grey, evenly lit and level, and goes to OCR."""

import warnings
from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise

from PIL import Image, ImageFilter, ImageMath, ImageOps, PngImagePlugin

from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.limits import MAX_PIXELS
from nbwatch.reading.terms import PART_BREAK
from nbwatch.reading.unreadable import NoContentError, UnreadableError

OCR_PIXELS = 12_000_000  # A4 at 350 dpi; more only slows OCR down

_FORMATS = ["PNG", "JPEG", "TIFF", "GIF", "WEBP", "BMP", "AVIF", "JPEG2000", "PPM"]
_COARSE_PIXELS = 2_000_000  # screenshots and the like, whose letters are too small for OCR
_TILTS_DEGREES = (*range(-20, -2), *range(3, 21))  # tesseract copes with less

Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS is checked instead, for every page
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # an editor's history can be long


def read(data: bytes, extraction: Extraction) -> Iterator[str]:
    image = opened(data)
    if image.width * image.height < extraction.logo_pixels:
        raise NoContentError
    if image.format == "PNG" and b"IEND\xaeB`\x82" not in data:
        raise UnreadableError("damaged", "the image is cut short")
    for index in range(min(page_count(image), max(1, extraction.ocr_pages_left))):
        if index:
            image.seek(index)
        if image.width * image.height > MAX_PIXELS:
            raise UnreadableError("too-large", f"the image has over {MAX_PIXELS:,} pixels")
        yield recognise(_grey(image), extraction) + PART_BREAK


def recognise(page: Image.Image, extraction: Extraction) -> str:
    """`page` is in mode L. One of a single shade needs no OCR."""
    if page.getcolors(1):
        return ""
    output = BytesIO()
    _level(_evenly_lit(page)).save(output, "PPM")
    return extraction.recognise(output.getvalue())


def opened(data: bytes) -> Image.Image:
    if data[4:8] != b"ftyp" or b"avif" in data[8:32]:
        return Image.open(BytesIO(data), formats=_FORMATS)
    from pillow_heif import register_heif_opener

    register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    return Image.open(BytesIO(data), formats=["HEIF", "AVIF"])


def page_count(image: Image.Image) -> int:
    if image.format != "TIFF":  # other frames are animation or previews
        return 1
    with warnings.catch_warnings():  # Pillow only warns when the list of pages breaks off
        warnings.filterwarnings("error", "(?i).*(corrupt exif|truncated)")
        return getattr(image, "n_frames", 1)


def as_8_bits(image: Image.Image) -> Image.Image:
    return image.convert("I").point(lambda value: value / 256).convert("L")


def _grey(image: Image.Image) -> Image.Image:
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
    scale = 2 if pixels < _COARSE_PIXELS else min(1, (OCR_PIXELS / pixels) ** 0.5)
    size = (max(1, round(page.width * scale)), max(1, round(page.height * scale * stretch)))
    page = page.resize(size)
    if image.mode == "1" and scale > 1:  # or the steps of its edges are enlarged too
        page = page.filter(ImageFilter.GaussianBlur(1))
    return ImageOps.exif_transpose(page)


def _evenly_lit(page: Image.Image) -> Image.Image:
    """Divides by the paper's brightness, since tesseract has one threshold for a whole page."""
    paper = page.reduce(max(1, max(page.size) // 150)).filter(ImageFilter.MaxFilter(7))
    paper = paper.filter(ImageFilter.BoxBlur(2)).point(lambda shade: max(shade, 64))
    even: Image.Image = ImageMath.lambda_eval(
        lambda given: given["page"] * 255 / given["paper"],
        page=page,
        paper=paper.resize(page.size, Image.Resampling.BILINEAR),
    )
    return even.convert("L")


def _level(page: Image.Image) -> Image.Image:
    """Undoes a tilt: lines of text are level when neighbouring rows differ most in shade."""
    sketch = page.reduce(max(1, max(page.size) // 400))

    def stripes(degrees: int) -> int:
        turned = sketch.rotate(degrees, fillcolor="white")
        rows, columns = turned.reduce((turned.width, 1)), turned.reduce((1, turned.height))
        return max(  # the page may also lie on its side
            sum((a - b) ** 2 for a, b in pairwise(shades.tobytes())) for shades in (rows, columns)
        )

    tilt = max(_TILTS_DEGREES, key=stripes)
    if stripes(tilt) <= 2 * stripes(0):  # a word or two gives no clear direction
        return page
    return page.rotate(tilt, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
