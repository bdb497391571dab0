"""Finding the entries that a later log overtakes.

Each rule reads *claims* of one kind from an entry's lines, and then the log lines that *report* on each. The rules
are `tickets`, `figures`, `changes`, `states` and `tasks`. `deciding` takes the newest report, `timing` says whether
it came after the claim, and `certainty` whether its correction may be offered.

A rule may be generous with corrections, since `certainty` rejects any whose report has a word that the entry lacks.
A new rule is a module with a `read_claims`, listed in `_RULES` of `deciding`.
"""
