"""Rules about which files may be written."""

from collections.abc import Iterator

from memgit.gate.changeset import Changeset
from memgit.gate.restoring import restore_read_only, restore_with_git
from memgit.gate.rules.new_secrets import is_redaction
from memgit.model import Finding
from memgit.remedies import Command, Remedy
from memgit.store.layouts import Role


def check_layout(changeset: Changeset) -> Iterator[Finding]:
    for path in changeset.paths:
        if changeset.after.role(path) is None:
            message = f"this is not a memory file in the {changeset.after.layout.name} layout"
            yield Finding("outside-layout", "error", path, None, message, "`memgit status` lists the memory files")


def check_read_only(changeset: Changeset) -> Iterator[Finding]:
    for path in changeset.having(Role.READ_ONLY):
        if _is_edited(changeset, path):
            message = f"this file is read-only in the {changeset.after.layout.name} layout"
            fix = restore_read_only(restore_with_git(changeset.base, [path]))
            yield Finding("read-only", "error", path, None, message, fix)


def check_generated(changeset: Changeset) -> Iterator[Finding]:
    for path in filter(changeset.after.is_generated, changeset.paths):
        message = "the host rebuilds this file from records of its own, so the change may not last"
        retract, check = Command("memgit", "forget", "--retract"), Command("memgit", "check")
        fix = Remedy("remove a false entry with ", retract, ", and ", check, " will tell you if it comes back")
        yield Finding("generated", "warning", path, None, message, fix)


def _is_edited(changeset: Changeset, path: str) -> bool:
    """A checkout may change line endings, and a secret may be taken out of any file."""
    if changeset.before.read(path) is None:
        return False
    old, new = changeset.before.text(path), changeset.after.text(path)
    return old != new and not is_redaction(old, new)
