"""The options that the commands share, and the workspace that they name."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from nbwatch.cli.terminal import complain

if TYPE_CHECKING:
    from nbwatch.settings.schema import Settings
    from nbwatch.workspace.workspace import Workspace

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")


class Location(NamedTuple):
    """Nothing is imported for it until it is used, which keeps `--help` quick."""

    root: str | None
    config: str | None

    def settings(self) -> "Settings":
        from nbwatch.settings.load import load

        return load(self.root, self.config, complain)

    def open(self) -> "Workspace":
        from nbwatch.workspace.workspace import Workspace

        return click.get_current_context().with_resource(Workspace(self.settings(), complain))


def location_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --root and --config, and hands the command a `Location` first."""

    @click.option(
        "--root",
        metavar="DIR",
        type=click.Path(file_okay=False, readable=False),
        help="The workspace.  [default: the current folder]",
    )
    @click.option(
        "--config",
        metavar="FILE",
        type=click.Path(readable=False),
        envvar="NBWATCH_CONFIG",
        help="The settings.  [default: $NBWATCH_CONFIG, else ROOT/nbwatch.toml]",
    )
    @functools.wraps(command)
    def with_location(root: str | None, config: str | None, **arguments: Any) -> None:
        command(Location(root, config), **arguments)

    return with_location
