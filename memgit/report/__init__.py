"""The page that `memgit report` writes, and the history that it shows."""
