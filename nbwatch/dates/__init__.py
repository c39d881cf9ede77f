"""Dates in texts, folders and names: reading them, choosing among them, and writing them alike."""
