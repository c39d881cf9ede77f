"""Noticing files. Events are hints; a scan is the truth."""
