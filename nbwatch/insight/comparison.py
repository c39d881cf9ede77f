"""Both nbwatch models beside scikit-learn's, on the same terms and the same folds."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import Perceptron, RidgeClassifier, SGDClassifier
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from nbwatch.insight.assessment import Assessment, Contender, race
from nbwatch.model.batch import Batch
from nbwatch.model.classifier import Kind
from nbwatch.model.evaluation import Fold, judge_fold

_NEIGHBOURS = 5
_DENSE_CELLS = 30_000_000  # NearestCentroid makes its input dense, so it gets the best terms only


def _on_tfidf(*steps: object) -> Any:
    return make_pipeline(TfidfTransformer(sublinear_tf=True), *steps)


# Each is given the number of examples that it will be trained on.
_PIPELINES: dict[str, Callable[[int], Any]] = {
    "BernoulliNB": lambda _: make_pipeline(BernoulliNB(alpha=0.01)),
    "MultinomialNB": lambda _: _on_tfidf(MultinomialNB(alpha=0.01)),
    "NearestCentroid": lambda size: _on_tfidf(
        SelectKBest(chi2, k=_DENSE_CELLS // size), NearestCentroid()
    ),
    "SGD": lambda _: _on_tfidf(SGDClassifier(random_state=0)),
    "LinearSVC": lambda _: _on_tfidf(LinearSVC(class_weight="balanced", random_state=0)),
    "RandomForest": lambda _: _on_tfidf(RandomForestClassifier(random_state=0, n_jobs=-1)),
    "KNeighbors": lambda size: _on_tfidf(KNeighborsClassifier(min(_NEIGHBOURS, size))),
    "PassiveAggressive": lambda _: _on_tfidf(
        SGDClassifier(penalty=None, learning_rate="pa1", eta0=1, random_state=0)
    ),
    "Perceptron": lambda _: _on_tfidf(Perceptron(random_state=0)),
    "Ridge": lambda _: _on_tfidf(RidgeClassifier()),
}
_KINDS: tuple[Kind, ...] = ("calibrated", "classic")

CONTENDERS = len(_KINDS) + len(_PIPELINES)


def compare(assessment: Assessment) -> Iterator[Contender]:
    examples = assessment.examples
    batch = Batch.of([example.document for example in examples])
    columns = np.unique(batch.terms, return_inverse=True)[1]
    matrix = csr_matrix((batch.counts.astype(float), columns, batch.offsets))
    labels = assessment.outcomes.labels
    truths = np.searchsorted(np.array(labels, object), np.array(assessment.outcomes.truths, object))

    def guess_by_nbwatch(kind: Kind, fold: Fold) -> list[str]:
        return [verdict.label for verdict in judge_fold(examples, fold, kind)]

    def guess_by_pipeline(make: Callable[[int], Any], fold: Fold) -> list[str]:
        if len(set(truths[fold.train])) < 2:
            return guess_by_nbwatch("classic", fold)
        known = np.unique(matrix[fold.train].indices)  # the vocabulary of the training part alone
        with warnings.catch_warnings(action="ignore"):
            pipeline = make(len(fold.train)).fit(matrix[fold.train][:, known], truths[fold.train])
            return [labels[number] for number in pipeline.predict(matrix[fold.test][:, known])]

    for kind in _KINDS:
        yield race(f"nbwatch {kind}", assessment, partial(guess_by_nbwatch, kind))
    for name, make in _PIPELINES.items():
        yield race(name, assessment, partial(guess_by_pipeline, make))
