"""Bytes to text, and text to term counts. This code runs in worker processes."""
