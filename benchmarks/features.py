"""Each feature through its command, the API and the page, on a tiny archive and a very large one.

DATA is as for `benchmarks.speed`, with 100,000 examples or more. Each gets a date, a year folder
and a dated name. SAMPLES is a folder of documents in many formats.
"""

import os
import random
import tempfile
import time
from collections import defaultdict
from datetime import date, timedelta
from pathlib import Path
from statistics import median

import click

import nbwatch
from benchmarks.harness import NBWATCH, print_table, timed
from benchmarks.review import review

SIZES = {30: 30, 100_000: 5000}  # examples, and arrivals


def dated(file, chance):
    day = date(2020, 1, 1) + timedelta(chance.randrange(2000))
    return day, f"Date: {day:%d/%m/%Y}\n".encode() + file.read_bytes()


def make_archive(data, archive, size, chance):
    labels = sorted((data / "train").iterdir())[: max(3, size // 1000)]
    files = chance.sample([file for label in labels for file in sorted(label.iterdir())], size)
    for number, file in enumerate(files):
        day, content = dated(file, chance)
        (folder := archive / file.parent.name / str(day.year)).mkdir(parents=True, exist_ok=True)
        (folder / f"{day} Letter {number}.txt").write_bytes(content)


def milliseconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - started)


def measure(data, samples, scratch, size):
    """Yields what was done, and its milliseconds."""
    chance, archive, root = random.Random(size), scratch / "archive", scratch / "root"
    make_archive(data, archive, size, chance)
    os.sync()

    def command(*arguments):
        return 1000 * timed(*NBWATCH, *arguments, "--root", root)

    yield "`adopt`", command("adopt", archive)
    for number, file in enumerate(chance.sample(sorted(data.glob("test/*")), SIZES[size])):
        (root / f"inbox/scan{number}.txt").write_bytes(dated(file, chance)[1])
    (one := scratch / "one.txt").write_bytes(dated(file, chance)[1])
    with open(root / "nbwatch.toml", "a") as config:
        config.write("settle_seconds = 0\n")
    yield "`run --once`, filing 30 or 5,000 by example", command("run", "--once")
    yield "`classify --json`, with date and closest examples", command("classify", "--json", one)
    yield "`export`", command("export")
    yield "`retry --all`", command("retry", "--all")
    yield "`status`", command("status")
    started = time.perf_counter()
    with review(root) as browser:
        yield "page: the first screen", 1000 * (time.perf_counter() - started)
        yield "page: until all is judged and grouped", milliseconds(browser.wait_until_idle)
        for screen in ("", "groups", "filed", "filed?name=nothing"):
            yield f"page: /{screen}", median(browser.go(f"/{screen}") for _ in range(3))
    started = time.perf_counter()
    with nbwatch.train(archive, label_depth="auto") as model:
        yield "API: `train`", 1000 * (time.perf_counter() - started)
        yield "API: a text", median(milliseconds(model.classify_file, one) for _ in range(9))
        times = sorted(
            milliseconds(model.classify_file, file) for file in sorted(samples.iterdir())
        )
        yield "API: the median of the formats", median(times)
        yield "API: the slowest of them, with OCR", times[-1]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("samples", type=click.Path(exists=True, path_type=Path))
def main(data, samples):
    rows = defaultdict(list)
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            for name, ms in measure(data, samples, Path(scratch), size):
                rows[name].append(f"{ms / 1000:.3f}")
    print_table(
        ["seconds", *(f"{size:,} examples" for size in SIZES)], [(k, *v) for k, v in rows.items()]
    )


if __name__ == "__main__":
    main()
