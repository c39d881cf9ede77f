"""nbwatch beside its peers, in turns, on DATA/train/LABEL/, DATA/test/ and DATA/truth.tsv."""

import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median, quantiles

import click

from benchmarks import probes
from benchmarks.harness import NBWATCH, accuracy, peers, print_table, run, timed, workspace
from benchmarks.peers import PEERS


def whole_process(data, names, rounds):
    with tempfile.TemporaryDirectory() as out:
        folders, output = (data / "train", data / "test"), f"{out}/output.tsv"
        commands = {"nbwatch batch": [*NBWATCH, "batch", *folders, out, "--force"]}
        commands |= {name: [*peers(), name, *folders, output] for name in names}
        times, right = defaultdict(list), {}
        for _ in range(rounds):
            for name, command in commands.items():
                times[name].append(timed(*command))
                right[name] = accuracy(output, data / "truth.tsv")
    ours = median(times["nbwatch batch"])
    print_table(
        ["train and classify", "accuracy", "seconds", "nbwatch is faster by"],
        [
            (name, f"{right[name]:.1f}", f"{median(runs):.2f}", f"{median(runs) / ours:.1f}x")
            for name, runs in times.items()
        ],
    )


def as_a_service(data, rounds):
    one_file = min((data / "test").iterdir())
    times = defaultdict(list)
    with workspace(data) as space:
        saved = space.root / "model.pickle"
        run(*space.command("run", "--once"))
        for _ in range(rounds):
            times["refit"].append(float(run(*peers(), "refit", data / "train", saved)))
            times["predict one"].append(timed(*peers(), "predict", saved, one_file))
            times["predict all"].append(timed(*peers(), "predict", saved, data / "test"))
            with space.daemon() as seconds:
                times["restart"].append(seconds)
                times["edit"] += probes.edits(space, 10)
                times["arrival"] += probes.arrivals(space, 150)
                with probes.churn(space):
                    times["churning"] += probes.arrivals(space, 150)
                times["burst"].append(probes.burst(space))
                cpu, written, megabytes = probes.idle(space)
                times["rested"] += probes.arrivals(space, 2, rest=8)
                times["help"].append(timed(*NBWATCH, "--help"))
                times["status"].append(timed(*space.command("status")))
                times["classify"].append(timed(*space.command("classify", one_file)))
    middle = {name: median(runs) for name, runs in times.items()}
    print_table(
        ["", "nbwatch", "scikit-learn", "faster by"],
        [
            (
                what,
                f"{middle[ours] * 1000:,.1f} ms",
                f"{peer}: {middle[peer] * 1000:,.0f} ms",
                f"{middle[peer] / middle[ours]:.1f}x",
            )
            for what, ours, peer in [
                ("an edit, until an arrival reflects it", "edit", "refit"),
                ("a file moved in, until it is filed", "arrival", "predict one"),
                ("the same while training churns", "churning", "predict one"),
                ("the same after 8 idle seconds", "rested", "predict one"),
                ("all test files moved in, until durable", "burst", "predict all"),
                ("a restart, until ready", "restart", "refit"),
                ("`classify` of one file", "classify", "predict one"),
            ]
        ],
    )
    tail = {
        name: quantiles(times[name], n=100)[-1] / middle[name] for name in ("arrival", "churning")
    }
    print(f"Filing's p99 over its median: {tail['arrival']:.1f}x; churning {tail['churning']:.1f}x")
    print(f"Idle: {cpu:.2f}% of a core, {written} bytes written, {megabytes:.0f} MB in all")
    print(f"--help: {middle['help']:.3f} s; status: {middle['status']:.3f} s")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path, resolve_path=True))
@click.option("--rounds", default=3)
@click.option("--peer", "names", multiple=True, default=list(PEERS), type=click.Choice(PEERS))
@click.option("--only", type=click.Choice(["batch", "service"]))
def main(data, rounds, names, only):
    if only != "service":
        whole_process(data, names, rounds)
    if only != "batch":
        as_a_service(data, rounds)


if __name__ == "__main__":
    main()
