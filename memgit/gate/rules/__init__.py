"""The rules themselves. Each is a function from a `Review` to findings, and `registry` says where it applies."""
