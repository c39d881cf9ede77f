"""The review page: how few decisions sort a heap, and how long its screens take on a large one.

CORPORA is as for `benchmarks.accuracy`. It sends what a browser would, and times the server.
"""

import html
import json
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from http.cookiejar import CookieJar
from pathlib import Path
from statistics import mean, median
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, build_opener

import click

from benchmarks.harness import NBWATCH, print_table, read_table, run, spin

DECISIONS = 15
UNSURE, EXAMPLES = 5000, 10_000


class Browser:
    def __init__(self, address):
        self.address, self.opener = address, build_opener(HTTPCookieProcessor(CookieJar()))
        self.page = ""

    def go(self, path, form=None):
        """Returns the milliseconds until the next screen has come."""
        started, data = time.perf_counter(), form and urlencode(form, doseq=True).encode()
        with self.opener.open(urljoin(self.address, path), data) as response:
            self.page = response.read().decode()
        return 1000 * (time.perf_counter() - started)

    def state(self):
        with self.opener.open(urljoin(self.address, "/state")) as response:
            return json.load(response)

    def wait_until_idle(self):
        time.sleep(0.3)
        spin(lambda: not self.state()["busy"], 0.2)

    def ticked(self):
        return dict(re.findall(r'name="id" value="([^"]+)" checked> <bdi>([^<]+)', self.page))

    def value(self, name):
        return html.unescape(re.search(f'name="{name}" value="([^"]*)"', self.page)[1])


@contextmanager
def review(root):
    command = [*NBWATCH, "review", "--no-browser", "--root", root]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            browser = Browser(server.stdout.readline().decode().strip())
            browser.go(browser.address)
            yield browser
        finally:
            server.terminate()


def sort_a_heap(data, root):
    """Each decision names the largest group by its commonest shop, and unticks nothing."""
    truths = {name: label for name, (label,) in read_table(data / "truth.tsv").items()}
    truths |= {file.name: file.parent.name for file in data.glob("train/*/*")}
    large = {folder.name for folder in (data / "train").iterdir()}
    run(*NBWATCH, "init", "--root", root)
    for file in (*data.glob("train/*/*"), *data.glob("test/*")):
        shutil.copy(file, root / "inbox")
    rows = []
    with review(root) as browser:
        for decision in range(1, DECISIONS + 1):
            browser.wait_until_idle()
            browser.go("/groups")
            members = browser.ticked()
            [(label, _)] = Counter(truths[name] for name in members.values()).most_common(1)
            browser.go("/file", {"id": list(members), "label": label})
            filed = {file.name: file.parent.name for file in root.glob("sorted/*/*")}
            right = mean(
                filed.get(name) == label for name, label in truths.items() if label in large
            )
            wrong = mean(label != truths[name] for name, label in filed.items())
            rows.append((decision, len(filed), f"{100 * right:.1f}", f"{100 * wrong:.1f}"))
    print_table(["decisions", "filed", "% of the large shops' filed", "% of the filed wrong"], rows)


def time_screens(data, root):
    shutil.copytree(data / "train", root / "train")
    for file in sorted(root.glob("train/*/*"), key=lambda file: file.name)[EXAMPLES:]:
        file.unlink()
    (root / "inbox").mkdir()
    for file in sorted(data.glob("test/*"))[:UNSURE]:
        shutil.copy(file, root / "inbox")
    (root / "nbwatch.toml").write_text("min_confidence = 1\n")
    run(*NBWATCH, "run", "--once", "--root", root)
    (root / "nbwatch.toml").unlink()
    times, started = {}, time.perf_counter()
    with review(root) as browser:
        times["from the command to the first screen"] = [1000 * (time.perf_counter() - started)]

        def answer():
            form = {name: browser.value(name) for name in ("id", "next", "choice")}
            time.sleep(0.5)  # a quick reader
            return browser.go("/file", form)

        times["skip to the next, while the rest is read"] = [
            browser.go(browser.value("next")) for _ in range(20)
        ]
        times["file one, and see the next"] = [answer() for _ in range(20)]
        started = time.perf_counter()
        browser.wait_until_idle()
        times["until all the rest are judged again"] = [1000 * (time.perf_counter() - started)]
        for screen in ("groups", "sure", "filed"):
            times[f"open {screen}"] = [browser.go(f"/{screen}") for _ in range(5)]
    print_table(
        ["", "median, ms", "slowest, ms"],
        [(name, f"{median(ms):,.0f}", f"{max(ms):,.0f}") for name, ms in times.items()],
    )


@click.command(help=__doc__)
@click.argument("folder", metavar="CORPORA", type=click.Path(exists=True, path_type=Path))
def main(folder):
    for corpus, measure in (("receipts", sort_a_heap), ("20news", time_screens)):
        with tempfile.TemporaryDirectory() as scratch:
            run(folder / "unpack", corpus, data := Path(scratch, "data"))
            measure(data, Path(scratch, "root"))


if __name__ == "__main__":
    main()
