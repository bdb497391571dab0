"""Which project a store's memory is about."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memgit.engine.workspace import Workspace
from memgit.errors import GitError, NotFoundError
from memgit.git.repo import Repo, find_repo
from memgit.store.claude.whereabouts import locate_project
from memgit.store.snapshot import Snapshot

# To read a blob that a partial clone lacks, git would fetch it, with whatever program the clone's settings name.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


class Project(NamedTuple):
    repo: Repo
    """Its prefix leads to the project's folder, which may be one package of many."""
    store_root: Path
    store_repo: Repo | None
    """The store's own repository, if that is another."""

    @property
    def store_prefix(self) -> str | None:
        """What leads from the top of the project's repository to the store, or None if the store lies outside."""
        if not self.store_root.is_relative_to(self.repo.top):
            return None
        return "".join(f"{part}/" for part in self.store_root.relative_to(self.repo.top).parts)


def find_project(workspace: Workspace, snapshot: Snapshot, folder: Path | None) -> Project | None:
    """Return the project in `folder`, or else the one that the store belongs to, if there is one.

    Raises `NotFoundError` if `folder` is no folder of a repository's work tree.
    """
    own = workspace.repo
    repo = _require_repo(workspace, folder) if folder else _guess_repo(workspace, snapshot)
    if repo is None:
        return None
    store_repo = _offline(own) if own and own.top != repo.top else None
    return Project(_offline(repo), workspace.root.resolve(), store_repo)


def _require_repo(workspace: Workspace, folder: Path) -> Repo:
    hint = "give --project the folder where the project is checked out"
    if not folder.is_dir():
        raise NotFoundError("no-project", f"{folder} is not a folder", hint)
    repo = find_repo(folder, workspace.env)
    if repo is None:
        raise NotFoundError("no-project", f"{folder} is not in a git repository, so it has no history to read", hint)
    return repo


def _guess_repo(workspace: Workspace, snapshot: Snapshot) -> Repo | None:
    """Prefer the project that Claude Code keeps this memory for, then the checkout around it, then its own."""
    for root in dict.fromkeys([workspace.root, workspace.root.resolve()]):
        state, folder = locate_project(root)
        if folder and state == "present" and (repo := _repo_around(workspace, Path(folder))):
            return repo
    own = workspace.repo
    if own is None:
        return None
    return replace(_find_outer_repo(workspace, snapshot, own) or own, prefix="")


def _find_outer_repo(workspace: Workspace, snapshot: Snapshot, own: Repo) -> Repo | None:
    """Return the checkout that a repository of nothing but memory lies in."""
    outer = _repo_around(workspace, own.top.parent)
    if outer is None:
        return None
    # A home that is a repository holds settings, and everything else only by chance.
    home = workspace.env.get("HOME")
    if home and Path(home).resolve().is_relative_to(outer.top):
        return None
    for name in replace(own, prefix="").list_tracked():
        is_memory = snapshot.role(own.in_store(name) or name) or name.endswith(".md")
        if not is_memory and not name.startswith((".", f"{own.prefix}.")):
            return None
    return outer


def _repo_around(workspace: Workspace, folder: Path) -> Repo | None:
    """Nobody asked for this one, so it is no error if git refuses it, as it does another user's."""
    try:
        return find_repo(folder, workspace.env)
    except (GitError, OSError):
        return None


def _offline(repo: Repo) -> Repo:
    return replace(repo, env={**repo.env, **_OFFLINE})
