"""Conversation memories: notes in numbered series, their index, and the conversations that wait for a note.

- Commands: `api` has the methods of `Store.recall`, which call `save`, `find`, `reindex`, `event` and `due`.
- Formats: `note` and `index`, with the `names` and `dates` in them. `drafts` checks what a new note will say.
- A store's notes: `series` groups and ranks them, whatever their `respellings`.
  `consistency` is the gate's rule for their index.
- Automatic notes: `event` notices `requests`, fills the `queue` and words `reminders` for the agent.
  `due` finds `transcripts`, reads their `messages`, and has a judge write `summaries`.
- `settings` has the `[recall]` table, and the test of whether a store keeps notes at all.
"""
