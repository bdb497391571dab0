"""Listings: how an index names a file, as in `- [Title](file.md) — hook`.

An entry usually is one listing. It may hold several, side by side or as its children.
"""

import re
from typing import NamedTuple
from urllib.parse import unquote

from memgit.formats.entries import MARKER, child_spans
from memgit.formats.refs import split_tags, tag_spans
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern

_LINK = (
    r"\[\[(?P<name>[^\[\]|#\n]{1,200})(?:[|#][^\[\]\n]{0,200})?\]\]"
    r"|\[(?P<title>(?:[^\[\]]|\[[^\[\]]{0,200}\]){0,400})\]\(<?(?P<target>[^()<>\n:#]{1,300}\.md)(?:#[^()\s]*)?>?\)"
    r"|`?(?P<file>\w[\w./-]{0,200}\.md)\b`?(?=[*_]*(?:[ \t]*[:—–|·]| -|[ \t]*$))"
)
# A link that only stars, emoji or emphasis part from the start of a line, or from a dot between two listings.
_OPENING = lazy_pattern(
    r"(?im)(?P<lead>^[ \t]*(?:(?P<marker>[-*+]|\d{1,9}[.)])[ \t]+)?|(?P<dot>\s[·•]\s+))"
    rf"[^\w\n\[`>(]{{0,20}}?(?P<link>{_LINK})[*_]*"
)
_SEPARATOR = lazy_pattern(r"\s*(?:[—–:|]|--?(?=\s))?\s*")
_TITLE_END = r"\s*[—：]\s*|:[*_]*\s+|\s+(?:[–|]|--?)\s+|$"
DEFAULT_SEPARATOR = " — "


class Listing(NamedTuple):
    """Each range is of characters in `entry.raw`."""

    entry: Entry
    target: str
    """The path as it is written, or the name in a `[[link]]`."""
    is_wiki_link: bool
    span: range
    """All of it, but for a list marker and the dot before it."""
    link: range
    title: range
    hook: range
    """What it says after the link."""

    def read(self, span: range) -> str:
        return self.entry.raw[span.start : span.stop]

    @property
    def separator(self) -> str:
        """What stands between the link and the hook."""
        return self.entry.raw[self.link.stop : self.hook.start] if self.hook else DEFAULT_SEPARATOR

    @property
    def hook_text(self) -> str:
        return " ".join(split_tags(self.read(self.hook))[0].split())

    @property
    def text(self) -> str:
        """Its title and its hook."""
        return DEFAULT_SEPARATOR.join(filter(None, [" ".join(self.read(self.title).split()), self.hook_text]))

    def without_title(self, hook: str) -> str:
        """Return a new hook without the title that it opens with, unless the present hook opens so too.

        A title that begins a sentence, as in "Staging is on port 8443", is no repeat.
        """
        words = self.read(self.title).strip("*_` ").split()
        if not words:
            return hook
        title = r"\s+".join(map(re.escape, words))
        label = re.compile(rf"(?:[-*+]\s+)?[*_`\[]*{title}[*_`\]]*(?:{_TITLE_END})", re.IGNORECASE)
        repeat = label.match(hook)
        if repeat is None:
            return hook
        rest = hook[repeat.end() :]
        return hook if label.match(self.hook_text) and not label.match(rest) else rest

    def reworded(self, *, title: str | None = None, hook: str | None = None) -> str:
        """Return the entry's lines with another title or hook. For the hook "", the link stands alone."""
        raw = self.entry.raw
        if hook is not None:
            if self.entry.kind is Kind.ROW:
                after_link = self.separator + hook if self.hook else ""
            else:
                after_link = self.separator + hook if hook else ""
            raw = raw[: self.link.stop] + after_link + raw[self.hook.stop :]
        if title is not None:
            raw = raw[: self.title.start] + title + raw[self.title.stop :]
        return raw


def read_listings(entry: Entry) -> list[Listing]:
    """A link in the middle of a sentence only mentions its file, and is no listing."""
    raw = entry.raw
    if "[[" not in raw and ".md" not in raw.lower():
        return []
    openings: list[re.Match[str]] = []
    for match in _OPENING.finditer(raw):
        is_wrapped_line = match.start() > 0 and not match["marker"] and not match["dot"]
        follows_listing = bool(openings)
        if is_wrapped_line and not (follows_listing and entry.kind is Kind.PARAGRAPH):
            continue
        openings.append(match)

    listings = []
    for position, match in enumerate(openings):
        end = openings[position + 1].start() if position + 1 < len(openings) else len(raw)
        end = _end_of_words(entry, match.end(), end)
        separator = _SEPARATOR.match(raw, match.end(), end)
        assert separator
        has_title = match["title"] is not None
        listing = Listing(
            entry,
            target=unquote(match["name"] or match["target"] or match["file"], errors="surrogateescape").strip(),
            is_wiki_link=bool(match["name"]),
            span=range(match.end("lead"), end),
            link=range(match.start("link"), match.end()),
            title=range(*match.span("title")) if has_title else range(0),
            hook=range(separator.end(), end),
        )
        listings.append(listing)
    return listings


def _end_of_words(entry: Entry, start: int, end: int) -> int:
    """Return where a listing ends: before a child bullet, a closing tag, or a row's last pipe."""
    raw = entry.raw
    line_start = raw.find("\n", start, end) + 1
    while line_start and not MARKER.match(raw[line_start:].partition("\n")[0]):
        line_start = raw.find("\n", line_start, end) + 1
    end = line_start or end
    trailing = " \t\n|" if entry.kind is Kind.ROW else " \t\n"
    end = start + len(raw[start:end].rstrip(trailing))
    for tag in reversed(tag_spans(raw)):
        if tag.start >= start and tag.stop == end:
            end = start + len(raw[start : tag.start].rstrip())
    return end


def is_beside_another(listing: Listing) -> bool:
    return _cut_beside(listing) is not None


def has_children(listing: Listing) -> bool:
    """Whether it is alone on its line, and has bullets below it that would lose their parent."""
    raw = listing.entry.raw
    first_line = raw.count("\n", 0, listing.span.start)
    if is_beside_another(listing):
        return False
    spans = child_spans(raw)
    own = next((span for span in spans if span.start == first_line), range(0))
    return any(span.start in own[1:] for span in spans)


def without_listing(listing: Listing) -> str | None:
    """Return the entry's lines with all else that they say, or None if that is nothing."""
    raw = listing.entry.raw
    if cut := _cut_beside(listing):
        return raw[: cut.start] + raw[cut.stop :]
    lines = raw.split("\n")
    first_line = raw.count("\n", 0, listing.span.start)
    last_line = raw.count("\n", 0, listing.span.stop)
    return "\n".join(lines[:first_line] + lines[last_line + 1 :]) or None


def _cut_beside(listing: Listing) -> range | None:
    """Return the listing with one of the dots that part it from its neighbours, or None if it has none."""
    raw = listing.entry.raw
    before = raw[: listing.span.start].rstrip()
    if before.endswith(("·", "•")):
        return range(len(before[:-1].rstrip()), listing.span.stop)
    after = raw[listing.span.stop :].lstrip()
    if after.startswith(("·", "•")):
        return range(listing.span.start, len(raw) - len(after[1:].lstrip()))
    return None
