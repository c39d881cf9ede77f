"""The `nbwatch` command, and the one place where errors become exit statuses."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import Any

import click

from nbwatch import __version__
from nbwatch.cli import (
    adopting,
    browsing,
    classifying,
    evaluating,
    reviewing,
    running,
    setting_up,
    status,
)
from nbwatch.cli.terminal import complain
from nbwatch.errors import NbwatchError, SettingsError, explain


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (NbwatchError, OSError) as error:
            complain(explain(error))
            ctx.exit(2 if isinstance(error, SettingsError) else 1)


@click.group(
    cls=_Commands,
    commands=[
        setting_up.demo,
        adopting.adopt,
        setting_up.init,
        running.run,
        browsing.review,
        status.status,
        reviewing.history,
        browsing.export,
        reviewing.undo,
        reviewing.confirm,
        reviewing.retry,
        reviewing.dismiss,
        classifying.classify,
        classifying.explain,
        classifying.text,
        evaluating.evaluate,
        running.batch,
        setting_up.template,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 fine, 1 failed, 2 wrong usage or config.",
)
@click.version_option(__version__, prog_name="nbwatch", message="%(prog)s %(version)s")
def nbwatch() -> None:
    """Learn from folders of examples, and file new documents by itself.

    Start with `nbwatch adopt ~/Documents`, then `nbwatch run`. Files dropped in inbox/ then go to
    the folder that fits, or to unsure/. Move one to another folder, and that is learned.
    """


def main() -> None:
    if os.name != "posix":
        sys.exit("nbwatch needs Linux or another Unix; on Windows, run it in WSL")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads only cost us time and memory
    gc.set_threshold(50_000)  # we make very many tuples, and next to no cycles
    atexit.register(gc.freeze)  # a last collection would only delay the exit
    # Unbuffered, so that nothing is left to fail at exit; and present, even if it was closed.
    errors = io.FileIO(2 if sys.stderr else os.devnull, "w", closefd=not sys.stderr)
    sys.stderr = io.TextIOWrapper(errors, errors="backslashreplace", write_through=True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # clean up on the way
    nbwatch(prog_name="nbwatch")
