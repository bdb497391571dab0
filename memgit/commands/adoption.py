"""Bringing a host's own folder under memgit, when the user has not run `init` there."""

from collections.abc import Mapping
from pathlib import Path

from memgit.errors import RefusedError
from memgit.git.repo import find_repo
from memgit.remedies import Command, Remedy
from memgit.store.layouts import CONFIG_PATH


def needs_adopting(root: Path, env: Mapping[str, str]) -> bool:
    """Whether `init` has yet to run there.

    Raises for a folder inside some other repository, such as public dotfiles, which only the user's `init` may join.
    """
    if (root / CONFIG_PATH).is_file():
        return False
    nearest = next(folder for folder in (root, *root.parents) if folder.is_dir())
    repo = find_repo(nearest, env)
    if repo and repo.top != root:
        message = f"{root} is inside the repository at {repo.top}, so its memory is not committed unasked"
        init = Command("memgit", "--root", root, "init")
        hint = Remedy("run ", init, " to allow that; to give it its own repository, run `git init` in it first")
        raise RefusedError("enclosing-repository", message, hint)
    return True
