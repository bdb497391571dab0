"""Conversations as evidence: finding turns by their words, and the turn that an entry came from.

`workspace.turns(snapshot)` gives the `TurnLibrary`, which is the one way to search them. Many stores have no
conversations, so ask its `has()` before importing more.

`origins` takes an entry's `wordings`, with the turns that commits `recorded`, and `tracing` follows them back.
`searching` gathers a few turns, helped by the entry's `neighbours`. `deciding` is the one rule that chooses among
them, at the write and afterwards, from their `reports` and `speech`. `retold` looks for a page behind the model's
words. `quoting`, `showing` and `shares` give the parts of the chosen turns that are shown.
"""
