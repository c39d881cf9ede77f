"""Kill the daemon, `undo`, `confirm` and `retry` at random moments, again and again.

It ends by checking that every file exists exactly once, byte for byte, with exactly one row and
where the ledger says; that the lessons are those on record; and that the counts are those of a
fresh build.
"""

import shutil
import tempfile
from pathlib import Path

import click

from tests.soak.run import soak


@click.command(help=__doc__)
@click.option("--files", default=20_000)
@click.option("--kills", default=2000)
@click.option("--seed", default=0)
@click.option("--across", type=click.Path(exists=True), help="Put sorted/ on this file system.")
def main(files, kills, seed, across):
    root, target = (Path(tempfile.mkdtemp(dir=folder)).resolve() for folder in (None, across))
    click.echo(f"working in {root} and {target}, which stay if it fails")
    killed, undone = soak(root, target, files=files, kills=kills, seed=seed)
    for folder in (root, target):
        shutil.rmtree(folder)
    click.echo(f"passed: {files} files; killed {dict(killed)}; rounds that left {dict(undone)}")


main()
