"""Saying which files are in a legacy encoding, for the commands that go on without them."""

from collections.abc import Iterable

from memgit.errors import RefusedError
from memgit.formats.text import require_readable
from memgit.messages import cause_of, fix_for
from memgit.model import Finding
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot


def find_garbled(snapshot: Snapshot, *roles: Role) -> list[Finding]:
    """Return a warning for each such file that has one of `roles`."""
    return find_garbled_among(snapshot, snapshot.paths(*roles))


def find_garbled_among(snapshot: Snapshot, paths: Iterable[str]) -> list[Finding]:
    findings = []
    for path in paths:
        try:
            require_readable(snapshot.read(path), path)
        except RefusedError as error:
            # A file that is too large to read is reported by whatever needs it.
            if error.code == "encoding":
                message = cause_of(error).replace(path, "this file", 1)
                findings.append(Finding(error.code, "warning", path, None, message, fix_for(error)))
    return findings
