"""The daemon: its signals, its locks, and the one `run` that lists its tasks."""
