"""Keeping a store in step with a git remote. `command` fetches and pushes, and `joining` makes the merge.

The merge is built aside, and only the transaction publishes it. So a kill leaves no rebase in progress,
and the user's work in other files stays as it is.
"""
