"""Scans, until they are classified or learned, beside OCRmyPDF, which must be installed.

The pages are set from the texts of DATA, which is as for `benchmarks.speed`, in 10-point type at
300 dpi, and slightly tilted. OCRmyPDF only writes their text, and may use every core.
"""

import random
import shutil
import tempfile
import textwrap
from pathlib import Path
from statistics import median

import click
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from benchmarks.harness import NBWATCH, print_table, run, timed

LINES, LINE_CHARACTERS = 54, 92


def scan(path, pages, words, chance):
    font, pictures = ImageFont.load_default(42), []
    for _ in range(pages):
        start = chance.randrange(len(words) - 2000)
        lines = textwrap.wrap(" ".join(words[start : start + 2000]), LINE_CHARACTERS)[:LINES]
        page = Image.new("L", (2480, 3508), 250)
        ImageDraw.Draw(page).multiline_text((200, 200), "\n".join(lines), 20, font, spacing=14)
        page = page.rotate(chance.uniform(-0.7, 0.7), Image.Resampling.BICUBIC, fillcolor=250)
        pictures.append(page.filter(ImageFilter.GaussianBlur(0.7)))
    path.parent.mkdir(parents=True, exist_ok=True)
    pictures[0].save(path, resolution=300, save_all=True, append_images=pictures[1:])
    return path


def by_ocrmypdf(file):
    return timed("ocrmypdf", "-q", "--output-type", "none", "--sidecar", f"{file}.txt", file, "-")


def rows(root, words, rounds):
    chance = random.Random(1)
    run(*NBWATCH, "demo", space := root / "space")
    for name, pages in (("a dense page", 1), ("4 dense pages", 4)):
        files = [scan(root / f"{pages}-{n}.pdf", pages, words, chance) for n in range(rounds)]
        times = [(timed(*NBWATCH, "classify", "--root", space, f), by_ocrmypdf(f)) for f in files]
        yield f"{name}, until classified", *map(median, zip(*times, strict=True))
    files = [scan(root / f"train/{n % 2}/{n}.pdf", n, words, chance) for n in range(1, 11)]
    (root / "inbox").mkdir()
    ours = timed(*NBWATCH, "run", "--once", "--root", root)
    yield "first build of 10 scans, of 1 to 10 pages", ours, sum(map(by_ocrmypdf, files))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--rounds", default=5)
def main(data, rounds):
    if not shutil.which("ocrmypdf"):
        raise click.ClickException("install ocrmypdf first")
    texts = (file.read_text("utf-8") for file in sorted(data.glob("test/*"))[:300])
    words = [word for text in texts for word in text.split() if word.isascii()]
    with tempfile.TemporaryDirectory() as root:
        print_table(
            ["", "nbwatch, s", "OCRmyPDF, s", "faster by"],
            [
                (name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x")
                for name, ours, theirs in rows(Path(root), words, rounds)
            ],
        )


if __name__ == "__main__":
    main()
