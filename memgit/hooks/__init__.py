"""Git hooks and the hooks of agent hosts: running them, and installing them.

`entry`, `triage`, `staged` and `events` run on every commit and tool call. They import nothing of the core, nor
`dataclasses` or `pathlib`, which together would double the time of a hook that has nothing to do.
"""
