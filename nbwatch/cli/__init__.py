"""Arguments and rendering: the only code that prints or exits.

Each command imports what it needs when it runs, which keeps `--help` and `status` quick.
"""
