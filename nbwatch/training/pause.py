"""Whether arrivals must wait for the model. A pure state machine: the time is passed in.

Nothing is filed against half a tree. A single edit pauses nothing, but a bulk change does, until it
has been read, has been quiet for a moment, and has been calibrated.
"""

from enum import Enum, auto
from typing import NamedTuple, Self


class Phase(Enum):
    READING = auto()
    FITTING = auto()
    FILING = auto()
    NO_EXAMPLES = auto()
    TOO_FEW_LABELS = auto()


_REASONS = {
    Phase.READING: "learning the training tree",
    Phase.FITTING: "learning the training tree",
    Phase.FILING: "",
    Phase.NO_EXAMPLES: "the training tree is missing or has no examples",
    Phase.TOO_FEW_LABELS: "fewer than two labels have examples",
}


class ModelState(NamedTuple):
    """How the training tree and the stored model stand."""

    has_no_examples: bool = False
    unread: int = 0
    has_two_labels: bool = False
    revision: int = 0  # of the counts
    fitted: int = -1  # the revision that the calibration is of
    lacks_ocr: bool = False  # for some examples


class Pause(NamedTuple):
    phase: Phase = Phase.READING
    calm_at: float = 0  # the end of the quiet that a bulk change must be followed by
    revision: int = 0  # that must be calibrated. Later single edits do not put that off.
    lacked_labels: bool = False  # since it last let arrivals through

    @property
    def reason(self) -> str:
        """Empty if arrivals need not wait."""
        return _REASONS[self.phase]

    @property
    def is_learning(self) -> bool:
        return self.phase in (Phase.READING, Phase.FITTING)

    def after_change(self, *, is_bulk: bool, adds_examples: bool, calm_at: float) -> Self:
        """Examples that end a lack of labels may be the first of many, so they count as bulk."""
        if is_bulk or (adds_examples and self.lacked_labels):
            return self._replace(phase=Phase.READING, calm_at=max(calm_at, self.calm_at))
        return self

    def advance(self, state: ModelState, now: float) -> Self:
        if state.has_no_examples:
            return self._replace(phase=Phase.NO_EXAMPLES, lacked_labels=True)
        has_read = self.phase in (Phase.FITTING, Phase.FILING)
        if state.unread and not has_read:
            return self._replace(phase=Phase.READING)
        if not state.has_two_labels:
            return self._replace(phase=Phase.TOO_FEW_LABELS, lacked_labels=True)
        if not has_read and now < self.calm_at:
            return self._replace(phase=Phase.READING)
        revision = self.revision if has_read else state.revision
        if self.phase is Phase.FILING or state.fitted >= revision:
            return self._replace(phase=Phase.FILING, lacked_labels=False)
        return self._replace(phase=Phase.FITTING, revision=revision)
