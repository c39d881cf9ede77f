"""Fit the calibrated model to a tree, from the left-out scores of a sample of its examples.

The result is plain data, keyed by label name. It depends on the tree alone, and stays usable
while the tree moves on: a label that it does not know gets cautious defaults.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from nbwatch.model.batch import Floats, Integers, groups
from nbwatch.model.blend import Blend, fit
from nbwatch.model.counts import Counts
from nbwatch.model.document import Example
from nbwatch.model.leave_out import tally_left_out
from nbwatch.model.scores import Table
from nbwatch.model.windows import window_entries

Calibration = dict[str, Any]
Sampler = Callable[[str, int], Sequence[Example]]
"""Gives a label's first so many distinct contents, in order of digest."""

_MAX_SAMPLE = 3500
_MAX_SAMPLE_TIMES_LABELS = 120_000
_NEW_LABEL_HANDICAP = 2.0


class Fitted(NamedTuple):
    """A calibration laid out for the present labels."""

    blend: Blend
    usual_familiarity: Floats  # label
    usual_clarity: Floats  # label
    originality: Floats  # label: the share of its examples that are not copies of others


class _Trials(NamedTuple):
    """Examples scored with themselves left out, a row each."""

    scores: Table
    truth: Integers
    importance: Floats
    originality: Floats
    familiarity: Floats
    clarity: Floats


def calibrate(counts: Counts, sample: Sampler) -> Calibration:
    """Empty if no label has two different examples."""
    parts = [part for part in _run_trials(counts, sample) if len(part.truth)]
    if not parts:
        return {}
    trials = _Trials(*map(np.concatenate, zip(*parts, strict=True)))
    labels = len(counts.labels)
    sizes = np.bincount(trials.truth, minlength=labels)
    originality = np.bincount(trials.truth, trials.originality, labels) / np.maximum(sizes, 1)
    originality[sizes == 0] = 1
    originals = originality * counts.per_label("examples")
    blend = fit(trials.scores, trials.truth, trials.importance, originals)
    return {
        "labels": list(counts.labels),
        "gains": blend.gains.tolist(),
        "biases": blend.biases.tolist(),
        "mix": blend.mix.tolist(),
        "familiarity": _usual(trials.familiarity, trials.truth, labels).tolist(),
        "clarity": _usual(trials.clarity, trials.truth, labels).tolist(),
        "originality": originality.tolist(),
    }


def lay_out(calibration: Calibration, labels: Sequence[str]) -> Fitted:
    blend = Blend.default(len(labels))
    if not calibration:
        return Fitted(blend, np.zeros(len(labels)), np.zeros(len(labels)), np.ones(len(labels)))
    places = {label: place for place, label in enumerate(calibration["labels"])}
    now = np.flatnonzero([label in places for label in labels])
    then = np.array([places[label] for label in labels if label in places], np.intp)
    blend.gains[:] = calibration["gains"]
    # Until it is fitted, a new label starts behind, so that it does not take the others' files.
    blend.biases[:] = min(calibration["biases"]) - _NEW_LABEL_HANDICAP
    blend.biases[now] = np.take(calibration["biases"], then)
    if blend.mix.size and calibration["mix"]:
        blend.mix[np.ix_(now, now)] = np.array(calibration["mix"])[np.ix_(then, then)]

    def usual(name: str) -> Floats:
        values = np.full(len(labels), np.median(calibration[name]))
        values[now] = np.take(calibration[name], then)
        return values

    return Fitted(blend, usual("familiarity"), usual("clarity"), usual("originality"))


def _usual(values: Floats, truth: Integers, labels: int) -> Floats:
    """Each label's geometric mean, taken about halfway toward that of all labels."""
    sizes = np.bincount(truth, minlength=labels)
    sums = np.bincount(truth, np.log(values + 0.01), labels)
    overall = np.mean(sums[sizes > 0] / sizes[sizes > 0])
    usual: Floats = np.exp((sums + (sizes + 1) * overall) / (2 * sizes + 1))
    return usual


def _quotas(examples: Floats) -> Floats:
    """Everything in a small tree. In a large one, shares by the square root of a label's size."""
    size = min(_MAX_SAMPLE, _MAX_SAMPLE_TIMES_LABELS / len(examples))
    if examples.sum() <= size:
        return examples
    quotas: Floats = np.ceil(size * np.sqrt(examples) / np.sqrt(examples).sum())
    return quotas


def _run_trials(counts: Counts, sample: Sampler) -> Iterator[_Trials]:
    sizes = counts.per_label("examples")
    entries = window_entries(counts) // 2  # no two entries share a column here
    for row, (label, quota) in enumerate(zip(counts.labels, _quotas(sizes), strict=True)):
        examples = sample(label, int(quota))
        sampled_share = sum(example.copies for example in examples) / sizes[row]
        for group in groups([example.document for example in examples], entries):
            tally, leaving = tally_left_out(counts, label, examples[group], entries)
            # Near copies that are all in the sample share the importance of one example.
            variants = leaving / [example.copies for example in examples[group]]
            importance = 1 / (1 + (variants - 1) * sampled_share)
            truth = np.full(len(leaving), row)
            scores = tally.scores().astype(np.float32)
            trials = (scores, truth, importance, 1 / leaving, tally.familiarity, tally.clarity)
            yield _Trials(*(column[leaving < sizes[row]] for column in trials))
