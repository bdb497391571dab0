"""Cutting an entry or a log section into lines and clauses, each with what stands above it."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from memgit.formats.citations import without_citations
from memgit.formats.entries import FENCE, MARKER, read_stamp
from memgit.formats.refs import split_tags
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.text.search_terms import search_terms

# What is struck through was taken back, and a comment is not said at all.
_UNSAID = lazy_pattern(r"~~[^~\n]{0,500}~~|<!--.{0,500}?-->")
_LINK = lazy_pattern(r"\[([^\[\]\n]{0,300})\]\(([^()\s]{0,500})\)")
_TICKET_URL = lazy_pattern(r"https?://\S{1,200}?/([\w.-]+/[\w.-]+)/(pull|issues)/(\d+)\b")
_EMPHASIS = lazy_pattern(r"[*`]+|(?<!\w)_+|_+(?!\w)")
_PARENTHESIS = lazy_pattern(r"(?<![A-Za-z])\(([^()]*)\)|（([^（）]*)）")
_CLAUSE_END = lazy_pattern(r"[;；。！]|(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)[.!](?:\s|$)|(?<=[?？])\s| [·•] ")
_LABEL = lazy_pattern(r"(?P<label>[^:：.;]{1,60}?)(?::\s|:$|：)")

_MAX_ONE_SUBJECT_CHARS = 160
_MAX_LINES_OF_ENTRY = 100
_MAX_LINE_CHARS = 4000
"""The rest of a longer line is not read, since some patterns take quadratic time."""


class Clause(NamedTuple):
    """A sentence without its parentheses, or what one of those holds."""

    text: str
    host: str = ""
    """For a parenthesis, the words of its sentence that come before it."""
    sequel: str = ""
    """And those that come after."""


class Line:
    """A bullet or a sentence-bearing line, with its wrapped parts joined.

    `above` has its headings and the lines that it is nested under, the outermost first.
    """

    def __init__(self, written: str, above: Sequence[str]) -> None:
        self.written = written
        self.above = tuple(above)

    @cached_property
    def text(self) -> str:
        """Its words without marker, stamp, tags, citations or markup."""
        marker = MARKER.match(self.written)
        untagged, _ = split_tags(self.written[marker.end() if marker else 0 :][:_MAX_LINE_CHARS])
        return plain(read_stamp(without_citations(untagged)).body)

    @cached_property
    def label(self) -> str:
        """The "Open PRs" of "Open PRs: #7 and #9", or ""."""
        match = _LABEL.match(self.text)
        return match["label"] if match else ""

    @cached_property
    def clauses(self) -> list[Clause]:
        """The parentheses come after all the sentences."""
        asides: list[Clause] = []
        text = self.text
        while match := _PARENTHESIS.search(text):
            before = text[: match.start()].rstrip()
            host = _CLAUSE_END.split(before)[-1]
            sequel = _CLAUSE_END.split(text[match.end() :], 1)[0]
            asides += [Clause(sentence, host, sequel) for sentence in _sentences(match[1] or match[2] or "")]
            text = before + text[match.end() :]
        return [*map(Clause, _sentences(text)), *asides]

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms_of(self.text)

    @cached_property
    def terms_in_context(self) -> frozenset[str]:
        return self.terms.union(*map(terms_of, self.above))

    def parts_with(self, terms: frozenset[str]) -> list[str]:
        """Return what it says of any of `terms`: all of a short line, or some clauses of a long one."""
        parts = [self.text] if len(self.text) <= _MAX_ONE_SUBJECT_CHARS else [clause.text for clause in self.clauses]
        return [part for part in parts if not terms.isdisjoint(terms_of(part))]

    def terms_around(self, clause: Clause) -> frozenset[str]:
        """Return the terms that may name a clause's subject. A long line's other clauses are about other things."""
        words = self.text if len(self.text) <= _MAX_ONE_SUBJECT_CHARS else f"{self.label} {clause.host} {clause.text}"
        return terms_of(" ".join([*self.above, words]))


@lru_cache(maxsize=1 << 13)
def terms_of(text: str) -> frozenset[str]:
    return frozenset(search_terms(text))


def plain(text: str) -> str:
    text = _LINK.sub(_link_text, _UNSAID.sub("", text))
    text = _TICKET_URL.sub(lambda url: f"{url[1]} {'PR' if url[2] == 'pull' else 'issue'} #{url[3]}", text)
    return " ".join(_EMPHASIS.sub("", text).split())


def _link_text(link: re.Match[str]) -> str:
    """Only its address says which repository a ticket is of."""
    if not _TICKET_URL.match(link[2]):
        return link[1]
    return link[2] if re.fullmatch(r"(?:[A-Za-z]+ )?#?\d+", link[1]) else f"{link[2]} {link[1].replace('#', '')}"


def _sentences(text: str) -> list[str]:
    return [sentence for part in _CLAUSE_END.split(text) if (sentence := part.strip())]


def lines_of(entry: Entry) -> list[Line]:
    # An entry's text has lost its own marker, and its children their indent.
    text = "- " + entry.text.replace("\n", "\n  ") if entry.kind is Kind.BULLET else entry.text
    above = [*entry.headings, entry.lead_in] if entry.lead_in else entry.headings
    return split_lines(text, above)[:_MAX_LINES_OF_ENTRY]


def split_lines(text: str, headings: Sequence[str]) -> list[Line]:
    """Return the lines that speak for the writer. Code blocks and quotations do not."""
    lines = []
    titles = [plain(heading) for heading in headings]
    parents: list[tuple[int, str]] = []
    for indent, written in _unwrapped(text):
        while parents and parents[-1][0] >= indent:
            parents.pop()
        line = Line(written, [*titles, *(parent for _, parent in parents)])
        lines.append(line)
        if indent >= 0 or written.rstrip("*_").endswith((":", "：")) or written.endswith("**"):
            parents.append((indent, plain(written)[:_MAX_LINE_CHARS]))
    return lines


def _unwrapped(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with the indent of its list marker. One with no marker has -1, as it may introduce a list."""
    indent = -1
    parts: list[str] = []
    is_fenced = False
    for row in [*text.split("\n"), ""]:
        marker = MARKER.match(row)
        is_fence = bool(FENCE.match(row))
        is_fenced ^= is_fence
        is_words = bool(row.strip()) and not (is_fence or is_fenced or row.lstrip().startswith(">"))
        if parts and not (is_words and not marker and _is_continued(parts[-1], row)):
            yield indent, " ".join(parts)
            parts = []
        if is_words:
            if not parts:
                indent = len(marker["indent"]) if marker else -1
            parts.append(row.strip())


def _is_continued(previous: str, row: str) -> bool:
    return row[0].isspace() or (row[0].islower() and previous[-1].isalpha())
