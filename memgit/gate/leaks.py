"""The rule against secrets. It runs on every version of every file before git stores any."""

from collections.abc import Callable, Collection, Iterable, Iterator

from memgit.formats.text import plain_text
from memgit.gate.review import count_lines
from memgit.model import Finding
from memgit.secrets import find_secrets
from memgit.store.snapshot import Writes


def find_leaks(
    writes: Writes, committed: Callable[[], Iterable[bytes | None]], allowed: Collection[str]
) -> Iterator[Finding]:
    """Report the secrets in `writes` that are in none of the `committed` versions of the same files.

    One that is in history already may stay or move, or an old leak would block every later write.
    """
    found = [(path, secret) for path, data in writes.items() for secret in find_secrets(plain_text(data), allowed)]
    known = {s.value for data in committed() for s in find_secrets(plain_text(data))} if found else set()
    for path, secret in found:
        if secret.value not in known:
            fix = f"take it out; if it is a false alarm, run `memgit allow {secret.fingerprint}`"
            yield Finding("secret", "error", path, secret.line, f"this looks like a secret ({secret.kind})", fix)


def secret_lines(text: str) -> set[str]:
    """Return the lines that hold a secret or a part of one, stripped. Removing these is never a loss."""
    lines = text.split("\n")
    spans = (lines[secret.line - 1 : secret.line + secret.value.count("\n")] for secret in find_secrets(text))
    return {line.strip() for span in spans for line in span}


def is_redaction(old: str, new: str) -> bool:
    """Whether only lines with secrets were removed or rewritten."""
    gone, added = count_lines(old) - count_lines(new), count_lines(new) - count_lines(old)
    return bool(gone) and gone.keys() <= secret_lines(old) and added.total() <= gone.total()
