"""What people do with filed documents, and what that teaches. Guesses teach nothing."""
