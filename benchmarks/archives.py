"""Filing on archives as people have them, and strays, beside LinearSVC and paperless-ngx's recipe.

DATA/archives holds programs `NAME.py DEST SEED`, which write DEST/archive/, DEST/arrivals/ and a
DEST/truth.tsv of file, folder and kind. DATA/corpora is as for `benchmarks.accuracy`.
"""

import os
import re
import shutil
import tempfile
from collections import defaultdict
from functools import partial
from itertools import product
from pathlib import Path
from statistics import mean

import click

from benchmarks.accuracy import CORPORA, classify
from benchmarks.harness import peers, print_table, read_table, run, workspace
from nbwatch.reading.formats.extraction import Extraction
from nbwatch.reading.scans.pieces import Scans

NAMES = ("nbwatch", "LinearSVC", "paperless-ngx")
TWO_LABELS = {"office": ("Clients", "Banking"), "household": ("Utilities", "Medical")}
DATE_FOLDER = re.compile(r"(FY)?\d{4}(-\d\d)?|\d\d")


def flat(folder):
    return " - ".join(part for part in folder.split("/") if not DATE_FOLDER.fullmatch(part))


def top(kept, folder):
    return first if (first := folder.split("/")[0]) in kept else ""


def lay_out(source, dest, label_of):
    """One folder a label. Returns each arrival's label, and whether it recurs under one."""
    for number, file in enumerate(sorted((source / "archive").glob("*/**/*"))):
        label = label_of(str(file.parent.relative_to(source / "archive")))
        if label and file.is_file():
            (dest / "train" / label).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, dest / "train" / label / f"{number}{file.suffix}")
    shutil.copytree(source / "arrivals", dest / "test")
    return {
        name: (label_of(folder), kind == "known" and bool(label_of(folder)))
        for name, (folder, kind, *_) in read_table(source / "truth.tsv").items()
    }


def rewrite(data, dest, change):
    for file in (*data.glob("train/*/*"), *data.glob("test/*")):
        (copy := dest / file.relative_to(data)).parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(change(file.read_bytes()), "utf-8")
    return dest


def as_text(content):
    return Extraction(Scans(["eng"])).read(content).whole


def headline(content):
    text = content.decode().strip()
    subject = re.search("^Subject:(.*)", text, re.MULTILINE) if text.startswith("From:") else None
    return subject[1] if subject else text.partition("\n")[0][:100]


def score(output, truths):
    """A peer that gives no confidence files everything."""
    rows = read_table(output)
    confidence = {name: float(rows[name][1] or 1) for name in truths}
    sure = {name: confidence[name] >= 0.9 for name in truths}
    right = {name: rows[name][0] == label for name, (label, _) in truths.items()}
    own = [name for name, (_, is_own) in truths.items() if is_own]
    others = truths.keys() - own
    return {
        "best guess right": mean(right[name] for name in own),
        "mean confidence": mean(confidence[name] for name in own),
        "filed": mean(sure[name] and right[name] for name in own),
        "misfiled": mean(sure[name] and not right[name] for name in truths),
        "strays sure": mean(sure[name] for name in others) if others else 0,
    }


def compare(data, truths, texts=None):
    """The peers read plain text, which they get from `texts`."""
    scores = {}
    for name in NAMES:
        folder = data if name == "nbwatch" or not texts else texts
        scores[name] = score(classify(name, folder / "train", folder / "test", folder), truths)
    return scores


def by_daemon(data, truths):
    with workspace(data) as space, space.daemon():
        space.file(*(space.stage(file.name, file.read_bytes()) for file in data.glob("test/*")))
        return {"nbwatch": score(space.root / "output.tsv", truths)}


def on_archives(folder, scratch, seeds):
    for (archive, kept), seed in product(TWO_LABELS.items(), seeds):
        source, options = scratch / f"{archive}{seed}", ["--no-scans"] * (archive == "household")
        run(peers()[0], folder / f"{archive}.py", source, str(seed), *options)
        for form, label_of in (("flattened", flat), ("two labels", partial(top, kept))):
            truths = lay_out(source, data := source / form, label_of)
            scores = compare(data, truths, rewrite(data, source / f"{form} as text", as_text))
            yield f"{archive}, {form}", ("best guess right", "filed", "misfiled"), scores
            if (archive, form) == ("office", "flattened"):
                yield "the same, by the daemon", ("filed", "misfiled"), by_daemon(data, truths)


def on_corpora(folder, scratch):
    def unpack(corpus, *options):
        run(folder / "unpack", corpus, data := Path(tempfile.mkdtemp(dir=scratch)), *options)
        labels, rows = os.listdir(data / "train"), read_table(data / "truth.tsv")
        return data, {name: (label, label in labels) for name, (label,) in rows.items()}

    yield "receipts", ("filed", "strays sure"), compare(*unpack("receipts"))
    for corpus, labels, seed in product(CORPORA, "23", "012"):
        scores = compare(*unpack(corpus, "--labels", labels, "--examples", "20", "--seed", seed))
        yield "six corpora, 2 or 3 labels of 20", ("filed", "strays sure"), scores
    for corpus in ("20news", "bbc", "livedoor", "r52"):
        data, truths = unpack(corpus)
        scores = compare(rewrite(data, data / "headlines", headline), truths)
        del scores["LinearSVC"]["mean confidence"]
        yield f"headlines of {corpus}", ("best guess right", "mean confidence"), scores


@click.command(help=__doc__)
@click.argument("folder", metavar="DATA", type=click.Path(exists=True, path_type=Path))
@click.option("--seed", "seeds", multiple=True, default=[11, 12, 13, 14, 15], help="Of archives.")
def main(folder, seeds):
    results = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as scratch:
        archives = on_archives(folder / "archives", Path(scratch), seeds)
        for case, figures, scores in (*archives, *on_corpora(folder / "corpora", Path(scratch))):
            for figure, name in product(figures, scores):
                if figure in scores[name]:
                    results[case, figure][name].append(100 * scores[name][figure])

    def cell(values):
        return f"{mean(values):.1f}" if values else "-"

    print_table(
        ["case", "", *NAMES, "nbwatch, range of runs"],
        [
            (*key, *(cell(runs[n]) for n in NAMES), f"{min(ours):.1f} to {max(ours):.1f}")
            for key, runs in results.items()
            if (ours := runs["nbwatch"])
        ],
    )


if __name__ == "__main__":
    main()
