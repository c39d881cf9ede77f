"""Kill the daemon again and again while files arrive and the training tree churns.

    python -m tests.soak                     # on one file system
    python -m tests.soak --across /dev/shm   # with sorted/ and unsure/ on another

It ends by checking that every file exists exactly once, byte for byte, with exactly one row, and
that the counts are those of a fresh build.
"""

import os
import random
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import click

from nbwatch.store.store import Store
from tests.support import GIBBERISH, TOPICS, Space, files_in, letter, put, wait_for

LABELS = sorted(TOPICS)


class World:
    """A producer and a restless teacher, who go on whether or not the daemon is alive."""

    def __init__(self, space, seed):
        self.space = space
        self.random = random.Random(seed)
        self.sent = {}
        self.allowed = 0
        self.stopped = threading.Event()

    def produce(self):
        while not self.stopped.is_set() or len(self.sent) < self.allowed:
            if len(self.sent) >= self.allowed:
                time.sleep(0.002)
                continue
            number = len(self.sent)

            name = f"batch{number // 500}/scan{number % 500}.txt"
            topic = self.random.choice([*LABELS, None])
            self.sent[name] = letter(topic, number + 100) if topic else f"{GIBBERISH} {number}"
            arrive = self.space.move_in if number % 2 else self.space.drop
            arrive(name, self.sent[name])
            time.sleep(0.001)

    def churn(self):
        chance = random.Random(self.random.random())
        while not self.stopped.wait(0.03):
            one, other = (
                self.space.train / chance.choice(LABELS) / f"churn{chance.randrange(5)}.txt"
                for _ in range(2)
            )
            if not one.exists() or chance.random() < 0.3:
                put(one, letter(one.parent.name))
            elif chance.random() < 0.5:
                one.replace(other)
            else:
                one.unlink()


def soak(root, target, *, files, kills, seed):
    """Returns how many of the kills fell in the middle of a delivery."""
    space = Space(root)
    space.sorted, space.unsure = target / "sorted", target / "unsure"
    space.configure(sorted=str(space.sorted), unsure=str(space.unsure))
    space.teach(*LABELS, count=30)
    older = {
        put(space.sorted / label / f"batch0/scan{number}.txt", "older"): "older"
        for label in LABELS
        for number in range(20)
    }
    world, chance, mid_delivery = World(space, seed), random.Random(seed), 0
    threads = [threading.Thread(target=work, daemon=True) for work in (world.produce, world.churn)]
    for thread in threads:
        thread.start()
    try:
        for kill in range(1, kills + 1):
            world.allowed = files * kill // kills
            with space.process(ready=False):
                _until_a_random_moment(space, chance)
            mid_delivery += _is_delivering(space)
    finally:
        world.stopped.set()
        for thread in threads:
            thread.join()
    with space.process():
        wait_for(lambda: not files_in(space.inbox) and not _is_delivering(space), 600)
    space.run("run", "--once")

    rows = space.rows()
    assert len(world.sent) == files
    assert Counter(row.file for row in rows) == Counter(world.sent.keys())
    assert space.output.read_bytes().count(b"\n") == files
    expected = {space.root / row.destination: world.sent[row.file] for row in rows}
    assert len(expected) == files
    folders = (space.inbox, space.sorted, space.unsure)
    found = [folder / name for folder in folders for name in files_in(folder)]
    assert {path: path.read_text() for path in found} == expected | older
    assert len(space.history("--limit", "0")) == files
    space.assert_model_is_of_tree()
    return mid_delivery


def _until_a_random_moment(space, chance):
    """A third of the time any moment; else one within a delivery, if there is one soon."""
    if chance.random() < 1 / 3:
        time.sleep(chance.uniform(0, 1))
        return
    time.sleep(chance.uniform(0, 0.5))
    give_up_at = time.monotonic() + 3
    while not _is_delivering(space) and time.monotonic() < give_up_at:
        time.sleep(0.001)
    time.sleep(chance.expovariate(200))


def _is_delivering(space):
    if not os.path.exists(space.state / "report.json") and not space.output.exists():
        return False
    with Store(space.settings).ledger as ledger:
        return bool(ledger.journal_names() or ledger.queued(1, has_row=False))


@click.command(help=__doc__)
@click.option("--files", default=20_000)
@click.option("--kills", default=200)
@click.option("--seed", default=0)
@click.option("--across", type=click.Path(exists=True), help="A folder on another file system.")
def main(files, kills, seed, across):
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory(dir=across) as target:
        root, target = Path(root).resolve(), Path(target).resolve()
        mid_delivery = soak(root, target, files=files, kills=kills, seed=seed)
    click.echo(f"passed: {files} files, {kills} kills, {mid_delivery} with a delivery unfinished")


if __name__ == "__main__":
    main()
