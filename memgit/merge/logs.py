"""Putting versions of a log or an archive together, so that no section is lost or torn apart."""

import re
from collections import Counter
from datetime import date
from itertools import dropwhile, pairwise

from memgit.formats.archives import split_archive
from memgit.formats.entries import MARKER
from memgit.formats.front_matter import front_matter_length
from memgit.formats.logs import HEADING, Log, Section, split_sections
from memgit.formats.text import append_text, count_lines, plain_text
from memgit.merge.lines import Lines, ended_lines, weave
from memgit.merge.sides import Decide, Keep, MergeConflict, Three, merge_order, numbered
from memgit.patterns import lazy_pattern

# The title of a whole day, as in "# Log for 2026-01-05".
_DATED_TITLE = lazy_pattern(r"# .*\d{4}")
_BEFORE_HEADING = lazy_pattern(r"^(?=#{1,6}[ \t])", re.MULTILINE)


def merge_log(path: str, texts: Three[str], newline: str, decide: Decide) -> str:
    """Keep the sections that either side appended, each whole, and one that both wrote once."""

    def settle(stretch: Three[Lines]) -> Lines:
        both_rewrote = bool("".join(stretch.base).strip())
        if both_rewrote:
            keep = decide(MergeConflict(path, stretch.map(lambda lines: "".join(lines) or None)))
            if keep is Keep.LOCAL:
                return stretch.local
            if keep is Keep.REMOTE:
                return stretch.remote
        return _join_appends(stretch.remote, stretch.local, newline)

    if not texts.is_disputed:
        return texts.changed
    lines = texts.map(lambda text: ended_lines(text, newline))
    return "".join(weave(lines, settle))


def merge_archive(path: str, texts: Three[str], newline: str, decide: Decide) -> str:
    """Merge each day as the log it was."""
    days = texts.map(lambda text: _archived_days(path, text, newline))
    merged = {}
    for key in days.remote | days.local:
        versions = Three(*(archive.get(key, "") for archive in days))
        # Without its marker, the rest of a day that one side dropped would join the day before.
        if versions.is_disputed and not all(versions.sides):
            merged[key] = versions.remote or versions.local
        elif text := merge_log(path, versions, newline, decide):
            merged[key] = text
    order = merge_order(days.map(list), merged, follows=lambda day, other_day: day > other_day)
    return newline.join(merged[key] for key in order)


def restore_log(path: str, old: bytes | None, current: bytes | None) -> bytes | None:
    """Return the `old` log whole, and then each section of the `current` one that it does not cover.

    An old section covers one current section that has no other lines: itself, or what is left of it.
    A section that gained or changed a line follows whole, so that the line keeps its heading.
    """
    old_sections = Counter(section.strip() for section in _BEFORE_HEADING.split(plain_text(old)))
    # Sections that stand as they were go first, or a shorter one of the same name could take their cover.
    changed = []
    for section in _BEFORE_HEADING.split(plain_text(current)):
        if old_sections[section.strip()]:
            old_sections[section.strip()] -= 1
        elif section.strip():
            changed.append(section)

    unused = [count_lines(section) for section in old_sections.elements()]
    later = []
    for section in changed:
        if not _take_cover(unused, count_lines(section)):
            later.append(section)
    if not later:
        return old
    return append_text(old, "".join(later).strip("\n") + "\n", path, gap=True)


def _take_cover(sections: list[Counter[str]], lines: Counter[str]) -> bool:
    """Remove a section that has all of `lines`, and return whether there was one."""
    for index, section in enumerate(sections):
        if lines <= section:
            del sections[index]
            return True
    return False


def _archived_days(path: str, text: str, newline: str) -> dict[tuple[str, int], str]:
    """Map each log's numbered file name to its marker and text. What comes before the first has the name ""."""
    lines = ended_lines(text, newline)
    logs = split_archive(path, text.replace("\r\n", "\n"))
    names = ["", *(log.file for log in logs)]
    # `line` counts from 1, and is the line below the marker.
    marker_indexes = [log.line - 2 for log in logs]
    parts = _cut_at(lines, marker_indexes)
    return {key: "".join(_without_blank_end(part)) for key, part in zip(numbered(names), parts, strict=True)}


def _join_appends(remote: Lines, local: Lines, newline: str) -> Lines:
    """Join what the two sides wrote at one place.

    A side's *lead* is what it wrote above its first new section. That continues the section before,
    so both leads go first. Then come the remote's sections, and the local ones that it lacks.
    """
    shorter, longer = sorted((remote, local), key=len)
    if longer[: len(shorter)] == shorter:
        return longer
    remote_lead, *remote_sections = _lead_and_sections(remote)
    local_lead, *local_sections = _lead_and_sections(local)

    lead_end = len(_without_blank_end(remote_lead))
    merged = remote_lead[:lead_end] + _added_by_lead(remote_lead, local_lead, newline) + remote_lead[lead_end:]
    written: Counter[str] = Counter()
    for section in remote_sections:
        merged += section
        written["".join(section).rstrip()] += 1
    for section in local_sections:
        text = "".join(section).rstrip()
        if written[text]:
            written[text] -= 1
            continue
        if merged and merged[-1].strip():
            merged.append(newline)
        merged += section
    return merged


def _lead_and_sections(lines: Lines) -> list[Lines]:
    """Return what comes before the first section, a title included, and then each with its subsections and footer."""
    log = Log(date.min, "", "", "".join(lines).replace("\r\n", "\n"), line=0)
    sections: list[Section] = []
    for section in split_sections(log):
        if not section.heading or section.owner:
            continue
        if sections and section.is_footer:
            continue
        sections.append(section)
    if sections and _DATED_TITLE.match(sections[0].text):
        del sections[0]
    return _cut_at(lines, [section.line for section in sections])


def _added_by_lead(remote: Lines, local: Lines, newline: str) -> Lines:
    """Return what the local lead adds to the remote's. A new file's title and front matter are written once."""
    remote = _without_blank_end(remote)
    local = _without_blank_end(local)
    if remote and front_matter_length(remote):
        local = _without_front_matter(local, remote, newline)

    known = {"".join(piece).strip() for piece in _split_pieces(remote)}
    added: Lines = []
    for piece in _split_pieces(local):
        if "".join(piece).strip() not in known:
            added += piece

    continues_list = remote and MARKER.match(remote[-1]) and MARKER.match("".join(added).strip())
    if continues_list:
        return list(dropwhile(lambda line: not line.strip(), added))
    return added


def _without_front_matter(local: Lines, remote: Lines, newline: str) -> Lines:
    """A file has room for one front matter, so the fields that only `local` has become plain lines."""
    length = front_matter_length(local)
    if not length:
        return local
    own_fields = [line for line in local[1 : length - 1] if line not in remote]
    body = local[length:]
    return [newline, *own_fields, *body] if own_fields else body


def _split_pieces(lines: Lines) -> list[Lines]:
    """Cut at each heading, bullet and paragraph. Blank lines go with what follows them."""
    pieces: list[Lines] = []
    previous = ""
    is_fenced = False
    for line in lines:
        if not pieces or (not is_fenced and _starts_piece(line, previous)):
            pieces.append([])
        pieces[-1].append(line)
        if line.startswith(("```", "~~~")):
            is_fenced = not is_fenced
        previous = line
    return pieces


def _starts_piece(line: str, previous: str) -> bool:
    if not previous.strip():
        return False
    if not line.strip() or HEADING.match(line) or HEADING.match(previous):
        return True
    return MARKER.match(line) is not None and not line.startswith(" ")


def _cut_at(lines: Lines, indexes: list[int]) -> list[Lines]:
    """Return the lines before the first index, and those from each index to the next."""
    return [lines[start:end] for start, end in pairwise([0, *indexes, len(lines)])]


def _without_blank_end(lines: Lines) -> Lines:
    end = len(lines)
    while end and not lines[end - 1].strip():
        end -= 1
    return lines[:end]
