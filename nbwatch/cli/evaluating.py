"""`evaluate`."""

from typing import TYPE_CHECKING

import click

from nbwatch.cli.options import Location, json_option, location_options
from nbwatch.cli.terminal import complain, counted, progress_bar, say, say_json, say_table
from nbwatch.insight import tables

if TYPE_CHECKING:
    from nbwatch.insight.assessment import Assessment

_WIDEST_MATRIX = 20
_SHOWN = 15


@click.command()
@location_options
@click.option("--html", type=click.Path(dir_okay=False), help="Also write a page with charts.")
@click.option("--compare", is_flag=True, help="Add scikit-learn's models, on the same folds.")
@json_option
def evaluate(location: Location, html: str | None, compare: bool, as_json: bool) -> None:
    """Cross-validate the model on your own training tree."""
    workspace = location.open()
    with progress_bar("Evaluating") as progress:
        assessment = workspace.evaluate(progress, compare=compare)
    if as_json:
        say_json(assessment.as_json())
    else:
        _say_assessment(assessment)
    if html:
        workspace.save(html, workspace.evaluation_page(assessment))
        complain(f"wrote {html}")


def _say_assessment(assessment: "Assessment") -> None:
    examples, folds = (
        counted(len(assessment.paths), "example"),
        counted(len(assessment.folds), "fold"),
    )
    accuracy = tables.share(assessment.accuracy)
    say(f"Accuracy {accuracy} on {examples} ({assessment.model} model, {folds})", bold=True)
    say()
    say_table(tables.label_table(assessment), "<>>>", indent=2)
    _say_confusion(assessment)
    _heading("Share sorted, and share of those right, by threshold")
    say_table(tables.threshold_table(assessment), "<>>>", indent=2)
    say(f"  {tables.strays(assessment)}")
    if assessment.scattered:
        _heading("Folders that do not hold together")
        say(f"  {', '.join(assessment.scattered)}")
        say(f"  {tables.SCATTERED}")
    if few := assessment.too_few():
        _heading(f"Labels with too few examples (under {tables.ENOUGH_EXAMPLES})")
        say(f"  {', '.join(few)}")
        say(f"  {tables.SMALL_LABELS}")
    if suspects := len(misfiled := tables.misfiled_table(assessment)) - 1:
        _heading("Examples that look misfiled")
        say_table(misfiled[: _SHOWN + 1], "<<>", indent=2)
        if suspects > _SHOWN:
            say(f"  and {suspects - _SHOWN:,} more; --json lists them all")
    if assessment.comparison:
        _heading("Other models, on the same terms and folds")
        say_table(tables.comparison_table(assessment), "<>>", indent=2)


def _say_confusion(assessment: "Assessment") -> None:
    labels, matrix = assessment.outcomes.labels, assessment.outcomes.confusion().tolist()
    if len(labels) <= _WIDEST_MATRIX:
        _heading("Confusion matrix: a row for each true label, a column for each guess")
        rows = [
            (n + 1, labels[n], *(count or "." for count in row)) for n, row in enumerate(matrix)
        ]
        say_table([("", "", *range(1, len(labels) + 1)), *rows], "><" + ">" * len(labels), 2)
        return
    _heading("Largest mistakes in the confusion matrix; --html and --json give all of it")
    mistakes = tables.mistakes(assessment)[:_SHOWN]
    say_table(((n, truth, "taken for", guess) for n, truth, guess in mistakes), ">", indent=2)


def _heading(title: str) -> None:
    say()
    say(title, bold=True)
