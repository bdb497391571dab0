"""The rule against secrets. It runs on every version of every file before git stores any."""

from collections.abc import Callable, Collection, Iterable, Iterator

from memgit.formats.text import plain_text
from memgit.model import Finding
from memgit.plan import Writes
from memgit.secrets import find_secrets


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
