"""This checkout beside the installed `nbwatch` program OTHER, in turns, on DATA as for `speed`."""

import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import click

from benchmarks import probes
from benchmarks.harness import NBWATCH, print_table, run, timed, workspace


def measure(space):
    """Yields what was measured, and its values."""
    data, one_file = space.data, min((space.data / "test").iterdir())
    with tempfile.TemporaryDirectory() as out:
        yield "batch, s", [timed(*space.program, "batch", data / "train", data / "test", out)]
    with space.daemon() as seconds:
        yield "restart, ms", [1000 * seconds]
        yield "edit, ms", [1000 * each for each in probes.edits(space, 8)]
        yield "arrival, ms", [1000 * each for each in probes.arrivals(space, 100)]
        with probes.churn(space):
            yield "arrival under churn, ms", [1000 * each for each in probes.arrivals(space, 100)]
        yield "burst of all test files, s", [probes.burst(space)]
        cpu, written, megabytes = probes.idle(space, 10)
        yield from {"idle, % of a core": [cpu], "idle, bytes written": [written]}.items()
        yield "idle, MB", [megabytes]
        yield "arrival after 8 idle s, ms", [1000 * t for t in probes.arrivals(space, 2, rest=8)]
        for command in (["status"], ["history"], ["classify", one_file]):
            yield f"{command[0]}, ms", [1000 * timed(*space.command(*command)) for _ in range(3)]
    yield "--help, ms", [1000 * timed(*space.program, "--help") for _ in range(3)]


@click.command(help=__doc__)
@click.argument("other", type=click.Path(exists=True))
@click.argument("data", type=click.Path(exists=True, path_type=Path, resolve_path=True))
@click.option("--rounds", default=3)
def main(other, data, rounds):
    figures = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        programs = {"other": [other], "this": NBWATCH}
        spaces = {name: stack.enter_context(workspace(data, p)) for name, p in programs.items()}
        for space in spaces.values():
            run(*space.command("run", "--once"))
        for _ in range(rounds):
            for name, space in spaces.items():
                for figure, values in measure(space):
                    figures[figure][name] += values
    print_table(
        ["median", *programs],
        [
            (figure, *(f"{median(v):.3g}" for v in runs.values()))
            for figure, runs in figures.items()
        ],
    )


if __name__ == "__main__":
    main()
