"""The store at any commit, read so lazily that a walk over history pays only for what each commit changed."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache

from memgit.git.commits import BlobReader, FileChange
from memgit.git.objects import list_tree
from memgit.git.repo import Repo
from memgit.store.files import Files, GitFiles
from memgit.store.snapshot import Snapshot


class Versions:
    """Makes snapshots with the layout and settings of `like`."""

    def __init__(self, repo: Repo, blobs: BlobReader, like: Snapshot) -> None:
        self.repo = repo
        self.like = like
        self.read_blob = lru_cache(maxsize=256)(blobs.read)
        self._tree = lru_cache(maxsize=4)(lambda commit: GitFiles(list_tree(repo, commit) if commit else {}, blobs))

    def at(self, commit: str | None, known: Mapping[str, str | None] | None = None) -> Snapshot:
        """Read a commit, or nothing for None. `known` has blob ids by path, which spare listing its tree."""
        files = _KnownFiles(known or {}, self.read_blob, lambda: self._tree(commit))
        return Snapshot(self.like.layout, self.like.settings, files, self.like.host_config)

    def before(self, commit: str | None, changes: Iterable[FileChange]) -> Snapshot:
        return self.at(commit, {change.path: change.old for change in changes})

    def after(self, commit: str | None, changes: Iterable[FileChange]) -> Snapshot:
        """`commit` is either side of `changes`."""
        return self.at(commit, {change.path: change.new for change in changes})


class _KnownFiles:
    def __init__(self, ids: Mapping[str, str | None], read: Callable[[str], bytes], rest: Callable[[], Files]) -> None:
        self._ids = ids
        self._read = read
        self._find_rest = rest

    @cached_property
    def _rest(self) -> Files:
        return self._find_rest()

    def read(self, path: str) -> bytes | None:
        if path not in self._ids:
            return self._rest.read(path)
        return self._read(blob) if (blob := self._ids[path]) else None

    def list(self, folder: str, *, deep: bool) -> list[str]:
        known = [p for p, blob in self._ids.items() if blob and p.startswith(folder)]
        inside = [path for path in known if deep or "/" not in path[len(folder) :]]
        return [*inside, *(path for path in self._rest.list(folder, deep=deep) if path not in self._ids)]
