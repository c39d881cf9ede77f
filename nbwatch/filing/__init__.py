"""Deciding where a document goes, and moving it there so that nothing is ever lost."""
