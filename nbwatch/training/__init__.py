"""Keeping the model equal to the training tree."""
