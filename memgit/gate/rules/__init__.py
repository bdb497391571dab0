"""The rules themselves. Each is a function from a `Changeset` to findings, and `registry` says where it applies."""
