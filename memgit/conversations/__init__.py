"""What the hosts record of their conversations. All of it is private, and only ever read.

    a host's record -> Transcript -> TurnLibrary (in history/turns/) -> origins, verdicts, search

- Reading: `own` lists a store's own transcripts, which `hosts/` finds. Each yields `Row`s of `Turn`s from any
  position. `echoes` joins a result to its call, and marks what only repeats memory.
- At a write: `callers` says which conversation writes, `named` finds its records, and `lead_up` reads their end.
- Keeping: `cutting` makes `excerpts` of the turns that entries came from, and `gaps` reads those in the place of
  what a host has deleted.
- Privacy: a turn's text that goes to a judge, a page or an annotation first passes `sharing.for_outlet`. `hiding`
  takes the credentials out of what is shown or kept.
"""
