"""Telling whether git is in the middle of something, during which no writer may commit."""

from memgit.errors import RefusedError
from memgit.git.repo import Repo
from memgit.remedies import Command, Remedy


def require_settled(repo: Repo) -> None:
    """Refuse while git is in the middle of something that a new commit would break, or be dropped by."""
    if operation := repo.unfinished_operation():
        if operation == "bisect":
            hint = Remedy("end it with ", Command("git", "bisect", "reset"))
        else:
            hint = Remedy("end it with ", Command("git", operation, "--continue"), " or `--abort`")
        raise RefusedError("unfinished", f"a {operation} is in progress; nothing changed", hint)
    if _is_inside_commit(repo):
        message = "git is in the middle of a commit, which a commit of memgit's would break; nothing changed"
        raise RefusedError("in-hook", message, "run writers from a post-commit hook, not from pre-commit")


def _is_inside_commit(repo: Repo) -> bool:
    """Git gives its commit hooks an index. Only before the commit does that hold anything new."""
    index = repo.env.get("GIT_INDEX_FILE")
    is_commit_hook = "GIT_AUTHOR_DATE" in repo.env
    if not index or not is_commit_hook:
        return False
    is_this_repository = (repo.top / index).resolve().parent == repo.git_dir.resolve()
    if not is_this_repository:
        return False
    # `git commit -a` and `git commit PATH` prepare their index in a lock file.
    if index.endswith(".lock") or repo.commit_id("HEAD") is None:
        return True
    return bool(repo.run("diff-index", "--cached", "--name-only", "HEAD"))
