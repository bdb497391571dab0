"""The `Memory-Imported` trailer: where lines that `reflect` imported stood, outside the store.

It holds no text, since the agent may have left part of an item out as sensitive.
"""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from memgit.patterns import lazy_pattern

_VALUE = lazy_pattern(r"([0-9a-f]{64}):([1-9]\d{0,8})-([1-9]\d{0,8}):([0-9a-f]{64}):(/[^\0]+)")


class ImportedLines(NamedTuple):
    """`id` is what a `sha256:` ref gives, and `digest` tells whether the file still has the lines."""

    id: str
    first: int
    last: int
    digest: str
    path: str

    def __str__(self) -> str:
        return f"{self.id}:{self.first}-{self.last}:{self.digest}:{self.path}"

    def find_in(self, data: bytes) -> tuple[int, bytes] | None:
        """Return the number that the first line has now, and the lines. They may have moved within their file."""
        lines = data.splitlines(keepends=True)
        count = self.last - self.first + 1
        for start in (self.first - 1, *range(len(lines) - count + 1)):
            window = lines[start : start + count]
            if digest_lines(window) == self.digest:
                return start + 1, b"".join(window)
        return None


def digest_lines(lines: Sequence[bytes]) -> str:
    return sha256(b"".join(lines).strip()).hexdigest()


def read_imported(value: str) -> ImportedLines | None:
    match = _VALUE.fullmatch(value)
    if match is None:
        return None
    item_id, first, last, digest, path = match.groups()
    return ImportedLines(item_id, int(first), int(last), digest, path)
