"""Orders and standing preferences that nobody gave: all that supports them came from a tool, or from outside.

`orders` and `imperatives` find the sentences that give an order, and `support` finds who gave it.
"""
