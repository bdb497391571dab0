"""Telling whether git is in the middle of something, during which no writer may commit.

Git does not say which hook is running, so a commit hook counts as pre-commit if anything is staged. With nothing
staged, as for `--amend`, a write from pre-commit lands, and the user's commit then fails.
"""

from memgit.errors import RefusedError
from memgit.git.repo import Repo
from memgit.model import Finding
from memgit.remedies import Command, Remedy


def require_settled(repo: Repo) -> None:
    """Refuse while git is in the middle of something that a new commit would break, or be dropped by."""
    require_no_operation(repo.unfinished_operation())
    if _is_inside_commit(repo):
        message = "git seems to be in the middle of a commit, which a commit of memgit's would break; nothing changed"
        hint = "run this command from a post-commit hook, not from pre-commit"
        other_hint = "if this is post-commit, work that is still staged misled memgit: `unset GIT_INDEX_FILE` there"
        raise RefusedError("in-hook", message, hint, other_hint)


def find_unfinished(repo: Repo) -> list[Finding]:
    """Return the warning for a command that only reads."""
    if operation := repo.unfinished_operation():
        message = f"{describe_operation(operation)}, and until it ends memgit commits nothing"
        return [Finding("unfinished", "warning", None, None, message, how_to_end(operation))]
    return []


def require_no_operation(operation: str | None) -> None:
    """Refuse during a merge, a rebase or the like."""
    if operation:
        raise RefusedError("unfinished", f"{describe_operation(operation)}; nothing changed", how_to_end(operation))


def describe_operation(operation: str) -> str:
    name = "`git am`" if operation == "am" else operation
    return f"a {name} is in progress"


def how_to_end(operation: str) -> Remedy:
    if operation == "bisect":
        return Remedy("end it with ", Command("git", "bisect", "reset"))
    finish, abort = Command("git", operation, "--continue"), Command("git", operation, "--abort")
    return Remedy("end it with ", finish, " or ", abort)


def _is_inside_commit(repo: Repo) -> bool:
    """Git gives its commit hooks an index. Only before the commit does that hold anything new."""
    index = repo.env.get("GIT_INDEX_FILE")
    # `git commit` sets the first. `git merge` sets the second, and runs pre-merge-commit before MERGE_HEAD exists.
    is_commit_hook = "GIT_AUTHOR_DATE" in repo.env or "GIT_REFLOG_ACTION" in repo.env
    if not index or not is_commit_hook:
        return False
    is_this_repository = (repo.top / index).resolve().parent == repo.git_dir.resolve()
    if not is_this_repository:
        return False
    # `git commit -a` and `git commit PATH` prepare their index in a lock file.
    if index.endswith(".lock") or repo.commit_id("HEAD") is None:
        return True
    return bool(repo.run("diff-index", "--cached", "--name-only", "HEAD"))
