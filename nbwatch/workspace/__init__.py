"""What a person can ask of a workspace or do to it, with no user interface in it."""
