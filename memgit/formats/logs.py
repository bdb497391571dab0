"""Daily logs: their names, their sections, and the slugs that refs use for them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from memgit.formats.blocks import front_matter_length
from memgit.formats.dates import ISO_DAY, matched_day
from memgit.formats.refs import LogRef
from memgit.patterns import lazy_pattern

FLUSH_SLUG = "memory-flush"
HEADING = lazy_pattern(r"(#{1,6})\s+(.*)")

_NAME = lazy_pattern(
    r"(?P<before>\D*)(?P<year>\d{4})[-_.]?(?P<month>\d\d|\d(?=[-_.]))[-_.]?(?P<day>\d\d|(?<=[-_.])\d)(?!\d)"
    r"(?P<after>.*)\.md",
    re.IGNORECASE,
)
_SKILL_NAME = lazy_pattern(r"[a-z][a-z0-9_-]*")
_DAY_OR_TIME = lazy_pattern(rf"{ISO_DAY}(?:T\S+)?|\b\d\d?:\d\d(?::\d\d)?(?: ?(?:[AP]M|UTC|Z)\b)?")
_AFTER_NAME = lazy_pattern(r"\s[-|·]+\s|[—–(（:：]")
_FENCE = lazy_pattern(r"(`{3,}|~{3,})([^`]*)")


class Log(NamedTuple):
    """One daily log. `file` is its own name; `path` is where the text was found, from `line` on."""

    day: date
    file: str
    path: str
    text: str
    line: int = 1

    @property
    def name(self) -> str:
        """The day, and the suffix of an oddly named file, as refs spell them."""
        return f"{self.day}-{self.suffix}" if self.suffix else str(self.day)

    @property
    def suffix(self) -> str:
        match = _NAME.fullmatch(self.file)
        return slugify(f"{match['before']} {match['after']}") if match else ""


@dataclass(frozen=True)
class Section:
    """A heading and the lines up to the next one. A subsection's `owner` is the section above it."""

    log: Log
    heading: str
    line: int
    text: str
    owner: "Section | None" = None

    @property
    def slug(self) -> str:
        return heading_slug(self.heading) or self.log.suffix or "top"

    @property
    def ref(self) -> LogRef:
        return LogRef(self.log.day, self.log.name, (self.owner or self).slug)

    @property
    def body(self) -> str:
        """The text below the heading."""
        if not self.heading:
            return self.text
        rest = self.text.partition("\n")[2]
        return rest if self.text.startswith("#") else rest.partition("\n")[2]

    @property
    def is_footer(self) -> bool:
        """Whether this is the tally of tool calls that Aeon's workflow appends."""
        return self.heading.lower().endswith("under the hood")

    @property
    def is_evidence(self) -> bool:
        """Whether it can report a fact: it has a body, and is no footer and no flush's own report."""
        return bool(self.body.strip()) and not self.is_footer and self.ref.slug != FLUSH_SLUG

    def is_called(self, slug: str) -> bool:
        if self.is_footer:
            return False
        names = (self.slug, slugify(_name_part(self.heading)), slugify(self.heading))
        is_own = self.heading.split()[:1] == [slug] or slugify(slug) in map(slugify, filter(None, names))
        return is_own or (self.owner is not None and self.owner.is_called(slug))


def log_day(file: str) -> date | None:
    """Return the day in a log's file name: `2026-01-05.md`, `2026-01-05-digest.md` and the like."""
    match = _NAME.fullmatch(file)
    return matched_day(match) if match else None


def slugify(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower()))


def heading_slug(heading: str) -> str:
    """Return `digest` for "digest (2nd run)", and `repo-pulse` for "Repo Pulse — 2026-04-20"."""
    first = heading.split()[:1]
    if first and _SKILL_NAME.fullmatch(first[0]):
        return first[0]
    return slugify(_name_part(heading)) or slugify(heading)


def split_sections(log: Log, *, heeds_fences: bool = True) -> list[Section]:
    """Cut a log at each heading. Text above the first one is a section with no heading."""
    lines = log.text.split("\n")
    top = front_matter_length(lines)
    headings = [(top, 0, ""), *_headings(lines, top, heeds_fences)]
    sections: list[Section] = []
    owner, owner_level = None, 0
    for (start, level, title), (end, _, _) in zip(headings, [*headings[1:], (len(lines), 0, "")], strict=True):
        text = "\n".join(lines[start:end]).rstrip()
        if not text:
            continue
        # Aeon's skills log at mixed levels, so "### digest" is never a part of "## Repo Pulse".
        is_part = level > owner_level > 1 and not _SKILL_NAME.fullmatch(title.partition(" ")[0])
        section = Section(log, title, log.line + start, text, owner if is_part else None)
        if not is_part:
            owner, owner_level = section, level if _name_part(title) else 0
        sections.append(section)
    return sections


def find_sections(logs: Sequence[Log], ref: LogRef) -> list[Section]:
    """Return every section that `ref` names, each once however many copies of the log there are."""
    logs = [log for log in logs if ref.name in (str(log.day), log.name, log.file[:-3])]
    for heeds_fences in (True, False):
        sections = (s for log in logs for s in split_sections(log, heeds_fences=heeds_fences))
        found = [section for section in sections if section.is_called(ref.slug)]
        if found:
            earlier: dict[str, Log] = {}
            return [s for s in found if earlier.setdefault(s.text, s.log) is s.log]
    return []


def _name_part(heading: str) -> str:
    parts = _AFTER_NAME.split(_DAY_OR_TIME.sub("", heading))
    return next((part.strip() for part in parts if slugify(part)), "")


def _headings(lines: list[str], top: int, heeds_fences: bool) -> Iterator[tuple[int, int, str]]:
    n = top
    while n < len(lines):
        line = lines[n]
        if match := HEADING.match(line):
            yield n, len(match[1]), re.sub(r"\s#+$", "", match[2].strip()).strip()
        elif heeds_fences and (fence := _FENCE.fullmatch(line)):
            n = _fence_end(lines, n, fence[1])
        elif line[:3] in ("===", "---") and n > top and not line.rstrip().strip(line[0]):
            title = lines[n - 1]
            stands_alone = n - 1 == top or not lines[n - 2].strip()
            # "tags: ci" above a rule is the end of an episode, not an underlined heading.
            if stands_alone and title[:1].isalnum() and not re.match(r"\w+: ", title):
                yield n - 1, 1 if line[0] == "=" else 2, title.strip()
        n += 1


def _fence_end(lines: list[str], start: int, opener: str) -> int:
    """Return the line that closes a fence, or `start` if none does: a slip must not hide later sections."""
    for n in range(start + 1, len(lines)):
        if lines[n].startswith(opener):
            return start if lines[n].strip().strip(opener[0]) else n
    return start
