"""`sync`, and the merge driver that gives plain git the same merge."""

import shlex
import sys

from memgit.api.workspace import Workspace
from memgit.git.drivers import register_driver, unregister_driver


def install_merge_driver(workspace: Workspace) -> bool:
    """Make `git merge` and `git pull` in this clone merge memory by entry. Return whether anything changed."""
    python = shlex.quote(sys.executable).replace("%", "%%")
    # -P keeps a cloned `memgit` folder from being imported. A driver that is gone would leave no markers.
    command = (
        f"if test -x {python}; then {python} -P -m memgit merge-driver -- %O %A %B %P; "
        "else git merge-file -L ours -L base -L theirs %A %O %B; fi"
    )
    return register_driver(workspace.require_repo(), workspace.snapshot().layout.globs, command)


def uninstall_merge_driver(workspace: Workspace) -> bool:
    """Undo `install_merge_driver`. Return whether it was installed."""
    return unregister_driver(workspace.require_repo())
