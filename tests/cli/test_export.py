"""`export` tells how things are now, in a form that a spreadsheet shows as text."""

import csv
import io
import json

from tests.archive import dated
from tests.support import GIBBERISH, letter


def test_it_has_one_row_for_each_document_as_it_is_now(space):
    space.configure(tables='[[rule]]\nlabel = "ruled"\nglob = "rule*"')
    for name in ("moved", "confirmed", "deleted", "undone", "rule"):
        space.drop(name, letter("bills"))
    space.drop("guessed", dated("bills", "2025-03-14"))
    space.drop("unsure", GIBBERISH)
    space.drop("retried", letter("school"))
    space.run("run", "--once")
    space.teach("school", count=8)
    for command in (["retry"], ["confirm", "confirmed"], ["undo", "undone"]):
        space.run(*command)
    (space.sorted / "bills/moved").rename(space.sorted / "school/renamed")
    (space.sorted / "bills/deleted").unlink()
    rows = [json.loads(line) for line in space.run("export", "--json").stdout.splitlines()]
    assert sorted(
        (r["first_name"], r["path"], r["label"], r["decided_by"], r["date"]) for r in rows
    ) == [
        ("confirmed", "sorted/bills/confirmed", "bills", "person", None),
        ("guessed", "sorted/bills/guessed", "bills", "model", "2025-03-14"),
        ("moved", "sorted/school/renamed", "school", "person", None),
        ("retried", "sorted/school/retried", "school", "model", None),
        ("rule", "sorted/ruled/rule", "ruled", "rule", None),
        ("undone", "inbox/undone", "", "nobody", None),
        ("unsure", "unsure/unsure", "", "nobody", None),
    ]
    arrivals = {entry["file"]: entry["time"] for entry in space.history("--event", "sorted")}
    assert all(row["arrived"] == arrivals[row["first_name"]] for row in rows)
    assert all((r["confidence"] or 0) >= 0.9 for r in rows if r["decided_by"] == "model")


def test_accents_are_intact_and_no_cell_is_a_formula(space, monkeypatch):
    names = ["=1+1", " @SUM(A1)", "-2", "a;=1+1", 'März, "x"\n請求', "caf\udce9"]
    for name in names:
        space.drop(name, letter("bills"))
    space.run("run", "--once")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    data = space.run("export", text=False).stdout
    assert data.startswith(
        b"\xef\xbb\xbfpath,first_name,label,date,confidence,decided_by,arrived\r\n"
    )
    rows = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    expected = {"'=1+1", "' @SUM(A1)", "'-2", "a;'=1+1", 'März, "x"\\n請求', "caf\\xe9"}
    assert {row["first_name"] for row in rows} == expected
