"""The Python API: train on a tree, then classify text or files."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Literal

from nbwatch.workspace.model import Model, Path, Result
from nbwatch.workspace.workspace import Workspace

__all__ = ["Model", "Result", "train"]


def train(
    folder: Path,
    *,
    model: Literal["calibrated", "classic"] = "calibrated",
    language: str | Sequence[str] = (),
    min_confidence: float = 0.9,
    label_depth: int | Literal["auto"] = 1,
    low_memory: bool = False,
) -> Model:
    """Learn from `folder`, which holds a folder of examples for each label. Leaves no state."""
    options = {
        "model": model,
        "language": language,
        "min_confidence": min_confidence,
        "label_depth": label_depth,
        "low_memory": low_memory,
    }
    with ExitStack() as resources:
        trained = resources.enter_context(Workspace.around(os.fspath(folder), options)).model()
        trained.resources = resources.pop_all()
    return trained
