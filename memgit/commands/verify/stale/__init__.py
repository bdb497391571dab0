"""Finding the entries that a later log overtakes.

Each rule reads *claims* of one kind from an entry's lines, and then the log lines that *report* on each. The rules
are `tickets`, `figures`, `changes`, `states` and `tasks`, and `deciding` lets the newest report decide.
"""
