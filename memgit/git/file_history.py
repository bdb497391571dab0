"""Finding the commits that led from one version of a file to another, given only the two versions."""

from collections.abc import Sequence

from memgit.git.commits import Commit, list_changes, list_commits
from memgit.git.repo import Repo

_MAX_COMMITS = 500


class FileHistory:
    """The recent changes to one file of the store, on every branch and on the commits `heads`."""

    def __init__(self, repo: Repo, path: str, heads: Sequence[str]) -> None:
        self._repo = repo
        pathspecs = repo.literal([path])
        selection = ("--all", "--no-merges", "--full-history", "--date-order", f"--max-count={_MAX_COMMITS}")
        self._commits = list_commits(repo, *selection, *heads, pathspecs=pathspecs)
        self._changes = list_changes(repo, self._commits, pathspecs)

    def between(self, old: bytes, new: bytes) -> list[tuple[Commit, str | None]]:
        """Return those commits, oldest first, each with the blob that it wrote. Return none if there is no such way."""
        start = self._blob_id(old) if old else None
        wanted: str | None = self._blob_id(new)
        way = []
        for commit in self._commits:
            for change in self._changes[commit.id]:
                if change.new == wanted:
                    way.append((commit, change.new))
                    wanted = change.old
            if way and wanted == start:
                return way[::-1]
        return []

    def _blob_id(self, data: bytes) -> str:
        return self._repo.text("hash-object", "--no-filters", "--stdin", stdin=data)
