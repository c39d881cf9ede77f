import json
import random
from dataclasses import replace

import numpy as np
import pytest

from nbwatch.model.batch import groups
from nbwatch.model.classifier import Classifier, calibrate
from nbwatch.model.counts import Counts
from nbwatch.model.descent import minimise
from nbwatch.model.examples import ListedExamples
from nbwatch.model.leave_out import tally_left_out
from nbwatch.model.scores import tally
from tests.model.trees import examples_of, outcomes, read, topics, train

SIZES = {"a": 12, "b": 8, "c": 5}


def respelled(text, rng):
    words = text.split()
    words[rng.randrange(len(words))] = f"x{rng.randrange(10**9)}"
    return " ".join(words)


@pytest.mark.parametrize("entries", [10_000, 25])
@pytest.mark.parametrize("copies", [1, 3])
def test_leaving_an_example_out_equals_removing_it(copies, entries):
    examples = [e._replace(copies=copies) for e in examples_of(topics(SIZES, seed=1))]
    counts = Counts().changed(examples)
    own = [example for example in examples if example.label == "b"]
    for group in groups([example.document for example in own], entries):
        left_out = tally_left_out(counts, "b", own[group], entries)
        for row, example in enumerate(own[group]):
            removed = tally(counts.changed([example._replace(copies=-copies)]), [example.document])
            np.testing.assert_allclose(left_out.scores()[row], removed.scores()[0], atol=1e-3)
            assert left_out.familiarity[row] == pytest.approx(removed.familiarity[0], rel=1e-4)
            assert left_out.known_terms[row] == removed.known_terms[0]


@pytest.mark.parametrize("vary", [lambda text, _: text, respelled], ids=["exact", "near"])
def test_copies_do_not_flatter_the_confidence(vary):
    rng = random.Random(1)
    tree = topics(dict.fromkeys("abcd", 12), seed=1, telling=0.15)
    copied = {label: [vary(text, rng) for text in texts * 5] for label, texts in tree.items()}
    fresh = topics(dict.fromkeys(tree, 100), seed=2, telling=0.15)
    classifier = train(copied)
    accuracy = np.mean([right for right, _ in outcomes(classifier, fresh)])
    verdicts = classifier.judge([read(text) for texts in fresh.values() for text in texts])
    assert accuracy < 0.8, "the topics must be hard to tell apart"
    assert np.mean([verdict.confidence for verdict in verdicts]) < accuracy + 0.05


def test_fitting_corrects_a_skewed_tree():
    sizes = {"a": 150, "b": 40, "c": 10, "d": 4}
    classifier = train(topics(sizes, seed=1))
    fresh = topics(dict.fromkeys(sizes, 100), seed=2)
    fitted, unfitted = (
        outcomes(classifier, fresh),
        outcomes(replace(classifier, calibration={}), fresh),
    )
    assert sum(right for right, _ in fitted) > sum(right for right, _ in unfitted)
    sure = [right for right, is_sure in fitted if is_sure]
    assert len(sure) > 100
    assert np.mean(sure) > 0.95


def test_a_history_of_edits_leaves_no_trace():
    examples = examples_of(topics(SIZES, seed=1))
    passing = examples_of(topics({"0": 4, "b": 3}, seed=2))
    edited = Counts().changed(passing)
    for example in reversed(examples):
        edited = edited.changed([example])
    edited = edited.changed([example._replace(copies=-1) for example in passing])
    fresh = train(topics(SIZES, seed=1))
    stored = json.loads(json.dumps(calibrate(edited, ListedExamples(examples)), allow_nan=False))
    assert stored == fresh.calibration
    documents = [example.document for example in passing]
    np.testing.assert_array_equal(
        Classifier(edited, fresh.examples, "calibrated", stored).probabilities(documents),
        fresh.probabilities(documents),
    )


def test_a_stale_calibration_follows_labels_that_came_and_went():
    old = train(topics({"a": 20, "c": 60, "d": 10}, seed=1, telling=0.6))
    sizes = {"b": 20, "c": 60, "d": 10, "e": 20}
    stale = replace(train(topics(sizes, seed=1, telling=0.6)), calibration=old.calibration)
    results = outcomes(stale, topics(dict.fromkeys(sizes, 25), seed=2, telling=0.6))
    assert np.mean([right for right, _ in results]) > 0.9
    assert np.mean([sure for _, sure in results]) > 0.5
    assert all(right for right, sure in results if sure)


def test_labels_of_one_example_leave_nothing_to_fit():
    assert train({"a": ["red fox"], "b": ["grey hen"] * 3}).calibration == {}


def test_many_labels_need_no_table_of_label_by_label():
    sizes = {f"label{number}": 3 for number in range(120)}
    classifier = train(topics(sizes, seed=1, telling=1))
    assert classifier.calibration["mix"] == []
    results = outcomes(classifier, topics(dict.fromkeys(sizes, 1), seed=2, telling=1))
    assert np.mean([right for right, _ in results]) > 0.9


def test_descent_finds_the_bottom_of_a_narrow_valley():
    rng = np.random.default_rng(1)
    matrix = rng.normal(size=(40, 10)) * np.logspace(0, 1.5, 10)
    bottom = rng.normal(size=10)

    def objective(point):
        error = matrix @ (point - bottom)
        return error @ error / 2, matrix.T @ error

    np.testing.assert_allclose(
        minimise(objective, np.zeros(10), np.ones(10), 1e-12), bottom, atol=1e-3
    )
