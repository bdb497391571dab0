"""The life of a skill: active, stale, archived and back, and the claims in it that may have expired.

- Commands: `api` has the methods of `Store.skills`. They call `states` (record, pin and unpin), `moves` (archive
  and restore), `sweep`, `catalog` and `claims`. `links` warns of the pointers that a move breaks.
- Claims: `wording` and `symptoms` tell a claim from other sentences, `cutting` takes one out, and `expiries` counts
  them for `status`.
- A store's skills: `library` describes them, from the `facts` that the disk and git's `history` give.
- Formats: `usage` is the sidecar of counts and states, `host_files` are the host's lists of skills, and
  `settings` come from memgit's file or the host's.
"""
