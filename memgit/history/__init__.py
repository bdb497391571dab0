"""Reading the past: what became of an entry, and where its evidence is.

Whatever looks back asks a `Timeline`, for commits and entries, or a `Library`, for the passages that have some words.
A `Workspace` hands out both, and `index/` spares them reading anything twice.

- An entry's past: `lineage` follows it back through its `predecessors`, less what was `undone`. `successors` follows
  it forward through `exact_changes`, and `removals` finds one that is gone.
- What commits did: `changes` to entries, `field_changes` to front matter, `net_changes` over many commits, and
  `deletions` of any file. `revisions` describes a commit.
- Recorded evidence: `sources` looks a ref up, by its kind in `evidence/`, in the store and its `past_files`.
  `cited_sections` does so for a host's own citations. `backing` checks the words, and `provenance` makes an origin.
- Inferred evidence: `origins` picks the change to ask about and its `past_evidence`, and `inference` the passage.
  `turns/` does the same in conversations.
- Contradictions: `weighing` decides by the evidence of each side, and by what the logs said `later`.
"""
