import subprocess
import sys

import pytest

from tests.support import SHARED, Space, files_in, nbwatch, wait_for

UNPACK = SHARED / "corpora/unpack"


@pytest.mark.skipif(not UNPACK.exists(), reason="the corpora are not beside the checkout")
def test_the_daemon_sorts_20news_as_batch_does(tmp_path):
    space = Space(tmp_path)
    subprocess.run([sys.executable, UNPACK, "20news", tmp_path], check=True)
    nbwatch("batch", space.train, tmp_path / "test", tmp_path / "out")
    by_batch, truth = (
        dict(line.split("\t") for line in (tmp_path / name).read_text().splitlines())
        for name in ("out/output.tsv", "truth.tsv")
    )
    with space.process():
        assert space.status()["documents"] == 11_314
        for name in truth:
            (tmp_path / "test" / name).rename(space.inbox / name)
        wait_for(
            lambda: space.output.exists() and space.output.read_bytes().count(b"\n") >= 7532, 300
        )
    rows = space.rows()
    assert (len(rows), files_in(space.inbox)) == (7532, [])
    assert {row.file: row.label for row in rows} == by_batch
    assert sum(truth[row.file] == row.label for row in rows) >= 0.78 * 7532
