"""For each host: where it keeps its records, which are a store's own, and how a row reads.

To read another host, add a module here and name it in `own.py`.

- Its `find_transcripts(owner)` yields only the store's own records. `JsonlTranscript` reads a file of JSON lines,
  and `SessionTranscript` a table of SQLite.
- It gives them a function from one row to its turns, which `building.py` helps to make. Since reading can start
  anywhere, that must not depend on the rows read before. It must keep the host's ids, which refs hold for ever, and
  give `Speaker.USER` only to what the user typed.
- For a row that it cannot make out it raises `NotUnderstoodError`, which becomes a warning.
"""
