"""An assessment's tables, with a heading row first: the same for the terminal and the page."""

from collections import Counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nbwatch.insight.assessment import Assessment

ENOUGH_EXAMPLES = 5
SMALL_LABELS = "Setting an example aside costs such a label much, so expect better in real use."
SCATTERED = "Nothing is filed there as sure. Move their files to other labels, or `ignore` them."

Table = list[tuple[object, ...]]


def share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def strays(assessment: "Assessment") -> str:
    if (sure := assessment.strays_sure(assessment.min_confidence)) is None:
        return "With a third label, this would show how often documents of no label are sorted."
    return f"Strays are documents whose label is missing: {share(sure)} of them would be sorted."


def label_table(assessment: "Assessment") -> Table:
    return [
        ("label", "examples", "precision", "recall"),
        *(
            (label, f"{score.examples:,}", share(score.precision), share(score.recall))
            for label, score in assessment.by_label().items()
        ),
    ]


def threshold_table(assessment: "Assessment") -> Table:
    cuts = map(assessment.outcomes.cut, assessment.thresholds)
    return [
        ("threshold", "sorted", "right", "strays sorted", ""),
        *(
            (
                f"{at:g}",
                share(filed),
                share(right),
                share(assessment.strays_sure(at)),
                "now" if at == assessment.min_confidence else "",
            )
            for at, filed, right in cuts
        ),
    ]


def misfiled_table(assessment: "Assessment") -> Table:
    return [
        ("example", "looks like", "confidence"),
        *((m.file, m.looks_like, share(m.confidence)) for m in assessment.misfiled()),
    ]


def misfiled_lines(assessment: "Assessment") -> list[str]:
    return [f"{each.file} looks like {each.looks_like}" for each in assessment.misfiled()]


def mistakes(assessment: "Assessment") -> list[tuple[int, str, str]]:
    """How many examples of one label were taken for another, the most first."""
    outcomes = assessment.outcomes
    pairs = zip(outcomes.truths, (verdict.label for verdict in outcomes.verdicts), strict=True)
    counts = Counter((truth, guess) for truth, guess in pairs if guess and guess != truth)
    return sorted(((count, *pair) for pair, count in counts.items()), reverse=True)


def confusion_lines(assessment: "Assessment") -> list[str]:
    return [
        f"{n} of {truth} taken for {guess}" for n, truth, guess in mistakes(assessment) if n > 1
    ]


def comparison_table(assessment: "Assessment") -> Table:
    ranked = sorted(assessment.comparison, key=lambda contender: -contender.accuracy)
    return [
        ("model", "accuracy", "seconds"),
        *((name, share(accuracy), f"{seconds:.2f}") for name, accuracy, seconds in ranked),
    ]
