"""Bad input gives one clear line and exit status 2."""

import re

import pytest

from nbwatch.errors import SettingsError
from nbwatch.settings.example import example_config
from nbwatch.settings.load import load
from nbwatch.settings.schema import KEYS
from nbwatch.store.store import Store
from tests.support import REPO, files_in, nbwatch, put


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("setle_seconds = 1", ["setle_seconds", '"settle_seconds"']),
        ('action = "mvoe"', ["action", 'did you mean "move"']),
        ('language = "deutsch"', ["language", "german"]),
        ("min_confidence = 90", ["min_confidence", "from 0 to 1"]),
        ("min_confidence = nan", ["min_confidence"]),
        ('settle_seconds = "5"', ["settle_seconds", "a number"]),
        ("label_depth = true", ["label_depth", "whole number"]),
        ('on_result = "echo hi"', ["on_result", "a list"]),
        ('inbox = ""', ["inbox", "a path"]),
        ("action = move", ["not valid TOML", "line 1"]),
        ('[[rule]]\nlabel = "a"', ["rule 1", "a glob or a phrase"]),
        ('[[rule]]\nlabel = "../a"\nglob = "*"', ["rule 1", "../a"]),
        ('[[rule]]\nlabel = "a"\nglob = "*"\nmodel = "classic"', ["above the first [[rule]]"]),
        ('action = "move"'.encode("utf-16"), ["save it as UTF-8"]),
    ],
)
def test_a_bad_config_names_the_file_and_the_cause(space, config, words):
    put(space.root / "nbwatch.toml", config)
    [line] = space.run("run", status=2).stderr.splitlines()
    assert all(word in line for word in ["nbwatch.toml", *words]), line


@pytest.mark.parametrize(
    "paths",
    [
        {"sorted": "inbox/sorted"},
        {"output": "inbox/output.tsv"},
        {"sorted": "link/sorted"},
        {"unsure": "sorted"},
        {"sorted": "train/sorted"},
        {"state": "train/state"},
    ],
)
def test_overlapping_folders_are_refused(space, paths):
    (space.root / "link").symlink_to(space.inbox)
    space.configure(**paths)
    [line] = space.run("run", status=2).stderr.splitlines()
    assert "must not overlap" in line


@pytest.mark.parametrize("command", ["run", "status", "history", "evaluate"])
def test_outside_a_workspace_nothing_is_made(tmp_path, command):
    [line] = nbwatch(command, cwd=tmp_path, status=2).stderr.splitlines()
    assert "does not exist; check --root" in line
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("kind", ["nfs4", "gfs2", "ocfs2", "drvfs", "prl_fs"])
def test_state_on_a_network_mount_is_refused(space, pretend_mount, kind):
    pretend_mount(space.root, kind)
    with pytest.raises(SettingsError, match="network mount"):
        Store(space.settings)


def test_a_config_saved_on_windows_is_read(space):
    put(space.root / "nbwatch.toml", '\ufeffaction = "Copy"\r\nlanguage = "German"\r\n')
    assert (space.settings.action, space.settings.language) == ("copy", ("german",))


def test_the_example_config_is_the_schemas_and_every_line_of_it_works(tmp_path):
    assert (REPO / "config.example.toml").read_text() == example_config()
    uncommented = re.sub(r"(?m)^# (?=\w+ = |\[\[)", "", example_config())
    settings = load(str(tmp_path), str(put(tmp_path / "all.toml", uncommented)))
    assert settings.rule[0].label == "payslips"
    assert set(re.findall(r"(?m)^\[*(\w+)", uncommented)) >= KEYS.keys()


def test_init_makes_a_workspace_and_overwrites_nothing(tmp_path):
    root = tmp_path / "new"
    nbwatch("init", "--root", root)
    assert {p.name for p in root.iterdir()} == {
        "train",
        "inbox",
        "sorted",
        "unsure",
        "nbwatch.toml",
    }
    put(root / "nbwatch.toml", 'inbox = "scans"\n')
    nbwatch("init", "--root", root)
    assert (root / "scans").is_dir()
    assert (root / "nbwatch.toml").read_text() == 'inbox = "scans"\n'


def test_init_with_a_config_elsewhere_records_the_root(tmp_path):
    nbwatch("init", "--root", tmp_path / "docs", "--config", tmp_path / "etc/nbwatch.toml")
    assert load(None, str(tmp_path / "etc/nbwatch.toml")).inbox == str(tmp_path / "docs/inbox")
    assert files_in(tmp_path) == ["etc/nbwatch.toml"]
