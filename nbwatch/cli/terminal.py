"""Printing. Names and words from users' files always pass through `printable`."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from unicodedata import east_asian_width

import click

from nbwatch.service.escaping import printable

COLOURS = {"sure": "green", "unsure": "yellow", "unreadable": "red"}

_BAR_FILES = 200
_BAR_SECONDS = 0.7
_LINE_SECONDS = 10


def say(line: str = "", colour: str | None = None, *, bold: bool = False) -> None:
    click.secho(printable(line), fg=colour, bold=bold or None)


def complain(message: str) -> None:
    click.echo(f"nbwatch: {printable(message)}", err=True)


def say_json(value: object) -> None:
    click.echo(json.dumps(value))


def say_table(rows: Iterable[Sequence[object]], align: str = "", indent: int = 0) -> None:
    """`align` has a > for each column that is aligned right, and a < for the others."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = []
        for cell, width, side in zip(row, widths, align.ljust(len(row)), strict=True):
            gap = " " * (width - _width(cell))
            text = click.style(cell, fg=COLOURS[cell]) if cell in COLOURS else cell
            padded.append(gap + text if side == ">" else text + gap)
        click.echo((" " * indent + "  ".join(padded)).rstrip())


def percent(share: float | None) -> str:
    """Rounded down, so that only certainty shows as 100%."""
    return "" if share is None else f"{int(share * 1000 + 1e-9) / 10:.1f}%"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress_bar(label: str, *, lines: bool = False) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the work done and left. It shows only for long work.

    Without a terminal there is no bar but, if asked for, a line now and then.
    """
    with ExitStack() as stack:
        bar, show_at = None, time.monotonic() + _BAR_SECONDS

        def show(done: int, left: int) -> None:
            nonlocal bar, show_at
            if lines and left and not sys.stderr.isatty() and time.monotonic() > show_at:
                complain(f"{label.lower()}: {done:,} of {done + left:,}")
                show_at = time.monotonic() + _LINE_SECONDS
            is_long = left >= _BAR_FILES or (left and time.monotonic() > show_at)
            if bar is None and is_long and sys.stderr.isatty():
                bar = click.progressbar(length=left, label=label, file=sys.stderr, show_pos=True)
                stack.enter_context(bar)
            if bar is not None:
                bar.length = done + left
                bar.update(done - bar.pos)

        yield show


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (east_asian_width(c) in "WF") for c in text)
