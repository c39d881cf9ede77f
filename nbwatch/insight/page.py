"""An assessment as one self-contained page, with no script and no request."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from string import Template

from nbwatch.insight import tables
from nbwatch.insight.assessment import Assessment
from nbwatch.insight.charts import coverage_chart, heat_map, reliability_chart, text

_MISFILED_SHOWN = 50


def render_page(assessment: Assessment, words: Mapping[str, Sequence[str]]) -> str:
    outcomes = assessment.outcomes
    cut = outcomes.cut(assessment.min_confidence)
    labels = tables.label_table(assessment)
    chips = [
        " ".join(f"<bdi class=word>{text(word)}</bdi>" for word in words.get(label, ()))
        for label in outcomes.labels
    ]
    return Template(files(__package__).joinpath("page.html").read_text("utf-8")).substitute(
        examples=f"{len(assessment.paths):,}",
        label_count=len(outcomes.labels),
        folds=len(assessment.folds),
        model=assessment.model,
        threshold=f"{assessment.min_confidence:g}",
        accuracy=tables.share(assessment.accuracy),
        sorted=tables.share(cut.sorted),
        right=tables.share(cut.right),
        heat_map=heat_map(outcomes),
        reliability=reliability_chart(outcomes),
        coverage=coverage_chart(outcomes, assessment.min_confidence),
        thresholds=_table(tables.threshold_table(assessment), "<>>><"),
        strays=tables.strays(assessment),
        labels=_table(labels, "<>>>", ["telling words", *chips]),
        advice=_advice(assessment),
        comparison=_comparison(assessment) if assessment.comparison else "",
    )


def _comparison(assessment: Assessment) -> str:
    table = _table(tables.comparison_table(assessment), "<>>")
    return f"<section><h2>Other models, on the same folds</h2>{table}</section>"


def _advice(assessment: Assessment) -> str:
    advice = ""
    if assessment.scattered:
        advice += f"<p>Folders that do not hold together: {text(', '.join(assessment.scattered))}. "
        advice += f"{tables.SCATTERED}</p>"
    if few := assessment.too_few():
        advice += f"<p>Fewer than {tables.ENOUGH_EXAMPLES} examples: {text(', '.join(few))}. "
        advice += f"{tables.SMALL_LABELS}</p>"
    if suspects := len(misfiled := tables.misfiled_table(assessment)) - 1:
        advice += f"<p>Examples that the others are sure belong elsewhere: {suspects}.</p>"
        advice += _table(misfiled[: _MISFILED_SHOWN + 1], "<<>")
    return advice or "<p>Every label has enough examples, and none looks misfiled.</p>"


def _table(table: tables.Table, align: str, last_column: Sequence[str] = ()) -> str:
    """`last_column` is HTML already."""
    rows = []
    for number, row in enumerate(table):
        tag = "td" if number else "th"
        cells = [
            f"<{tag}{' class=number' * (side == '>')}>{text(cell)}</{tag}>"
            for cell, side in zip(row, align, strict=True)
        ]
        if last_column:
            cells.append(f"<{tag}>{last_column[number]}</{tag}>")
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table class=list>{''.join(rows)}</table>"
