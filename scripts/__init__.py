"""Programs for working on memgit. They are not installed."""
