"""The `broken` verdict: what an entry names, that its project once had and has lost.

`finding` chooses the project, and `reading` picks the names out of an entry. `paths`, `symbols` and `scripts` look
each up in the work tree, and then in its history: a name that the project never had may be another's, and breaks
nothing. `wording` drops those that the entry does not claim to be there now, and `losses` draws the conclusion.
"""
