"""All SQL. The model is a cache of the training tree; the ledger cannot be rebuilt."""
