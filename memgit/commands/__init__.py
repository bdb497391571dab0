"""The everyday commands, which work on every store and which the other features build on."""
