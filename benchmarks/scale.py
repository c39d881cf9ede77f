"""How nbwatch grows: from the tree in SMALL to that in LARGE, to 500 labels, and over time."""

import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

import click

from benchmarks import probes
from benchmarks.harness import NBWATCH, print_table, run, timed, workspace
from nbwatch.settings.load import load
from nbwatch.store.records import Entry
from nbwatch.store.store import Store
from tests.reading.makers import pdf

FOLDER = click.Path(exists=True, path_type=Path, resolve_path=True)
MANY_LABELS = 500


def measure(data, config=""):
    with workspace(data) as space:
        (space.root / "nbwatch.toml").write_text(config)
        with space.daemon() as build:
            edit, arrival = median(probes.edits(space)), median(probes.arrivals(space))
            megabytes, peak = probes.idle(space, 1)[2], space.peak_megabytes()
        with space.daemon() as restart:
            state = space.state_megabytes("model.sqlite")
        times = [f"{build:.2f}", f"{restart:.2f}", f"{edit * 1000:.1f}", f"{arrival * 1000:.1f}"]
        return [*times, f"{megabytes:.0f}", f"{peak:.0f}", f"{state:.0f}"]


def with_many_labels(data, copy):
    """The same files, with each label cut into several."""
    shutil.copytree(data / "test", copy / "test")
    files = sorted((data / "train").glob("*/*"))
    for number, file in enumerate(files):
        (folder := copy / "train" / f"label{number * MANY_LABELS // len(files)}").mkdir(
            parents=True, exist_ok=True
        )
        shutil.copyfile(file, folder / f"{number}")
    return copy


def with_few_files(data, copy):
    for folder in [*sorted((data / "train").iterdir())[:3], data / "test"]:
        (target := copy / folder.relative_to(data)).mkdir(parents=True)
        for file in sorted(folder.iterdir())[: 30 if folder.name == "test" else 10]:
            shutil.copy(file, target)
    return copy


def as_pdfs(data, folder):
    folder.mkdir()
    for file in sorted((data / "test").iterdir())[:1000]:
        (folder / file.name).write_bytes(pdf(file.read_bytes()[:2000].decode("ascii", "ignore")))
    return folder


def over_time(data, minutes):
    rows = []
    with workspace(data) as space, space.daemon(), probes.churn(space):
        started = time.monotonic()
        for sixth in range(1, 7):
            while time.monotonic() - started < minutes * 10 * sixth:
                probes.arrivals(space, 10)
                time.sleep(1)
            state = space.state_megabytes("model.sqlite*")
            rows.append((f"{minutes * sixth / 6:g}", f"{space.megabytes():.0f}", f"{state:.1f}"))
    print_table(["minutes of churn", "MB resident", "model MB"], rows)


def commands(data):
    with workspace(data) as space:
        run(*space.command("run", "--once"))
        with Store(load(str(space.root))) as store:
            when = "2027-01-01T00:00:00Z"
            entries = [
                Entry(when, "sorted", f"{n}.pdf", "a", 1, "sure", f"sorted/a/{n}.pdf")
                for n in range(10**6)
            ]
            store.ledger.record(entries, queue_rows=False)
        few, pdfs = with_few_files(data, space.root / "few"), as_pdfs(data, space.root / "pdfs")
        batches = {
            "batch, a tree of 30 files and 30 to classify": (few / "train", few / "test"),
            "batch, that tree and 1,000 PDFs": (few / "train", pdfs),
        }
        runs = {
            "evaluate": ["evaluate"],
            "evaluate --html": ["evaluate", "--html", space.root / "page.html"],
            "explain": ["explain", min((data / "test").iterdir())],
            "history, of a million rows": ["history"],
            "the same with a name that none has": ["history", "nowhere"],
        }
        runs = {name: space.command(*arguments) for name, arguments in runs.items()}
        runs |= {name: [*NBWATCH, "batch", *folders, few] for name, folders in batches.items()}
        times = {name: median(timed(*command) for _ in range(3)) for name, command in runs.items()}
    print_table(
        ["command", "seconds"], [(name, f"{seconds:.2f}") for name, seconds in times.items()]
    )


@click.command(help=__doc__)
@click.argument("small", type=FOLDER)
@click.argument("large", type=FOLDER)
@click.option("--minutes", default=60.0, help="Of churn.")
@click.option("--only", type=click.Choice(["size", "commands", "churn"]))
def main(small, large, minutes, only):
    if only in (None, "size"):
        with tempfile.TemporaryDirectory() as scratch:
            print_table(
                [
                    "tree",
                    "build s",
                    "restart s",
                    "edit ms",
                    "arrival ms",
                    "idle MB",
                    "peak MB",
                    "model MB",
                ],
                [
                    ("small", *measure(small)),
                    ("large", *measure(large)),
                    ("large, `low_memory`", *measure(large, "low_memory = true")),
                    ("small, 500 labels", *measure(with_many_labels(small, Path(scratch)))),
                ],
            )
    if only in (None, "commands"):
        commands(small)
    if only in (None, "churn"):
        over_time(small, minutes)


if __name__ == "__main__":
    main()
