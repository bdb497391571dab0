"""Merging two histories of a store by entry and by log section. Only the transaction publishes the result."""
