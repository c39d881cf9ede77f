"""Kill nbwatch again and again, while files arrive, people correct it and the tree churns."""
