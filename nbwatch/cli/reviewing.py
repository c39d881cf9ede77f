"""`history`, `undo`, `confirm` and `retry`."""

import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import click

from nbwatch.cli.terminal import complain, counted, percent, say, say_json, say_table
from nbwatch.cli.workspace import Workspace, json_option, open_ledger, open_model, workspace_options
from nbwatch.errors import NbwatchError, describe

if TYPE_CHECKING:
    from nbwatch.sorting.journal import Outcome
    from nbwatch.sorting.review import Review
    from nbwatch.store.ledger import Filed

_EVENTS = ("sorted", "retried", "undone", "moved", "corrected", "confirmed", "withdrawn")
_DATES = ("%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S")


@click.command()
@click.argument("name", required=False, default="")
@workspace_options
@click.option("-n", "--limit", default=20, type=click.IntRange(0), help="How many; 0 for all.")
@click.option("--label", help="Only this label.")
@click.option("--status", type=click.Choice(["sure", "unsure", "unreadable"], case_sensitive=False))
@click.option("--event", type=click.Choice(_EVENTS, case_sensitive=False))
@click.option("--since", type=click.DateTime(_DATES), metavar="DATE", help="YYYY-MM-DD [HH:MM]")
@json_option
def history(
    workspace: Workspace, name: str, limit: int, since: datetime | None, as_json: bool, **equal: str
) -> None:
    """List recent decisions and corrections, oldest first.

    With NAME, only those whose file or destination contains it.
    """
    start = since.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S") if since else ""
    wanted = {column: value for column, value in equal.items() if value is not None}
    entries = open_ledger(workspace.settings()).history(limit or -1, start, name, **wanted)
    if as_json:
        for entry in entries:
            say_json(entry._asdict())
    elif entries:
        say_entries(entry._asdict() for entry in entries)
    else:
        complain("no entries")


def say_entries(entries: Iterable[dict[str, Any]], indent: int = 0) -> None:
    rows = (
        (
            f"{datetime.fromisoformat(entry['time']).astimezone():%Y-%m-%d %H:%M:%S}",
            entry["status"] if entry["event"] == "sorted" else entry["event"],
            entry["label"],
            percent(entry["confidence"] or None),
            entry["file"]
            + (entry["destination"] and f" -> {entry['destination']}")
            + (entry["reason"] and f"  ({entry['reason']})"),
        )
        for entry in entries
    )
    say_table(rows, "<<<><", indent)


@click.command()
@click.argument("files", metavar="[N | FILE...]", nargs=-1, type=click.Path(readable=False))
@workspace_options
@click.option("-n", "--last", type=click.IntRange(1), metavar="N", help="The last N files.")
def undo(workspace: Workspace, files: tuple[str, ...], last: int | None) -> None:
    """Put filed documents back in the inbox, where they are then left alone.

    Takes the last one, the last N, or those named by their path or the name they arrived with.
    """
    from nbwatch.sorting.review import Review

    if files and last:
        raise click.UsageError("give --last or files, not both")
    settings = workspace.settings()
    review = Review(settings, ledger := open_ledger(settings))
    if len(files) == 1 and files[0].isdecimal() and len(files[0]) < 10:
        # A number that is also a file's name means that file: the smaller thing to undo.
        files, last = (files, None) if ledger.latest_named(files[0]) else ((), int(files[0]))
    documents = _find(review, files) if files else review.latest(1 if last is None else last)
    if not documents:
        raise NbwatchError("there is nothing to undo")
    _report(review.undo(documents), settings.place)
    complain("what is put back stays in the inbox until you move, rename or change it")


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(readable=False))
@workspace_options
@click.option("--label", help="Under this label, moving the files there.")
@click.option("--tidied", is_flag=True, help="All that were moved in bulk, and so not learned.")
def confirm(workspace: Workspace, files: tuple[str, ...], label: str | None, tidied: bool) -> None:
    """Make filed documents, or whole folders of them, examples.

    A file in unsure/ is moved to its best guess first.
    """
    from nbwatch.settings.values import is_label
    from nbwatch.sorting.review import Review
    from nbwatch.watching.folders import labels_of_examples

    if not files and not tidied:
        raise click.UsageError("name some files, or give --tidied")
    settings = workspace.settings()
    if label is not None and not (is_label(label) and settings.label_of(f"{label}/file") == label):
        raise click.UsageError(
            f'"{label}" cannot be a label when label_depth is {settings.label_depth}'
        )
    review = Review(settings, ledger := open_ledger(settings))
    labels = set(labels_of_examples(settings))
    for document in _find(review, files) + (ledger.tidied() if tidied else []):
        entry = review.confirm(document, label or "")
        new = "" if entry.label in labels else ", a new label"
        say(f"{document.place} is now an example of {entry.label}{new}: {entry.destination}")


@click.command()
@workspace_options
def retry(workspace: Workspace) -> None:
    """Reconsider unsure/ with what has been learned since, and file what is now sure."""
    settings = workspace.settings()
    model = open_model(settings)

    from nbwatch.reading.files import Job
    from nbwatch.reading.reader import Reader
    from nbwatch.service.logs import open_log
    from nbwatch.sorting.hook import Hook
    from nbwatch.sorting.review import Review

    hook = Hook(settings, open_log(settings.log_format))
    review = Review(settings, open_ledger(settings), hook.add)
    reader = Reader(model.lanes, Job.of(settings)._replace(follow_links=False))
    outcomes = review.retry(reader, model.judge)
    while hook.queue:
        hook.step()
    _report(outcomes, settings.place)
    say(f"Filed {counted(len(outcomes), 'file')}; {len(review.in_unsure())} still unsure.")


def _find(review: "Review", names: Sequence[str]) -> list["Filed"]:
    return list(
        {document.id: document for name in names for document in review.find(name)}.values()
    )


def _report(outcomes: list["Outcome"], place: Callable[[str], str]) -> None:
    for outcome in outcomes:
        source = place(outcome.intent.transfer.source)
        if outcome.error:
            complain(f"{source} was not moved: {describe(outcome.error)}")
        else:
            say(f"{source} -> {outcome.intent.entry.destination}")
    if any(outcome.error for outcome in outcomes):
        sys.exit(1)
