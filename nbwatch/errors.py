"""Errors that end a command with one clear line instead of a traceback."""

import os


class NbwatchError(Exception):
    """The message says what failed, on which path, why, and what to do."""


class SettingsError(NbwatchError):
    """The arguments, the config or the folders they name cannot work."""


def describe(error: OSError) -> str:
    cause = error.strerror or str(error)
    named = isinstance(error.filename, str | bytes)
    return f"{os.fsdecode(error.filename)}: {cause}" if named else cause


def explain(error: Exception) -> str:
    return describe(error) if isinstance(error, OSError) else str(error)
