"""Files that a remote holds under a ref of their own, fetched and pushed without a trace in this repository.

No local ref names them and their objects go to a scratch folder, so that no `git push --mirror` or `git clone` finds
them here. The commit has no parent, so what is taken out of a file does not stay in its history.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from memgit.git.objects import FILE_MODE, write_commit
from memgit.git.remotes import FETCH_OPTIONS, PUSH_OPTIONS
from memgit.git.repo import Repo, split_records


class SideRef:
    """`scratch` is an empty folder, which the caller removes. Each method may raise `GitError`."""

    def __init__(self, repo: Repo, remote: str, name: str, scratch: Path) -> None:
        # By its URL, a remote has no refspec that would make a local ref for objects that are about to go.
        self._fetch_url = repo.text("remote", "get-url", "--", remote)
        self._push_url = repo.text("remote", "get-url", "--push", "--", remote)
        self._repo = replace(repo, scratch_objects=scratch)
        self._name = name
        self._tip = ""
        self._blobs: dict[str, str] = {}

    def fetch(self, max_file_bytes: int) -> dict[str, bytes | None]:
        """Return the files at the top of the ref's commit. One that is too large is None."""
        self._tip = self._find_tip()
        self._blobs = {}
        if not self._tip:
            return {}
        self._repo.run("fetch", *FETCH_OPTIONS, "--no-write-commit-graph", "--", self._fetch_url, self._name)
        small = {}
        for record in split_records(self._repo.text("ls-tree", "-l", "-z", self._tip)):
            details, _, name = record.partition("\t")
            mode, _, object_id, size = details.split()
            if mode == FILE_MODE:
                self._blobs[name] = object_id
                if int(size) <= max_file_bytes:
                    small[name] = object_id
        return dict.fromkeys(self._blobs) | self._repo.read_blobs_at(small)

    def push(self, changed: Mapping[str, bytes], when: datetime) -> None:
        """Replace these of the fetched files. It fails if somebody else has pushed since the fetch."""
        blobs = dict(self._blobs)
        for name, data in changed.items():
            blobs[name] = self._repo.text("hash-object", "-w", "--stdin", stdin=data)
        listing = "".join(f"{FILE_MODE} blob {object_id}\t{name}\0" for name, object_id in blobs.items())
        tree = self._repo.text("mktree", "-z", stdin=os.fsencode(listing))
        commit = write_commit(self._repo, tree, [], f"{self._name}\n", when)
        lease = f"--force-with-lease={self._name}:{self._tip}"
        self._repo.run("push", *PUSH_OPTIONS, lease, "--", self._push_url, f"{commit}:{self._name}")

    def _find_tip(self) -> str:
        for line in self._repo.text("ls-remote", "--", self._fetch_url, self._name).split("\n"):
            commit, _, name = line.partition("\t")
            if name == self._name:
                return commit
        return ""
