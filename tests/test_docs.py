"""The manual's examples run, and it names every setting and every key of `status`."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from nbwatch.settings.load import load
from nbwatch.settings.schema import KEYS
from tests.support import REPO, nbwatch, put

PAGES = [REPO / "README.md", *sorted((REPO / "docs").glob("*.md"))]


def examples(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [pytest.param(code, id=p.name) for p in PAGES for code in pattern.findall(p.read_text())]


@pytest.mark.parametrize("script", examples("sh"))
def test_shell_examples_run(script, tmp_path):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("script", examples("python"))
def test_python_examples_run(script, tmp_path):
    nbwatch("demo", tmp_path / "tour")
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).startswith(
        b"bills"
    )


@pytest.mark.parametrize("config", examples("toml"))
def test_config_examples_load(config, tmp_path):
    assert load(str(tmp_path), str(put(tmp_path / "example.toml", config))) != load(str(tmp_path))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_setting_and_status_key_is_described(space):
    with space.process():
        status = space.status()
    for page, keys in (("configuration.md", KEYS), ("output.md", status)):
        text = (REPO / "docs" / page).read_text()
        assert [key for key in keys if f"`{key}`" not in text] == []
