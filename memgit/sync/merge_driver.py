"""The merge driver, which gives plain git the same merge as `sync`."""

import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from memgit.engine.workspace import Workspace, explains_os_errors
from memgit.errors import MemgitError
from memgit.git.drivers import register_driver, unregister_driver
from memgit.store.detect import find_root
from memgit.store.layouts import CONFIG_PATH, FileRule
from memgit.sync.driver import merge_for_git


@explains_os_errors
def run_merge_driver(base: Path, ours: Path, theirs: Path, path: Path, env: Mapping[str, str], dry_run: bool) -> bool:
    """Merge three versions of `path` into the file `ours`, as git asks. Return False if it holds a conflict."""
    name, rule = _find_rule(path.parent.resolve() / path.name, env)
    merged, is_clean = merge_for_git(name, rule, base.read_bytes(), ours.read_bytes(), theirs.read_bytes(), env)
    if not dry_run:
        ours.write_bytes(merged)
    return is_clean


def _find_rule(file: Path, env: Mapping[str, str]) -> tuple[str, FileRule | None]:
    """Without a rule, as when the settings are in conflict themselves, the file gets git's own merge."""
    folder = next(folder for folder in file.parents if folder.is_dir())
    try:
        root = find_root(folder, env, climbs=True)
        for candidate in (root, *(parent for parent in root.parents if (parent / CONFIG_PATH).is_file())):
            name = file.relative_to(candidate).as_posix()
            if rule := Workspace(candidate, env).snapshot().rule(name):
                return name, rule
    except MemgitError:
        pass
    return file.name, None


def install_merge_driver(workspace: Workspace) -> bool:
    """Make `git merge` and `git pull` in this clone merge memory by entry. Return whether anything changed."""
    python = shlex.quote(sys.executable).replace("%", "%%")
    # -P keeps a cloned `memgit` folder from being imported. A driver that is gone would leave no markers.
    command = (
        f"if {python} -P -c 'import memgit.sync' 2>/dev/null; then {python} -P -m memgit merge-driver -- %O %A %B %P; "
        "else git merge-file -L ours -L base -L theirs %A %O %B; fi"
    )
    return register_driver(workspace.require_repo(), workspace.snapshot().layout.globs, command)


def uninstall_merge_driver(workspace: Workspace) -> bool:
    """Undo `install_merge_driver`. Return whether it was installed."""
    return unregister_driver(workspace.require_repo())
