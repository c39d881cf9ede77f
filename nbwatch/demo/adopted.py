"""The demo's first scene: an archive with year folders and dated names is adopted."""

import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path

from nbwatch.errors import NbwatchError
from nbwatch.filing.output import read_rows
from nbwatch.fs.paths import Paths
from nbwatch.store.records import Entry

_LETTERS = Path(__file__).with_name("documents") / "train"
# Each sender's letter, where its owner keeps it, and what the next one is called on arrival.
_SENDERS = {
    "bills/electricity-march.txt": ("Home/Energy/{0.year}/{0} Electricity bill", "scan0075"),
    "insurance/car-policy.txt": ("Car/{0:%Y%m%d}_policy", "scan0076"),
    "medical/blood-test.txt": ("Health/{0.year}/Blood test {0:%B %Y}", "IMG_2231"),
}
_EARLIER = [date(year, month, 9) for year in (2023, 2024) for month in (1, 4, 7, 10)]
_NOW = date(2025, 1, 14)


def adopt_and_file() -> tuple[str, list[Entry]]:
    """Returns one of the archive's files, and the rows of what then arrives."""
    with tempfile.TemporaryDirectory(prefix="nbwatch-demo-") as root:
        for letter, (habit, _) in _SENDERS.items():
            for day in _EARLIER:
                _write(Path(root, "Documents", f"{habit.format(day)}.txt"), letter, day)
        _nbwatch(root, "adopt", "Documents")
        for letter, (_, name) in _SENDERS.items():
            _write(Path(root, "inbox", f"{name}.txt"), letter, _NOW)
        with open(f"{root}/nbwatch.toml", "a", encoding="utf-8") as config:
            config.write("settle_seconds = 0\n")
        _nbwatch(root, "run", "--once")
        with Paths() as paths:
            rows = sorted(read_rows(paths, f"{root}/output.tsv"), key=lambda row: row.file.lower())
    habit, _ = next(iter(_SENDERS.values()))
    return f"{habit.format(_EARLIER[-1])}.txt", rows


def _write(path: Path, letter: str, day: date) -> None:
    sender, _, rest = (_LETTERS / letter).read_text("utf-8").partition("\n")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{sender}\nDate: {day:%d %B %Y}\n{rest}", "utf-8")


def _nbwatch(root: str, *arguments: str) -> None:
    command = [sys.executable, "-P", "-m", "nbwatch", *arguments, "--config", "nbwatch.toml"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    if done.returncode:
        raise NbwatchError(f"the demo's {arguments[0]} failed: {done.stderr.strip()}")
