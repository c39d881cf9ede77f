"""The work of reviewing, with no UI: what waits for a person, what to suggest, and the answers."""
