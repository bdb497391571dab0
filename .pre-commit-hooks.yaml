# They always run, because pre-commit leaves deleted files out of its list, and a deleted log matters most.
- id: memgit-check
  name: memgit check
  description: Refuse a commit that loses memory, holds a secret or cites evidence that does not exist.
  entry: memgit hook run pre-commit
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0

- id: memgit-trailers
  name: memgit trailers
  description: Name the changed entries and their sources in the commit message.
  entry: memgit hook run commit-msg
  language: python
  stages: [commit-msg]
  always_run: true
  minimum_pre_commit_version: 3.2.0

- id: memgit-verify
  name: memgit verify
  description: Refuse a commit while an entry is broken, unsupported or certainly stale.
  entry: memgit verify --strict --judge rules
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0
