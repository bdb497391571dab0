"""A module for each host: where it keeps its records, which are a store's own, and how a row reads."""
