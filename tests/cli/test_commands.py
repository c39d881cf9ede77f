import json
import math
import os
import pty
import subprocess
import sys

import pytest

import nbwatch as api
from tests.support import GIBBERISH, NBWATCH, REPO, files_in, letter, nbwatch, put


def test_batch_takes_spmfs_folders_and_writes_its_file(space, tmp_path):
    put(space.train / "README", "a stray file")
    put(space.train / "medical/2025/deep", letter("medical"))
    test = tmp_path / "test"
    for name, text in {
        "b": letter("bills"),
        "a.txt": letter("medical"),
        "c": "",
        "d/e": letter("bills"),
    }.items():
        put(test / name, text)
    before = files_in(tmp_path)
    (scratch := tmp_path / "scratch").mkdir()
    for options in ([], ["--low-memory"], ["--model", "classic"]):
        nbwatch(
            "batch",
            space.train,
            test,
            tmp_path / "out",
            *options,
            env=os.environ | {"TMPDIR": str(scratch)},
        )
        assert (
            tmp_path / "out/output.tsv"
        ).read_text() == "a.txt\tmedical\nb\tbills\nc\t\nd/e\tbills\n"
    assert files_in(tmp_path) == sorted([*before, "out/output.tsv"])


def test_batch_never_wipes_a_daemons_record_by_accident(space):
    space.drop("a.txt", letter("bills"))
    arguments = ("batch", space.train, space.inbox, space.root)
    nbwatch(*arguments, "--details")
    [row] = space.rows()
    assert (row.label, row.status, row.destination) == ("bills", "sure", "")
    assert "--force" in nbwatch(*arguments, status=2).stderr
    assert space.rows() == [row]
    nbwatch(*arguments, "--force")
    assert space.output.read_text() == "a.txt\tbills\n"


def test_batch_names_what_is_wrong(space, tmp_path):
    assert "does not exist" in nbwatch("batch", "/no/such", space.inbox, tmp_path, status=2).stderr
    assert (
        "two labels"
        in nbwatch("batch", space.train / "bills", space.inbox, tmp_path, status=1).stderr
    )
    assert (
        '"classic"'
        in nbwatch(
            "batch", space.train, space.inbox, tmp_path, "--model", "clasic", status=2
        ).stderr
    )


def test_long_work_shows_a_bar_in_a_terminal(space, tmp_path):
    space.teach("garden", count=300)
    screen, terminal = pty.openpty()
    nbwatch("batch", space.train, space.inbox, tmp_path, capture_output=False, stderr=terminal)
    assert b"308/308" in os.read(screen, 2**16)
    os.close(screen)
    os.close(terminal)


def test_classify_reproduces_the_worked_example(empty_space):
    examples = {
        "Auto": ["Saturn Dealer’s Car", "Toyota Car Tercel"],
        "Sports": ["Baseball Game Play", "Pulled Muscle Game"],
        "Computer": ["Colored GIFs Root"],
    }
    for label, texts in examples.items():
        for number, text in enumerate(texts):
            put(empty_space.train / label / str(number), text)
    empty_space.configure(model="classic")
    result = json.loads(empty_space.run("classify", "--json", "-", input="Home Runs Game").stdout)
    joint = {label: math.exp(value) for label, value in result["log_joint"].items()}
    assert joint == pytest.approx(
        {"Auto": 5.8317539e-05, "Sports": 1.7495262e-04, "Computer": 4.8828125e-05}
    )
    assert (result["file"], result["label"], result["status"]) == ("-", "Sports", "unsure")
    assert result["confidence"] == pytest.approx(joint["Sports"] / sum(joint.values()))
    assert json.loads(empty_space.run("status", "--json").stdout)["vocabulary"] == 13


def test_classify_answers_alike_with_a_daemon_without_one_and_in_low_memory(space):
    file = put(space.root / "a.txt", "meter doctor tariff nurse invoice " + GIBBERISH)
    alone = space.run("classify", "--json", file).stdout
    space.configure(low_memory=True)
    with space.process():
        assert space.run("classify", "--json", file).stdout == alone
    assert sum(json.loads(alone)["scores"].values()) == pytest.approx(1)


def test_classify_goes_on_past_a_missing_file(space):
    done = space.run("classify", "missing", put(space.root / "a", letter("bills")), status=1)
    assert done.stdout.split("\t")[1::2] == ["bills", "sure\n"]
    assert "missing: No such file" in done.stderr


def test_explain_shows_words_as_written(space):
    file = put(space.root / "a", "Invoices, Meters and Tariffs for the Doctors")
    words_for, against = space.run("explain", file).stdout.split("Words for")[1:]
    assert words_for.startswith(" bills, against medical")
    assert all(word in words_for for word in ("Invoices", "Meters", "Tariffs"))
    assert "Doctors" in against


def test_text_prints_what_was_read_or_why_not(tmp_path):
    file = put(tmp_path / "a", "<html><p>Grüße \x1b[2J</p><script>no</script></html>")
    assert nbwatch("text", file, cwd=tmp_path).stdout.split() == ["Grüße", "\\x1b[2J"]
    assert "no-text" in nbwatch("text", put(file, " "), cwd=tmp_path, status=1).stderr
    assert files_in(tmp_path) == ["a"]


def test_rules_come_before_the_model_and_say_so(space):
    space.configure(
        """
        [[rule]]
        label = "photos"
        glob = "*.jpg"
        [[rule]]
        label = "tax"
        phrase = "Tax  return"
        """
    )
    space.drop("A.JPG", bytes(range(256)))
    space.drop("b.txt", letter("bills") + "your TAX\nreturn")
    space.drop("c.txt", letter("bills") + "a syntax returns")
    assert 'rule: phrase "Tax  return"' in space.run("explain", space.inbox / "b.txt").stdout
    space.run("run", "--once")
    assert files_in(space.sorted) == ["bills/c.txt", "photos/A.JPG", "tax/b.txt"]
    assert 'rule: glob "*.jpg"' in space.run("history", "--label", "photos").stdout


def test_a_dry_run_shows_the_rows_and_does_nothing(space):
    put(space.sorted / "bills/a.txt", "older")
    space.drop("a.txt", letter("bills"))
    space.drop("b.txt", "")
    done = space.run("run", "--once", "--dry-run")
    assert (files_in(space.inbox), space.output.exists()) == (["a.txt", "b.txt"], False)
    assert "b.txt would stay: empty" in done.stderr
    space.run("run", "--once")
    assert done.stdout.split("\t")[:5] == space.output.read_text().split("\t")[:5]


def test_history_filters(space):
    for name, text in {"Gas.txt": letter("bills"), "b": letter("medical"), "c": GIBBERISH}.items():
        space.drop(name, text)
    space.run("run", "--once")
    for filters, files in [
        (["gas"], ["Gas.txt"]),
        (["--label", "medical", "--status", "sure"], ["b"]),
        (["--status", "unsure"], ["c"]),
        (["--since", "2999-01-01"], []),
        (["-n", "1"], [space.rows()[-1].file]),
    ]:
        assert [entry["file"] for entry in space.history(*filters)] == files


def test_status_with_and_without_a_daemon(space):
    space.drop("empty.txt", "")
    assert "Not running" in space.run("status").stdout
    assert json.loads(space.run("status", "--json").stdout)["waiting"] == 1
    with space.process():
        shown = space.run("status").stdout
    assert all(
        words in shown for words in ("Running", "Watched for events", "8 examples", "empty.txt")
    )


def test_the_demo_runs_as_the_readme_shows(tmp_path):
    shown = nbwatch("demo").stdout
    assert shown in (REPO / "README.md").read_text()
    nbwatch("demo", tmp_path)
    assert (tmp_path / "sorted/school/sports-day.txt").exists()
    assert "not empty" in nbwatch("demo", tmp_path, status=2).stderr


@pytest.mark.parametrize("unit", ["system-unit", "user-unit"])
def test_a_printed_unit_starts_this_installation(unit):
    assert (
        f'\nExecStart="{sys.executable}" -P -m nbwatch run --config '
        in nbwatch("template", unit).stdout
    )


def test_shell_completion():
    env = {"_NBWATCH_COMPLETE": "bash_complete", "COMP_WORDS": "nbwatch c", "COMP_CWORD": "1"}
    offered = subprocess.check_output(NBWATCH, env=os.environ | env, text=True).split()
    assert sorted(offered) == ["plain,classify", "plain,confirm"]


def test_the_python_api(space):
    with api.train(space.train) as model:
        assert model.labels == ("bills", "medical")
        result = model.classify_text(text := letter("medical"))
        assert (result.label, result.status) == ("medical", "sure")
        assert model.classify_file(put(space.root / "a", text)) == result
        assert model.classify_text("").status == "unreadable"
        with pytest.raises(FileNotFoundError):
            model.classify_file("missing")
    with pytest.raises(api.NbwatchError, match="two labels"):
        api.train(space.inbox)


def test_status_explains_a_tree_without_label_folders(empty_space):
    put(empty_space.train / "bill.txt", letter("bills"))
    assert "lie directly in it" in empty_space.run("status").stdout


def test_a_tree_in_which_every_example_is_disputed_is_sure_of_nothing(empty_space):
    for label in "ab":
        put(empty_space.train / label / "same.txt", letter("bills", 0))
    with api.train(empty_space.train) as model:
        assert model.classify_text(letter("bills", 0)).confidence == pytest.approx(0.5)
