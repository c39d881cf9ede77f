import pytest

from tests.soak.run import soak


@pytest.mark.parametrize("across", [False, True])
def test_a_short_soak(tmp_path, request, across):
    target = request.getfixturevalue("other_disk") if across else tmp_path
    killed, _ = soak(tmp_path / "space", target, files=800, kills=16, seed=1)
    assert killed.total() >= 16
