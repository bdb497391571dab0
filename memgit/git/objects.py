"""Building blobs, trees and commits aside, without touching the index or any ref."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memgit.errors import RefusedError
from memgit.git.repo import Repo

FILE_MODE = "100644"
EXECUTABLE_MODE = "100755"
_TREE_MODE = "040000"
_BULK_FILES = 8
_BULK_FOLDERS = 200


class Leaf(NamedTuple):
    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode in (FILE_MODE, EXECUTABLE_MODE)


def write_blobs(repo: Repo, files: Mapping[str, bytes]) -> dict[str, str]:
    """Store each content as git would for its path, filters and autocrlf included."""
    ids = _write_unfiltered(repo, files) if len(files) > _BULK_FILES else {}
    for path, data in files.items():
        if path not in ids:
            ids[path] = repo.text("hash-object", "-w", "--stdin", f"--path={repo.prefix}{path}", stdin=data)
    return ids


def _write_unfiltered(repo: Repo, files: Mapping[str, bytes]) -> dict[str, str]:
    """Store in one process the contents that are on disk and that no filter changes.

    Git reads copies, not the live files, so it stores only the bytes that passed the gate.
    """
    import tempfile

    paths = [path for path in files if path.isprintable() and path[0] != '"' and (repo.root / path).is_file()]
    listing = os.fsencode("".join(f"{repo.prefix}{path}\n" for path in paths))
    filtered = repo.text("hash-object", "--stdin-paths", stdin=listing, ok=(0, 128)).split()
    ids = {p: oid for p, oid in zip(paths, filtered, strict=False) if oid == _blob_id(repo, files[p])}
    with tempfile.TemporaryDirectory(prefix="memgit-") as folder:
        for path, object_id in ids.items():
            Path(folder, object_id).write_bytes(files[path])
        copies = os.fsencode("".join(f"{folder}/{object_id}\n" for object_id in ids.values()))
        repo.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=copies)
    return ids


def _blob_id(repo: Repo, data: bytes) -> str:
    return hashlib.new(repo.object_format, b"blob %d\0%s" % (len(data), data)).hexdigest()


class TreeBuilder:
    """Edits a commit's tree, reading and rewriting only the folders along the changed paths."""

    def __init__(self, repo: Repo, commit: str | None) -> None:
        self._repo = repo
        self._commit = commit
        self._folders = {"": self._list(commit)}

    def get(self, path: str) -> Leaf | None:
        folder, _, name = (self._repo.prefix + path).rpartition("/")
        return self._folder(folder).get(name)

    def write(self, leaves: Mapping[str, Leaf | None]) -> str:
        """Set or remove paths, and return the id of the resulting tree."""
        stale = {""}
        for path, leaf in leaves.items():
            folder, _, name = (self._repo.prefix + path).rpartition("/")
            self._set(folder, name, leaf)
            while folder:
                stale.add(folder)
                folder = folder.rpartition("/")[0]
        for depth in sorted({folder.count("/") for folder in stale}, reverse=True):
            level = [folder for folder in stale if folder and folder.count("/") == depth]
            filled = [folder for folder in level if self._folder(folder)]
            ids = dict(zip(filled, self._make(filled), strict=True))
            for folder in level:
                parent, _, name = folder.rpartition("/")
                self._set(parent, name, Leaf(_TREE_MODE, ids[folder]) if folder in ids else None)
        return self._make([""])[0] if self._folders[""] else self._repo.text("mktree")

    def _set(self, folder: str, name: str, leaf: Leaf | None) -> None:
        if leaf:
            self._folder(folder)[name] = leaf
        else:
            self._folder(folder).pop(name, None)

    def _folder(self, path: str) -> dict[str, Leaf]:
        if path not in self._folders:
            parent, _, name = path.rpartition("/")
            leaf = self._folder(parent).get(name)
            if leaf and leaf.mode != _TREE_MODE and not leaf.is_file:
                message = f"{path} is a symlink or submodule in this repository; nothing changed"
                raise RefusedError("not-a-folder", message, "run memgit with --root at the folder it leads to")
            tree = leaf.id if leaf and not leaf.is_file else None
            known = self._listings.get(tree) if tree and len(self._folders) > _BULK_FOLDERS else None
            self._folders[path] = dict(known) if known else self._list(tree)
        return self._folders[path]

    @cached_property
    def _listings(self) -> Mapping[str, Mapping[str, Leaf]]:
        """Every folder of the commit by its tree's id. For a large change, that beats a process for each."""
        rows = _read_listing(self._repo.text("ls-tree", "-r", "-t", "-z", self._commit)) if self._commit else []
        folders: dict[str, dict[str, Leaf]] = {}
        for path, leaf in rows:
            folder, _, name = path.rpartition("/")
            folders.setdefault(folder, {})[name] = leaf
        return {leaf.id: folders[path] for path, leaf in rows if path in folders}

    def _list(self, tree: str | None) -> dict[str, Leaf]:
        return dict(_read_listing(self._repo.text("ls-tree", "-z", tree))) if tree else {}

    def _make(self, folders: Sequence[str]) -> list[str]:
        kinds = {_TREE_MODE: "tree", "160000": "commit"}
        listings = (
            "".join(f"{m} {kinds.get(m, 'blob')} {oid}\t{name}\0" for name, (m, oid) in self._folders[f].items())
            for f in folders
        )
        # --missing spares a partial clone from fetching blobs just to list them.
        batch = os.fsencode("\0".join(listings))
        return self._repo.text("mktree", "-z", "--missing", "--batch", stdin=batch).split() if folders else []


def list_tree(repo: Repo, commit: str) -> dict[str, Leaf]:
    """Return every file of the store in a commit."""
    listing = repo.text("ls-tree", "-r", "-z", commit, "--", *filter(None, [repo.prefix and f"./{repo.prefix}"]))
    return {path: leaf for name, leaf in _read_listing(listing) if (path := repo.in_store(name))}


def _read_listing(listing: str) -> list[tuple[str, Leaf]]:
    rows = (record.partition("\t") for record in listing.split("\0") if record)
    return [(name, Leaf(info[:6], info.rpartition(" ")[2])) for info, _, name in rows]


def write_commit(repo: Repo, tree: str, parents: Sequence[str], message: str, when: datetime) -> str:
    """Write a commit, signed if the user signs theirs, and as memgit if git knows no identity."""
    extra = {}
    for role in ("author", "committer"):
        extra[f"GIT_{role.upper()}_DATE"] = when.isoformat(timespec="seconds")
        for key, fallback in (("name", "memgit"), ("email", repo.env.get("EMAIL") or "memgit@localhost")):
            if not (repo.config.get(f"{role}.{key}") or repo.config.get(f"user.{key}")):
                extra[f"GIT_{role.upper()}_{key.upper()}"] = fallback
    extra = {key: value for key, value in extra.items() if not repo.env.get(key)}
    # commit-tree ignores commit.gpgsign.
    options = ["-S"] if repo.is_enabled("commit.gpgsign") else []
    options += [part for parent in parents for part in ("-p", parent)]
    data = message.encode("utf-8", "replace")
    return repo.run("commit-tree", *options, tree, stdin=data, extra_env=extra).decode().strip()
