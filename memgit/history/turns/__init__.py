"""Conversations as evidence: finding turns by their words, and the turn that an entry came from."""
