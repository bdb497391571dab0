"""The one way that a store changes.

A *job* is a function that reads a snapshot of the store and adds steps to a `Plan`. `pipeline.run_job` runs every
job alike, so `--dry-run`, `--json`, `blame` and `undo` work for a new one without its knowing:

    lock -> snapshot -> plan -> gate -> transaction

1. Snapshot (`workspace.py`). The work tree is read lazily and once. A file parses into blocks that, laid end to
   end, are the file. An edit splices blocks, and is read back to check that no other entry changed.
2. Plan (`plan.py`). The job is given the date and outside facts, and writes nothing, so it can be run again. It
   asks for a role, never for a host's name. A job reads `ENTRY_ROLES`. A command that only reads takes
   `LISTED_ROLES`, which has the instruction files too.
3. Gate (`gating.py`). Rules compare the snapshots before and after. A job is refused if it breaks one, or if it
   writes an instruction file that is not in `plan.named`.
4. Transaction (`transaction/`). Outside edits become a `capture` commit (`capture.py`), and each step becomes a
   commit after it. They land together or not at all, also across a kill.

A job with questions goes through `judging.run_judged`. It is planned in dry runs, which take no lock, and the
judge answers until nothing new comes up or the rounds are used up. Then it runs once, with all the answers.

For a job that runs with `cites_caller`, `attribution.py` adds the calling conversation and its turns to the steps,
and keeps their excerpts once they have landed.
"""
