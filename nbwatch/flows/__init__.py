"""Arrivals, examples and corrections: each is one async function that names its stages in order.

The stages are tasks, joined by streams. They decide when; the packages below them do the work.
"""
