"""The branch on a remote that this one goes with: finding it, fetching it and pushing to it."""

from typing import NamedTuple

from memgit.errors import GitError, NotFoundError, RefusedError
from memgit.git.changes import merge_base
from memgit.git.repo import Repo, run_git
from memgit.remedies import Command, Remedy


class Upstream(NamedTuple):
    remote: str
    branch: str

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"

    @property
    def tracking_ref(self) -> str:
        return f"refs/remotes/{self}"


def _current_branch(repo: Repo) -> str:
    if ref := repo.text("symbolic-ref", "-q", "HEAD", ok=(0, 1)):
        return ref.removeprefix("refs/heads/")
    message = "HEAD is detached, so there is no branch to sync; nothing changed"
    raise RefusedError(
        "detached", message, "run `git switch BRANCH`; in a workflow, give checkout a branch as its `ref`"
    )


def find_upstream(repo: Repo, remote: str | None, *, pushes: bool) -> Upstream:
    """Take the branch's own upstream, else the branch of the same name on `origin` or the only remote."""
    branch = _current_branch(repo)
    remotes = repo.text("remote").split()
    configured = repo.config.get(f"branch.{branch}.remote")
    name = remote or next(
        (n for n in (configured, "origin") if n in remotes), remotes[0] if len(remotes) == 1 else None
    )
    if name is None or name not in remotes:
        problem = f"there is no remote called {remote!r}" if remote else f"the branch {branch} has no remote"
        hint = f"name one of {', '.join(remotes)}" if remotes else "add one with `git remote add origin URL`"
        raise NotFoundError("no-remote", f"{problem}; nothing changed", hint)
    merged = repo.config.get(f"branch.{branch}.merge", "") if name == configured else ""
    upstream = Upstream(name, merged.removeprefix("refs/heads/") or branch)
    # `git switch -c draft origin/main` makes main the upstream of a branch that is not meant to land there yet.
    is_unasked = pushes and upstream.branch != branch and repo.config.get("push.default") != "upstream"
    if is_unasked and repo.commit_id(f"refs/heads/{upstream.branch}"):
        raise RefusedError(
            "side-branch",
            f"{branch} is a side branch of {upstream.branch}, and a sync would push it to {upstream}; nothing changed",
            "to sync it under its own name, run `git branch --unset-upstream`",
            f"to push it to {upstream}, run `git config push.default upstream`",
        )
    return upstream


def fetch(repo: Repo, upstream: Upstream, *options: str) -> str | None:
    """Update the remote-tracking branch and return its commit, or None if the remote has no such branch."""
    quiet = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"]
    refspec = f"+refs/heads/{upstream.branch}:{upstream.tracking_ref}"
    done = run_git(repo.top, repo.env, ["fetch", *quiet, *options, "--", upstream.remote, refspec])
    if done.returncode == 0:
        return repo.commit_id(upstream.tracking_ref)
    if b"couldn't find remote ref" in done.stderr:
        return None
    message = f"cannot fetch from {upstream.remote}: {_complaint(done.stderr)}"
    raise GitError("fetch-failed", message, "check the connection and `git remote -v`, then try again")


def push(repo: Repo, upstream: Upstream, commit: str) -> str | None:
    """Push that one commit and what leads to it, never by force. Return git's complaint if it fails."""
    options = ["--quiet", "--no-follow-tags", "--recurse-submodules=no"]
    done = run_git(
        repo.top, repo.env, ["push", *options, "--", upstream.remote, f"{commit}:refs/heads/{upstream.branch}"]
    )
    return _complaint(done.stderr) if done.returncode else None


def list_tips(repo: Repo, upstream: Upstream) -> dict[str, str]:
    """Return the commit of each branch that the remote has now, by the branch's name."""
    rows = (row.partition("\t") for row in repo.text("ls-remote", "--heads", "--", upstream.remote).split("\n") if row)
    return {ref.removeprefix("refs/heads/"): commit for commit, _, ref in rows}


def find_base(repo: Repo, upstream: Upstream, tip: str, head: str) -> str | None:
    """Return the commit where the branches parted, or None if they began apart.

    Refuses if a forced push took out of the remote branch a commit that we have: it may have held a secret.
    """
    if head == tip:
        return tip
    base = merge_base(repo, head, tip)
    if base is None and repo.text("rev-parse", "--is-shallow-repository") == "true":
        fetch(repo, upstream, "--unshallow")
        base = merge_base(repo, head, tip)
    point = repo.text("merge-base", "--fork-point", upstream.tracking_ref, head, ok=(0, 1, 128))
    if point and point != base and not repo.is_ancestor(point, tip):
        raise RefusedError(
            "rewritten",
            f"a forced push took commits out of {upstream}, and a sync would put them back; nothing was synced",
            Remedy(
                "if that was meant, as after purging a secret, run ",
                Command("git", "rebase", "--onto", upstream, point[:12]),
            ),
            Remedy("to bring them back, run ", Command("git", "merge", upstream), " and ", Command("git", "push")),
        )
    return base


def list_bases(repo: Repo, first: str, second: str) -> list[str]:
    """There are two where each side has merged the other, as happens with more than one remote."""
    return repo.text("merge-base", "--all", first, second, ok=(0, 1)).split()


def _complaint(stderr: bytes) -> str:
    lines = (line.strip() for line in stderr.decode("utf-8", "replace").split("\n"))
    return "\n  ".join(line for line in lines if line and not line.startswith("hint:")) or "git gave no reason"
