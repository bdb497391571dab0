"""The commands that mend a fault or bring back what a change lost, without losing what was written since."""

from collections.abc import Sequence

from memgit.formats.text import count_lines
from memgit.gate.changeset import Changeset
from memgit.remedies import Command, Remedy
from memgit.secrets import find_secrets
from memgit.store.snapshot import Snapshot

CHECK_FIX = Command("memgit", "check", "--fix")
CHECK_RESTORE = Command("memgit", "check", "--restore")


def restore_remedy(changeset: Changeset, paths: Sequence[str]) -> Remedy:
    """`git restore` overwrites the files, so it is offered only where that does no harm."""
    if needs_merging(changeset.before, changeset.after, paths):
        return restore_by_merging(CHECK_RESTORE)
    return restore_with_git(changeset.base, paths)


def restore_with_git(base: str, paths: Sequence[str], *, staged: bool = False) -> Remedy:
    where = ["--staged", "--worktree"] if staged else []
    return Remedy("restore it with ", Command("git", "restore", f"--source={base}", *where, "--", *paths))


def restore_read_only(restore: Remedy) -> Remedy:
    return Remedy("put the change in another memory file, and ", restore)


def restore_by_merging(command: Command) -> Remedy:
    return Remedy("restore it, and keep what was written since, with ", command)


def needs_merging(before: Snapshot, live: Snapshot, paths: Sequence[str]) -> bool:
    """Whether going back to `before` would discard a line, or bring back a secret that was taken out."""
    if has_new_text(before, live, paths):
        return True
    allowed = live.allowed_secrets()
    for path in paths:
        for secret in find_secrets(before.text(path), allowed):
            if secret.value not in live.text(path):
                return True
    return False


def has_new_text(before: Snapshot, live: Snapshot, paths: Sequence[str]) -> bool:
    """Whether going back to `before` would discard a line."""
    for path in paths:
        old_lines = count_lines(before.text(path))
        if any(line not in old_lines for line in count_lines(live.text(path))):
            return True
    return False
