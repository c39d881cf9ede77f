"""`classify`, `explain` and `text`: questions about files, which move nothing."""

import os
import sys
from dataclasses import asdict

import click

from nbwatch.cli.options import Location, json_option, location_options
from nbwatch.cli.terminal import complain, percent, progress_bar, say, say_json, say_table
from nbwatch.errors import NbwatchError
from nbwatch.fs.identity import MAX_BYTES
from nbwatch.service.escaping import escape_cell, format_confidence

_FILE = click.Path(allow_dash=True, readable=False)
_TOP_LABELS = 5


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=_FILE)
@location_options
@json_option
def classify(location: Location, files: tuple[str, ...], as_json: bool) -> None:
    """Print each file's label, confidence and status.

    A folder stands for all the files in it, and a - for stdin.
    """
    workspace = location.open()
    files = tuple(
        os.path.join(file, below) if below else file
        for file in files
        for below in (workspace.files_in(file) if os.path.isdir(file) else [""])
    )
    paths = {file: _as_regular_file(file) for file in dict.fromkeys(files)}
    with progress_bar("Learning") as progress:
        results = workspace.classify([paths[file] for file in files], progress, closest=as_json)
    for file, result in zip(files, results, strict=True):
        if isinstance(result, OSError):
            complain(f"{file}: {result.strerror}")
            continue
        if as_json:
            say_json(
                {"file": file}
                | {k: v for k, v in asdict(result).items() if v is not None or k == "date"}
            )
            continue
        name = file if file == "-" else escape_cell(file)
        confidence = format_confidence(result.confidence)
        click.echo("\t".join([name, escape_cell(result.label), confidence, result.status]))
        if result.status == "unreadable":
            complain(f"{file}: {result.reason}")
    if any(isinstance(result, OSError) for result in results):
        sys.exit(1)


@click.command()
@click.argument("file", type=_FILE)
@location_options
@click.option("--words", default=10, type=click.IntRange(1), help="How many on each side.")
def explain(location: Location, file: str, words: int) -> None:
    """Show the top labels for FILE, its closest examples, and the words that decided."""
    with progress_bar("Learning") as progress:
        result, deciding = location.open().explain(_as_regular_file(file), progress)
    if result.status == "unreadable":
        raise NbwatchError(f"{file}: {result.reason}")
    say(f"{file}: {result.label}, {percent(result.confidence)}, {result.status}", bold=True)
    if result.status == "unsure":
        say(f"Held back: {result.reason}.")
    elif result.reason:
        say(f"Decided ahead of the model ({result.reason}).")
    if not deciding:
        return
    ranking = sorted(result.scores.items(), key=lambda score: -score[1])
    say()
    say("The model's top labels")
    say_table([(label, percent(p)) for label, p in ranking[:_TOP_LABELS]], "<>", indent=2)
    if result.closest:
        say()
        say("The closest examples, and how similar they are")
        say_table([(e.path, percent(e.similarity)) for e in result.closest], "<>", indent=2)
    for heading, side in (
        (f"Words for {deciding.label}, against {deciding.rival}", deciding.words_for),
        (f"Words for {deciding.rival}, against {deciding.label}", deciding.words_against),
    ):
        say()
        say(heading)
        say_table(
            [(word, f"{pull:+.2f}") for word, pull in side[:words]] or [("(none)", "")], "<>", 2
        )
    say()
    say(f"{deciding.known} of its {deciding.terms} distinct words occur in the examples.")


@click.command()
@click.argument("file", type=_FILE)
@location_options
def text(location: Location, file: str) -> None:
    """Print the text that nbwatch reads in FILE, or why there is none."""
    analysis = location.open().read_text(_as_regular_file(file), every_word=True).analysis
    if not analysis.text.whole.strip() or (analysis.problem and analysis.text.unread):
        raise NbwatchError(f"{file} is unreadable: {analysis.problem}")
    for line in analysis.text.whole.splitlines():
        say(line.expandtabs())
    if analysis.text.unread:
        complain(f"{file} was read only in part: {analysis.text.unread}")


def _as_regular_file(file: str) -> str:
    """A path that a worker can open: stdin and pipes are saved to a private file first."""
    if file != "-" and not file.startswith(("/dev/fd/", "/dev/stdin", "/proc/self/fd/")):
        return os.path.abspath(file)
    import tempfile

    folder = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
    with (
        open(os.dup(0) if file == "-" else file, "rb") as pipe,
        open(f"{folder}/in", "wb") as saved,
    ):
        saved.write(pipe.read(MAX_BYTES + 1))
    return saved.name
