"""What the basic commands do to keep the parts of a memory together.

Where a layout has `topics_are_memories`, a note's entries, its description and its line in the index are one memory.
`store/memories.py` says which belong together, and `text/revisions.py` when a change to one part certainly holds for
another. `undo/memories.py` and `sync/memories.py` do for those commands what this package does for the basic ones.

After every job and every merge, `gate/half_memories.py` names the parts that were left behind, so a new job need not.
"""
