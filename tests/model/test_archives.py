"""Trees as people have them: recurring forms, a few misfiled ones, and labels that are missing."""

import numpy as np
import pytest

from nbwatch.model import neighbours
from nbwatch.model.blend import fit
from nbwatch.model.classifier import Doubt
from tests.forms import DISMISSAL, archive, arrivals, form, forms
from tests.model.trees import SURE, judge, outcomes, read, topics, train


def share_filed(classifier, tree):
    return np.mean([right and sure for right, sure in outcomes(classifier, tree)])


def test_the_next_of_a_senders_monthly_documents_is_filed():
    assert share_filed(train(archive()), arrivals()) == 1


def test_misfiled_examples_and_a_dump_do_not_lower_the_confidence_of_the_rest():
    tree = archive()
    tree["work"].append(form("power", 50))
    tree["school"].append(form("dentist", 50))
    tree["To sort"] = [form(sender, 51) for sender in ("power", "phone", "payslip", "school")]
    classifier = train(tree)
    assert classifier.scattered == ["To sort"]
    texts = [text for texts in arrivals().values() for text in texts]
    assert share_filed(classifier, arrivals()) == 1
    assert np.mean([judge(classifier, text).confidence for text in texts]) > 0.98


def test_a_fit_to_contrary_trials_turns_no_score_around():
    rng = np.random.default_rng(1)
    truth = rng.integers(4, size=400)
    scores = rng.normal(0, 0.05, (400, 4, 4)).astype(np.float32)
    scores[np.arange(400), :, truth] -= 0.3
    assert fit(scores, truth, np.full(4, 100.0)).gains.min() == -1


@pytest.mark.parametrize("labels", [("work", "medical"), ("work", "medical", "bills", "school")])
def test_another_letter_under_a_known_letterhead_is_unsure(labels):
    classifier = train({label: archive()[label] for label in labels})
    verdict = judge(classifier, form("payslip", 1, body=DISMISSAL))
    assert (verdict.label, verdict.doubt) == ("work", Doubt.UNLIKE)
    assert verdict.confidence < 0.6


def test_an_utter_stranger_still_has_the_label_of_its_known_words_first():
    classifier = train(archive())
    unknown = " ".join(f"zq{number}x" for number in range(600))  # more than are compared
    verdicts = [judge(classifier, f"{unknown} {texts[0]}") for texts in archive().values()]
    assert [verdict.label for verdict in verdicts] == list(archive())
    assert max(verdict.confidence for verdict in verdicts) < 0.5


def test_two_labels_file_their_own_and_nothing_else():
    classifier = train({label: archive()[label] for label in ("bills", "medical")})
    for label, texts in arrivals().items():
        sure = [judge(classifier, text).confidence >= SURE for text in texts]
        assert sure == [label in ("bills", "medical")] * len(texts)


def test_one_misfiled_example_does_not_draw_its_kind_in_but_two_lessons_do():
    tree = {label: archive()[label] for label in ("bills", "medical")}
    tree["medical"].append(form("school", 1))
    assert judge(train(tree), form("school", 100)).confidence < SURE
    tree["medical"].append(form("school", 2))
    assert share_filed(train(tree), {"medical": [form("school", 100)]}) == 1


def test_a_rare_form_is_not_taken_for_a_common_one_from_the_same_sender():
    yearly = "Yearly certificate. Basic salary # income tax # pension contribution # for revenue."
    tree = archive(20)
    tree["taxes"] = forms("payslip", range(2), body=yearly) + forms("bank", range(20))
    assert share_filed(train(tree), {"taxes": forms("payslip", range(5, 10), body=yearly)}) == 1


@pytest.mark.parametrize("holders", [("40417752", "40963018"), ("Ines", "Tomas", "Rafael")])
def test_one_template_is_told_apart_by_a_number_or_a_name(holders):
    def accounts(numbers):
        return {holder: forms("bank", numbers, holder=f"{holder}x") for holder in holders}

    classifier = train(archive() | accounts(range(8)))
    assert share_filed(classifier, accounts(range(20, 30))) == 1
    for text in forms("bank", range(10), holder="Stranger"):
        assert judge(classifier, text).confidence < SURE


def test_the_confidence_of_headlines_is_their_accuracy():
    sizes = dict.fromkeys("abcdefgh", 300)
    classifier = train(topics(sizes, seed=1, telling=0.6, words=5))
    fresh = topics(dict.fromkeys(sizes, 100), seed=2, telling=0.6, words=5)
    accuracy = np.mean([right for right, _ in outcomes(classifier, fresh)])
    verdicts = classifier.judge([read(text) for texts in fresh.values() for text in texts])
    assert accuracy > 0.7
    assert np.mean([v.confidence for v in verdicts]) == pytest.approx(accuracy, abs=0.05)


def test_a_small_family_is_found_in_a_large_label_with_few_comparisons(monkeypatch):
    tree = archive()
    tree["bills"] = forms("power", range(600)) + forms("phone", range(3))
    classifier = train(tree)
    compared = []
    compare = neighbours._similarities
    monkeypatch.setattr(
        neighbours,
        "_similarities",
        lambda *given: compared.append(given[3].size) or compare(*given),
    )
    assert share_filed(classifier, {"bills": [form("phone", 700)]}) == 1
    assert 0 < sum(compared) < 30


def test_resemblance_does_not_depend_on_the_other_documents():
    classifier = train(archive(30))
    texts = [form("payslip", 1, body=DISMISSAL), *(t for ts in arrivals().values() for t in ts)]
    documents = [read(text) for text in texts * 2]
    alone = [classifier.probabilities([document])[0] for document in documents]
    np.testing.assert_array_equal(classifier.probabilities(documents), alone)
