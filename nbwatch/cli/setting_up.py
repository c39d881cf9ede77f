"""`demo`, `init` and `template`."""

import os
import sys
from pathlib import Path

import click

from nbwatch.cli.options import Location, location_options
from nbwatch.cli.terminal import percent, say, say_table
from nbwatch.errors import SettingsError
from nbwatch.settings.example import example_config, write_example
from nbwatch.settings.schema import CONFIG_NAME

_UNITS = Path(__file__).parents[1] / "service/units"


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False))
def demo(folder: str | None) -> None:
    """Show the real daemon sorting and relearning, in a sample workspace.

    With DIR, which must be new or empty, the workspace is kept there.
    """
    import tempfile

    from nbwatch.demo.show import show

    if folder and os.path.isdir(folder) and os.listdir(folder):
        raise SettingsError(f"{folder} is not empty; give the demo a new folder")
    context = click.get_current_context()
    root = folder or context.with_resource(tempfile.TemporaryDirectory(prefix="nbwatch-demo-"))
    for number, (story, rows) in enumerate(show(os.path.abspath(root))):
        if number:
            say()
        say(story, bold=True)
        cells = ((r.file, r.status, percent(r.confidence), f"-> {r.destination}") for r in rows)
        say_table(cells, "<<><", indent=2)
    say()
    if folder:
        say(f"The workspace is in {folder}. Go on with: nbwatch run --root {folder}")
    else:
        say("For your own documents: `nbwatch adopt ~/Documents`, then `nbwatch run`.")


@click.command()
@location_options
def init(location: Location) -> None:
    """Make the folders and a commented nbwatch.toml. Nothing is overwritten."""
    config = location.config or os.path.join(location.root or ".", CONFIG_NAME)
    if not os.path.lexists(config):
        write_example(
            config, {"root": os.path.abspath(location.root or ".")} if location.config else {}
        )
        say(f"Made {config}")
    workspace = location.open()
    for folder in workspace.make_folders():
        say(f"Made {folder}/")
    train = workspace.settings.train
    say(f"Next, put some examples of each label in {train}/LABEL/ and start nbwatch.")


@click.command()
@click.argument("name", type=click.Choice(["config", "system-unit", "user-unit"]))
def template(name: str) -> None:
    """Print the example config, or a systemd unit that starts this installation."""
    if name == "config":
        click.echo(example_config(), nl=False)
        return
    unit = (_UNITS / f"{name}.service").read_text("utf-8")
    python = sys.executable.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    before, _, rest = unit.partition("\nExecStart=")
    click.echo(f'{before}\nExecStart="{python}" -P -m nbwatch {rest.partition(" ")[2]}', nl=False)
