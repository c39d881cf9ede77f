"""Accuracy and honesty of `nbwatch batch --details`, beside the peers.

CORPORA holds NAME.jsonl.xz files, and a program `unpack NAME DEST --draw DRAW --seed N` that lays
one out as DEST/train/LABEL/, DEST/test/ and DEST/truth.tsv.
"""

import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

import click

from benchmarks.harness import NBWATCH, accuracy, peers, print_table, read_table, run

CORPORA = ("20news", "bbc", "gnad", "livedoor", "r52", "tobacco3482")
DRAWS = ("full", "few", "skewed")
PEERS = ("LinearSVC", "paperless-ngx", "MultinomialNB+stemming")
FOREIGN = (("bbc", "tobacco3482"), ("r52", "20news"), ("tobacco3482", "bbc"), ("20news", "gnad"))


def classify(name, train, test, out):
    if name == "nbwatch":
        run(*NBWATCH, "batch", train, test, out, "--details", "--force")
    else:
        run(*peers(), name, train, test, out / "output.tsv")
    return out / "output.tsv"


def sure_rows(output):
    """None for a peer that gives no confidence."""
    rows = read_table(output)
    if all(row[1] for row in rows.values()):
        return {name: row[0] for name, row in rows.items() if float(row[1]) >= 0.9}
    return None


def score(output, truth):
    scores, truths = {"accuracy": accuracy(output, truth)}, read_table(truth)
    if (sure := sure_rows(output)) is not None:
        scores["share sure"] = 100 * len(sure) / len(truths)
        if sure:
            scores["precision"] = 100 * mean(
                [label] == truths[name] for name, label in sure.items()
            )
    return scores


def print_results(results, corpora, names):
    def cell(name, figure, draw, among):
        runs = [results[name, figure, draw, corpus] for corpus in among]
        return f"{mean(mean(values) for values in runs if values):.1f}" if any(runs) else "-"

    figures = ("accuracy", "precision", "share sure")
    print_table(
        ["mean of the corpora", "", *DRAWS],
        [
            (figure, name, *cells)
            for figure in figures
            for name in names
            if "-" not in (cells := [cell(name, figure, draw, corpora) for draw in DRAWS])
        ],
    )
    print_table(
        [f"nbwatch: {' / '.join(figures)}", *DRAWS],
        [
            (
                corpus,
                *(
                    " / ".join(cell("nbwatch", f, draw, [corpus]) for f in figures)
                    for draw in DRAWS
                ),
            )
            for corpus in corpora
        ],
    )
    lowest = min(
        (min(runs), *key[2:])
        for key, runs in results.items()
        if key[:2] == ("nbwatch", "precision") and runs
    )
    print("Lowest precision in any one run: {:.1f} ({}, {})\n".format(*lowest))


@click.command(help=__doc__)
@click.argument("folder", metavar="CORPORA", type=click.Path(exists=True, path_type=Path))
@click.option("--seed", "seeds", multiple=True, default=[0, 1, 2])
@click.option("--peers/--no-peers", "with_peers", default=True)
@click.option("--corpus", "corpora", multiple=True, default=CORPORA)
def main(folder, seeds, with_peers, corpora):
    names = ("nbwatch", *PEERS) if with_peers else ("nbwatch",)
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for corpus in corpora:
            for draw, seed in [
                ("full", 0),
                *((draw, seed) for draw in DRAWS[1:] for seed in seeds),
            ]:
                data = Path(scratch, corpus, f"{draw}{seed}")
                run(folder / "unpack", corpus, data, "--draw", draw, "--seed", str(seed))
                for name in names:
                    output = classify(name, data / "train", data / "test", data)
                    for figure, value in score(output, data / "truth.tsv").items():
                        results[name, figure, draw, corpus].append(value)
        print_results(results, corpora, names)

        def share_sure(name, ours, theirs):
            folders = Path(scratch, ours, "full0/train"), Path(scratch, theirs, "full0/test")
            output = classify(name, *folders, Path(scratch))
            return f"{100 * len(sure_rows(output)) / len(read_table(output)):.1f}"

        confident = [name for name in names if name != "LinearSVC"]
        print_table(
            ["share sure of foreign documents", *confident],
            [
                (
                    f"trained on {ours}, given {theirs}",
                    *(share_sure(name, ours, theirs) for name in confident),
                )
                for ours, theirs in FOREIGN
                if {ours, theirs} <= set(corpora)
            ],
        )


if __name__ == "__main__":
    main()
