"""Whether a document resembles a label's examples as much as those resemble each other.

Resemblance is the similarity of the second closest example, since the closest may be misfiled.
"""

from collections.abc import Sequence

import numpy as np

from nbwatch.model.batch import Floats, Integers
from nbwatch.model.document import Document
from nbwatch.model.examples import Examples
from nbwatch.model.neighbours import Neighbour, Neighbours

_SAMPLE = 40
_LOCAL_SHARE = 2 / 3
# The lower quartile of resemblance among free texts on one subject, and among filled-in forms.
_FREE_TEXTS, _FORMS = 0.3, 0.45
_FORMS_AMONG_FREE_TEXTS = 0.4  # below this, it may be no more than replies that quote each other


def quartiles(neighbours: Neighbours, examples: Examples, label: str) -> Floats:
    """Returns the lower quartile and the median among a label's examples; NaN if it has one."""
    if len(digests := examples.digests(label, _SAMPLE)) < 2:
        return np.full(2, np.nan)
    own = [_resemblance(found) for found in neighbours.of_examples(digests, label)]
    return np.quantile(own, [0.25, 0.5])


def recurrence(lower_quartiles: Floats) -> Floats:
    """From 0 to 1 for each label: how far its documents, or most of the tree's, recur.

    Where nearly every example has close kin, an arrival with none is of another kind.
    """
    own = np.where(lower_quartiles >= _FORMS_AMONG_FREE_TEXTS, lower_quartiles, 0)
    quartile = np.maximum(own, np.median(lower_quartiles))
    return np.clip((quartile - _FREE_TEXTS) / (_FORMS - _FREE_TEXTS), 0, 1)


def measure(
    neighbours: Neighbours, documents: Sequence[Document], columns: Integers, usual: Floats
) -> tuple[Floats, Floats]:
    """Returns each document's resemblance to its label in `columns`, and what is expected there.

    A label may hold both forms and letters. So the closest examples' own resemblance counts for
    more than the label's `usual` one.
    """
    actual, local = np.empty((2, len(documents)))
    for column in np.unique(columns).tolist():
        label, rows = neighbours.labels[column], np.flatnonzero(columns == column)
        found = neighbours.of([documents[row] for row in rows.tolist()], label)
        closest = list({neighbour.digest for each in found for neighbour in each[:2]})
        own = {
            digest: _resemblance(others) if others else usual[column]
            for digest, others in zip(closest, neighbours.of_examples(closest, label), strict=True)
        }
        actual[rows] = [_resemblance(each) for each in found]
        local[rows] = [(own[each[0].digest] + own[each[:2][-1].digest]) / 2 for each in found]
    return actual, local**_LOCAL_SHARE * usual[columns] ** (1 - _LOCAL_SHARE)


def _resemblance(found: Sequence[Neighbour]) -> float:
    return found[:2][-1].similarity
