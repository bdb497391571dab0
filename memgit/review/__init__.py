"""`review`: what changed since a person last looked, and what `verify` and `resolve` found.

It decides nothing itself. `marks.py` stores what was seen, `unseen.py` subtracts that from what `diff` finds,
`changes.py` adds each change's evidence and the command that takes it back, and `command.py` adds the findings.
"""
