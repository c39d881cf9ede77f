"""The daemon: its lock, its wiring, its task group and its signals."""
