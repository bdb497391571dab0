"""Every version that a file has had, for evidence that was since deleted or overwritten."""

from collections.abc import Callable
from typing import NamedTuple

from memgit.formats.text import plain_text
from memgit.git.commits import list_changes, list_commits
from memgit.git.repo import Repo

_MAX_NARROW_WALKS = 2


class FileText(NamedTuple):
    """One version of a file. `commit` is the first to have it, and None for the live file."""

    commit: str | None
    path: str
    text: str


class _RankedBlob(NamedTuple):
    """A version that has not been read yet. `rank` is 0 for the newest."""

    rank: int
    commit: str
    path: str
    id: str


class PastFiles:
    """The files in the history of `revision`. Without a repository there are none."""

    def __init__(self, find_repo: Callable[[], Repo | None], revision: str) -> None:
        self._find_repo = find_repo
        self._revision = revision
        self._texts_by_glob: dict[str, list[FileText]] = {}
        self._walks_by_glob: dict[str, dict[str, list[_RankedBlob]]] = {}

    @property
    def repo(self) -> Repo | None:
        """Looked up late: a live or archived log needs no git at all."""
        return self._find_repo()

    @property
    def is_cut_short(self) -> bool:
        """Whether this is a shallow clone, which may lack a version that once existed."""
        repo = self.repo
        return repo is not None and repo.is_shallow

    def versions(self, glob: str) -> list[FileText]:
        """Return every version of the matching files, newest first. `glob` is a path, or the start of one and `*`."""
        repo = self.repo
        if repo is None:
            return []
        if glob not in self._texts_by_glob:
            blobs = self._find_blobs(repo, glob)
            contents = repo.read_blobs([blob.id for blob in blobs])
            self._texts_by_glob[glob] = [
                FileText(blob.commit, blob.path, plain_text(content))
                for blob, content in zip(blobs, contents, strict=True)
            ]
        return self._texts_by_glob[glob]

    def _find_blobs(self, repo: Repo, glob: str) -> list[_RankedBlob]:
        scope = glob
        # Each walk costs the whole history, so after a few misses one walk serves the whole folder.
        if len(self._walks_by_glob) >= _MAX_NARROW_WALKS:
            scope = glob[: glob.rfind("/") + 1] + "*"
        if scope not in self._walks_by_glob:
            self._walks_by_glob[scope] = self._walk(repo, scope)
        blobs_by_path = self._walks_by_glob[scope]

        if not glob.endswith("*"):
            return blobs_by_path.get(glob, [])
        prefix = glob.removesuffix("*")
        matching = []
        for path, blobs in blobs_by_path.items():
            if path.startswith(prefix):
                matching += blobs
        return sorted(matching)

    def _walk(self, repo: Repo, glob: str) -> dict[str, list[_RankedBlob]]:
        """Map each matching path to its versions, newest first."""
        if not repo.commit_id(self._revision):
            return {}
        pathspecs = [repo.glob_pathspec(glob)]
        # Without --full-history, a log that lived and died on a merged branch is missed.
        commits = list_commits(repo, "--full-history", self._revision, pathspecs=pathspecs)
        changes = list_changes(repo, commits, pathspecs)

        # Content that several commits wrote keeps the rank of the newest, and takes the id of the oldest.
        first_commits: dict[tuple[str, str], str] = {}
        for commit in commits:
            for change in changes[commit.id]:
                if change.new:
                    first_commits[change.path, change.new] = commit.id

        blobs_by_path: dict[str, list[_RankedBlob]] = {}
        for rank, ((path, blob_id), commit_id) in enumerate(first_commits.items()):
            blobs_by_path.setdefault(path, []).append(_RankedBlob(rank, commit_id, path, blob_id))
        return blobs_by_path
