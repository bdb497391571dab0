"""The merge driver, which gives plain git the same merge of a file as `sync`."""

import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from memgit.engine.workspace import Workspace, explains_os_errors
from memgit.errors import MemgitError
from memgit.git.drivers import register_driver, unregister_driver
from memgit.git.merging import merge_plainly
from memgit.merge.files import FileMerger
from memgit.merge.sides import Keep, MergeConflict, Three
from memgit.store.detect import find_root
from memgit.store.layouts import CONFIG_PATH, FileRule


def install_merge_driver(workspace: Workspace) -> bool:
    """Make `git merge` and `git pull` in this clone merge memory by entry. Return whether anything changed."""
    # Git expands `%` in a driver's command.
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


@explains_os_errors
def run_merge_driver(base: Path, ours: Path, theirs: Path, path: Path, env: Mapping[str, str], dry_run: bool) -> bool:
    """Merge three versions of `path` into the file `ours`, as git asks. Return False if it holds a conflict."""
    name, rule = _find_rule(path.parent.resolve() / path.name, env)
    merged, is_clean = merge_for_git(name, rule, base.read_bytes(), ours.read_bytes(), theirs.read_bytes(), env)
    if not dry_run:
        ours.write_bytes(merged)
    return is_clean


def merge_for_git(
    path: str, rule: FileRule | None, base: bytes, ours: bytes, theirs: bytes, env: Mapping[str, str]
) -> tuple[bytes, bool]:
    """Return the merged file and whether it is clean. If not, markers surround only what is in dispute."""
    conflicts: list[MergeConflict] = []

    def merge_in_favour_of(side: Keep) -> bytes:
        def decide(conflict: MergeConflict) -> Keep:
            conflicts.append(conflict)
            return side

        # Git's "ours" is the branch being merged into, so it takes the remote's place and comes first.
        versions = Three[bytes | None](base, remote=ours, local=theirs)
        return FileMerger(decide, env).merge(path, rule, versions) or b""

    try:
        if_ours_wins = merge_in_favour_of(Keep.REMOTE)
        if not conflicts:
            return if_ours_wins, True
        if_theirs_wins = merge_in_favour_of(Keep.LOCAL)
    except MemgitError:
        return merge_plainly(env, base, ours, theirs)

    # The two results differ only in what is disputed.
    is_partly_merged = if_ours_wins != ours or if_theirs_wins != theirs
    if is_partly_merged and if_ours_wins and if_theirs_wins:
        return _mark_differences(env, if_ours_wins, if_theirs_wins), False

    marked, is_clean = merge_plainly(env, base, ours, theirs)
    # Git may find no clash where we do, and a conflict must never be left without markers.
    if is_clean:
        marked = _mark_differences(env, ours, theirs)
    return marked, False


def _mark_differences(env: Mapping[str, str], ours: bytes, theirs: bytes) -> bytes:
    """Put conflict markers around all that differs, as git does for two files with an empty base."""
    marked, _ = merge_plainly(env, b"", ours, theirs)
    return marked


def _find_rule(file: Path, env: Mapping[str, str]) -> tuple[str, FileRule | None]:
    """Return a file's path in its store, and its rule.

    Without a rule, as when the settings are in conflict themselves, the file gets git's own merge.
    """
    nearest_folder = next(folder for folder in file.parents if folder.is_dir())
    try:
        root = find_root(nearest_folder, env, climbs=True)
        outer_stores = [parent for parent in root.parents if (parent / CONFIG_PATH).is_file()]
        for store in [root, *outer_stores]:
            name = file.relative_to(store).as_posix()
            if rule := Workspace(store, env).snapshot().rule(name):
                return name, rule
    except MemgitError:
        pass
    return file.name, None
