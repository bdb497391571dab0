"""Weighing entries against what the user has said in conversations.

`sentences` finds a turn's own statements of fact, and `replies` gives "no, it is 9443 now" its subject, so that both
read like lines of a log. `searching` finds those that have an entry's words, and `weighing` puts them to the rules of
`stale/`. The model's words are only ever context, and a tool's result is not read at all.
"""
