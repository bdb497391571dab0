"""The `broken` verdict: what an entry names, that its project once had and has lost."""
