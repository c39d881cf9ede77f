"""Why the model decides as it does on one file, and how good it is on the tree."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import NamedTuple

from nbwatch.errors import SettingsError
from nbwatch.insight.assessment import Assessment, assess, words_by_label
from nbwatch.insight.page import render_page
from nbwatch.insight.words import Deciding, deciding_words
from nbwatch.reading.files import Reading
from nbwatch.store.store import Store
from nbwatch.workspace.model import CLOSEST, Model, Result


class Explanation(NamedTuple):
    result: Result
    words: Deciding | None  # unless it has no terms


def explain(model: Model, reading: Reading) -> Explanation:
    [result] = model.results([reading], CLOSEST)
    if not result.scores:
        return Explanation(result, None)
    with model.judge.classifier() as classifier:
        words = deciding_words(classifier, reading.analysis, model.judge.settings.language)
    return Explanation(result, words)


def evaluate(model: Model, progress: Callable[[int, int], None], *, compare: bool) -> Assessment:
    if compare and find_spec("sklearn") is None:
        raise SettingsError(
            "--compare needs scikit-learn: install nbwatch with its [compare] extra"
        )
    assessment = assess(model.judge, progress)
    if compare:
        from nbwatch.insight import comparison

        for done, contender in enumerate(comparison.compare(assessment), 1):
            assessment.comparison.append(contender)
            progress(done, comparison.CONTENDERS - done)
    return assessment


def evaluation_page(store: Store, model: Model, assessment: Assessment) -> str:
    return render_page(assessment, words_by_label(assessment, store, model.judge, model.pools))
