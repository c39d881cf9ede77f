"""What any long-running program needs from its host: logs, locks, workers, systemd."""
