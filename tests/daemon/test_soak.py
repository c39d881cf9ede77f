import pytest

from tests.soak import soak


@pytest.mark.parametrize("across", [False, True])
def test_a_short_soak(tmp_path, request, across):
    target = request.getfixturevalue("other_disk") if across else tmp_path
    soak(tmp_path / "space", target, files=800, kills=8, seed=1)
    assert (tmp_path / "space/output.tsv").read_bytes().count(b"\n") == 800
