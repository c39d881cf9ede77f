"""What the commands do and say about documents that may not belong where they fit best."""

import json

import pytest

from nbwatch.filing.judge import Judge
from nbwatch.workspace.workspace import Workspace
from tests.forms import DISMISSAL, archive, arrivals, form, forms
from tests.reading import makers
from tests.support import letter, nbwatch, put


@pytest.fixture
def space(empty_space):
    for label, texts in archive().items():
        for number, text in enumerate(texts):
            put(empty_space.train / label / f"{number}.txt", text)
    return empty_space


def classify(space, *contents):
    files = [put(space.root / f"asked{n}", content) for n, content in enumerate(contents)]
    return [json.loads(row) for row in space.run("classify", "--json", *files).stdout.splitlines()]


def test_the_demos_bills_and_medical_do_not_take_a_dismissal(tmp_path):
    nbwatch("demo", tour := tmp_path / "tour")
    put(tour / "nbwatch.toml", 'ignore = ["insurance", "school"]')
    payment = "Your final payment, the amount due, goes to your account by 30 June."
    letter = put(tmp_path / "letter", f"Dear Ms Farrow. {DISMISSAL} {payment}")
    assert nbwatch("classify", "--root", tour, letter).stdout.endswith("\tunsure\n")


def test_says_why_a_document_was_held_back_and_what_is_closest(space):
    held, same = classify(space, form("payslip", 1, body=DISMISSAL), form("payslip", 3) + " ")
    assert held["status"] == "unsure"
    assert held["reason"] == "it is not enough like the examples of work"
    assert (same["status"], same["reason"]) == ("sure", "")
    assert same["closest"][0] == {"path": "train/work/3.txt", "similarity": pytest.approx(1)}
    assert 1 > same["closest"][1]["similarity"] > held["closest"][0]["similarity"]

    explained = space.run("explain", space.root / "asked0").stdout
    assert f"Held back: {held['reason']}." in explained
    assert held["closest"][0]["path"] in explained


@pytest.mark.parametrize(
    "stack",
    [makers.pdf, lambda *texts: makers.mail("Attached.", *map(makers.pdf, texts))],
    ids=["pages", "attachments"],
)
def test_a_stack_is_unsure_and_a_long_document_is_not(space, stack):
    bills = forms("power", range(50, 56))
    mixed, long = classify(space, stack(*bills, form("dentist", 50)), stack(*bills[:2], "Terms"))
    assert mixed["status"] == "unsure"
    assert "looks like bills" in mixed["reason"]
    assert "looks like medical" in mixed["reason"]
    assert (long["label"], long["status"]) == ("bills", "sure")


def test_a_dump_is_named_and_never_filed_into(space):
    texts = [form(sender, 51) for sender in ("power", "phone", "payslip", "school")]
    for number, text in enumerate(texts):
        put(space.train / "To sort" / f"{number}.txt", text)
    [copy] = classify(space, texts[0])
    assert (copy["label"], copy["status"]) == ("bills", "sure")
    assert "the folder To sort does not hold together" in space.run("status").stdout
    assert "do not hold together\n  To sort\n" in space.run("evaluate").stdout


def test_evaluate_tells_how_often_a_missing_labels_documents_would_be_sure(space):
    def strays_sure():
        return json.loads(space.run("evaluate", "--json").stdout)["strays_sure"]

    assert strays_sure() == 0
    for number, text in enumerate(forms("dentist", range(20, 30))):
        put(space.train / "teeth" / f"{number}.txt", text)
    assert strays_sure() == pytest.approx(20 / 60)


def test_low_memory_gives_the_same_answers(space):
    texts = [form("payslip", 1, body=DISMISSAL), *(t for ts in arrivals().values() for t in ts)]
    answers = classify(space, *texts)
    space.configure(low_memory=True)
    assert classify(space, *texts) == answers


@pytest.mark.anyio
@pytest.mark.parametrize("others", [0, 600])  # enough of them fold the changes in
async def test_a_judge_that_has_followed_edits_answers_as_a_new_one(space, others):
    file = str(put(space.root / "a.txt", letter("bills", 50)))
    await space.once()
    with Workspace(space.settings) as workspace:
        old, readings = Judge(workspace.store, low_memory=False), workspace.read([file])
        old.decide(readings)
        put(space.train / "bills/0.txt", letter("bills", 50) + "paid")
        space.teach("garden", count=others)
        await space.once()
        answers = []
        for judge in (old, Judge(workspace.store, low_memory=False)):
            with judge.classifier() as classifier:
                documents = [readings[0].analysis.document]
                answers += classifier.closest(documents, classifier.probabilities(documents), 3)
    assert answers[0] == answers[1]
    assert answers[0][0].similarity > 0.9
