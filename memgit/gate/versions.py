"""The store at any commit, read so lazily that a walk over history pays only for what each commit changed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial

from memgit.gate.changeset import Changeset, Resolves, Trees, short_revision
from memgit.git.changes import deletions_before, diff_commits, list_names, read_link
from memgit.git.commits import BlobReader, FileChange
from memgit.git.objects import list_tree
from memgit.git.repo import Repo
from memgit.store.files import Files, GitFiles
from memgit.store.layouts import glob_pattern
from memgit.store.snapshot import Snapshot


class Versions:
    """Makes snapshots of commits, with the layout and settings of `live`, which is the work tree."""

    def __init__(self, repo: Repo, blobs: BlobReader, live: Snapshot) -> None:
        self.repo = repo
        self.live = live
        self._blobs = blobs
        # One commit's result is the next one's start, so a walk asks for most things twice in a row.
        self._read_blob = lru_cache(maxsize=256)(blobs.read)
        self._files_of = lru_cache(maxsize=4)(self._list_files)

    def at(self, commit: str | None, known: Mapping[str, str | None] | None = None) -> Snapshot:
        """Read a commit, or nothing for None. `known` has blob ids by path, which spare listing its tree."""
        files = _KnownFiles(known or {}, self._read_blob, partial(self._files_of, commit))
        return Snapshot(self.live.layout, self.live.settings, files, self.live.host_config)

    def before(self, commit: str | None, changes: Iterable[FileChange]) -> Snapshot:
        """Read the old side of `changes`. Every other file comes from `commit`, which is either side."""
        return self.at(commit, {change.path: change.old for change in changes})

    def after(self, commit: str | None, changes: Iterable[FileChange]) -> Snapshot:
        """Read the new side of `changes`. Every other file comes from `commit`, which is either side."""
        return self.at(commit, {change.path: change.new for change in changes})

    def changeset(self, older: str | None, newer: str, changes: Sequence[FileChange], resolves: Resolves) -> Changeset:
        """Return the change between two commits, which differ by `changes`."""
        repo = self.repo
        had, has = self.names_in(older), self.names_in(newer)

        def list_changed() -> list[str]:
            return [change.path for change in diff_commits(repo, older, newer)]

        return Changeset(
            self.before(older, changes),
            self.after(newer, changes),
            [change.path for change in changes if self.live.role(change.path)],
            resolves,
            short_revision(older),
            trees=Trees(
                repo.prefix,
                had,
                has,
                deletions_before(repo, newer),
                list_changed,
                is_uncommitted=False,
                list_names=partial(list_names, repo, newer),
                read_link=partial(read_link, repo, newer),
            ),
            is_committed=True,
        )

    def names_in(self, commit: str | None) -> Callable[[str], bool]:
        """Return a test of whether a commit has a file or folder, named from the top of the repository."""
        names = cache(partial(list_names, self.repo, commit))
        return lambda name: name in names()

    def _list_files(self, commit: str | None) -> Files:
        return GitFiles(list_tree(self.repo, commit) if commit else {}, self._blobs)


class _KnownFiles:
    """Files whose blob ids are known, in front of a tree that is listed only if another file is asked for."""

    def __init__(
        self, blob_ids: Mapping[str, str | None], read_blob: Callable[[str], bytes], list_rest: Callable[[], Files]
    ) -> None:
        self._blob_ids = blob_ids
        self._read_blob = read_blob
        self._list_rest = list_rest

    @cached_property
    def _rest(self) -> Files:
        return self._list_rest()

    def read(self, path: str) -> bytes | None:
        if path not in self._blob_ids:
            return self._rest.read(path)
        blob = self._blob_ids[path]
        return self._read_blob(blob) if blob else None

    def signature(self, path: str) -> None:
        return None

    def find(self, glob: str) -> Sequence[str]:
        return [path for path in self.list("", deep=True) if glob_pattern(glob).fullmatch(path)]

    def list(self, folder: str, *, deep: bool) -> list[str]:
        known = [path for path, blob in self._blob_ids.items() if blob and path.startswith(folder)]
        if not deep:
            known = [path for path in known if "/" not in path.removeprefix(folder)]
        others = [path for path in self._rest.list(folder, deep=deep) if path not in self._blob_ids]
        return known + others
