"""Seeing why: the words that decide, and how good the model is on its own tree."""
