"""Bringing a host's own folder under memgit, when the user has installed its hooks but not run `init`."""

from memgit.api import Store, open_workspace
from memgit.errors import RefusedError
from memgit.remedies import Command, Remedy
from memgit.store.layouts import CONFIG_PATH


def needs_adopting(store: Store) -> bool:
    """Whether `init` has yet to run there.

    Raises for a folder inside some other repository, such as public dotfiles, which only the user's `init` may join.
    """
    if (store.root / CONFIG_PATH).is_file():
        return False
    repo = open_workspace(store).repo if store.root.is_dir() else None
    if repo and repo.top != store.root:
        message = f"{store.root} lies in the repository at {repo.top}, so its memory is not committed unasked"
        init = Command("memgit", "--root", store.root, "init")
        hint = Remedy("run ", init, " to commit it there, after `git init` in it for one of its own")
        raise RefusedError("enclosing-repository", message, hint)
    return True
