"""Reading the past: where evidence is, and what became of an entry."""
