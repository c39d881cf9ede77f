"""Running commands and a daemon, and timing them from outside."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent
NBWATCH = [Path(sys.executable).with_name("nbwatch")]


@cache
def peers():
    """The command that runs a peer. Its environment is made on first use."""
    environment = HERE.parent / ".venv-peers"
    wanted, installed = (HERE / "peers.txt").read_text(), environment / "ready"
    if not installed.exists() or installed.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        install = [environment / "bin/pip", "install", "--quiet", "-r", HERE / "peers.txt"]
        subprocess.run(install, check=True)
        installed.write_text(wanted)
    return [environment / "bin/python", HERE / "peers.py"]


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def timed(*command):
    started = time.perf_counter()
    run(*command)
    return time.perf_counter() - started


def read_table(path):
    rows = (line.split("\t") for line in Path(path).read_text("utf-8").splitlines())
    return {name: rest for name, *rest in rows}


def accuracy(output, truth):
    rows, truths = read_table(output), read_table(truth)
    return 100 * sum(rows[name][0] == label for name, (label,) in truths.items()) / len(truths)


def print_table(heading, rows):
    for row in (heading, ["---"] * len(heading), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


def spin(condition, pause=0.0003):
    give_up_at = time.monotonic() + 1800
    while not condition():
        if time.monotonic() > give_up_at:
            raise TimeoutError
        time.sleep(pause)


class Workspace:
    """A copy of a labelled tree, with default settings."""

    def __init__(self, root, data, program):
        self.root, self.data, self.program = root, data, program
        self.process = None
        shutil.copytree(data / "train", root / "train")
        (root / "inbox").mkdir()
        (root / "output.tsv").touch()
        self.labels = sorted(path.name for path in (root / "train").iterdir() if path.is_dir())
        os.sync()
        time.sleep(3)  # a tree that has only just been written is given time to settle

    def command(self, *arguments):
        return [*self.program, *arguments, "--root", self.root]

    def report(self):
        with suppress(FileNotFoundError):
            return json.loads((self.root / ".nbwatch/report.json").read_text())
        return {}

    @contextmanager
    def daemon(self):
        """Yields the seconds from its start until it is ready."""
        with open(self.root / "log", "ab") as log:
            started = time.perf_counter()
            with subprocess.Popen(self.command("run"), stderr=log) as self.process:
                try:
                    spin(lambda: self.report().get("ready") or self.process.poll(), 0.002)
                    yield time.perf_counter() - started
                finally:
                    self.process.terminate()

    def stage(self, name, content):
        """A whole, old file outside the inbox."""
        (path := self.root / "staged" / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        os.utime(path, (1e9, 1e9))
        return path

    def file(self, *staged):
        """Move files in, and wait for their rows. Returns the last row."""
        with open(self.root / "output.tsv", "rb") as output:
            output.seek(0, os.SEEK_END)
            for path in staged:
                os.rename(path, f"{self.root}/inbox/{path.name}")
            rows = bytearray()
            left = len(staged)
            while left > 0:
                spin(lambda: output.peek(1), 0.0003 if len(staged) == 1 else 0.005)
                rows += (new := output.read())
                left -= new.count(b"\n")
        return rows.splitlines()[-1].decode().split("\t")

    def pids(self):
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [self.process.pid, *(int(pid) for one in lists for pid in one.read_text().split())]

    def total(self, file, field):
        """A field of /proc/PID/FILE, summed over the daemon and its workers."""
        lines = (
            line
            for pid in self.pids()
            for line in Path(f"/proc/{pid}/{file}").read_text().splitlines()
        )
        return sum(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))

    def megabytes(self):
        return self.total("status", "VmRSS") / 1024

    def peak_megabytes(self):
        """Of the daemon's own process."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def cpu_seconds(self):
        """By each process's own CPU clock, which also counts the threads that have ended."""
        return sum(time.clock_gettime(~pid << 3 | 2) for pid in self.pids())

    def state_megabytes(self, pattern):
        return sum(path.stat().st_size for path in (self.root / ".nbwatch").glob(pattern)) / 2**20


@contextmanager
def workspace(data, program=NBWATCH):
    with tempfile.TemporaryDirectory(prefix="nbwatch-benchmark-") as root:
        yield Workspace(Path(root), data, program)
