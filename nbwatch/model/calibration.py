"""Fit the calibrated model to a tree, from the left-out scores of a sample of its examples.

The result is plain data, keyed by label name. It depends on the tree alone, and stays usable
while the tree moves on: a label that it does not know gets cautious defaults.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbwatch.model import resemblance
from nbwatch.model.batch import Floats, Integers, groups
from nbwatch.model.blend import Blend, fit
from nbwatch.model.counts import Counts
from nbwatch.model.document import ENTRY_BYTES
from nbwatch.model.examples import Examples
from nbwatch.model.leave_out import tally_left_out
from nbwatch.model.neighbours import Neighbours
from nbwatch.model.scores import Table
from nbwatch.model.windows import window_entries

Calibration = dict[str, Any]

_MAX_SAMPLE = 3500
_MAX_SAMPLE_TIMES_LABELS = 120_000
_MAX_TRIED_LABELS = 500
_NEW_LABEL_HANDICAP = 2.0
_FEWEST_TO_SCATTER = 3
_LEAST_AT_HOME = 1 / 3
# For a tree that has nothing to fit.
_DEFAULTS = {"familiarity": 0.05, "clarity": 0.05, "resemblance": 0, "recurrence": 0}
_DEFAULT_TERMS = 100


class Fitted(NamedTuple):
    """A calibration laid out for the present labels. Each array has a value a label."""

    blend: Blend
    usual_familiarity: Floats
    usual_clarity: Floats
    usual_resemblance: Floats
    recurrence: Floats
    originality: Floats  # the share of its examples that are not copies of others
    scattered: NDArray[np.bool_]
    usual_terms: float  # in an example


class _Trials(NamedTuple):
    """Examples scored with themselves left out, a row each."""

    scores: Table
    truth: Integers
    copies: Floats
    familiarity: Floats
    clarity: Floats
    terms: Integers


def calibrate(counts: Counts, examples: Examples) -> Calibration:
    """Empty if no label has two different examples."""
    if not (parts := list(_run_trials(counts, examples))):
        return {}
    trials = _Trials(*map(np.concatenate, zip(*parts, strict=True)))
    labels = len(counts.labels)
    sizes = np.bincount(trials.truth, minlength=labels)
    originality = np.bincount(trials.truth, 1 / trials.copies, labels) / np.maximum(sizes, 1)
    originality[sizes == 0] = 1
    originals = originality * counts.per_label("examples")
    blend = fit(trials.scores, trials.truth, originals)

    recognised = blend.scores(trials.scores, originals).argmax(axis=1) == trials.truth
    at_home = np.bincount(trials.truth, recognised, labels) / np.maximum(sizes, 1)
    least = min(_LEAST_AT_HOME, np.median(at_home[sizes > 0]) / 2)  # where all are hard, none is
    scattered = (sizes >= _FEWEST_TO_SCATTER) & (at_home < least)
    lower_quartiles, medians = _resemblances(counts, examples)
    return {
        "labels": list(counts.labels),
        "gains": blend.gains.tolist(),
        "biases": blend.biases.tolist(),
        "mix": blend.mix.tolist(),
        "familiarity": _usual(trials.familiarity, trials.truth, labels).tolist(),
        "clarity": _usual(trials.clarity, trials.truth, labels).tolist(),
        "resemblance": medians.tolist(),
        "recurrence": resemblance.recurrence(lower_quartiles).tolist(),
        "originality": originality.tolist(),
        "scattered": [counts.labels[column] for column in np.flatnonzero(scattered)],
        "terms": float(np.median(trials.terms)),
    }


def lay_out(calibration: Calibration, labels: Sequence[str]) -> Fitted:
    blend = Blend.default(len(labels))
    places = {label: place for place, label in enumerate(calibration.get("labels", ()))}
    now = np.flatnonzero([label in places for label in labels])
    then = np.array([places[label] for label in labels if label in places], np.intp)
    if calibration:
        blend.gains[:] = calibration["gains"]
        # Until it is fitted, a new label starts behind, so that it does not take others' files.
        blend.biases[:] = min(calibration["biases"]) - _NEW_LABEL_HANDICAP
        blend.biases[now] = np.take(calibration["biases"], then)
        if blend.mix.size and calibration["mix"]:
            blend.mix[np.ix_(now, now)] = np.array(calibration["mix"])[np.ix_(then, then)]

    def usual(name: str) -> Floats:
        fitted = calibration.get(name, [_DEFAULTS.get(name, 1)])
        values = np.full(len(labels), np.median(fitted))
        values[now] = np.take(fitted, then)
        return values

    scattered = set(calibration.get("scattered", ()))
    return Fitted(
        blend,
        usual("familiarity"),
        usual("clarity"),
        usual("resemblance"),
        usual("recurrence"),
        usual("originality"),
        np.array([label in scattered for label in labels]),
        calibration.get("terms", _DEFAULT_TERMS),
    )


def _usual(values: Floats, truth: Integers, labels: int) -> Floats:
    """Each label's geometric mean, taken about halfway toward that of all labels."""
    sizes = np.bincount(truth, minlength=labels)
    sums = np.bincount(truth, np.log(values + 0.01), labels)
    overall = np.mean(sums[sizes > 0] / sizes[sizes > 0])
    usual: Floats = np.exp((sums + (sizes + 1) * overall) / (2 * sizes + 1))
    return usual


def _resemblances(counts: Counts, examples: Examples) -> Floats:
    """The labels' lower quartiles, and their medians. A label of one example gets the tree's."""
    table = np.array(
        [
            resemblance.quartiles(Neighbours(counts, examples, {}), examples, label)
            for label in counts.labels
        ]
    )
    return np.where(np.isnan(table), np.nanmedian(table, axis=0), table).T


def _quotas(examples: Floats) -> Floats:
    """Everything in a small tree. In a large one, shares by the square root of a label's size."""
    size = min(_MAX_SAMPLE, _MAX_SAMPLE_TIMES_LABELS / len(examples))
    if examples.sum() <= size:
        return examples
    quotas: Floats = np.ceil(size * np.sqrt(examples) / np.sqrt(examples).sum())
    # Each trial has a score for each label, so of very many labels only some are tried.
    candidates = np.flatnonzero(examples > 1)
    tried = candidates[:: -(-len(candidates) // _MAX_TRIED_LABELS) or 1]
    return quotas * np.isin(np.arange(len(quotas)), tried)


def _run_trials(counts: Counts, examples: Examples) -> Iterator[_Trials]:
    sizes = counts.per_label("examples")
    entries = window_entries(counts) // 2  # no two entries share a column here
    for row, (label, quota) in enumerate(zip(counts.labels, _quotas(sizes), strict=True)):
        sample = examples.sample(label, int(quota))
        sample = [example for example in sample if example.copies < sizes[row]]
        for part in groups([example.document for example in sample], entries):
            group = sample[part]
            tally = tally_left_out(counts, label, group, entries)
            yield _Trials(
                tally.scores().astype(np.float32),
                np.full(len(group), row),
                np.array([example.copies for example in group], float),
                tally.familiarity,
                tally.clarity,
                np.array([len(example.document) // ENTRY_BYTES for example in group]),
            )
