"""`check`: the gate, applied to changes that memgit did not make, and the repairs that it offers."""
