"""The only code that changes a store. A run lands whole or not at all, also across a kill.

Start with `publish.py`, which gives the order of the steps and the reason for it.
"""
