"""Building blobs, trees and commits aside, without touching the index or any ref."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memgit.errors import RefusedError
from memgit.git.repo import Repo, folders_above, split_records

FILE_MODE = "100644"
EXECUTABLE_MODE = "100755"
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
_TREE_MODE = "040000"
_OBJECT_TYPES = {_TREE_MODE: "tree", SUBMODULE_MODE: "commit"}

# Past these counts, handling them all at once beats a git process for each.
_BULK_FILES = 8
_BULK_FOLDERS = 200


class Leaf(NamedTuple):
    """What a tree or the index holds under one name: a file, a symlink, a submodule or a folder."""

    mode: str
    id: str

    @property
    def is_link(self) -> bool:
        return self.mode == LINK_MODE

    @property
    def is_file(self) -> bool:
        return self.mode in (FILE_MODE, EXECUTABLE_MODE)


def read_leaf(mode: str, object_id: str) -> Leaf | None:
    """Return None for a mode of zeros, which is how git prints a path that is absent."""
    return Leaf(mode, object_id) if int(mode) else None


def write_blobs(repo: Repo, files: Mapping[str, bytes]) -> dict[str, str]:
    """Store each content as git would for its path, filters and autocrlf included. Return the ids by path."""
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

    ids = _find_unfiltered(repo, files)
    with tempfile.TemporaryDirectory(prefix="memgit-") as folder:
        for path, object_id in ids.items():
            Path(folder, object_id).write_bytes(files[path])
        copies = "".join(f"{folder}/{object_id}\n" for object_id in ids.values())
        repo.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=os.fsencode(copies))
    return ids


def _find_unfiltered(repo: Repo, files: Mapping[str, bytes]) -> dict[str, str]:
    """Return the id of each content that is just what git would make of the file on disk."""
    # --stdin-paths takes one path on each line, and unquotes one that begins with a quote.
    plain_paths = [path for path in files if path.isprintable() and not path.startswith('"')]
    paths = [path for path in plain_paths if (repo.root / path).is_file()]
    listing = "".join(f"{repo.prefix}{path}\n" for path in paths)
    ids_on_disk = repo.text("hash-object", "--stdin-paths", stdin=os.fsencode(listing), ok=(0, 128)).split()
    unfiltered = {}
    # Git stops at a file that it cannot read, so there may be fewer ids than paths.
    for path, object_id in zip(paths, ids_on_disk, strict=False):
        if object_id == hash_blob(repo.object_format, files[path]):
            unfiltered[path] = object_id
    return unfiltered


def read_checked_out(repo: Repo, path: str, leaf: Leaf) -> bytes:
    """Return a blob as git would write it to the work tree, filters and autocrlf included. `path` is from the top."""
    return repo.run("cat-file", "--filters", f"--path={path}", leaf.id)


def with_stored_line_endings(repo: Repo, path: str, data: bytes, committed: bytes | None) -> bytes:
    """Return a work-tree file with LF for CRLF, if git would store it so. `committed` is its last version."""
    # Under autocrlf, git leaves alone a file that was committed with CRLF.
    if b"\r\n" not in data or b"\r\n" in (committed or b""):
        return data
    converted = data.replace(b"\r\n", b"\n")
    stored_id = repo.text("hash-object", "--stdin", f"--path={repo.prefix}{path}", stdin=data)
    return converted if stored_id == hash_blob(repo.object_format, converted) else data


def hash_blob(object_format: str, data: bytes) -> str:
    return hashlib.new(object_format, b"blob %d\0%s" % (len(data), data)).hexdigest()


class TreeBuilder:
    """Edits a commit's tree, reading and rewriting only the folders along the changed paths.

    Callers give paths in the store. Inside, folders go by their path from the top, which is itself "".
    The folders along the `expected` paths are read in one process, and any other in one of its own when it is needed.
    """

    def __init__(self, repo: Repo, commit: str | None, expected: Iterable[str] = ()) -> None:
        self._repo = repo
        self._commit = commit
        self._folders = self._list_along(commit, expected) if commit else {"": {}}

    def get(self, path: str) -> Leaf | None:
        folder, _, name = (self._repo.prefix + path).rpartition("/")
        return self._folder(folder).get(name)

    def find_links(self, folder: str) -> list[str]:
        """Return the symlinks anywhere below a folder."""
        links = []
        for name, leaf in self._folder(self._repo.prefix + folder).items():
            if leaf.is_link:
                links.append(f"{folder}/{name}")
            elif leaf.mode == _TREE_MODE:
                links += self.find_links(f"{folder}/{name}")
        return links

    def write(self, leaves: Mapping[str, Leaf | None]) -> str:
        """Set or remove paths, and return the id of the resulting tree. Later calls build on it."""
        changed_folders: set[str] = set()
        for path, leaf in leaves.items():
            self._set(self._repo.prefix + path, leaf)
            changed_folders.update(folders_above(self._repo.prefix + path))
        # A tree holds the ids of the trees in it, so the deepest are written first.
        depths = {folder.count("/") for folder in changed_folders}
        for depth in sorted(depths, reverse=True):
            self._rewrite([folder for folder in changed_folders if folder.count("/") == depth])
        if not self._folders[""]:
            return self._repo.text("mktree")
        return self._make_trees([""])[""]

    def _rewrite(self, folders: Sequence[str]) -> None:
        """Give each folder's parent its new id. A folder that has become empty goes."""
        ids = self._make_trees([folder for folder in folders if self._folder(folder)])
        for folder in folders:
            self._set(folder, Leaf(_TREE_MODE, ids[folder]) if folder in ids else None)

    def _set(self, path: str, leaf: Leaf | None) -> None:
        folder, _, name = path.rpartition("/")
        if leaf:
            self._folder(folder)[name] = leaf
        else:
            self._folder(folder).pop(name, None)

    def _folder(self, path: str) -> dict[str, Leaf]:
        if path not in self._folders:
            self._folders[path] = self._read_folder(path)
        return self._folders[path]

    def _read_folder(self, path: str) -> dict[str, Leaf]:
        parent, _, name = path.rpartition("/")
        leaf = self._folder(parent).get(name)
        if leaf is None or leaf.is_file:
            return {}
        if leaf.mode != _TREE_MODE:
            message = f"{path} is a symlink or submodule in this repository; nothing changed"
            raise RefusedError("not-a-folder", message, "run memgit with --root at the folder it leads to")
        if len(self._folders) > _BULK_FOLDERS and leaf.id in self._all_trees:
            return dict(self._all_trees[leaf.id])
        return self._list(leaf.id)

    @cached_property
    def _all_trees(self) -> Mapping[str, Mapping[str, Leaf]]:
        """Every folder of the commit by its tree's id. For a large change, that beats a process for each."""
        if self._commit is None:
            return {}
        leaves = _read_listing(self._repo.text("ls-tree", "-r", "-t", "-z", self._commit))
        folders = _by_folder(leaves)
        return {leaf.id: folders[path] for path, leaf in leaves.items() if path in folders}

    def _list_along(self, commit: str, paths: Iterable[str]) -> dict[str, dict[str, Leaf]]:
        """Return the top, and the folders above `paths` that the commit has."""
        wanted: set[str] = set()
        for path in paths:
            wanted.update(folders_above(self._repo.prefix + path))
        if not wanted or len(wanted) > _BULK_FOLDERS:
            return {"": self._list(commit)}
        # Git lists the whole of a folder that ends in a slash, and with -t also the folders that it goes into.
        # The "./" keeps it from reading a name that begins with a colon as pathspec magic.
        pathspecs = ["./", *(f"./{folder}/" for folder in sorted(wanted))]
        return _by_folder(_read_listing(self._repo.text("ls-tree", "-t", "-z", commit, "--", *pathspecs)))

    def _list(self, tree: str) -> dict[str, Leaf]:
        return _read_listing(self._repo.text("ls-tree", "-z", tree))

    def _make_trees(self, folders: Sequence[str]) -> dict[str, str]:
        """Write each folder as a tree, all in one process, and return their ids by folder."""
        if not folders:
            return {}
        batch = "\0".join(_format_listing(self._folders[folder]) for folder in folders)
        # --missing spares a partial clone from fetching blobs just to list them.
        ids = self._repo.text("mktree", "-z", "--missing", "--batch", stdin=os.fsencode(batch)).split()
        return dict(zip(folders, ids, strict=True))


def list_tree(repo: Repo, commit: str) -> dict[str, Leaf]:
    """Return every file of the store in a commit."""
    folders = [f"./{repo.prefix}"] if repo.prefix else []
    listing = repo.text("ls-tree", "-r", "-z", commit, "--", *folders)
    files = {}
    for name, leaf in _read_listing(listing).items():
        if path := repo.in_store(name):
            files[path] = leaf
    return files


def _read_listing(listing: str) -> dict[str, Leaf]:
    """Read the records of `ls-tree -z`, as in `100644 blob ID<tab>NAME`."""
    leaves = {}
    for record in split_records(listing):
        details, _, name = record.partition("\t")
        mode, _, object_id = details.split(" ")
        leaves[name] = Leaf(mode, object_id)
    return leaves


def _by_folder(leaves: Mapping[str, Leaf]) -> dict[str, dict[str, Leaf]]:
    folders: dict[str, dict[str, Leaf]] = {"": {}}
    for path, leaf in leaves.items():
        folder, _, name = path.rpartition("/")
        folders.setdefault(folder, {})[name] = leaf
    return folders


def _format_listing(leaves: Mapping[str, Leaf]) -> str:
    records = []
    for name, leaf in leaves.items():
        object_type = _OBJECT_TYPES.get(leaf.mode, "blob")
        records.append(f"{leaf.mode} {object_type} {leaf.id}\t{name}\0")
    return "".join(records)


def write_commit(repo: Repo, tree: str, parents: Sequence[str], message: str, when: datetime) -> str:
    """Write a commit, signed if the user signs theirs, and as memgit if git knows no identity."""
    # commit-tree ignores commit.gpgsign.
    options = ["-S"] if repo.is_enabled("commit.gpgsign") else []
    for parent in parents:
        options += ["-p", parent]
    data = message.encode("utf-8", "replace")
    output = repo.run("commit-tree", *options, tree, stdin=data, extra_env=_missing_identity(repo, when))
    return output.decode().strip()


def _missing_identity(repo: Repo, when: datetime) -> dict[str, str]:
    """Return git's variables for the dates, names and addresses that neither its config nor the environment gives."""
    fallbacks = {"name": "memgit", "email": repo.env.get("EMAIL") or "memgit@localhost"}
    variables = {}
    for role in ("author", "committer"):
        variables[f"GIT_{role.upper()}_DATE"] = when.isoformat(timespec="seconds")
        for key, fallback in fallbacks.items():
            is_configured = repo.config.get(f"{role}.{key}") or repo.config.get(f"user.{key}")
            if not is_configured:
                variables[f"GIT_{role.upper()}_{key.upper()}"] = fallback
    return {name: value for name, value in variables.items() if not repo.env.get(name)}
