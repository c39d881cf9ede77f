"""`demo`, `init` and `template`."""

import os
import sys

import click

from nbwatch.cli.terminal import percent, say, say_table
from nbwatch.cli.workspace import Workspace, workspace_options
from nbwatch.errors import SettingsError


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
        say("For your own documents: `nbwatch init` in a new folder, then `nbwatch run`.")


@click.command()
@workspace_options
def init(workspace: Workspace) -> None:
    """Make the folders and a commented nbwatch.toml. Nothing is overwritten."""
    from nbwatch.settings.example import example_config
    from nbwatch.settings.schema import CONFIG_NAME
    from nbwatch.sorting.transfer import make_folder

    config = workspace.config or os.path.join(workspace.root or ".", CONFIG_NAME)
    if not os.path.lexists(config):
        os.makedirs(os.path.dirname(config) or ".", exist_ok=True)
        root = os.path.abspath(workspace.root or ".") if workspace.config else None
        with open(config, "x", encoding="utf-8") as file:
            file.write(example_config(root))
        say(f"Made {config}")
    settings = workspace.settings()
    os.makedirs(settings.root, exist_ok=True)
    for folder in (settings.train, settings.inbox, settings.sorted, settings.unsure):
        if not os.path.isdir(folder):
            make_folder(folder)
            say(f"Made {folder}/")
    say(f"Next, put some examples of each label in {settings.train}/LABEL/ and start nbwatch.")


@click.command()
@click.argument("name", type=click.Choice(["config", "system-unit", "user-unit"]))
def template(name: str) -> None:
    """Print the example config, or a systemd unit that starts this installation."""
    from importlib.resources import files

    from nbwatch.settings.example import example_config

    if name == "config":
        click.echo(example_config(), nl=False)
        return
    unit = files("nbwatch.service").joinpath("units", f"{name}.service").read_text("utf-8")
    python = sys.executable.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    before, _, rest = unit.partition("\nExecStart=")
    click.echo(f'{before}\nExecStart="{python}" -P -m nbwatch {rest.partition(" ")[2]}', nl=False)
