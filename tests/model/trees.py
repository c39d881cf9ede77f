"""Small trees for the model's tests, held in memory."""

import random
from collections import Counter

from nbwatch.model.classifier import Classifier, calibrate
from nbwatch.model.counts import Counts
from nbwatch.model.document import Example
from nbwatch.model.examples import ListedExamples
from nbwatch.reading.terms import count_terms

SURE = 0.9

WORKED_EXAMPLE = {
    "Auto": ["Saturn Dealer’s Car", "Toyota Car Tercel"],
    "Sports": ["Baseball Game Play", "Pulled Muscle Game"],
    "Computer": ["Colored GIFs Root"],
}


def read(text):
    return count_terms(text)


def examples_of(tree):
    pairs = Counter((label, read(text)) for label, texts in tree.items() for text in texts)
    return [Example(label, document, copies) for (label, document), copies in pairs.items()]


def train(tree, kind="calibrated"):
    examples = examples_of(tree)
    counts, listed = Counts().changed(examples), ListedExamples(examples)
    return Classifier(counts, listed, kind, calibrate(counts, listed))


def judge(classifier, text):
    (verdict,) = classifier.judge([read(text)])
    return verdict


def topics(sizes, seed, telling=0.3, words=60):
    """Texts of made-up words. A share of them is `telling`: drawn by the label's own ranking."""
    rng = random.Random(seed)
    vocabulary = [f"w{number}" for number in range(3000)]
    zipf = [1 / rank for rank in range(5, len(vocabulary) + 5)]
    own = round(telling * words)
    tree = {}
    for label, size in sizes.items():
        ranking = random.Random(label).sample(vocabulary, len(vocabulary))
        tree[label] = []
        for _ in range(size):
            text = rng.choices(ranking, zipf, k=own) + rng.choices(vocabulary, zipf, k=words - own)
            rng.shuffle(text)
            tree[label].append(" ".join(text))
    return tree


def outcomes(classifier, tree):
    """For each text of the tree, whether it was labelled rightly and whether that was sure."""
    return [
        (verdict.label == label, verdict.confidence >= SURE)
        for label, texts in tree.items()
        for verdict in classifier.judge([read(text) for text in texts])
    ]
