"""The one three-way merge of memory, which `sync`, the merge driver, `undo` and `check --restore` share.

`files` picks the merge for a file by its role. Entries go through four steps, each a module:

1. `lineage` reads each side's commits in turn, while `store.diff` pairs each commit's old and new entries.
   An entry so gets a *life*, whose links are known or guessed.
2. `matching` pairs the lives of the two sides, each pair with the last version that both had: the base's,
   or a later one that a squash copied.
3. `entries` merges each pair to its words and its file. `sync.corrections` then mends what no single pair
   shows, such as a retraction.
4. `documents` lays each file out around those entries: its headings, order and spacing.

An undo decides for itself which entries change, and `restoring` hands those to the last step.

Nothing here writes to the store or settles a conflict. The caller passes a `Decide` for that.
"""
