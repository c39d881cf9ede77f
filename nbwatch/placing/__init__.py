"""Where a document belongs: from a path to its label, and from a label and a date to a path."""
