"""The config: one schema, from which come validation and the commented example."""
