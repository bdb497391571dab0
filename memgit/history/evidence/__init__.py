"""The kinds of evidence that a ref can name: one module for each, and their table in `registry.py`."""
