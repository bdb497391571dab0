"""Finding the entry that a user means: by id, by PATH:LINE, or by a piece of its text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memgit.errors import NotFoundError, RefusedError, UsageError
from memgit.formats.entries import ENTRY_ID, FENCE, child_spans
from memgit.messages import listing, quoted
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.snapshot import Snapshot

_PLACE = lazy_pattern(r"(.+\.(?:md|jsonl)):(\d{1,9})", re.IGNORECASE)
_WRAP_CHARS = 60
_OTHER_ROLES = (Role.READ_ONLY, Role.OBSERVATIONS, Role.RECALL, Role.SKILL)


class Selection(NamedTuple):
    """`part` holds the entry's lines (from 0) that were meant, when that is not all of them."""

    entry: Entry
    part: range | None = None


def select_entry(snapshot: Snapshot, query: str, *, prefers_hot: bool = False) -> Selection:
    """Raise `NotFoundError` for no match, and `RefusedError` for several.

    With `prefers_hot`, the one match in a hot file is taken however many there are in others.
    """
    query = query.strip()
    if not query:
        raise UsageError("empty", "the entry to look for is empty", "give an id, PATH:LINE or a piece of text")
    if (place := _PLACE.fullmatch(query)) and (path := find_path(snapshot, place[1])):
        return _at_line(snapshot, path, int(place[2]))
    matches = match_entries(snapshot.entries(), query) or match_entries(snapshot.entries(*_OTHER_ROLES), query)
    if not matches:
        raise NotFoundError("no-entry", f"no entry matches {quoted(query)}", "`memgit list` shows every entry")
    hot = [entry for entry in matches if snapshot.role(entry.path) is Role.HOT]
    matches = hot if prefers_hot and len(hot) == 1 else matches
    if len(matches) > 1:
        rows = [f"{entry.id}  {entry.where}  {quoted(entry.text, 70)[1:-1]}" for entry in matches]
        example = matches[0].id if matches[0].id != matches[1].id else matches[0].where
        message = listing(f"{quoted(query)} matches {len(matches)} entries; nothing changed", rows)
        raise RefusedError("ambiguous", message, f"pick one by its id or place, as in {example}")
    (entry,) = matches
    if _squeezed(query) == _squeezed(entry.text):
        return Selection(entry)
    lines = [n for n, line in enumerate(entry.raw.split("\n")) if _squeezed(query).lower() in _squeezed(line).lower()]
    if len(lines) > 1 and len({_part_at(entry, n) for n in lines}) > 1:
        message = f"{quoted(query)} matches {len(lines)} lines of {entry.id}; nothing changed"
        raise RefusedError("ambiguous", message, f"pick one by its place, as in {entry.path}:{entry.line + lines[0]}")
    return Selection(entry, _part_at(entry, lines[0]) if lines else None)


def match_entries(entries: Sequence[Entry], query: str) -> list[Entry]:
    """Return the closest kind of match there is: the id, the whole text, a piece, a piece in any case."""
    if ENTRY_ID.fullmatch(query) and (found := [entry for entry in entries if entry.id == query]):
        return found
    piece = _squeezed(query)
    texts = [(entry, _squeezed(entry.text)) for entry in entries]
    return (
        [entry for entry, text in texts if piece == text]
        or [entry for entry, text in texts if piece in text]
        or [entry for entry in entries if piece.casefold() in _squeezed(entry.raw).casefold()]
    )


def find_path(snapshot: Snapshot, name: str) -> str | None:
    """Return the memory file that `name` means. The folders above the memory may be left out."""
    name = name.removeprefix("./")
    if snapshot.rule(name) and snapshot.read(name) is not None:
        return name
    ending = f"/{name}".lower()
    found = [path for path in snapshot.paths(*ENTRY_ROLES, *_OTHER_ROLES) if f"/{path}".lower().endswith(ending)]
    return found[0] if len(found) == 1 else None


def _at_line(snapshot: Snapshot, path: str, line: int) -> Selection:
    for entry in snapshot.document(path).entries:
        if entry.line <= line <= entry.line + entry.raw.count("\n"):
            return Selection(entry, _part_at(entry, line - entry.line) if line > entry.line else None)
    raise NotFoundError("no-entry", f"there is no entry at {path}:{line}", "`memgit list` shows where each one is")


def _part_at(entry: Entry, line: int) -> range | None:
    """Return the innermost list item at a line, or that line alone where lines are not just wrapped prose."""
    lines = entry.raw.split("\n")
    spans = [span for span in child_spans(entry.raw) if line in span]
    is_fenced = sum(bool(FENCE.match(above)) for above in lines[:line]) % 2 == 1 and not FENCE.match(lines[line])
    if is_fenced or (not spans and entry.kind is Kind.DELIMITED) or (not spans and _stands_alone(lines, line)):
        spans = [range(line, line + 1)]
    part = min(spans, key=len, default=range(len(lines)))
    return part if len(part) < len(lines) else None


def _stands_alone(lines: Sequence[str], line: int) -> bool:
    """Whether a paragraph's line is a statement of its own. Wrapping breaks only long lines, in mid-sentence."""
    breaks = lines[max(line - 1, 0) : min(line + 1, len(lines) - 1)]
    return all(len(text) < _WRAP_CHARS or text.rstrip().endswith((".", "!", "?")) for text in breaks)


def _squeezed(text: str) -> str:
    return " ".join(text.split())
