"""The rules that every change passes.

A rule is a function from a `Changeset` to findings. It compares two snapshots, so only what is new or worse
counts, and a messy store can still be repaired. `registry.py` lists every rule, with the *stages* at which it
applies: a job's plan, a capture, an agent's output, a sync, one commit, a range, the whole store.

A step that must break a rule, as `forget --protected` must, *waives* it for the entries that it names.

What a job commits, `check --range` passes. So a rule either refuses the job, or warns and leaves a `Memory-Waiver`
trailer. Of memgit's own commits only a capture can fail the check, since its edits had already happened.

A capture's `Memory-Violation` trailers keep its violations open until they are restored or accepted. A plain commit
has none, so `commands/check/wrecks.py` judges it once, and hands what it finds to the same `open_violations.py`.
"""
