"""`resolve`: finding contradictions, and settling them by their evidence."""
