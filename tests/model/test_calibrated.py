import random
import string
import tomllib
import unicodedata
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from nbwatch.model import windows
from nbwatch.model.document import hash_term
from tests.model.trees import SURE, WORKED_EXAMPLE, judge, outcomes, read, topics, train

PAPERWORK = tomllib.loads(Path(__file__).with_name("paperwork.toml").read_text("utf-8"))
KINDS = ["calibrated", "classic"]


def gibberish(words, seed):
    rng = random.Random(seed)
    letters = string.ascii_lowercase
    return " ".join("".join(rng.choices(letters, k=rng.randint(2, 9))) for _ in range(words))


@pytest.mark.parametrize("labels", [2, 3, 5])
@pytest.mark.parametrize("examples", [3, 5])
def test_a_few_examples_of_paperwork_make_most_new_files_sure_and_right(labels, examples):
    results = []
    for chosen in combinations(PAPERWORK, labels):
        classifier = train({label: PAPERWORK[label][:examples] for label in chosen})
        results += outcomes(classifier, {label: PAPERWORK[label][examples:] for label in chosen})
    assert all(right for right, sure in results if sure)
    assert np.mean([sure for _, sure in results]) > 0.6


@pytest.mark.parametrize("missing", PAPERWORK)
def test_paperwork_of_no_label_is_unsure(missing):
    classifier = train({label: texts for label, texts in PAPERWORK.items() if label != missing})
    assert all(judge(classifier, text).confidence < SURE for text in PAPERWORK[missing])


@pytest.mark.parametrize("labels", [["utilities", "medical"], list(PAPERWORK)])
@pytest.mark.parametrize(
    "text",
    [
        "patient",
        "patient " * 50,
        "electricity meter bill",
        gibberish(500, seed=1),
        gibberish(300, seed=2) + " patient doctor hospital clinic blood medication",
    ],
    ids=["one word", "one word repeated", "three words", "gibberish", "clues lost in gibberish"],
)
def test_too_little_evidence_is_unsure(labels, text):
    assert judge(train({label: PAPERWORK[label] for label in labels}), text).confidence < SURE


@pytest.mark.parametrize("seed", range(5))
def test_a_big_label_takes_neither_a_small_labels_letter_nor_a_page_of_common_words(seed):
    rng = random.Random(seed)
    common = "dear sincerely letter date please regards address reference thank contact"
    bills = "invoice amount due payment meter tariff balance account charge supplier debit"
    medical = "patient doctor clinic diagnosis prescription blood treatment hospital dose"

    def letter(words):
        return " ".join(rng.choices(f"{words} {common}".split(), k=40))

    classifier = train(
        {
            "bills": [letter(bills) for _ in range(200)],
            "medical": [letter(medical) for _ in range(5)],
        }
    )
    verdict = judge(classifier, letter(medical))
    assert verdict.label == "medical"
    assert verdict.confidence >= SURE
    assert judge(classifier, f"{common} " * 20).confidence < SURE


def test_the_same_telling_words_count_for_less_among_unfamiliar_ones():
    sizes = dict.fromkeys("ab", 100)
    rng = random.Random(1)
    usual = [f"usual{number}" for number in range(80)]

    def framed(text):
        return " ".join([text, *rng.sample(usual, 60)])

    tree = topics(sizes, seed=1, telling=1)
    classifier = train({label: list(map(framed, texts)) for label, texts in tree.items()})
    text = topics(sizes, seed=2, telling=1)["a"][0]
    at_home = judge(classifier, framed(text))
    abroad = judge(classifier, f"{text} {gibberish(60, seed=1)}")
    assert at_home.label == abroad.label == "a"
    assert 1 - abroad.confidence > 10 * (1 - at_home.confidence)


def test_unseen_words_do_not_favour_the_smallest_label():
    classifier = train(WORKED_EXAMPLE)
    unseen = " ".join(f"unseen{number}" for number in range(40))
    assert judge(classifier, unseen)[:2] == ("Auto", pytest.approx(1 / 3))
    assert judge(classifier, f"{unseen} car car car").label == "Auto"
    assert judge(classifier, f"{unseen} game game game").label == "Sports"


LANGUAGES = {
    "russian": (
        ["Счёт за электричество нужно оплатить", "Банк получил платёж за квартиру"],
        ["Врач назначил пациенту лекарство", "Пациент сдал анализ крови в больнице"],
        ["Прошу оплатить счёт через банк", "Врач посмотрел анализ крови"],
    ),
    "chinese": (
        ["请在月底之前支付电费账单", "银行已经收到您的付款"],
        ["医生给病人开了药", "病人在医院做了血液检查"],
        ["请到银行支付账单", "医生看了血液检查的结果"],
    ),
    "japanese": (
        ["電気料金の請求書をお送りします", "銀行で支払いを済ませました"],
        ["医師が患者に薬を処方しました", "病院で血液検査を受けました"],
        ["請求書の支払いは銀行へ", "患者は血液検査のため病院へ"],
    ),
    "hindi": (
        ["बिजली का बिल जमा कीजिए", "बैंक को भुगतान मिल गया"],
        ["डॉक्टर ने मरीज़ को दवा दी", "अस्पताल में खून की जाँच हुई"],
        ["बैंक में बिल का भुगतान", "मरीज़ की जाँच अस्पताल में"],
    ),
    "decomposed french": (
        ["Électricité réglée à échéance", "Prélèvement débité"],
        ["Médecin spécialisé à l'hôpital", "Fièvre et diabète"],
        [unicodedata.normalize("NFD", text) for text in ("échéance réglée", "médecin fièvre")],
    ),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("language", LANGUAGES)
def test_any_script_works_with_no_language_setting(language, kind):
    bills, medical, new = LANGUAGES[language]
    classifier = train({"bills": bills, "medical": medical}, kind)
    assert [judge(classifier, text).label for text in new] == ["bills", "medical"]


def test_evidence_names_the_words_that_decided():
    classifier = train(PAPERWORK)
    terms, table = classifier.evidence(read("The doctor saw the patient. Zxqv. One meter."))
    favoured = dict(zip(terms.tolist(), table, strict=True))
    labels = classifier.counts.labels
    assert labels[favoured[hash_term("patient")].argmax()] == "medical"
    assert labels[favoured[hash_term("meter")].argmax()] == "utilities"
    assert not favoured[hash_term("zxqv")].any()


def test_evidence_accounts_for_the_whole_difference_between_two_documents():
    sizes = dict.fromkeys("abc", 30)
    classifier = train(topics(sizes, seed=1))
    unexplained = []
    for text in topics({"a": 8}, seed=2, telling=0.4)["a"]:
        (shares,) = np.log(classifier.probabilities([read(text)]))
        rest = shares - classifier.evidence(read(text))[1].sum(axis=0)
        rest -= rest.mean()
        unexplained.append(rest / np.linalg.norm(rest))
    # What is left is the labels' biases, which are the same but for a factor.
    np.testing.assert_allclose(unexplained, [unexplained[0]] * 8, atol=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_an_answer_does_not_depend_on_the_other_documents(kind, monkeypatch):
    monkeypatch.setattr(windows, "_MAX_ENTRIES", 200)
    sizes = dict.fromkeys("abcdefghij", 6)
    classifier = train(topics(sizes, seed=1), kind)
    texts = [
        text
        for words in (5, 900, 60)
        for texts in topics(dict.fromkeys("abc", 3), seed=2, words=words).values()
        for text in texts
    ]
    documents = [read(text) for text in texts]
    together = classifier.probabilities(documents)
    np.testing.assert_array_equal(together, [classifier.probabilities([d])[0] for d in documents])
    np.testing.assert_allclose(together.sum(axis=1), 1)


@pytest.mark.parametrize("kind", KINDS)
def test_a_long_document_scores_the_same_in_parts(kind, monkeypatch):
    classifier = train(topics(dict.fromkeys("abc", 10), seed=1), kind)
    document = read(topics({"a": 1}, seed=2, telling=0.1, words=300)["a"][0])
    whole = classifier.probabilities([document]), classifier.evidence(document)[1]
    monkeypatch.setattr(windows, "_MAX_ENTRIES", 17)
    np.testing.assert_allclose(classifier.probabilities([document]), whole[0], rtol=1e-3)
    np.testing.assert_allclose(classifier.evidence(document)[1], whole[1], atol=1e-4)
