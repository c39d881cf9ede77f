import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from nbwatch.model.batch import Batch
from nbwatch.model.cells import index
from nbwatch.model.counts import WEIGHT_UNIT, Counts, weigh
from nbwatch.model.document import Example, hash_term, pack
from tests.model.trees import read

TERMS = np.array(sorted(hash_term(str(number)) for number in range(12)), np.uint64)

documents = st.lists(st.sampled_from(TERMS.tolist()), min_size=1, max_size=20).map(pack)
examples = st.builds(Example, st.sampled_from("abcd"), documents, st.integers(1, 3))


def everything_in(counts):
    tables = counts.tables(TERMS, "weight", "count", "documents")
    totals = [counts.per_label(total) for total in ("examples", "occurrences", "weight")]
    return counts.labels, counts.vocabulary, [array.tolist() for array in tables + totals]


@settings(derandomize=True, deadline=None)
@given(st.lists(examples, min_size=1), st.lists(examples), st.data())
def test_any_history_of_edits_gives_the_counts_of_a_fresh_build(kept, passing, data):
    first = Counts().changed(passing)
    counts = Counts(index(first.overlay), first.totals, first.vocabulary)
    removals = [example._replace(copies=-example.copies) for example in passing]
    for edit in data.draw(st.permutations(kept + removals)):
        counts = counts.changed([edit])
    assert everything_in(counts) == everything_in(Counts().changed(kept))


def test_counts_are_those_of_the_text():
    counts = Counts().changed([Example("a", read("red red fox"), 2), Example("b", read("red"))])
    red = np.array([hash_term("red")], np.uint64)
    occurrences, holders = counts.tables(red, "count", "documents")
    assert (occurrences.tolist(), holders.tolist()) == ([[4, 1]], [[2, 1]])
    assert counts.per_label("occurrences").tolist() == [6, 1]
    assert counts.vocabulary == 2


def test_early_and_repeated_terms_weigh_more_in_a_vector_of_fixed_length():
    weights = weigh(Batch.of([read("red fox hen hen")]))
    red, fox, hen = weights
    assert hen > red > fox
    assert abs(np.linalg.norm(weights) - WEIGHT_UNIT) < 2
