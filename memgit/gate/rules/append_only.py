"""The rule that logs only grow: every line must still be in its log, or in that day's part of an archive."""

import posixpath
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from memgit.formats.front_matter import front_matter_of
from memgit.formats.logs import HEADING, log_day
from memgit.formats.text import count_lines
from memgit.gate.changeset import Changeset
from memgit.gate.restoring import restore_remedy
from memgit.gate.rules.conflict_markers import marker_lines
from memgit.gate.rules.new_secrets import secret_lines
from memgit.messages import counted, quoted
from memgit.model import Finding
from memgit.patterns import lazy_pattern
from memgit.store.layouts import Role
from memgit.text.invisible import without_invisible

# A line's list marker, heading marks or check box; bold and code marks; or a whole line that only draws a rule.
_MARKUP = lazy_pattern(r"^(?:(?:[-*+]|#{1,6})\s+)?(?:\[[ xX]\]\s+)?|\*\*|`|^[-=*_|:\s]+$")


def check_deleted_logs(changeset: Changeset) -> Iterator[Finding]:
    for path in changeset.having(Role.LOG, Role.ARCHIVE):
        if changeset.after.read(path) is None and (lost := lost_lines(changeset, path)):
            message = f"the log was deleted, and no archive has its {counted(lost.total(), 'line')}"
            fix = restore_remedy(changeset, [path])
            yield Finding("log-deleted", "error", path, None, message, fix, key=tuple(lost))


def check_rewritten_logs(changeset: Changeset) -> Iterator[Finding]:
    for path in changeset.having(Role.LOG, Role.ARCHIVE):
        if changeset.after.read(path) is not None and (lost := lost_lines(changeset, path)):
            first = next(iter(lost))
            old_lines = [line.strip() for line in changeset.before.text(path).split("\n")]
            number = old_lines.index(first) + 1
            message = f"logs only grow, but this one lost {counted(lost.total(), 'line')}, first {quoted(first)}"
            yield Finding("log-rewritten", "error", path, number, message, restore_remedy(changeset, [path]))


def lost_lines(changeset: Changeset, path: str) -> Counter[str]:
    """Return the lines of a log or an archive that are gone, and that the change put nowhere else."""
    old, new = changeset.before.text(path), changeset.after.text(path)
    if new.startswith(old) or changeset.converts(path):
        return Counter()
    lost = _missing_lines(changeset, path, old, new)
    if not lost:
        return lost
    expendable = _expendable_lines(old)
    lost = Counter({line: count for line, count in lost.items() if line not in expendable and _words(line)})
    for other, gained in changeset.gained_lines.items():
        has_moved_there = other != path and lost.keys() <= gained.keys()
        if has_moved_there:
            return Counter()
    return _without_grown(lost, count_lines(new) - count_lines(old))


def cut_sections(text: str) -> list[str]:
    """Cut a log before each heading, leaving out nothing but the blank lines between."""
    sections: list[list[str]] = [[]]
    for line in text.split("\n"):
        if HEADING.match(line):
            sections.append([])
        sections[-1].append(line)
    return ["\n".join(lines).strip("\n") for lines in sections]


def _missing_lines(changeset: Changeset, path: str, old: str, new: str) -> Counter[str]:
    day = log_day(posixpath.basename(path))
    if day is None and changeset.after.role(path) is not Role.ARCHIVE:
        return Counter()
    # A section that was there twice, word for word, counts once.
    had = count_lines(*dict.fromkeys(cut_sections(old)))
    kept = count_lines(new)
    if day is None:
        # An archive may hold a day twice, and may lose one of the copies.
        return Counter(line for line in had if line not in kept)
    missing = had - kept
    if missing:
        same_day = [log.text for log in changeset.after.logs(day, day) if log.path != path]
        missing -= count_lines(*same_day)
    return missing


@lru_cache(maxsize=256)
def _expendable_lines(text: str) -> frozenset[str]:
    """Return the lines that record nothing, or must not stay: front matter, conflict markers and secrets."""
    front_matter = count_lines(front_matter_of(text))
    markers = [marker for _, marker in marker_lines(text)]
    return frozenset([*front_matter, *markers, *secret_lines(text)])


def _without_grown(lost: Counter[str], added: Counter[str]) -> Counter[str]:
    """A line is still there if it was only restyled, wrapped anew, or continued at its end."""
    fresh = [_words(line) for line in added.elements()]
    gone = [(_words(line), line) for line in lost.elements()]
    is_rewrapped = _continues(" ".join(fresh), " ".join(words for words, _ in gone))
    if is_rewrapped:
        return Counter()
    fresh.sort()
    grown: Counter[str] = Counter()
    # "port 80" comes after "port 80 is open", so that it cannot take the only line that continues the longer one.
    for words, line in sorted(gone, reverse=True):
        if _take_continuation(fresh, words):
            grown[line] += 1
    return lost - grown


def _take_continuation(sorted_lines: list[str], words: str) -> bool:
    """Remove a line that continues `words`, and return whether there was one."""
    at = bisect_left(sorted_lines, words)
    while at < len(sorted_lines) and sorted_lines[at].startswith(words):
        if _continues(sorted_lines[at], words):
            del sorted_lines[at]
            return True
        at += 1
    return False


def _continues(longer: str, words: str) -> bool:
    """Whether words were only added at the end: "port 80, for now" continues "port 80", and "port 8080" does not."""
    return longer.startswith(words) and re.match(r"[,;.:]?(?:\s|$)", longer[len(words) :]) is not None


def _words(line: str) -> str:
    return " ".join(_MARKUP.sub("", without_invisible(line)).split())
