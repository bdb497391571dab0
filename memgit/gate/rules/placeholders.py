"""The rule against a line such as "the rest as before" in place of the entries that it stands for.

A model that rewrites a whole file may abbreviate it. The words alone prove nothing: entries must have gone too.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from memgit.formats.blocks import DELIMITER, Block
from memgit.formats.entries import FENCE
from memgit.formats.text import count_lines
from memgit.gate.changeset import Changeset
from memgit.gate.restoring import restore_remedy
from memgit.gate.rules.losses import lost_entries, name_entries
from memgit.messages import counted, quoted
from memgit.model import Entry, Finding, Kind
from memgit.store.layouts import LISTED_ROLES
from memgit.store.snapshot import Snapshot
from memgit.text.placeholders import Likeness, placeholder_likeness

# How many entries must have gone from where the line stands. One may just have been reworded beyond recognition.
_MIN_LOST_IN_PLACE = {Likeness.CLEAR: 1, Likeness.POSSIBLE: 2}
_MIN_LOST_ANYWHERE = 3
"""A clear placeholder need not stand in their place, if the file lost this many."""


class _Candidate(NamedTuple):
    """New lines that read like a placeholder. They count from 1."""

    lines: range
    text: str
    likeness: Likeness


def check_placeholders(changeset: Changeset) -> Iterator[Finding]:
    for path in changeset.having(*LISTED_ROLES):
        if changeset.after.is_generated(path):
            continue
        placeholders, lost = _find_placeholders(changeset, path)
        if not placeholders:
            continue
        first = placeholders[0]
        message = f"{quoted(first.text)} took the place of {counted(len(lost), 'entry')}: {name_entries(lost)}"
        ids = tuple(entry.id for entry in lost)
        fix = restore_remedy(changeset, [path])
        yield Finding("placeholder", "error", path, first.lines[0], message, fix, entries=ids, key=ids)


def without_placeholders(changeset: Changeset, path: str) -> Snapshot:
    """Return the result of the change, less the placeholders that it left in this file."""
    placeholders, _ = _find_placeholders(changeset, path)
    return _without(changeset.after, path, placeholders)


def _find_placeholders(changeset: Changeset, path: str) -> tuple[list[_Candidate], list[Entry]]:
    """Return the placeholders that a change wrote into a file, and the entries that it lost."""
    candidates = _find_candidates(changeset, path)
    if not candidates:
        return [], []
    # Left in, a placeholder could pass for the new wording of an entry, or run into the one above it.
    bare = replace(changeset, after=_without(changeset.after, path, candidates))
    lost = lost_entries(bare).get(path, [])
    placeholders = []
    for candidate in candidates:
        gap = _old_lines_at(changeset, path, candidate)
        lost_in_place = sum(entry.line in gap for entry in lost)
        is_beyond_doubt = candidate.likeness is Likeness.CLEAR and len(lost) >= _MIN_LOST_ANYWHERE
        if is_beyond_doubt or lost_in_place >= _MIN_LOST_IN_PLACE[candidate.likeness]:
            placeholders.append(candidate)
    return placeholders, lost


def _find_candidates(changeset: Changeset, path: str) -> list[_Candidate]:
    old_text, new_text = changeset.before.text(path), changeset.after.text(path)
    old_lines, new_lines = count_lines(old_text), count_lines(new_text)
    added = new_lines - old_lines
    titles = [line for line in old_lines if line.startswith("#")]
    # Most changes are spared the parse.
    is_suspect = any(line.startswith("<!--") or placeholder_likeness(line, titles) for line in added)
    if not is_suspect or not old_lines - new_lines:
        return []
    candidates = []
    for block in changeset.after.any_document(path).blocks:
        for lines, text in _pieces_of(block, added):
            is_new = any(line in added for line in count_lines(text))
            if is_new and (likeness := placeholder_likeness(text, titles)):
                candidates.append(_Candidate(lines, text.strip(), likeness))
    return candidates


def _pieces_of(block: Block, added: Collection[str]) -> Iterator[tuple[range, str]]:
    """Yield a comment whole, and anything else by line, since Markdown joins a line to the bullet above it."""
    lines = block.raw.split("\n")
    if block.kind is Kind.OTHER:
        yield range(block.line, block.line + len(lines)), block.raw
    elif block.kind is not Kind.FRONT_MATTER:
        is_fenced = False
        for number, (above, line) in enumerate(pairwise(["", *lines]), block.line):
            # The last words of a wrapped sentence may well be "left untouched".
            is_wrapped = line.lstrip()[:1].isalpha() and (line[0].isspace() or above.strip() in added)
            if FENCE.match(line):
                is_fenced = not is_fenced
            elif not is_fenced and not is_wrapped:
                yield range(number, number + 1), line


def _old_lines_at(changeset: Changeset, path: str, candidate: _Candidate) -> range:
    """Return the old lines between the nearest lines above and below `candidate` that the file still has."""
    old = [line.strip() for line in changeset.before.text(path).split("\n")]
    new = [line.strip() for line in changeset.after.text(path).split("\n")]
    counts = count_lines(*old)
    # A line that is there twice, such as a `§`, marks no place.
    numbers = {line: number for number, line in enumerate(old, 1) if counts[line] == 1 and line != DELIMITER}
    above = [numbers[line] for line in new[: candidate.lines[0] - 1] if line in numbers]
    below = [numbers[line] for line in new[candidate.lines[-1] :] if line in numbers]
    return range(above[-1] + 1 if above else 1, below[0] if below else len(old) + 1)


def _without(snapshot: Snapshot, path: str, candidates: Sequence[_Candidate]) -> Snapshot:
    if not candidates:
        return snapshot
    document = snapshot.any_document(path)
    numbers = {number for candidate in candidates for number in candidate.lines}
    return snapshot.with_files({path: document.without_lines(numbers).render()})
