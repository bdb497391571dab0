"""Finding the entry that a user means: by id, by PATH:LINE, or by a piece of its text."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from memgit.errors import NotFoundError, RefusedError, UsageError
from memgit.formats.entries import ENTRY_ID, FENCE, child_spans
from memgit.messages import listing, place, quoted, safe_excerpt
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.remedies import Command, Remedy
from memgit.store.garbled import find_garbled
from memgit.store.layouts import LISTED_ROLES, Role
from memgit.store.memories import Memories
from memgit.store.snapshot import Snapshot

# As in memory/MEMORY.md:12, or .cursorrules:3.
_PATH_AND_LINE = lazy_pattern(r"(.*\.(?:mdc?|txt|jsonl|[a-z]+rules)):(\d{1,9})", re.IGNORECASE)
_MIN_WRAPPED_CHARS = 60
"""A shorter line was ended on purpose, and not by wrapping."""
_MAX_SHOWN_CHARS = 70
_OTHER_ROLES = (Role.READ_ONLY, Role.OBSERVATIONS, Role.RECALL, Role.SKILL)
"""Where to look if no listed entry matches."""


class Selection(NamedTuple):
    """`part` holds the entry's lines (from 0) that were meant, when that is not all of them."""

    entry: Entry
    part: range | None = None

    @property
    def text(self) -> str:
        """The words that were meant. Those of a part are on one line, without its list marker."""
        if not self.part:
            return self.entry.text
        lines = self.entry.raw.split("\n")[self.part.start : self.part.stop]
        return _squeezed(" ".join(lines).lstrip(" \t-*+"))

    @property
    def claim(self) -> Entry:
        """The entry as if it said only those words, and started where they do."""
        if not self.part:
            return self.entry
        return replace(self.entry, text=self.text, line=self.entry.line + self.part.start)


class Choice(NamedTuple):
    """One of the entries that a query may mean, and for one that is gone, the `past_place` that names it."""

    entry: Entry
    remark: str = ""
    past_place: str | None = None


def select_entry(
    snapshot: Snapshot, query: str, lasting_place: Callable[[Entry], str], *, prefers_hot: bool = False
) -> Selection:
    """Raise `NotFoundError` for no match, and `RefusedError` for several, naming any twins by `lasting_place`.

    With `prefers_hot`, the one match in a hot file is taken however many there are in others.
    """
    query = query.strip()
    if selection := select_place(snapshot, query):
        return selection

    matches = find_matches(snapshot, query)
    if not matches:
        raise no_match_error(snapshot, query)
    hot_matches = [entry for entry in matches if snapshot.role(entry.path) is Role.HOT]
    if prefers_hot and len(hot_matches) == 1:
        matches = hot_matches
    if len(matches) > 1:
        raise ambiguity_error(query, [Choice(entry) for entry in matches], lasting_place)
    entry = matches[0]
    return Selection(entry, _matching_part(entry, query))


def split_place(query: str) -> tuple[str, int] | None:
    """Return the file and the line, if `query` has the form PATH:LINE."""
    match = _PATH_AND_LINE.fullmatch(query)
    return (match[1], int(match[2])) if match else None


def select_place(snapshot: Snapshot, query: str) -> Selection | None:
    """Return None unless `query` is a line of a memory file."""
    name_and_line = split_place(query.strip())
    if name_and_line is None:
        return None
    name, line = name_and_line
    path = find_path(snapshot, name)
    return select_line(snapshot, path, line) if path else None


def find_matches(snapshot: Snapshot, query: str) -> list[Entry]:
    """Return the entries that an id or a piece of text may mean. The parts of one memory count as one."""
    query = query.strip()
    if not query:
        raise UsageError("empty", "the entry to look for is empty", "give an id, PATH:LINE or a piece of text")
    matches = match_entries(snapshot.entries(*LISTED_ROLES), query)
    if not matches:
        matches = match_entries(snapshot.entries(*_OTHER_ROLES), query)
    stand_in = Memories(snapshot).stand_in_for(matches)
    return [stand_in] if stand_in else matches


def has_own_id(snapshot: Snapshot, entry: Entry) -> bool:
    """Whether the entry's id names no other."""
    twins = [match for match in find_matches(snapshot, entry.id) if match.id == entry.id]
    return len(twins) <= 1 and all(twin.path == entry.path for twin in twins)


def match_entries(entries: Sequence[Entry], query: str) -> list[Entry]:
    """Return the closest kind of match there is: the id, the whole text, a piece, a piece in any case."""
    if ENTRY_ID.fullmatch(query):
        with_id = [entry for entry in entries if entry.id == query]
        if with_id:
            return with_id
    piece = _squeezed(query)
    containing = [entry for entry in entries if piece in _squeezed(entry.text)]
    if containing:
        equal = [entry for entry in containing if piece == _squeezed(entry.text)]
        return equal or containing
    return [entry for entry in entries if piece.casefold() in _squeezed(entry.raw).casefold()]


def find_path(snapshot: Snapshot, name: str) -> str | None:
    """Return the memory file that `name` means. The folders above the memory may be left out."""
    name = snapshot.real_name(name.removeprefix("./"))
    if snapshot.rule(name) and snapshot.read(name) is not None:
        return name
    ending = f"/{name}".lower()
    paths = snapshot.paths(*LISTED_ROLES, *_OTHER_ROLES)
    matches = [path for path in paths if f"/{path}".lower().endswith(ending)]
    return matches[0] if len(matches) == 1 else None


def no_match_error(snapshot: Snapshot, query: str) -> NotFoundError:
    unread = [f"{finding.path} was not searched: {finding.message}" for finding in find_garbled(snapshot, Role.TOPIC)]
    hint = Remedy(Command("memgit", "list"), " shows every entry")
    return NotFoundError("no-entry", f"no entry matches {quoted(query)}", hint, *unread)


def ambiguity_error(query: str, choices: Sequence[Choice], lasting_place: Callable[[Entry], str]) -> RefusedError:
    """List the choices. Those that share an id get names that still hold after another of them has been used."""
    counts = Counter(choice.entry.id for choice in choices)

    def name_of(choice: Choice) -> str:
        shares_id = counts[choice.entry.id] > 1
        return shlex.quote(choice.past_place or (lasting_place(choice.entry) if shares_id else choice.entry.where))

    rows = [_describe_choice(choice, name_of(choice), shares_id=counts[choice.entry.id] > 1) for choice in choices]
    headline = f"{quoted(query)} matches {len(choices)} entries; nothing changed"
    # Where all have one id, no longer query could bring the rest into view.
    message = listing(headline, rows, len(rows)) if len(counts) == 1 else listing(headline, rows)
    first = choices[0]
    # A choice with a remark is there for words that it once had, so their id would list it again.
    if counts[first.entry.id] > 1 or query.strip() == first.entry.id or any(choice.remark for choice in choices):
        return RefusedError("ambiguous", message, f"pick one by its place, as in {name_of(first)}")
    return RefusedError("ambiguous", message, f"pick one by its id or place, as in {first.entry.id}")


def _describe_choice(choice: Choice, name: str, *, shares_id: bool) -> str:
    entry = choice.entry
    row = f"{entry.id}  {name}  {safe_excerpt(entry.text, _MAX_SHOWN_CHARS)}"
    remarks = []
    if shares_id and entry.section:
        remarks.append(f"under {quoted(' > '.join(entry.headings[-2:]))}")
    if choice.remark:
        remarks.append(choice.remark)
    return f"{row}  ({', '.join(remarks)})" if remarks else row


def select_line(snapshot: Snapshot, path: str, line: int) -> Selection:
    """An entry's first line means all of it, and a later line the part that is there."""
    for entry in snapshot.document(path).entries:
        offset = line - entry.line
        if offset == 0:
            return Selection(entry)
        if 0 < offset <= entry.raw.count("\n"):
            return Selection(entry, _part_at(entry, offset))
    hint = Remedy(Command("memgit", "list"), " shows where each one is")
    raise NotFoundError("no-entry", f"there is no entry at {path}:{line}", hint)


def later_parts(entry: Entry) -> list[range]:
    """Return the children and the statements below an entry's first line, an outer one before those inside it."""
    lines = entry.raw.split("\n")
    parts = []
    for offset in range(1, len(lines)):
        # Half a code block is of no use.
        if not lines[offset].strip() or FENCE.match(lines[offset]) or _is_inside_fence(lines, offset):
            continue
        part = _part_at(entry, offset)
        if part and part.start == offset:
            parts.append(part)
    return parts


def without_parts(entry: Entry, parts: Iterable[range]) -> str:
    """Return the entry's raw lines that are in none of `parts`."""
    cut = set(chain(*parts))
    kept = [line for offset, line in enumerate(entry.raw.split("\n")) if offset not in cut]
    return "\n".join(kept).strip("\n")


def _matching_part(entry: Entry, query: str) -> range | None:
    """Return the part of an entry that holds `query`, or None for all of it. Refuse if several parts do."""
    piece = _squeezed(query)
    if piece == _squeezed(entry.text):
        return None
    lines = entry.raw.split("\n")
    offsets = [offset for offset, line in enumerate(lines) if piece.lower() in _squeezed(line).lower()]
    if not offsets:
        return None
    parts = {_part_at(entry, offset) for offset in offsets}
    if len(parts) > 1:
        message = f"{quoted(query)} matches {len(offsets)} lines of {entry.id}; nothing changed"
        example = place(entry.path, entry.line + offsets[0])
        raise RefusedError("ambiguous", message, f"pick one by its place, as in {example}")
    return parts.pop()


def _part_at(entry: Entry, offset: int) -> range | None:
    """Return the innermost child at a line, or that line alone where lines are not just wrapped prose.

    Return None where that is the whole entry.
    """
    lines = entry.raw.split("\n")
    children = [span for span in child_spans(entry.raw) if offset in span]
    only_this_line = range(offset, offset + 1)
    if _is_inside_fence(lines, offset):
        part = only_this_line
    elif children:
        part = min(children, key=len)
    elif entry.kind is Kind.DELIMITED or _stands_alone(lines, offset):
        part = only_this_line
    else:
        return None
    return part if len(part) < len(lines) else None


def _is_inside_fence(lines: Sequence[str], offset: int) -> bool:
    fences_above = [line for line in lines[:offset] if FENCE.match(line)]
    return len(fences_above) % 2 == 1 and not FENCE.match(lines[offset])


def _stands_alone(lines: Sequence[str], offset: int) -> bool:
    """Whether a paragraph's line is a statement of its own, and so neither continues one nor is continued."""
    continues = offset > 0 and _is_wrapped(lines[offset - 1])
    is_continued = offset < len(lines) - 1 and _is_wrapped(lines[offset])
    return not continues and not is_continued


def _is_wrapped(line: str) -> bool:
    """Wrapping breaks only long lines, in mid-sentence."""
    return len(line) >= _MIN_WRAPPED_CHARS and not line.rstrip().endswith((".", "!", "?"))


def fold_piece(text: str) -> str:
    """Return the form in which a piece that a user typed is looked for, whatever its case and line breaks."""
    return _squeezed(text).casefold()


def _squeezed(text: str) -> str:
    return " ".join(text.split())
