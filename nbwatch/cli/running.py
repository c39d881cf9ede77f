"""`run` and `batch`."""

from collections import Counter
from typing import TYPE_CHECKING

import click

from nbwatch.cli.terminal import complain, counted, progress_bar
from nbwatch.cli.workspace import (
    Workspace,
    open_ledger,
    open_model,
    workspace_options,
)

if TYPE_CHECKING:
    from nbwatch.settings.schema import Settings

_FOLDER = click.Path(file_okay=False, readable=False)


@click.command()
@workspace_options
@click.option("--once", is_flag=True, help="Update the model, handle the inbox and exit.")
@click.option("--dry-run", is_flag=True, help="With --once: print the rows, and move nothing.")
def run(workspace: Workspace, once: bool, dry_run: bool) -> None:
    """Watch the training tree and the inbox, and sort what arrives.

    SIGTERM or Ctrl-C stops it. SIGHUP rereads the config.
    """
    if dry_run and not once:
        raise click.UsageError("--dry-run goes with --once")
    settings = workspace.settings()
    if dry_run:
        _preview(settings)
        return

    from nbwatch.daemon.process import Daemon

    Daemon(settings, workspace.settings, once=once).run()


def _preview(settings: "Settings") -> None:
    from nbwatch.reading.files import Job
    from nbwatch.reading.reader import Reader
    from nbwatch.settings.load import require_folder
    from nbwatch.sorting.backlog import backlog
    from nbwatch.sorting.output import format_row
    from nbwatch.sorting.preview import preview
    from nbwatch.watching.settling import READY

    require_folder("inbox", settings.inbox)
    model, ledger = open_model(settings), open_ledger(settings)
    waiting = backlog(settings, ledger)
    for file, why in waiting.items():
        if why != READY:
            complain(f"{file} would stay: {why}")
    reader = Reader(model.lanes, Job.of(settings)._replace(follow_links=False))
    files = [file for file, why in waiting.items() if why == READY]
    for entry in preview(model.judge, reader, ledger, files):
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
    from nbwatch.batch import run_batch

    with progress_bar("Reading") as progress:
        decisions = run_batch(train, test, out, options, progress, details=details, force=force)
    statuses = Counter(decision.status for decision in decisions.values())
    summary = "".join(f", {number:,} {status}" for status, number in sorted(statuses.items()))
    if statuses["unsure"] and not details:
        summary += "; --details shows which"
    complain(f"wrote {counted(len(decisions), 'row')} to {out.rstrip('/')}/output.tsv{summary}")
