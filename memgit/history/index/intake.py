"""Reading into the index the commits that it has not met, and noticing that history was rewritten."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from memgit.errors import GitError
from memgit.git.commits import FileChange, Link, list_changes_by_parent, list_links, list_replacements
from memgit.git.repo import Repo
from memgit.history.index.database import Database, StaleIndexError
from memgit.progress import counting_pages
from memgit.store.layouts import Layout

_PAGE_COMMITS = 2000
# A commit can claim a time that SQLite has no room for.
_LAST_SECOND = 1 << 62

_ChangeRow = tuple[str, int, str, str | None, str | None]


def require_same_replacements(database: Database, repo: Repo) -> None:
    refs = list_replacements(repo)
    if not database.run("SELECT 1 FROM replacements"):
        database.run("INSERT INTO replacements VALUES (?)", refs)
    if database.run("SELECT 1 FROM replacements WHERE refs != ?", refs):
        raise StaleIndexError


def read_new_commits(database: Database, repo: Repo, layout: Layout, tip: str) -> None:
    """Add `tip` and its ancestors, a page at a time and parents first, so that the index never has a gap."""
    pathspecs = repo.globbed(layout.globs)
    role_of = cache(layout.role_of)

    def rows_of(commit: Link, by_parent: Sequence[Mapping[str, Sequence[FileChange]]]) -> Iterator[_ChangeRow]:
        for parent, changes in enumerate(by_parent):
            for path, old, new in changes.get(commit.id, ()):
                if old != new and (role := role_of(path)):
                    yield role, parent, path, old, new

    for commits in counting_pages("reading commit", _list_new(database, repo, tip), _PAGE_COMMITS):
        by_parent = list_changes_by_parent(repo, commits, pathspecs)
        with database.writing():
            _insert(database, {commit: list(rows_of(commit, by_parent)) for commit in commits})


def _list_new(database: Database, repo: Repo, tip: str) -> list[Link]:
    heads = [head for (head,) in database.run("SELECT id FROM heads")]
    try:
        return list_links(repo, tip, heads)
    except GitError:
        # Git has pruned a commit that the index knows, as it does in a purge. What was read of it goes too.
        if heads:
            raise StaleIndexError from None
        raise


def _insert(database: Database, changes: Mapping[Link, Sequence[_ChangeRow]]) -> None:
    named = {commit_id for commit in changes for commit_id in (commit.id, *commit.parents)}
    rows = database.select_among("SELECT id, number, rank FROM commits WHERE id IN", list(named))
    numbers = {commit_id: number for commit_id, number, _ in rows}
    ranks = {commit_id: rank for commit_id, _, rank in rows}
    new_commits = [commit for commit in changes if commit.id not in numbers]
    ((last,),) = database.run("SELECT coalesce(max(number), 0) FROM commits")

    commit_rows = []
    change_rows = []
    for number, commit in enumerate(new_commits, last + 1):
        numbers[commit.id] = number
        ranks[commit.id] = max([min(commit.time, _LAST_SECOND), *(ranks[parent] + 1 for parent in commit.parents)])
        parents = [numbers[parent] for parent in commit.parents]
        listed_parents = None if parents == [number - 1] else " ".join(map(str, parents))
        commit_rows.append((number, commit.id, listed_parents, ranks[commit.id], commit.landed.toordinal()))
        change_rows += [(number, *row) for row in changes[commit]]
    database.run_for_each("INSERT INTO commits VALUES (?, ?, ?, ?, ?)", commit_rows)
    columns = "number, role, parent, path, old, new"
    database.run_for_each(f"INSERT INTO changes ({columns}) VALUES (?, ?, ?, ?, ?, ?)", change_rows)

    with_children = {parent for commit in new_commits for parent in commit.parents}
    heads = [(commit.id,) for commit in new_commits if commit.id not in with_children]
    database.run_for_each("DELETE FROM heads WHERE id = ?", [(commit_id,) for commit_id in with_children])
    database.run_for_each("INSERT INTO heads VALUES (?)", heads)
