"""The merge driver, which gives plain git the same merge of a file as `sync`.

Git shows a driver one file at a time, and only one that both sides changed differently. So to the driver an entry
that moved to another file was deleted, no evidence is weighed, and an identical `.usage.json` counts as one use.
If the two versions are not among the file's recent commits, every change is taken as made by hand.

Git takes a driver from the clone's own config, so each clone installs it, and a forge's website never runs it.
Git's own `merge=union` is no substitute: it brings deleted entries back, and drops the last line of a log section
that ends as the other side's does.
"""

import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from memgit.engine.workspace import Workspace, explains_os_errors
from memgit.errors import MemgitError
from memgit.formats.document import parse_document
from memgit.git.changes import merge_heads
from memgit.git.drivers import register_driver, unregister_driver
from memgit.git.file_history import FileHistory
from memgit.git.merging import merge_plainly
from memgit.merge.entries import EntryMerge, Way
from memgit.merge.files import FileMerger
from memgit.merge.lineage import Cause
from memgit.merge.sides import Keep, MergeConflict, Three
from memgit.store.detect import find_root
from memgit.store.diff import Account
from memgit.store.layouts import CONFIG_PATH, ENTRY_ROLES, FileRule, Role


def install_merge_driver(workspace: Workspace) -> bool:
    """Make `git merge` and `git pull` in this clone merge memory by entry. Return whether anything changed."""
    # Git expands `%` in a driver's command.
    python = shlex.quote(sys.executable).replace("%", "%%")
    # -P keeps a cloned `memgit` folder from being imported. A driver that is gone would leave no markers.
    command = (
        f"if {python} -P -c 'import memgit.sync' 2>/dev/null; then {python} -P -m memgit merge-driver -- %O %A %B %P; "
        "else git merge-file -L ours -L base -L theirs %A %O %B; fi"
    )
    globs = [rule.glob for rule in workspace.snapshot().layout.rules if rule.role is not Role.INSTRUCTIONS]
    return register_driver(workspace.require_repo(), globs, command)


def uninstall_merge_driver(workspace: Workspace) -> bool:
    """Undo `install_merge_driver`. Return whether it was installed."""
    return unregister_driver(workspace.require_repo())


class DriverResult(NamedTuple):
    """`notes` say where two entries were kept although one might be the other's rewording."""

    merged: bytes
    is_clean: bool
    notes: Sequence[str] = ()


class _StoreFile(NamedTuple):
    """A file's path in its store, and its rule. Without a rule, it gets git's own merge."""

    path: str
    rule: FileRule | None = None
    workspace: Workspace | None = None


@explains_os_errors
def run_merge_driver(
    base: Path, ours: Path, theirs: Path, path: Path, env: Mapping[str, str], dry_run: bool
) -> DriverResult:
    """Merge three versions of `path` into the file `ours`, as git asks."""
    file = _find_in_store(path.parent.resolve() / path.name, env)
    # Git's "ours" is the branch being merged into, so it takes the remote's place and comes first.
    versions = Three(base.read_bytes(), remote=ours.read_bytes(), local=theirs.read_bytes())
    result = merge_for_git(file.path, file.rule, versions, env, _find_ways(file, versions))
    if not dry_run:
        ours.write_bytes(result.merged)
    return result


def merge_for_git(
    path: str, rule: FileRule | None, versions: Three[bytes], env: Mapping[str, str], ways: Three[Way] | None = None
) -> DriverResult:
    """If the merge is not clean, markers surround only what is in dispute."""
    base, ours, theirs = versions
    conflicts: list[MergeConflict] = []
    notes: dict[str, None] = {}

    def merge_in_favour_of(side: Keep) -> bytes:
        def decide(conflict: MergeConflict) -> Keep:
            if conflict.may_be_two_entries:
                notes[conflict.describe_doubt()] = None
                return Keep.BOTH
            conflicts.append(conflict)
            return side

        contents = None
        if rule and ways:
            documents = versions.map(lambda data: parse_document(path, data, rule.dialect))
            contents = EntryMerge.of_file(documents, decide, ways).contents()[path]
        return FileMerger(decide, env).merge(path, rule, Three(base, ours, theirs), contents) or b""

    try:
        if_ours_wins = merge_in_favour_of(Keep.REMOTE)
        if not conflicts:
            return DriverResult(if_ours_wins, True, list(notes))
        if_theirs_wins = merge_in_favour_of(Keep.LOCAL)
    except MemgitError:
        return DriverResult(*merge_plainly(env, base, ours, theirs))

    # The two results differ only in what is disputed.
    is_partly_merged = if_ours_wins != ours or if_theirs_wins != theirs
    if is_partly_merged and if_ours_wins and if_theirs_wins:
        return DriverResult(_mark_differences(env, if_ours_wins, if_theirs_wins), False, list(notes))

    marked, is_clean = merge_plainly(env, base, ours, theirs)
    # Git may find no clash where we do, and a conflict must never be left without markers.
    if is_clean:
        marked = _mark_differences(env, ours, theirs)
    return DriverResult(marked, False)


def _mark_differences(env: Mapping[str, str], ours: bytes, theirs: bytes) -> bytes:
    """Put conflict markers around all that differs, as git does for two files with an empty base."""
    marked, _ = merge_plainly(env, b"", ours, theirs)
    return marked


def _find_ways(file: _StoreFile, versions: Three[bytes]) -> Three[Way] | None:
    """Git does not tell a driver which commits it merges, so look for those that wrote these very versions."""
    workspace, rule = file.workspace, file.rule
    if not (workspace and workspace.repo and rule and rule.role in ENTRY_ROLES):
        return None
    history = FileHistory(workspace.repo, file.path, merge_heads(workspace.repo))

    def way_to(version: bytes) -> Way:
        way = []
        for commit, blob_id in history.between(versions.base, version):
            data = workspace.blobs.read(blob_id) if blob_id else b""
            way.append((Cause.of(commit), parse_document(file.path, data, rule.dialect)))
        if not way and len(reverted := history.between(version, versions.base)) == 1:
            # `git revert` merges a commit's parent, and has the commit itself for the base.
            cause = Cause.of(reverted[0][0])
            account = Account(named=cause.account.replaced, replaced=cause.account.named)
            way.append((Cause(account=account), parse_document(file.path, version, rule.dialect)))
        return way

    return Three((), way_to(versions.remote), way_to(versions.local))


def _find_in_store(file: Path, env: Mapping[str, str]) -> _StoreFile:
    """A file has no rule if it is not memory, or if the settings are in conflict themselves."""
    nearest_folder = next(folder for folder in file.parents if folder.is_dir())
    try:
        root = find_root(nearest_folder, env, climbs=True)
        outer_stores = [parent for parent in root.parents if (parent / CONFIG_PATH).is_file()]
        for store in [root, *outer_stores]:
            name = file.relative_to(store).as_posix()
            workspace = Workspace(store, env)
            if rule := workspace.snapshot().rule(name):
                return _StoreFile(name, None if rule.role is Role.INSTRUCTIONS else rule, workspace)
    except MemgitError:
        pass
    return _StoreFile(file.name)
