"""`flush`: promoting what the logs taught, and keeping the main file an index."""
