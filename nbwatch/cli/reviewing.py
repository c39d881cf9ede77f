"""`history`, `undo`, `confirm`, `retry` and `dismiss`."""

import sys
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import click

from nbwatch.cli.options import Location, json_option, location_options
from nbwatch.cli.terminal import complain, counted, percent, progress_bar, say, say_json, say_table
from nbwatch.errors import NbwatchError, describe
from nbwatch.service.escaping import printable

if TYPE_CHECKING:
    from nbwatch.filing.bookkeeping import Outcome

_EVENTS = ("sorted", "retried", "undone", "moved", "corrected", "confirmed", "withdrawn")
_DATES = ("%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S")


@click.command()
@click.argument("name", required=False, default="")
@location_options
@click.option("-n", "--limit", default=20, type=click.IntRange(0), help="How many; 0 for all.")
@click.option("--label", help="Only this label.")
@click.option("--status", type=click.Choice(["sure", "unsure", "unreadable"], case_sensitive=False))
@click.option("--event", type=click.Choice(_EVENTS, case_sensitive=False))
@click.option("--since", type=click.DateTime(_DATES), metavar="DATE", help="YYYY-MM-DD [HH:MM]")
@json_option
def history(
    location: Location, name: str, limit: int, since: datetime | None, as_json: bool, **equal: str
) -> None:
    """List recent decisions and corrections, oldest first.

    With NAME, only those whose file or destination contains it.
    """
    start = since.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S") if since else ""
    wanted = {column: value for column, value in equal.items() if value is not None}
    entries = location.open().history(limit or -1, start, name, **wanted)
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
@location_options
@click.option("-n", "--last", type=click.IntRange(1), metavar="N", help="The last N files.")
def undo(location: Location, files: tuple[str, ...], last: int | None) -> None:
    """Put filed documents back in the inbox, where they are then left alone.

    Takes the last one, the last N, or those named by their path or the name they arrived with.
    """
    if files and last:
        raise click.UsageError("give --last or files, not both")
    workspace = location.open()
    if len(files) == 1 and files[0].isdecimal() and len(files[0]) < 10:
        # A number that is also a file's name means that file: the smaller thing to undo.
        files, last = (files, None) if workspace.has_arrived(files[0]) else ((), int(files[0]))
    documents = workspace.find(files) if files else workspace.latest(1 if last is None else last)
    if not documents:
        raise NbwatchError("there is nothing to undo")
    _report(workspace.undo(documents), workspace.settings.place)
    complain("what is put back stays in the inbox until you move, rename or change it")


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(readable=False))
@location_options
@click.option("--label", help="Under this label, moving the files there.")
@click.option("--tidied", is_flag=True, help="All that were moved in bulk, and so not learned.")
@click.option("-y", "--yes", is_flag=True, help="Accept weak guesses without asking.")
def confirm(
    location: Location, files: tuple[str, ...], label: str | None, tidied: bool, yes: bool
) -> None:
    """Make filed documents, or whole folders of them, examples.

    A file in unsure/ is moved to its best guess first.
    """
    if not files and not tidied:
        raise click.UsageError("name some files, or give --tidied")
    if label == "":
        raise click.UsageError("--label needs a name")
    workspace = location.open()
    named = workspace.find(files, with_copies=True)
    documents = list(dict.fromkeys(named + (workspace.tidied() if tidied else [])))
    if label and (twin := workspace.twin_of(label)):
        remedy = f'give --label "{twin}", or make the other folder first'
        label = (
            twin if _ask(f'Did you mean "{twin}", which exists?', remedy, default=True) else label
        )
    for row in [] if label or yes else workspace.weak_guesses(documents):
        question = f"Is {row.file} {row.label}? That is a guess, at {percent(row.confidence)}."
        if not _ask(question, "give --label, or accept it with --yes", default=False):
            documents = [document for document in documents if document.id != row.document]
    for document, entry, is_new_label in workspace.confirm(documents, label or ""):
        new = ", a new label" if is_new_label else ""
        say(f"{document.place} is now an example of {entry.label}{new}: {entry.destination}")


@click.command()
@location_options
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Also filings that nobody has confirmed, and files put back.",
)
@click.option("--dry-run", is_flag=True, help="Print the moves, and make none.")
def retry(location: Location, everything: bool, dry_run: bool) -> None:
    """Reconsider unsure/ with what has been learned since, and file what is now sure."""
    workspace = location.open()
    with progress_bar("Learning") as progress:
        outcomes = workspace.retry(progress, everything=everything, dry_run=dry_run)
    _report(outcomes, workspace.settings.place)
    files = counted(len(outcomes), "file")
    say(
        f"Would file {files}."
        if dry_run
        else f"Filed {files}; {len(workspace.unsure())} still unsure."
    )


@click.command()
@click.argument("what", type=click.Choice(["mounts", "lost-ledger"]))
@location_options
def dismiss(location: Location, what: str) -> None:
    """Accept what `status` warns of: mounts that are gone for good, or a ledger that was lost."""
    workspace = location.open()
    if what == "lost-ledger":
        workspace.dismiss_lost_ledger()
        say("The training tree now counts as it stands")
    for point in workspace.dismiss_mounts() if what == "mounts" else ():
        say(f"{point} now counts as an ordinary folder")


def _ask(question: str, remedy: str, *, default: bool) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        raise NbwatchError(f"{question} Nothing was changed; {remedy}")
    return click.confirm(printable(question), default, err=True)


def _report(outcomes: list["Outcome"], place: Callable[[str], str]) -> None:
    for outcome in outcomes:
        source = place(outcome.action.transfer.source)
        if outcome.error:
            complain(f"{source} was not moved: {describe(outcome.error)}")
        else:
            say(f"{source} -> {outcome.action.entry.destination}")
    if any(outcome.error for outcome in outcomes):
        sys.exit(1)
