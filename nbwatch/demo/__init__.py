"""A sample household, and the real daemon at work on it."""
