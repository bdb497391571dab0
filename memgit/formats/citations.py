"""The citations with which OpenClaw ends what it promotes from a log. They stay part of the entry's text."""

from typing import NamedTuple

from memgit.patterns import lazy_pattern

_PATH = r"[^\s\[\]`]{1,300}"
# `[score=0.912 recalls=4 avg=0.655 source=memory/2026-01-05.md:7-9]` or `Source: memory/2026-01-05.md#L7-L9`,
# and then comments such as `<!-- importance: 6 -->`. A code span is matched first, so that one quoted in it stays text.
_CITATION = lazy_pattern(
    r"`[^`\n]*`| ?(?:"
    r"\[(?:[a-z]+=[\d.]+ ){0,8}source=(?P<path>[^\[\]\n]{1,300}?):(?P<first>\d{1,7})(?:-(?P<last>\d{1,7}))?\]"
    rf"|\bSource: (?P<linked_path>{_PATH})#L(?P<linked_first>\d{{1,7}})(?:-L(?P<linked_last>\d{{1,7}}))?\b"
    r")(?: <!-- (?:trigger|importance|project):[^\n]{0,1000}?-->)*"
)
_LINES_SLUG = lazy_pattern(r"L(?P<first>\d{1,7})(?:-L(?P<last>\d{1,7}))?")


class CitedLines(NamedTuple):
    """`lines` count from 1, in the file as it was when it was cited."""

    path: str
    lines: range

    @property
    def slug(self) -> str:
        return f"L{self.lines.start}-L{self.lines.stop - 1}"


def read_citations(text: str) -> list[CitedLines]:
    if not _may_cite(text):
        return []
    citations = []
    for match in _CITATION.finditer(text):
        if match["path"]:
            citations.append(CitedLines(match["path"], _to_range(match["first"], match["last"])))
        elif match["linked_path"]:
            citations.append(CitedLines(match["linked_path"], _to_range(match["linked_first"], match["linked_last"])))
    return citations


def without_citations(text: str, filler: str = "") -> str:
    """A citation's numbers are no values of the claim, and its file, which history keeps, is no pointer.

    With a `filler` in place of each character, the rest of the text stays where it is.
    """
    if not _may_cite(text):
        return text
    return _CITATION.sub(lambda match: match[0] if match[0].startswith("`") else filler * len(match[0]), text)


def lines_of_slug(slug: str) -> range:
    """Read the `L7-L9` of `memory/2026-01-05.md#L7-L9`. Any other slug names no lines."""
    match = _LINES_SLUG.fullmatch(slug)
    return _to_range(match["first"], match["last"]) if match else range(0)


def _may_cite(text: str) -> bool:
    return "source=" in text or "Source: " in text


def _to_range(first: str, last: str | None) -> range:
    return range(int(first), int(last or first) + 1)
