"""The rule against secrets. It runs on every version of every file before git stores any."""

import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from memgit.errors import RefusedError
from memgit.formats.text import count_lines, plain_text
from memgit.gate.changeset import Changeset
from memgit.model import Finding
from memgit.patterns import lazy_pattern
from memgit.remedies import Command, Remedy
from memgit.secrets import Secret, find_secrets
from memgit.store.layout_files import SKILL_MANIFEST

_MD5 = lazy_pattern(r"[0-9a-f]{32}")

Content = str | bytes | None
"""Text, a file's bytes, or None for a file that is not there."""


class NewSecret(NamedTuple):
    """`where` is a path, or words such as "its message"."""

    where: str
    secret: Secret

    def as_finding(self, *, is_committed: bool = False) -> Finding:
        advice = "take it out"
        if is_committed:
            advice = "revoke it, then take it out; it stays in history until that is rewritten"
        message = f"this looks like a secret ({self.secret.kind})"
        fix = Remedy(f"{advice}; ", allow_remedy(self.secret))
        return Finding("secret", "error", self.where, self.secret.line, message, fix)


def find_new_secrets(
    contents: Mapping[str, Content], allowed: Collection[str], earlier: Callable[[], Iterable[Content]] = tuple
) -> list[NewSecret]:
    """Return the secrets in `contents` that no `earlier` version has. That is called only if there are any.

    One that is in history already may stay or move, or an old leak would block every later write.
    """
    found = []
    for where, content in contents.items():
        secrets = find_secrets(_text_of(content), allowed)
        found += [NewSecret(where, secret) for secret in secrets if not _is_checksum(where, secret)]
    if not found:
        return []
    known: set[str] = set()
    for content in earlier():
        known.update(secret.value for secret in find_secrets(_text_of(content)))
    return [new for new in found if new.secret.value not in known]


def _is_checksum(path: str, secret: Secret) -> bool:
    """Hermes' manifest has a line `name:md5` for each skill, and a name may end in "auth" or "token"."""
    return posixpath.basename(path) == SKILL_MANIFEST and _MD5.fullmatch(secret.value) is not None


def check_secrets(changeset: Changeset) -> Iterator[Finding]:
    """Search the files that a change wrote, and the names of new ones."""
    allowed = changeset.after.allowed_secrets() if changeset.allowed_secrets is None else changeset.allowed_secrets
    written = {path: changeset.after.read(path) for path in (*changeset.paths, *changeset.other_paths)}
    for new in find_new_secrets(written, allowed, lambda: map(changeset.before.read, written)):
        yield new.as_finding(is_committed=changeset.is_committed)

    names = {path: path for path, data in written.items() if data is not None}
    for new in find_new_secrets(names, allowed):
        if changeset.before.read(new.where) is None:
            fix = new.as_finding(is_committed=changeset.is_committed).fix
            message = f"this name looks like a secret ({new.secret.kind})"
            yield Finding("secret", "error", new.where, None, message, fix)


def refuse_secret(text: str, what: str, allowed: Collection[str], earlier: str = "") -> None:
    """Raise if `text`, which is stored or shown outside any file, holds a secret that `earlier` lacks."""
    for new in find_new_secrets({what: text}, allowed, lambda: [earlier]):
        message = f"{what} holds what looks like a secret ({new.secret.kind}); nothing changed"
        raise RefusedError("secret", message, allow_remedy(new.secret))


def allow_remedy(secret: Secret) -> Remedy:
    return Remedy("if it is a false alarm, run ", Command("memgit", "allow", secret.fingerprint))


def secret_lines(text: str) -> set[str]:
    """Return the lines that hold a secret or a part of one, stripped. Removing these is never a loss."""
    lines = text.split("\n")
    found: set[str] = set()
    for secret in find_secrets(text):
        last = secret.line + secret.value.count("\n")
        found.update(line.strip() for line in lines[secret.line - 1 : last])
    return found


def is_redaction(old: str, new: str) -> bool:
    """Whether only lines with secrets were removed or rewritten."""
    old_lines, new_lines = count_lines(old), count_lines(new)
    gone, added = old_lines - new_lines, new_lines - old_lines
    return bool(gone) and gone.keys() <= secret_lines(old) and added.total() <= gone.total()


def _text_of(content: Content) -> str:
    return content if isinstance(content, str) else plain_text(content)
