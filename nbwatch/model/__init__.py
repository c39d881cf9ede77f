"""Counts, scoring, calibration and evaluation. No I/O, clock or logger."""
