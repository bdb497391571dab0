"""Editing by a piece of an entry's text: replacing that alone, or saying what went with it."""

import re
from collections.abc import Sequence

from memgit.engine.plan import Plan
from memgit.errors import RefusedError, UsageError
from memgit.formats.entries import MARKER, format_cell, format_entry
from memgit.formats.refs import split_tags, tag_spans
from memgit.messages import quoted
from memgit.model import Entry, Kind
from memgit.remedies import Option, Remedy
from memgit.store.selection import Selection

_MAX_SHOWN_CHARS = 2000


def with_piece_replaced(entry: Entry, piece: str, text: str, sources: Sequence[str]) -> str:
    """Return the entry's raw lines with `text` for `piece`. Its other words still rest on its old tags, which stay."""
    places = _find_piece(entry, piece)
    if not places:
        message = f"{quoted(piece)} is not in the text of {entry.id}; nothing changed"
        hint = Remedy("give the words to replace, or leave out ", Option("--piece"))
        raise UsageError("not-a-piece", message, hint)
    if len(places) > 1:
        message = f"{quoted(piece)} occurs {len(places)} times in {entry.id}; nothing changed"
        raise RefusedError("ambiguous", message, "give a longer piece")
    head, tail = entry.raw[: places[0].start], entry.raw[places[0].stop :]
    if entry.kind is Kind.ROW:
        text = " ".join(text.split()) if "|" in piece else format_cell(text)
    elif entry.kind is Kind.BULLET:
        text = text.replace("\n", "\n" + _indent_after(head))
    raw = head + text + tail
    new_sources = [source for source in sources if source not in entry.sources]
    if not new_sources:
        return raw
    # A bullet has its marker already.
    return format_entry(raw, Kind.PARAGRAPH if entry.kind is Kind.BULLET else entry.kind, new_sources)


def report_dropped_text(plan: Plan, selection: Selection, query: str, new_raw: str) -> None:
    """Show the old text, if a piece selected it and words outside that piece are gone."""
    entry = selection.entry
    if not _find_piece(entry, query):
        return
    lines = entry.raw.split("\n")
    part = selection.part or range(len(lines))
    old, _ = split_tags("\n".join(lines[part.start : part.stop]))
    other_words = _words(old) - _words(query)
    dropped = other_words - _words(new_raw)
    if not dropped:
        return
    if marker := MARKER.match(old):
        old = old[marker.end() :]
    plan.report(
        "text-dropped",
        f"the new text replaced all of {quoted(old, _MAX_SHOWN_CHARS)}",
        level="warning" if len(dropped) * 2 > len(other_words) else "note",
        path=entry.path,
        line=entry.line + part.start,
        fix=Remedy("to replace only the piece, undo this edit and repeat it with ", Option("--piece")),
    )


def _find_piece(entry: Entry, piece: str) -> list[range]:
    """Return where `piece` is in the raw lines, however they are wrapped, but not in a marker or a tag."""
    pattern = r"\s+".join(map(re.escape, piece.split()))
    if entry.kind is Kind.ROW:
        # A row is shown with one space around each pipe, whatever the file has.
        pattern = pattern.replace(r"\s+\|", r"\s*\|").replace(r"\|\s+", r"\|\s*")
    marker = MARKER.match(entry.raw) if entry.kind is Kind.BULLET else None
    tags = tag_spans(entry.raw)
    for flags in (re.NOFLAG, re.IGNORECASE):
        matches = re.compile(pattern, flags).finditer(entry.raw, marker.end() if marker else 0)
        places = [range(*match.span()) for match in matches]
        places = [place for place in places if not any(place.start in tag or place[-1] in tag for tag in tags)]
        if places:
            return places
    return []


def _indent_after(head: str) -> str:
    """Return the indent of a line that continues the last one of `head`."""
    line = head.rpartition("\n")[2]
    marker = MARKER.match(line)
    return " " * marker.end() if marker else line.removesuffix(line.lstrip())


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
