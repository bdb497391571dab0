"""The names under which a store allows false alarms."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from memgit.patterns import lazy_pattern
from memgit.secrets.spans import Span

# Stores hold fingerprints of values that memgit 0.1 cut in these ways, so none may change.
_EARLIER_CUTS = (
    lazy_pattern(r"[^\s`\"'”，。]{6,200}"),
    lazy_pattern(r"[^\s`\"']{10,200}"),
    lazy_pattern(r"[^\s/@]{4,200}(?=@)"),
    lazy_pattern(r"[\w.~+/=-]{16,400}"),
    lazy_pattern(r"(?i)[0-9a-f]{32,64}\b"),
)
_EARLIER_PUNCTUATION = ".,;:)*|\\"


def is_allowed(text: str, whole: Span, parts: Sequence[Span], allowed: Collection[str]) -> bool:
    """Whether the secret at `whole`, which `parts` overlap to make, has an `allowed` fingerprint."""
    return any(fingerprint_of(value) in allowed for value in _readings(text, whole, parts))


@lru_cache(maxsize=1024)
def fingerprint_of(value: str) -> str:
    import hashlib

    # Fingerprints end up in CI logs, so guessing a weak password from one should be slow.
    digest = hashlib.pbkdf2_hmac("sha256", value.encode("utf-8", "surrogatepass"), b"memgit", 10_000)
    return "s" + digest.hex()[:10]


def _readings(text: str, whole: Span, parts: Sequence[Span]) -> Iterator[str]:
    """Yield each value that a user may have been shown for this secret, and have allowed."""
    yield text[whole.start : whole.end]
    for part in parts:
        # An allowed value does not excuse a much longer one that happens to hold it.
        if 2 * (part.end - part.start) > whole.end - whole.start:
            yield text[part.start : part.end]
    for cut in _EARLIER_CUTS:
        if match := cut.match(text, whole.start):
            yield match[0].rstrip(_EARLIER_PUNCTUATION)
