"""nbwatch learns from folders of examples and files new documents by itself."""
