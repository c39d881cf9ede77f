import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from nbwatch.model import classic
from tests.model.trees import WORKED_EXAMPLE, judge, read, topics, train


@pytest.mark.parametrize(
    ("text", "best", "expected"),
    [
        ("Home Runs Game", "Sports", [5.8317539e-05, 4.8828125e-05, 1.7495262e-04]),
        ("Car Engine Noises", "Auto", [1.7495262e-04, 4.8828125e-05, 5.8317539e-05]),
    ],
)
def test_reproduces_the_worked_example(text, best, expected):
    classifier = train(WORKED_EXAMPLE, "classic")
    assert classifier.counts.vocabulary == 13
    assert classifier.counts.labels == ("Auto", "Computer", "Sports")
    (joint,) = np.exp(classic.log_joint(classifier.counts, [read(text)]))
    assert joint == pytest.approx(expected, rel=1e-7)
    assert judge(classifier, text)[:2] == (best, pytest.approx(max(expected) / sum(expected)))


def test_agrees_with_scikit_learn_label_by_label():
    tree = topics({"c": 30, "a": 7, "b": 15}, seed=1)
    vectorizer = CountVectorizer()
    table = vectorizer.fit_transform(text for texts in tree.values() for text in texts)
    oracle = MultinomialNB().fit(table, [label for label, texts in tree.items() for _ in texts])
    known = [
        " ".join(word for word in text.split() if word in vectorizer.vocabulary_)
        for texts in topics(dict.fromkeys(tree, 5), seed=2).values()
        for text in texts
    ]
    classifier = train(tree, "classic")
    documents, rows = [read(text) for text in known], vectorizer.transform(known)
    assert list(classifier.counts.labels) == list(oracle.classes_)
    joint = classic.log_joint(classifier.counts, documents)
    np.testing.assert_allclose(joint, oracle.predict_joint_log_proba(rows))
    np.testing.assert_allclose(classifier.probabilities(documents), oracle.predict_proba(rows))


def test_a_tie_goes_to_the_first_name():
    classifier = train({"b": ["red fox"], "a": ["red hen"]}, "classic")
    assert judge(classifier, "red")[:2] == ("a", 0.5)


def test_a_tie_goes_to_the_higher_prior_before_the_first_name():
    # 1/3 × 2/4 for a, and 2/3 × 1/4 for b.
    classifier = train({"a": ["red fox"], "b": ["fox", "fox"]}, "classic")
    assert judge(classifier, "red")[:2] == ("b", 0.5)


def test_evidence_adds_up_to_the_joint_probability():
    classifier = train(WORKED_EXAMPLE, "classic")
    document = read("game car car unheard")
    _, table = classifier.evidence(document)
    total = table.sum(axis=0) + classic.log_prior(classifier.counts)
    np.testing.assert_allclose(total, classic.log_joint(classifier.counts, [document])[0])
