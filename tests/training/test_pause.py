"""When arrivals wait for the model, as a table."""

import pytest

from nbwatch.training.pause import ModelState, Pause, Phase

READING, FITTING, FILING = Phase.READING, Phase.FITTING, Phase.FILING
READY = ModelState(has_two_labels=True, revision=5, fitted=5)
NOW = 100


@pytest.mark.parametrize(
    ("pause", "state", "phase"),
    [
        (Pause(), READY, FILING),
        (Pause(), READY._replace(unread=3), READING),
        (Pause(), READY._replace(fitted=4), FITTING),
        (Pause(calm_at=NOW + 1), READY, READING),
        (Pause(calm_at=NOW), READY, FILING),
        (Pause(), ModelState(), Phase.TOO_FEW_LABELS),
        (Pause(), ModelState(unread=3), READING),
        (Pause(FILING), READY._replace(has_no_examples=True), Phase.NO_EXAMPLES),
        (Pause(FILING), READY._replace(has_two_labels=False), Phase.TOO_FEW_LABELS),
        (Pause(FILING), READY._replace(unread=1, fitted=4), FILING),
        (Pause(FITTING, revision=5), READY._replace(revision=9, unread=1), FILING),
        (Pause(FITTING, revision=5), READY._replace(fitted=4), FITTING),
        (Pause(Phase.NO_EXAMPLES), READY._replace(unread=1), READING),
    ],
)
def test_advancing(pause, state, phase):
    after = pause.advance(state, NOW)
    assert (after.phase, bool(after.reason)) == (phase, phase is not FILING)


@pytest.mark.parametrize(
    ("lacked_labels", "is_bulk", "adds_examples", "pauses"),
    [
        (False, False, True, False),
        (False, True, False, True),
        (True, False, True, True),
        (True, False, False, False),
    ],
)
def test_which_changes_pause(lacked_labels, is_bulk, adds_examples, pauses):
    before = Pause(FILING, lacked_labels=lacked_labels)
    after = before.after_change(is_bulk=is_bulk, adds_examples=adds_examples, calm_at=NOW + 1)
    assert bool(after.advance(READY, NOW).reason) == pauses
    assert not after.advance(READY, NOW + 1).reason
