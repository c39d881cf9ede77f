"""What `adopt` and `run` alone do with an archive, and how well dates are read.

DATA is as for `benchmarks.archives`. The fifth column of each truth.tsv is the date of issue.
"""

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import mean

import click

from benchmarks.harness import NBWATCH, peers, print_table, read_table, run, spin


def contents(archive):
    files = (path for path in archive.rglob("*") if path.is_file())
    return {p: (p.stat().st_mtime_ns, hashlib.sha256(p.read_bytes()).digest()) for p in files}


def date_scores(found, truths):
    return {
        "dates right": mean(found[name] == day for name, day in truths.items()),
        "dates wrong": mean(
            bool(found[name]) and found[name] != day for name, day in truths.items()
        ),
    }


def on_archive(source, names):
    archive, root, truths = source / "archive", source / "root", read_table(source / "truth.tsv")
    before = contents(archive)
    run(*NBWATCH, "adopt", archive, "--root", root)
    output = root / "output.tsv"
    with subprocess.Popen([*NBWATCH, "run", "--root", root], stderr=subprocess.DEVNULL) as daemon:
        shutil.copytree(source / "arrivals", root / "inbox", dirs_exist_ok=True)
        spin(lambda: output.exists() and len(read_table(output)) == len(truths), 0.1)
        daemon.terminate()
    lines = run(*NBWATCH, "history", "-n", "0", "--json", "--root", root).splitlines()
    entries = {entry["file"]: entry for entry in map(json.loads, lines)}
    filed = {
        name: os.path.relpath(entry["destination"], archive)
        for name, entry in entries.items()
        if entry["status"] == "sure"
    }
    names += filed.values()
    right = {name for name, path in filed.items() if os.path.dirname(path) == truths[name][0]}
    dates = {name: entry["date"] for name, entry in entries.items()}
    return {
        "filed in the very folder": mean(n in right for n, t in truths.items() if t[1] == "known"),
        "misfiled": (len(filed) - len(right)) / len(truths),
        **date_scores(dates, {name: truth[3] for name, truth in truths.items()}),
        "archive unchanged": len(before.items() & contents(archive).items()) / len(before),
    }


def on_receipts(unpack, data):
    run(unpack, "receipts", data)
    lines = run(*NBWATCH, "classify", "--json", "--root", data, data / "test").splitlines()
    found = {os.path.basename(each["file"]): each["date"] for each in map(json.loads, lines)}
    truths = {os.path.basename(n): day for n, (day,) in read_table(data / "dates.tsv").items()}
    return date_scores(found, {name: truths[name] for name in found})


@click.command(help=__doc__)
@click.argument("folder", metavar="DATA", type=click.Path(exists=True, path_type=Path))
@click.option("--seed", "seeds", multiple=True, default=[11, 12, 13], help="Of archives.")
@click.option("--names", "listing", type=click.File("w"), help="Write the new paths here.")
def main(folder, seeds, listing):
    results, names = defaultdict(list), []
    with tempfile.TemporaryDirectory() as scratch:
        for archive, seed in product(("office", "household"), seeds):
            source = Path(scratch, f"{archive}{seed}")
            run(peers()[0], folder / f"archives/{archive}.py", source, str(seed))
            for figure, share in on_archive(source, names).items():
                results[archive, figure].append(100 * share)
        for figure, share in on_receipts(folder / "corpora/unpack", Path(scratch, "r")).items():
            results["receipts", figure].append(100 * share)
    print_table(
        ["", "", "mean", "range"],
        [(*key, f"{mean(v):.1f}", f"{min(v):.1f} to {max(v):.1f}") for key, v in results.items()],
    )
    if listing:
        print(*sorted(names), sep="\n", file=listing)


if __name__ == "__main__":
    main()
