"""What every finder shares: the form of its results, and its quick test of a text."""

from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    kind: str


def holds_any(text: str, words: tuple[str, ...]) -> bool:
    # Every string that memgit prints comes through here, and a loop is quicker than `any` with a generator.
    for word in words:  # noqa: SIM110
        if word in text:
            return True
    return False
