"""The branch on a remote that this one goes with: finding it, fetching it and pushing to it."""

from typing import NamedTuple

from memgit.errors import GitError, NotFoundError, RefusedError
from memgit.git.changes import merge_base
from memgit.git.repo import Repo, run_git
from memgit.remedies import Command, Remedy

# Only the one ref is to move, whatever the user's settings would add to a fetch or a push.
FETCH_OPTIONS = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
PUSH_OPTIONS = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")


class Upstream(NamedTuple):
    """A branch on a remote. It prints as `origin/main`."""

    remote: str
    branch: str

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"

    @property
    def tracking_ref(self) -> str:
        return f"refs/remotes/{self}"


def find_upstream(repo: Repo, remote: str | None, *, pushes: bool) -> Upstream:
    """Take the branch's own upstream, else the branch of the same name on `origin` or the only remote."""
    branch = _current_branch(repo)
    upstream = Upstream(_choose_remote(repo, branch, remote), branch)
    if upstream.remote == repo.config.get(f"branch.{branch}.remote"):
        followed = repo.config.get(f"branch.{branch}.merge", "").removeprefix("refs/heads/")
        upstream = Upstream(upstream.remote, followed or branch)
    if pushes:
        _refuse_side_branch(repo, branch, upstream)
    return upstream


def _current_branch(repo: Repo) -> str:
    if ref := repo.text("symbolic-ref", "-q", "HEAD", ok=(0, 1)):
        return ref.removeprefix("refs/heads/")
    message = "HEAD is detached, so there is no branch to sync; nothing changed"
    hint = "run `git switch BRANCH`; in a workflow, give checkout a branch as its `ref`"
    raise RefusedError("detached", message, hint)


def _choose_remote(repo: Repo, branch: str, named: str | None) -> str:
    remotes = repo.text("remote").split()
    if named:
        candidates = [named]
        problem = f"there is no remote called {named!r}"
    else:
        candidates = [repo.config.get(f"branch.{branch}.remote", ""), "origin"]
        if len(remotes) == 1:
            candidates += remotes
        problem = f"the branch {branch} has no remote"
    for candidate in candidates:
        if candidate in remotes:
            return candidate
    hint = f"name one of {', '.join(remotes)}" if remotes else "add one with `git remote add origin URL`"
    raise NotFoundError("no-remote", f"{problem}; nothing changed", hint)


def _refuse_side_branch(repo: Repo, branch: str, upstream: Upstream) -> None:
    """`git switch -c draft origin/main` makes main the upstream of a branch that is not meant to land there yet."""
    if upstream.branch == branch or repo.config.get("push.default") == "upstream":
        return
    if repo.commit_id(f"refs/heads/{upstream.branch}"):
        raise RefusedError(
            "side-branch",
            f"{branch} is a side branch of {upstream.branch}, and a sync would push it to {upstream}; nothing changed",
            "to sync it under its own name, run `git branch --unset-upstream`",
            f"to push it to {upstream}, run `git config push.default upstream`",
        )


def fetch(repo: Repo, upstream: Upstream, *options: str) -> str | None:
    """Update the remote-tracking branch and return its commit, or None if the remote has no such branch."""
    refspec = f"+refs/heads/{upstream.branch}:{upstream.tracking_ref}"
    done = run_git(repo.top, repo.env, ["fetch", *FETCH_OPTIONS, *options, "--", upstream.remote, refspec])
    if done.returncode == 0:
        return repo.commit_id(upstream.tracking_ref)
    if b"couldn't find remote ref" in done.stderr:
        return None
    message = f"cannot fetch from {upstream.remote}: {_complaint(done.stderr)}"
    raise GitError("fetch-failed", message, "check the connection and `git remote -v`, then try again")


def push(repo: Repo, upstream: Upstream, commit: str) -> str | None:
    """Push that one commit and what leads to it, never by force. Return git's complaint if it fails."""
    refspec = f"{commit}:refs/heads/{upstream.branch}"
    done = run_git(repo.top, repo.env, ["push", *PUSH_OPTIONS, "--", upstream.remote, refspec])
    return _complaint(done.stderr) if done.returncode else None


def list_tips(repo: Repo, upstream: Upstream) -> dict[str, str]:
    """Return the commit of each branch that the remote has now, by the branch's name."""
    tips = {}
    for line in repo.text("ls-remote", "--heads", "--", upstream.remote).split("\n"):
        if line:
            commit, _, ref = line.partition("\t")
            tips[ref.removeprefix("refs/heads/")] = commit
    return tips


def find_base(repo: Repo, upstream: Upstream, tip: str, head: str) -> str | None:
    """Return the commit where the branches parted, or None if they began apart.

    Refuses if a forced push took out of the remote branch a commit that we have: it may have held a secret.
    """
    if head == tip:
        return tip
    base = merge_base(repo, head, tip)
    # `repo.is_shallow` is as old as the command, and an earlier call may have deepened the clone.
    if base is None and repo.text("rev-parse", "--is-shallow-repository") == "true":
        fetch(repo, upstream, "--unshallow")
        base = merge_base(repo, head, tip)
    # The newest commit of ours that the remote branch ever held, going by the reflog of its tracking ref.
    fork_point = repo.text("merge-base", "--fork-point", upstream.tracking_ref, head, ok=(0, 1, 128))
    if fork_point and fork_point != base and not repo.is_ancestor(fork_point, tip):
        rebase = Command("git", "rebase", "--onto", upstream, fork_point[:12])
        raise RefusedError(
            "rewritten",
            f"a forced push took commits out of {upstream}, and a sync would put them back; nothing was synced",
            Remedy("if that was meant, as after purging a secret, run ", rebase),
            Remedy("to bring them back, run ", Command("git", "merge", upstream), " and ", Command("git", "push")),
        )
    return base


def list_bases(repo: Repo, first: str, second: str) -> list[str]:
    """Return every merge base. There are two where each side has merged the other, as with more than one remote."""
    return repo.text("merge-base", "--all", first, second, ok=(0, 1)).split()


def _complaint(stderr: bytes) -> str:
    """Return what git said, without its hints, indented to go under a message of ours."""
    lines = [line.strip() for line in stderr.decode("utf-8", "replace").split("\n")]
    reasons = [line for line in lines if line and not line.startswith("hint:")]
    return "\n  ".join(reasons) or "git gave no reason"
