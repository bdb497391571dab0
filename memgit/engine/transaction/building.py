"""Writing a run's commits, on the commit that it was planned on or on one that the user has made since."""

from collections.abc import Sequence
from typing import NamedTuple

from memgit.engine.transaction.journal import Journal, Leaves, PendingCommit, Swap
from memgit.engine.transaction.worktree import GitRaceError
from memgit.git.objects import FILE_MODE, Leaf, TreeBuilder, read_checked_out, write_blobs, write_commit
from memgit.git.repo import Repo
from memgit.progress import counting


class Built(NamedTuple):
    """Commits that nothing points to yet."""

    parent: str | None
    ids: list[str]
    leaves: Leaves
    """What the last of them has for each of the run's paths."""


def build_commits(repo: Repo, journal: Journal, head: str | None, tree: TreeBuilder) -> Built:
    """Write the commits on top of `head`, whose tree is `tree`.

    Raises `StaleError` if a commit since the plan has edited one of the run's files, other than by an append.
    """
    if journal.target:
        if head != journal.head:
            raise GitRaceError("HEAD")
        return Built(head, [journal.target], journal.final)
    ids = []
    parents = [head] if head else []
    for message, leaves in counting("committing", _rebase(repo, journal, tree)):
        commit = write_commit(repo, tree.write(leaves), parents, message, journal.when)
        ids.append(commit)
        parents = [commit]
    return Built(head, ids, {path: tree.get(path) for path in journal.base})


def find_committed(repo: Repo, journal: Journal, swaps: Sequence[Swap], tree: TreeBuilder) -> set[str]:
    """Return the paths of the swaps that have got into `tree` by another's commit."""
    final = journal.final
    committed = set()
    for swap in swaps:
        if swap.path not in journal.base:
            continue
        leaf = tree.get(swap.path)
        if leaf == journal.base[swap.path]:
            continue
        changes_text = swap.before != swap.after
        if leaf == final[swap.path] or (changes_text and swap.shows_in(_read(repo, swap.path, leaf))):
            committed.add(swap.path)
    return committed


def _rebase(repo: Repo, journal: Journal, tree: TreeBuilder) -> Sequence[PendingCommit]:
    """Return the run's commits as they must be to keep all that was committed since the plan."""
    changed = [path for path, leaf in journal.base.items() if tree.get(path) != leaf]
    if not changed:
        return journal.commits
    committed = find_committed(repo, journal, journal.swaps, tree)
    swaps = {swap.path: swap for swap in journal.swaps}
    rebased = [dict(commit.leaves) for commit in journal.commits]
    for path in changed:
        touching = [leaves for leaves in rebased if path in leaves]
        # What rode into a commit of the user's is in place already; our commit still carries its trailers.
        # Of a file with no swap we only capture an edit, and theirs is the later word on it.
        if path in committed or path not in swaps:
            for leaves in touching:
                del leaves[path]
        elif appended := _find_appended(swaps[path], _read(repo, path, tree.get(path))):
            for leaves in touching:
                leaves[path] = _with_appended(repo, path, leaves[path], appended)
    return [PendingCommit(commit.message, leaves) for commit, leaves in zip(journal.commits, rebased, strict=True)]


def _find_appended(swap: Swap, content: bytes | None) -> bytes:
    """Return what follows the text that the swap was planned on. Raises `StaleError` if that text has changed."""
    if content is None or swap.before is None or not content.startswith(swap.before):
        raise GitRaceError("HEAD")
    return content.removeprefix(swap.before)


def _with_appended(repo: Repo, path: str, leaf: Leaf | None, appended: bytes) -> Leaf:
    content = (_read(repo, path, leaf) or b"") + appended
    return Leaf(leaf.mode if leaf else FILE_MODE, write_blobs(repo, {path: content})[path])


def _read(repo: Repo, path: str, leaf: Leaf | None) -> bytes | None:
    return read_checked_out(repo, repo.prefix + path, leaf) if leaf else None
