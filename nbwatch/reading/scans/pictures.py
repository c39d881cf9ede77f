"""Preparing a grey page for tesseract, and measuring where its print is."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate, pairwise

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageMath

Box = tuple[int, int, int, int]

_TILTS_DEGREES = (*range(-20, -2), *range(3, 21))  # tesseract copes with less
_EVEN_SHADES = 24
_SKETCH_PIXELS = 800  # along its longer side
_EDGE_SHADES = 14
_MARGIN = 2


def evenly_lit(page: Image.Image) -> Image.Image:
    """Divides by the paper's brightness, since tesseract has one threshold for a whole page."""
    paper = page.reduce(max(1, max(page.size) // 150)).filter(ImageFilter.MaxFilter(7))
    paper = paper.filter(ImageFilter.BoxBlur(2)).point(lambda shade: max(shade, 64))
    if max(shades := paper.tobytes()) - min(shades) < _EVEN_SHADES:
        return page
    even: Image.Image = ImageMath.lambda_eval(
        lambda given: given["page"] * 255 / given["paper"],
        page=page,
        paper=paper.resize(page.size, Image.Resampling.BILINEAR),
    )
    return even.convert("L")


def level(page: Image.Image) -> Image.Image:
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


class Print:
    """Where a page has edges from left to right, as letters do, and rules and flat areas do not."""

    def __init__(self, page: Image.Image) -> None:
        self._scale = max(1, round(max(page.size) / _SKETCH_PIXELS))
        sketch = page.reduce(self._scale)
        edges = ImageChops.difference(sketch, ImageChops.offset(sketch, 1, 0))
        self._marks = edges.point(lambda shade: 255 * (shade > _EDGE_SHADES))
        rows = self._marks.convert("F").reduce((sketch.width, 1))
        shares = (mean / 255 / sketch.height for mean in memoryview(rows.tobytes()).cast("f"))
        self._above = list(accumulate(shares))
        self.share = self._above[-1]  # of the page

    def row_below(self, share: float) -> int:
        """The row of the page that has so much print above it."""
        return bisect_left(self._above, share) * self._scale

    def unread_share(self, top: int, bottom: int, words: Iterable[Box]) -> float:
        """Of the print between two rows, how much lies outside these words."""
        band = (0, top // self._scale, self._marks.width, -(-bottom // self._scale))
        left = self._marks.copy()
        for box in words:
            west, north, east, south = (side // self._scale for side in box)
            area = west - _MARGIN, north - _MARGIN, east + _MARGIN, south + _MARGIN
            ImageDraw.Draw(left).rectangle(area, 0)
        before, after = (marks.crop(band).histogram()[255] for marks in (self._marks, left))
        return after / max(before, 1)
