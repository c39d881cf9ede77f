"""Deciding, journalling, moving and appending; corrections; undo."""
