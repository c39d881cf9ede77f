"""Terms back to words. The model stores none, so they are taken from the documents' own text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import regex

from nbwatch.model.batch import Batch
from nbwatch.model.classifier import Classifier
from nbwatch.model.counts import Counts
from nbwatch.reading.analysis import Analysis
from nbwatch.reading.terms import spell_terms
from nbwatch.reading.words import split_words

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_TELLING_WORDS = 12
_FAINTEST_PULL = 0.005


class Deciding(NamedTuple):
    """Words with how far each pulls from the rival to the label, strongest first."""

    label: str
    rival: str
    words_for: list[tuple[str, float]]
    words_against: list[tuple[str, float]]
    known: int
    terms: int


def deciding_words(classifier: Classifier, analysis: Analysis, language: Sequence[str]) -> Deciding:
    labels = classifier.counts.labels
    [verdict] = classifier.judge([analysis.document])
    best, rival = labels.index(verdict.label), labels.index(verdict.rival)
    terms, evidence = classifier.evidence(analysis.document)
    words = as_written(analysis.text.whole, language)
    pulls = zip(terms.tolist(), (evidence[:, best] - evidence[:, rival]).tolist(), strict=True)
    ranked = sorted(((words[t], pull) for t, pull in pulls), key=lambda w: (-abs(w[1]), w[0]))
    return Deciding(
        verdict.label,
        labels[rival],
        [word for word in ranked if word[1] >= _FAINTEST_PULL],
        [word for word in ranked if word[1] <= -_FAINTEST_PULL],
        int(np.count_nonzero(classifier.counts.holders(np.sort(terms)))),
        len(terms),
    )


def telling_words(
    counts: Counts, label: str, samples: Iterable[Analysis], language: Sequence[str]
) -> list[str]:
    """Of the words in some of a label's examples, those common in it and rare in the others."""
    samples = [sample for sample in samples if sample.document]
    if not samples:
        return []
    terms = np.unique(Batch.of([sample.document for sample in samples]).terms)
    (documents,) = counts.tables(terms, "documents")
    examples, column = counts.per_label("examples"), counts.labels.index(label)
    inside = documents[:, column] / examples[column]
    others = documents.sum(axis=1) - documents[:, column]
    outside = (others + 0.5) / (examples.sum() - examples[column] + 1)
    strength = inside * np.log(np.maximum(inside / outside, 1))
    best = np.argsort(-strength, kind="stable")[:_TELLING_WORDS]
    words = {
        t: w for sample in samples[::-1] for t, w in as_written(sample.text.whole, language).items()
    }
    return [words[term] for term in terms[best[strength[best] > 0]].tolist()]


def as_written(text: str, language: Sequence[str]) -> dict[int, str]:
    """For each term, the first word that gave it, with its own capitals and accents."""
    spelling = {}
    for word in reversed(dict.fromkeys(_WORD.findall(text))):
        if len(folded := split_words(word)) == 1:
            spelling[folded[0]] = word
    return {term: spelling.get(word, word) for term, word in spell_terms(text, language).items()}
