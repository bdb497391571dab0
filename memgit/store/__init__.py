"""A store as values: its layout, settings and snapshots, and what can be read from them."""
