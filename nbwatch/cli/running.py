"""`run` and `batch`."""

from collections import Counter

import click

from nbwatch.cli.options import Location, location_options
from nbwatch.cli.terminal import complain, counted, progress_bar

_FOLDER = click.Path(file_okay=False, readable=False)


@click.command()
@location_options
@click.option("--once", is_flag=True, help="Update the model, handle the inbox and exit.")
@click.option("--dry-run", is_flag=True, help="With --once: print the rows, and move nothing.")
def run(location: Location, once: bool, dry_run: bool) -> None:
    """Watch the training tree and the inbox, and sort what arrives.

    SIGTERM or Ctrl-C stops it. SIGHUP rereads the config.
    """
    if dry_run and not once:
        raise click.UsageError("--dry-run goes with --once")
    if dry_run:
        _preview(location)
        return

    from nbwatch.daemon.process import Daemon

    Daemon(location.settings(), location.settings, once=once).run()


def _preview(location: Location) -> None:
    from nbwatch.filing.output import format_row

    with progress_bar("Learning") as progress:
        entries, staying = location.open().preview(progress)
    for file, why in staying.items():
        complain(f"{file} would stay: {why}")
    for entry in entries:
        click.echo(format_row(entry), nl=False)


@click.command()
@click.argument("train", type=_FOLDER)
@click.argument("test", type=_FOLDER)
@click.argument("out", type=_FOLDER)
@click.option("--details", is_flag=True, help="Write all six columns, not just file and label.")
@click.option("--low-memory", is_flag=True, help="Leave the counts on disk.")
@click.option("--model", metavar="M", default="calibrated", help="calibrated (default) or classic.")
@click.option("--language", metavar="L", multiple=True, help="Pin the stemmer and stop words.")
@click.option("--force", is_flag=True, help="Replace an output.tsv that has not two columns.")
def batch(train: str, test: str, out: str, details: bool, force: bool, **options: object) -> None:
    """Train on TRAIN, classify the files in TEST, and write OUT/output.tsv.

    TRAIN holds a folder of examples for each label. Nothing is moved, and no state is left.
    """
    from nbwatch.workspace.batch import run_batch

    with progress_bar("Reading") as progress:
        decisions = run_batch(train, test, out, options, progress, details=details, force=force)
    statuses = Counter(decision.status for decision in decisions.values())
    summary = "".join(f", {number:,} {status}" for status, number in sorted(statuses.items()))
    if statuses["unsure"] and not details:
        summary += "; --details shows which"
    complain(f"wrote {counted(len(decisions), 'row')} to {out.rstrip('/')}/output.tsv{summary}")
