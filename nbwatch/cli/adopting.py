"""`adopt`."""

import json
import shlex
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import zip_longest
from typing import TYPE_CHECKING

import click

from nbwatch.cli.options import Location, location_options
from nbwatch.cli.terminal import complain, counted, percent, progress_bar, say, say_table

if TYPE_CHECKING:
    from nbwatch.workspace.adoption import Findings, Label

_LABELS_SHOWN = 36
_NARROW_LABELS = 10  # more than these stand in two columns
_FILES_SHOWN = 3
_WIDEST_FOLDER = 46


@click.command()
@click.argument("archive", type=click.Path(file_okay=False, readable=False))
@location_options
@click.option("--dry-run", is_flag=True, help="Only say what to expect, and make no workspace.")
def adopt(location: Location, archive: str, dry_run: bool) -> None:
    """Make a workspace around ARCHIVE, learn it, and say what to expect.

    Nothing in ARCHIVE is changed. Later, `nbwatch run` files arrivals into it, in its own manner.
    """
    from nbwatch.workspace.adoption import Adoption

    complain(f"reading {archive}")
    adoption = Adoption(archive, location.root, location.config, complain)
    with adoption.pretend_workspace() if dry_run else adoption.make_workspace() as workspace:
        with progress_bar("Learning", lines=True) as progress:
            workspace.learn(progress)
        with progress_bar("Testing", lines=True) as progress:
            findings = adoption.findings(workspace, progress)
    _say_labels(findings, adoption.archive)
    advice = list(_advice(findings, adoption.config))
    for heading, files in advice:
        say(heading, "yellow")
        for file in files[:_FILES_SHOWN]:
            say(f"  {file}")
        if len(files) > _FILES_SHOWN:
            say(f"  and {len(files) - _FILES_SHOWN:,} more")
    if advice:
        say()
    if dry_run:
        say("Nothing was written. Without --dry-run, this makes the workspace.", bold=True)
        return
    where = ["--config", location.config] if location.config else ["--root", location.root or ""]
    command = shlex.join(["nbwatch", "run", *(where if where[1] else ())])
    say(f"Next: start `{command}`, and drop files in {workspace.settings.inbox}", bold=True)


def _say_labels(findings: "Findings", archive: str) -> None:
    examples = counted(sum(label.examples for label in findings.labels), "example")
    say(f"{archive} has {examples} under {counted(len(findings.labels), 'label')}.", bold=True)
    say(f"A document dated {date.today()} would go to:")
    shown = sorted(sorted(findings.labels, key=lambda label: -label.examples)[:_LABELS_SHOWN])
    cells = [(f"{label.examples:,}", _habit(label)) for label in shown]
    is_narrow = all(len(folder) <= _WIDEST_FOLDER for _, folder in cells)
    half = -(-len(cells) // 2) if is_narrow and len(cells) > _NARROW_LABELS else len(cells)
    rows = zip_longest(cells[:half], cells[half:], fillvalue=("", ""))
    say_table((left + right for left, right in rows), "><><", indent=2)
    if hidden := len(findings.labels) - len(shown):
        say(f"  and {hidden:,} smaller ones, which `nbwatch status` lists")
    _, share, right = findings.expected
    rightly = f", and {percent(right)} of those rightly" if right is not None else ""
    say()
    say(f"Of documents like these, it expects to file {percent(share)}{rightly}.", bold=True)
    say("The rest wait in unsure/, for `nbwatch review`.")
    say()


def _habit(label: "Label") -> str:
    is_tax_year = label.months_later == -12
    return f"{label.next_folder}/" + (" (year before)" if is_tax_year else "")


def _advice(findings: "Findings", config: str) -> Iterator[tuple[str, Sequence[str]]]:
    from nbwatch.reading.scans.tesseract import ORIENTATION, package_of

    if findings.dumps:
        yield (
            "These look like dump folders. Sort their files, or add them to `ignore`:",
            findings.dumps,
        )
    if findings.loose:
        yield (
            "These lie in no label's folder, and teach nothing. Move them to the inbox:",
            findings.loose,
        )
    if findings.misfiled:
        suspects = [f"{each.file} looks like {each.looks_like}" for each in findings.misfiled]
        yield "These look misfiled. Move them if they are; `nbwatch evaluate` lists all:", suspects
    if findings.unreadable:
        reasons = [f"{file} ({why})" for file, why in findings.unreadable.items()]
        yield "These cannot be read, and teach nothing; `nbwatch status` lists all:", reasons
    if missing := findings.missing_ocr:
        steps = [f"apt install tesseract-ocr {' '.join(map(package_of, missing))}"]
        if set(missing) - {"eng", ORIENTATION}:
            steps.append(f"in {config}: ocr_languages = {json.dumps(findings.ocr_languages)}")
        yield "To read scans in the archive's languages:", steps
