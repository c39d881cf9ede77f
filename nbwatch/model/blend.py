"""How the four scores become one score a label, and how that is fitted to examples.

The blend is linear, so a document's score is the sum of what its terms add, plus a bias.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nbwatch.model.batch import Floats, Integers
from nbwatch.model.descent import minimise
from nbwatch.model.scores import SCORES, Table

MAX_MIXED_LABELS = 100

_DEFAULT_WEIGHTS = np.array([0.2, 0.3, 0.33, 7.0])  # for ten labels
_LABELS_EXPONENT = 0.3
_PRIOR_EXAMPLES = 60

# How firmly the fit holds each parameter to its default.
_GAIN_PENALTY = 8.0
_BIAS_PENALTY = 2.0
_UNTESTED_BIAS_PENALTY = 32.0
_MIX_PENALTY = 135.0
_TOLERANCE = 0.01
_MISFILED_SHARE = 0.02


def prior(examples: Floats) -> Floats:
    """Nearly even for small folders, whose size says little about what will arrive."""
    padded = examples + _PRIOR_EXAMPLES
    shares: Floats = padded / padded.sum()
    return shares


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


@dataclass(frozen=True)
class Blend:
    """Departures from the default blend, which is all zeros."""

    gains: Floats  # score: the relative change of its weight
    biases: Floats  # label
    mix: Floats  # label × label: what the first's score says about the second; or empty

    @classmethod
    def default(cls, labels: int) -> Self:
        mixed = labels if labels <= MAX_MIXED_LABELS else 0
        return cls(np.zeros(SCORES), np.zeros(labels), np.zeros((mixed, mixed)))

    def combine(self, scores: Floats | Table) -> Floats:
        """From row × score × label to row × label, without the biases."""
        weighted = scores * _default_weights(len(self.biases))
        combined: Floats = np.einsum("k,nkl->nl", 1 + self.gains, weighted)
        if self.mix.size:
            combined += np.einsum("nl,lm->nm", weighted.sum(axis=1), self.mix)
        return combined

    def scores(self, scores: Floats | Table, examples: Floats) -> Floats:
        """The same with the biases, and the prior of labels that have so many `examples`."""
        return self.combine(scores) + self.biases + np.log(prior(examples))


def fit(scores: Table, truth: Integers, examples: Floats) -> Blend:
    """Penalised softmax regression on examples' left-out `scores` and `truth`, their labels.

    `examples` is the size of each label.
    """
    balanced = 1 / np.bincount(truth)[truth]
    weights = balanced * prior(examples)[truth]
    weights *= weights.sum() / (weights @ weights)  # to the effective sample size

    # Some labels score high on everything. Centring removes that before any fitting. It is
    # fair only in so far as all labels are in the sample, since each scores high on its own.
    fairness = (len(np.unique(truth)) - 1) / (len(examples) - 1)
    centre = np.einsum("n,nkl->kl", balanced * fairness / balanced.sum(), scores)
    by_score = np.subtract(scores.transpose(1, 0, 2), centre[:, None], order="C")
    by_score *= _default_weights(len(examples))[:, None]
    default = by_score.sum(axis=0) + np.log(prior(examples))
    problem = _Problem(by_score, default, truth, weights * _well_filed(default, truth))
    start = np.zeros(len(problem.penalties))
    blend = problem.unpack(minimise(problem.loss, start, problem.curvature(), _TOLERANCE))
    blend.gains.clip(min=-1, out=blend.gains)  # a score may count for nothing, but not against
    return Blend(blend.gains, blend.biases - blend.combine(centre[None])[0], blend.mix)


def _well_filed(scores: Floats, truth: Integers) -> Floats:
    """The chance that each example is under the right label, going by the default blend.

    One that is plainly misfiled would otherwise teach the fit that no score can be trusted.
    """
    rightly = (1 - _MISFILED_SHARE) * softmax(scores)[np.arange(len(truth)), truth]
    chances: Floats = rightly / (rightly + _MISFILED_SHARE / scores.shape[1])
    return chances


def _default_weights(labels: int) -> Floats:
    weights: Floats = _DEFAULT_WEIGHTS[:, None] * (labels / 10) ** _LABELS_EXPONENT
    return weights


class _Problem:
    """The loss of a blend whose gains, biases and mix are laid end to end in one vector."""

    def __init__(self, by_score: Floats, default: Floats, truth: Integers, weights: Floats) -> None:
        labels = default.shape[1]
        self._by_score = by_score.reshape(SCORES, -1)
        self._truth = np.arange(len(truth)), truth
        self._weights = weights
        self._default = default
        self._mixed = len(Blend.default(labels).mix)
        self._mixing = by_score[:, :, : self._mixed].sum(axis=0)
        # The sample can only speak against a label that has no example in it.
        tested = np.bincount(truth, minlength=labels) > 0
        self.penalties = np.concatenate(
            [
                np.full(SCORES, _GAIN_PENALTY),
                np.where(tested, _BIAS_PENALTY, _UNTESTED_BIAS_PENALTY),
                np.full(self._mixed**2, _MIX_PENALTY),
            ]
        )

    def unpack(self, vector: Floats) -> Blend:
        end = SCORES + self._default.shape[1]
        mix = vector[end:].reshape(self._mixed, self._mixed)
        return Blend(vector[:SCORES], vector[SCORES:end], mix)

    def loss(self, vector: Floats) -> tuple[float, Floats]:
        blend = self.unpack(vector)
        scores = self._default + blend.biases
        scores += (blend.gains @ self._by_score).reshape(scores.shape)
        if self._mixed:
            scores += self._mixing @ blend.mix
        errors = softmax(scores)
        value = -self._weights @ np.log(errors[self._truth] + 1e-300)
        errors[self._truth] -= 1
        errors *= self._weights[:, None]
        gradient = [self._by_score @ errors.ravel(), errors.sum(axis=0), self._mixing.T @ errors]
        pull = self.penalties * vector
        return value + pull @ vector / 2, pull + np.concatenate(gradient, axis=None)

    def curvature(self) -> Floats:
        chances = softmax(self._default)
        spread = self._weights[:, None] * chances * (1 - chances)
        gains = [row**2 @ spread.ravel() for row in self._by_score]
        parts = [gains, spread.sum(axis=0), self._mixing.T**2 @ spread]
        diagonal: Floats = self.penalties + np.concatenate(parts, axis=None)
        return diagonal
