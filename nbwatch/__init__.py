"""nbwatch learns from folders of examples and files new documents by itself."""

from importlib import import_module
from typing import TYPE_CHECKING

from nbwatch.errors import NbwatchError

if TYPE_CHECKING:
    from nbwatch.api import Model, Result, train

__version__ = "1.1.0"
__all__ = ["Model", "NbwatchError", "Result", "train"]


def __getattr__(name: str) -> object:
    """The API is loaded on first use: workers and quick commands do without it."""
    if name not in __all__:
        raise AttributeError(f"module 'nbwatch' has no attribute {name!r}")
    return getattr(import_module("nbwatch.api"), name)
