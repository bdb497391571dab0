"""Orders and standing preferences that nobody gave: all that supports them came from a tool, or from outside."""
