import json
import random
from html.parser import HTMLParser

import pytest

from tests.support import letter, put


def evaluate(space, *options):
    return json.loads(space.run("evaluate", "--json", *options).stdout)


def test_it_scores_each_label_and_names_what_needs_attention(empty_space):
    space = empty_space
    space.teach("bills", "medical", count=20)
    space.teach("garden", count=3)
    put(space.train / "bills/oops.txt", letter("medical"))
    result = evaluate(space)
    assert result["confusion"]["matrix"] == [[20, 0, 1], [0, 3, 0], [0, 0, 20]]
    assert result["accuracy"] == pytest.approx(43 / 44)
    assert result["labels"]["bills"] == {"examples": 21, "precision": 1, "recall": 20 / 21}
    assert result["labels"]["medical"]["precision"] == 20 / 21
    assert result["too_few_examples"] == ["garden"]
    assert [(m["file"], m["looks_like"]) for m in result["misfiled"]] == [
        ("bills/oops.txt", "medical")
    ]
    shares = [cut["sorted"] for cut in result["thresholds"]]
    assert shares == sorted(shares, reverse=True)
    assert "bills/oops.txt" in space.run("evaluate").stdout


def test_duplicates_do_not_help(empty_space):
    chance = random.Random(0)
    for number in range(60):
        words = [f"w{chance.randrange(10**6)}" for _ in range(30)]
        for copy in range(3):
            chance.shuffle(words)
            put(empty_space.train / "ab"[number % 2] / f"{number}-{copy}", " ".join(words))
    assert evaluate(empty_space)["accuracy"] < 0.7


def test_the_smallest_tree_can_be_evaluated_and_compared(empty_space):
    pytest.importorskip("sklearn", reason="needs the compare extra")
    for count, accuracy in ((1, 0), (2, 1)):
        empty_space.teach("bills", "medical", count=count)
        result = evaluate(empty_space, "--compare")
        assert result["accuracy"] == accuracy
        assert len(result["comparison"]) == 12


def test_compare_uses_the_same_folds(empty_space):
    pytest.importorskip("sklearn", reason="needs the compare extra")
    empty_space.teach("bills", "medical", count=12)
    put(empty_space.train / "bills/oops.txt", letter("medical"))
    result = evaluate(empty_space, "--compare")
    accuracies = {row["name"]: row["accuracy"] for row in result["comparison"]}
    assert (
        accuracies["nbwatch calibrated"] == accuracies["LinearSVC"] == result["accuracy"] == 24 / 25
    )


def test_the_page_is_self_contained_and_names_stay_text(space):
    label = '<img src=x onerror="alert(1)">$words'
    for number in range(3):
        put(space.train / label / f"<script>{number}", letter("garden").title())
    space.run("evaluate", "--html", space.root / "page.html")
    tags, attributes, texts = set(), set(), []

    class Page(HTMLParser):
        def handle_starttag(self, tag, pairs):
            tags.add(tag)
            attributes.update(name for name, _ in pairs)

        def handle_data(self, data):
            texts.append(data)

    Page().feed((space.root / "page.html").read_text())
    assert "svg" in tags
    assert not tags & {"script", "img", "link"}
    assert not attributes & {"src", "href", "onerror"}
    assert label in texts
    assert {"Tulip", "Compost", "Hedge", "Mulch", "Orchard"} & set(texts)
