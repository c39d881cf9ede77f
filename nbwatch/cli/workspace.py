"""What the commands that work on a workspace share: its options, its model and its ledger."""

import functools
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from nbwatch.cli.terminal import complain, progress_bar

if TYPE_CHECKING:
    from nbwatch.api import Model
    from nbwatch.reading.reader import Lanes
    from nbwatch.settings.schema import Settings
    from nbwatch.store.ledger import Ledger

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")


class Workspace(NamedTuple):
    root: str | None
    config: str | None

    def settings(self) -> "Settings":
        from nbwatch.settings.load import load

        return load(self.root, self.config, complain)


def workspace_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --root and --config, and hands the command a `Workspace` first."""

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
    def with_workspace(root: str | None, config: str | None, **arguments: Any) -> None:
        command(Workspace(root, config), **arguments)

    return with_workspace


def open_lanes() -> "Lanes":
    from nbwatch.reading.reader import Lanes

    return click.get_current_context().with_resource(Lanes())


def open_model(settings: "Settings", *, few_files: bool = False) -> "Model":
    """For a few files, looking their terms up on disk beats loading all the counts."""
    from nbwatch.reading.files import Job
    from nbwatch.settings.load import make_state

    make_state(settings)
    lanes = open_lanes()
    lanes.warm_up(Job.of(settings))  # a worker starts up while numpy loads

    from nbwatch.api import Model, open_judge
    from nbwatch.service.logs import open_log

    resources = click.get_current_context().with_resource(ExitStack())
    settings = replace(settings, low_memory=settings.low_memory or few_files)
    with progress_bar("Learning") as progress:
        judge = open_judge(
            settings, lanes, resources, open_log(settings.log_format, "error"), progress
        )
    return Model(judge, lanes, resources)


def open_ledger(settings: "Settings") -> "Ledger":
    from nbwatch.settings.load import make_state
    from nbwatch.sorting import restore

    make_state(settings)
    return click.get_current_context().with_resource(restore.open_ledger(settings, complain))
