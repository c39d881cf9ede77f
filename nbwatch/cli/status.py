"""`status`."""

from typing import Any

import click

from nbwatch.cli.options import Location, json_option, location_options
from nbwatch.cli.reviewing import say_entries
from nbwatch.cli.terminal import counted, say, say_json, say_table

_SHOWN = 10


@click.command()
@location_options
@json_option
def status(location: Location, as_json: bool) -> None:
    """Show whether it is working, what is waiting, and what needs you."""
    workspace = location.open()
    settings, facts = workspace.settings, workspace.status()
    if as_json:
        say_json(facts)
        return
    _say_daemon(facts)
    say()
    if facts["labels"]:
        examples, labels = (
            counted(facts["documents"], "example"),
            counted(len(facts["labels"]), "label"),
        )
        say(f"{examples} under {labels}, with {counted(facts['vocabulary'], 'word')}", bold=True)
        say_table(((label, f"{n:,}") for label, n in facts["labels"].items()), "<>", indent=2)
    else:
        say(f"No examples learned yet from {settings.train}", bold=True)
    if facts["waiting"]:
        say()
        say(f"{counted(facts['waiting'], 'file')} waiting in the inbox", bold=True)
        lines = [f"{file or 'all of it'}: {why}" for file, why in facts["waiting_files"].items()]
        _say_some(lines, facts["waiting"])
    if facts["recent"]:
        say()
        outcomes = ", ".join(f"{n} {name}" for name, n in sorted(facts["outcomes"].items()))
        say(f"Recently: {outcomes}", bold=True)
        say_entries(facts["recent"], indent=2)
    if facts["left_in_inbox"]:
        say()
        say(f"Left in the inbox, with a row already: {counted(facts['left_in_inbox'], 'file')}")
    if facts["tidied"]:
        say()
        say(f"Moved in bulk, which teaches nothing: {counted(facts['tidied'], 'file')}")
        say("  If they are all where they belong, `nbwatch confirm --tidied` makes them examples.")
    if needs := _needs(facts, settings.place(settings.unsure)):
        say()
        say("Needs you", "yellow", bold=True)
        for lines in needs:
            _say_some(lines, len(lines))


def _say_daemon(facts: dict[str, Any]) -> None:
    if not facts["running"]:
        say("Not running. `nbwatch run` starts it.", "red", bold=True)
        return
    if facts["paused"]:
        left = f" ({facts['learning']:,} to read)" if facts["learning"] else ""
        say(f"Running, but not sorting: {facts['paused']}{left}", "yellow", bold=True)
    else:
        say(
            f"Running (process {facts['pid']})" if facts["ready"] else "Starting",
            "green",
            bold=True,
        )
    ways = {"events": "Watched for events", "scans": "Scanned every few seconds"}
    for mode, way in ways.items():
        if folders := [name for name, used in facts["watching"].items() if used == mode]:
            say(f"  {way}: {', '.join(folders)}")


def _needs(facts: dict[str, Any], unsure: str) -> list[list[str]]:
    """Groups of lines, each about one kind of thing."""
    groups = [facts["problems"]]
    if facts["unsure"]:
        files = counted(facts["unsure"], "file")
        groups.append(
            [f"{files} in {unsure}: `nbwatch review` shows them, or move each to its label"]
        )
    for name, reasons in (("", facts["unreadable"]), (" example", facts["unreadable_examples"])):
        groups.append([f"unreadable{name}: {file} ({why})" for file, why in reasons.items()])
    groups.append(
        [f"{file} is a duplicate of {first}" for file, first in facts["duplicates"].items()]
    )
    groups.append([f"same content under two labels: {', '.join(c)}" for c in facts["conflicts"]])
    advice = "does not hold together, so nothing is filed there; move its files, or ignore it"
    groups.append([f"the folder {label} {advice}" for label in facts["scattered_labels"]])
    return [group for group in groups if group]


def _say_some(lines: list[str], total: int) -> None:
    for line in lines[:_SHOWN]:
        say(f"  {line}")
    if total > _SHOWN:
        say(f"  and {total - _SHOWN:,} more")
