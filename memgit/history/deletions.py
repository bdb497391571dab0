"""Which commit deleted a file that an entry links to. It may be no memory, so the timeline does not know it."""

from collections.abc import Collection
from typing import Any

from memgit.git.changes import find_deletions
from memgit.git.commits import list_replacements
from memgit.git.repo import Repo
from memgit.history.index import Index
from memgit.history.index.memo import Key, key_of

_RECENT_COMMITS = 500


def recall_deletions(repo: Repo, index: Index, head: str, names: Collection[str]) -> dict[str, str]:
    """Like `find_deletions`. If a recent commit was asked the same, only the commits since then are read."""
    wanted = sorted(names)
    asked = key_of("deletions", list_replacements(repo), *wanted)
    asked_at, commits = recall_latest(repo, index, head, asked)
    if commits is None or not find_deletions(repo, f"{asked_at}..{head}", names).keys().isdisjoint(names):
        commits = list(map(find_deletions(repo, head, names).get, wanted))
    index.remember({key_of(asked, head): commits})
    return {name: commit for name, commit in zip(wanted, commits, strict=True) if commit}


def recall_latest(repo: Repo, index: Index, head: str, asked: Key) -> tuple[str | None, Any]:
    """Return the latest commit with an answer under `key_of(asked, commit)`, and that answer, or None for both."""
    recent = repo.text("rev-list", "--first-parent", f"--max-count={_RECENT_COMMITS}", head, "--").split()
    answers = zip(recent, index.recall([key_of(asked, commit) for commit in recent]), strict=True)
    return next((answer for answer in answers if answer[1] is not None), (None, None))
