"""`review` and `export`."""

import io
import sys

import click

from nbwatch.cli.options import Location, json_option, location_options
from nbwatch.cli.terminal import complain, say_json


@click.command()
@location_options
@click.option(
    "--port", default=0, type=click.IntRange(0, 65535), metavar="N", help="[default: a free one]"
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def review(location: Location, port: int, no_browser: bool) -> None:
    """Open a local page for filing what is unsure, or a heap that has no labels yet."""
    from nbwatch.web.server import serve

    def announce(address: str) -> None:
        click.echo(address)
        complain("whoever has that address can see your documents; Ctrl-C ends it")

    serve(location.open(), port, announce, browse=not no_browser)


@click.command()
@location_options
@json_option
def export(location: Location, as_json: bool) -> None:
    """Print a CSV table with one row for each document, as things are now."""
    from nbwatch.workspace.export import write_csv

    rows = location.open().export()
    if as_json:
        for row in rows:
            say_json(row._asdict() | {"date": row.date or None})
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    write_csv(rows, sys.stdout)
