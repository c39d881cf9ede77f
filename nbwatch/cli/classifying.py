"""`classify`, `explain` and `text`: questions about files, which move nothing."""

import os
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from nbwatch.cli.terminal import complain, percent, say, say_json, say_table
from nbwatch.cli.workspace import (
    Workspace,
    json_option,
    open_lanes,
    open_model,
    workspace_options,
)
from nbwatch.errors import NbwatchError

if TYPE_CHECKING:
    from nbwatch.reading.files import Reading
    from nbwatch.reading.reader import Lanes, Result
    from nbwatch.settings.schema import Settings

_FILE = click.Path(allow_dash=True, readable=False)
_FEW_FILES = 20
_TOP_LABELS = 5
_CLOSEST = 3


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=_FILE)
@workspace_options
@json_option
def classify(workspace: Workspace, files: tuple[str, ...], as_json: bool) -> None:
    """Print each file's label, confidence and status. A - reads stdin."""
    settings = workspace.settings()
    model = open_model(settings, few_files=len(files) <= _FEW_FILES)

    from nbwatch.reading.files import Failure
    from nbwatch.service.escaping import escape_cell
    from nbwatch.sorting.output import format_confidence

    readings = []
    for file, reading in zip(files, _read(settings, model.lanes, files), strict=True):
        if isinstance(reading, Failure):
            complain(f"{file}: {reading.error.strerror}")
        else:
            readings.append((file, reading))
    results = model.results([reading for _, reading in readings], _CLOSEST if as_json else 0)
    for (file, _), result in zip(readings, results, strict=True):
        if as_json:
            say_json({"file": file} | {k: v for k, v in asdict(result).items() if v is not None})
            continue
        name = file if file == "-" else escape_cell(file)
        confidence = format_confidence(result.confidence)
        click.echo("\t".join([name, escape_cell(result.label), confidence, result.status]))
        if result.status == "unreadable":
            complain(f"{file}: {result.reason}")
    if len(readings) < len(files):
        sys.exit(1)


@click.command()
@click.argument("file", type=_FILE)
@workspace_options
@click.option("--words", default=10, type=click.IntRange(1), help="How many on each side.")
def explain(workspace: Workspace, file: str, words: int) -> None:
    """Show the top labels for FILE, its closest examples, and the words that decided."""
    settings = workspace.settings()
    model = open_model(settings, few_files=True)
    reading = _read_text(settings, model.lanes, file)
    [result] = model.results([reading], _CLOSEST)
    if result.status == "unreadable":
        raise NbwatchError(f"{file}: {result.reason}")
    say(f"{file}: {result.label}, {percent(result.confidence)}, {result.status}", bold=True)
    if result.status == "unsure":
        say(f"Held back: {result.reason}.")
    elif result.reason:
        say(f"Decided ahead of the model ({result.reason}).")
    if not result.scores:
        return

    from nbwatch.insight.words import deciding_words

    with model.judge.classifier() as classifier:
        deciding = deciding_words(classifier, reading.analysis, settings.language)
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
@workspace_options
def text(workspace: Workspace, file: str) -> None:
    """Print the text that nbwatch reads in FILE, or why there is none."""
    settings = workspace.settings()
    analysis = _read_text(settings, open_lanes(), file).analysis
    if not analysis.text.strip():
        raise NbwatchError(f"{file} is unreadable: {analysis.problem}")
    for line in analysis.text.splitlines():
        say(line.expandtabs())


def _read_text(settings: "Settings", lanes: "Lanes", file: str) -> "Reading":
    from nbwatch.reading.files import Failure

    [reading] = _read(settings, lanes, (file,), keep_text=True)
    if isinstance(reading, Failure):
        raise NbwatchError(f"{file}: {reading.error.strerror}")
    return reading


def _read(
    settings: "Settings", lanes: "Lanes", files: tuple[str, ...], *, keep_text: bool = False
) -> list["Result"]:
    from nbwatch.reading.files import Job
    from nbwatch.reading.reader import Reader

    paths = {file: _as_regular_file(file) for file in dict.fromkeys(files)}
    return Reader(lanes, Job.of(settings, keep_text=keep_text)).read([paths[f] for f in files])


def _as_regular_file(file: str) -> str:
    """A path that a worker can open: stdin and pipes are saved to a private file first."""
    if file != "-" and not file.startswith(("/dev/fd/", "/dev/stdin", "/proc/self/fd/")):
        return os.path.abspath(file)

    import tempfile

    from nbwatch.reading.limits import MAX_BYTES

    folder = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
    with (
        open(os.dup(0) if file == "-" else file, "rb") as pipe,
        open(f"{folder}/in", "wb") as saved,
    ):
        saved.write(pipe.read(MAX_BYTES + 1))
    return saved.name
