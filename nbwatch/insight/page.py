"""An assessment as one self-contained page, with no script and no request."""

from collections.abc import Mapping, Sequence

from nbwatch.insight.assessment import Assessment
from nbwatch.insight.templating import environment


def render_page(assessment: Assessment, words: Mapping[str, Sequence[str]]) -> str:
    cuts = [assessment.outcomes.cut(step / 100) for step in range(100)]
    return (
        environment(__package__)
        .get_template("report.html")
        .render(
            assessment=assessment,
            outcomes=assessment.outcomes,
            words=words,
            sorted_by_threshold=[(cut.threshold, cut.sorted) for cut in cuts],
            right_by_threshold=[
                (cut.threshold, cut.right) for cut in cuts if cut.right is not None
            ],
        )
    )
