"""What every finder shares: the form of its results, and its quick tests of a text."""

from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    kind: str


def lower_aligned(text: str) -> str:
    """Return `text` in lower case, with every offset as it was."""
    # This is the one letter that is longer in lower case.
    return text.replace("İ", "I").lower()


def holds_any(text: str, words: tuple[str, ...]) -> bool:
    # Every string that memgit prints comes through here, and a loop is quicker than `any` with a generator.
    for word in words:  # noqa: SIM110
        if word in text:
            return True
    return False
