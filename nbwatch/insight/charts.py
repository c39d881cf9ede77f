"""Charts as inline SVG and HTML. Every name passes through `text`."""

import html
from collections.abc import Sequence

from nbwatch.model.evaluation import Outcomes
from nbwatch.service.escaping import printable

_LEFT, _TOP, _WIDTH, _HEIGHT = 48, 12, 340, 240
_SMALL_MATRIX, _MEDIUM_MATRIX = 10, 26


def text(value: object) -> str:
    return html.escape(printable(str(value)))


def heat_map(outcomes: Outcomes) -> str:
    """A cell's shade is its share of its row."""
    labels = [text(label) for label in outcomes.labels]
    rows = ["<th></th>" + "".join(f"<th scope=col><span>{label}</span></th>" for label in labels)]
    for truth, counts in zip(labels, outcomes.confusion().tolist(), strict=True):
        total = sum(counts)
        cells = "".join(
            _cell(truth, guess, count, total) if count else "<td></td>"
            for guess, count in zip(labels, counts, strict=True)
        )
        rows.append(f"<th scope=row>{truth}</th>{cells}")
    size = (
        "large"
        if len(labels) <= _SMALL_MATRIX
        else "medium"
        if len(labels) <= _MEDIUM_MATRIX
        else "small"
    )
    return f'<table class="heat {size}">{"".join(f"<tr>{row}</tr>" for row in rows)}</table>'


def _cell(truth: str, guess: str, count: int, total: int) -> str:
    share = count / total
    kind = ("right" if truth == guess else "wrong") + (" dark" if share > 0.55 else "")
    shown = f"{count / 1000:.0f}k" if count >= 1000 else count
    return (
        f'<td class="{kind}" style="--share:{0.14 + 0.86 * share:.2f}" '
        f'title="{count} of {total} in {truth} taken for {guess}">{shown}</td>'
    )


def reliability_chart(outcomes: Outcomes) -> str:
    bins = list(outcomes.reliability())
    largest = max(step.examples for step in bins)
    dots = "".join(
        f'<circle cx="{_x(step.confidence)}" cy="{_y(step.right)}" '
        f'r="{3 + 6 * (step.examples / largest) ** 0.5:.1f}"><title>{step.examples} examples at '
        f"{step.confidence:.0%} confidence: {step.right:.0%} right</title></circle>"
        for step in bins
    )
    curve = _line([(step.confidence, step.right) for step in bins], "first")
    marks = _line([(0, 0), (1, 1)], "guide") + curve + dots
    return _frame(marks, "Reliability: share right against confidence", "confidence")


def coverage_chart(outcomes: Outcomes, min_confidence: float) -> str:
    cuts = [outcomes.cut(step / 100) for step in range(100)]
    marks = (
        _line([(min_confidence, 0), (min_confidence, 1)], "guide")
        + _line([(cut.threshold, cut.sorted) for cut in cuts], "second")
        + _line([(cut.threshold, cut.right) for cut in cuts if cut.right is not None], "first")
    )
    return _frame(marks, "Coverage: share sorted and share right by threshold", "min_confidence")


def _frame(marks: str, description: str, x_name: str) -> str:
    grid = "".join(
        _line([(0, tick), (1, tick)], "grid")
        + f'<text x="{_LEFT - 8}" y="{_y(tick) + 4}" text-anchor="end">{tick:.0%}</text>'
        + f'<text x="{_x(tick)}" y="{_y(0) + 20}" text-anchor="middle">{tick:g}</text>'
        for tick in (0, 0.25, 0.5, 0.75, 1)
    )
    name = f'<text x="{_x(0.5)}" y="{_y(0) + 40}" text-anchor="middle">{x_name}</text>'
    box = f"0 0 {_LEFT + _WIDTH + 16} {_TOP + _HEIGHT + 48}"
    return f'<svg viewBox="{box}" role="img" aria-label="{description}">{grid}{name}{marks}</svg>'


def _line(points: Sequence[tuple[float, float]], kind: str) -> str:
    return f'<polyline class="{kind}" points="{" ".join(f"{_x(x)},{_y(y)}" for x, y in points)}"/>'


def _x(share: float) -> float:
    return round(_LEFT + share * _WIDTH, 1)


def _y(share: float) -> float:
    return round(_TOP + (1 - share) * _HEIGHT, 1)
