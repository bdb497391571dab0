"""Several stores at once: those of a checkout, and all of Claude Code's, which can be listed and merged.

A command's own code works on one store. To read several, `nearby` finds them, `asking` puts the same question to
each, and `joining` makes one result of the answers. `cli/nearby.py` gives each store a session of its own, so the
code that prints sees one store at a time too. A session words every hint for where the user stands, so a job need
not add `-C`. A writer changes only the store that it opened, and `cli/elsewhere.py` points to the others.

`stores` and `stranded` find Claude Code's stores, and `listing` describes them. The rest is `projects merge`, which
starts in `command`.
"""
