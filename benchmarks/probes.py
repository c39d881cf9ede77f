"""Measurements of a running daemon. Times are in seconds."""

import itertools
import os
import random
import threading
import time
from contextlib import contextmanager

_serials = itertools.count()


def texts(space, count):
    """Test files, each made unlike any that has been seen before."""
    paths = sorted((space.data / "test").iterdir())
    chosen = random.Random(next(_serials)).choices(paths, k=count)
    return [path.read_bytes() + b" %d" % next(_serials) for path in chosen]


def arrivals(space, count=300, rest=0):
    """From moving a whole file in until its row is written and it is filed."""
    times = []
    for staged in [space.stage(f"one{next(_serials)}", text) for text in texts(space, count)]:
        time.sleep(rest + random.uniform(0.01, 0.03))
        started = time.perf_counter()
        space.file(staged)
        times.append(time.perf_counter() - started)
    return times


def edits(space, count=30):
    """From adding, changing or removing an example until an arrival's row shows it.

    The example is 150 made-up words and the arrival a copy, which is certain just while it exists.
    """
    times = []
    for number in range(count):
        example = space.root / "train" / space.labels[number % len(space.labels)] / "edited"
        for exists in (True, True, False):
            if exists:
                words = b" ".join(b"zq%dx" % next(_serials) for _ in range(150))
            staged = space.stage(f"probe{next(_serials)}", words)
            time.sleep(random.uniform(0.05, 0.1))
            started = time.perf_counter()
            example.write_bytes(words) if exists else example.unlink()
            while (space.file(staged)[2] == "1.0000") != exists:
                staged = space.stage(f"probe{next(_serials)}", words)
            times.append(time.perf_counter() - started)
    return times


def burst(space):
    """From the first of all the test files moving in until the last is filed and durable."""
    paths = sorted((space.data / "test").iterdir())
    staged = [space.stage(f"{next(_serials)}-{path.name}", path.read_bytes()) for path in paths]
    time.sleep(3)
    started = time.perf_counter()
    space.file(*staged)
    with open(space.root / "output.tsv", "rb") as output:
        os.fsync(output.fileno())
    return time.perf_counter() - started


def idle(space, seconds=20):
    """Percent of a core, bytes written, and megabytes resident in all its processes."""
    time.sleep(8)
    cpu, written = space.cpu_seconds(), space.total("io", "write_bytes")
    time.sleep(seconds)
    percent = 100 * (space.cpu_seconds() - cpu) / seconds
    return percent, space.total("io", "write_bytes") - written, space.megabytes()


@contextmanager
def churn(space, per_second=20):
    """Keeps adding, changing and removing examples."""
    stop, contents = threading.Event(), itertools.cycle(texts(space, 500))

    def edit():
        while not stop.wait(1 / per_second):
            example = (
                space.root / "train" / random.choice(space.labels) / f"churn{random.randrange(3)}"
            )
            if example.exists() and random.random() < 0.4:
                example.unlink()
            else:
                example.write_bytes(next(contents) + b" new%d" % next(_serials))

    thread = threading.Thread(target=edit)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
