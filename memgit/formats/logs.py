"""Daily logs: their names, their sections, and the slugs that refs use for them."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from memgit.formats.citations import lines_of_slug
from memgit.formats.dates import ISO_DAY, matched_day
from memgit.formats.front_matter import front_matter_length
from memgit.formats.refs import LogRef
from memgit.formats.untrusted import enclosed_lines
from memgit.patterns import lazy_pattern

FLUSH_SLUG = "memory-flush"
"""The section in which a flush reports on itself."""
HEADING = lazy_pattern(r"(#{1,6})\s+(.*)")

# 2026-01-05.md, 20260105.md or log_2026.1.5-digest.md. A month or day of one digit needs a separator.
_FILE_NAME = lazy_pattern(
    r"(?P<before>\D*)(?P<year>\d{4})[-_.]?(?P<month>\d\d|\d(?=[-_.]))[-_.]?(?P<day>\d\d|(?<=[-_.])\d)(?!\d)"
    r"(?P<after>.*)\.md",
    re.IGNORECASE,
)
# Aeon's skills log under their own names, such as repo-pulse.
_SKILL_NAME = lazy_pattern(r"[a-z][a-z0-9_-]*")
_ISO_STAMP = lazy_pattern(rf"{ISO_DAY}T\S+")
_DAY_OR_TIME = lazy_pattern(rf"{ISO_DAY}(?:T\S+)?|\b\d\d?:\d\d(?::\d\d)?(?: ?(?:[AP]M|UTC|Z)\b)?")
# Only these count as zones, since "09:15 JWT rotation" opens with capitals too.
_ZONES = """
    Z ET CT MT PT EST EDT CST CDT MST MDT PST PDT AKST AKDT HST AST ADT NST NDT BRT ART CLT COT PET
    BST IST WET WEST CET CEST MEZ MESZ EET EEST MSK TRT WAT CAT EAT SAST IDT GST PKT NPT ICT WIB WITA WIT
    SGT MYT PHT HKT JST KST AWST ACST ACDT AET AEST AEDT NZT NZST NZDT Eastern Central Mountain Pacific
"""
_REGIONS = "Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|US"
_OFFSET = r"[+−-]\d\d?(?::?\d\d)?"
_ZONE = (
    rf"(?:UTC|GMT)(?: ?{_OFFSET})?|(?:{_REGIONS})(?:/\w+)+|\w+ [Tt]ime(?= *[-|·—–)\]])|\w{{2,3}}[時时][間间]"
    rf"|{'|'.join(_ZONES.split())}|local(?= *[-|·—–:)\]])|\+\d\d:?\d\d"
)
_CLOCK = r"\b\d\d?(?:(?::\d\d){1,2}(?: ?[AaPp]\.?[Mm]\b\.?)?| ?[AaPp][Mm]\b)"
# 09:15 ET, 9am (Europe/Lisbon) or 09:15–10:00 GMT+8. A zone counts only beside a time.
_ZONED_TIME = lazy_pattern(rf"{_CLOCK}(?: ?[-–~] ?{_CLOCK})?(?: ?[(（\[]?(?:{_ZONE})(?!\w)[)）\]]?){{0,2}}")
# What ends the name in a heading, as the dash does in "Repo Pulse — third run".
_AFTER_NAME = lazy_pattern(r"\s[-|·]+\s|[—–(（:：]")
# A whole line that opens a fence. The first group is what must close it.
_FENCE = lazy_pattern(r"(`{3,}|~{3,})([^`]*)")
# OpenClaw can write its reports into the day's log, where they echo earlier lines.
_DREAM_MARKER = "<!-- openclaw:dreaming:"
_CACHED_HEADINGS = 4096
_CACHED_LOGS = 32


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
        """What the file's name has besides its day: `digest` for `2026-01-05-digest.md`."""
        match = _FILE_NAME.fullmatch(self.file)
        return slugify(f"{match['before']} {match['after']}") if match else ""


class Section(NamedTuple):
    """A heading and the lines up to the next one. A subsection's `owner` is the section above it."""

    log: Log
    heading: str
    line: int
    text: str
    owner: "Section | None" = None

    @property
    def slug(self) -> str:
        """What follows the `#` of its ref. The text above a log's first heading has no heading to be named for."""
        return heading_slug(self.heading) or self.log.suffix or "top"

    @property
    def ref(self) -> LogRef:
        """The ref to cite it by. A subsection is cited by its owner's."""
        return LogRef(self.log.day, self.log.name, (self.owner or self).slug)

    @property
    def body(self) -> str:
        """The text below the heading."""
        if not self.heading:
            return self.text
        rest = self.text.partition("\n")[2]
        is_underlined = not self.text.startswith("#")
        return rest.partition("\n")[2] if is_underlined else rest

    @property
    def is_footer(self) -> bool:
        """Whether this is the tally of tool calls that Aeon's workflow appends."""
        return is_footer_heading(self.heading)

    @property
    def is_evidence(self) -> bool:
        """Whether it can report a fact: it has a body, and is no footer and no report of a flush or a dream."""
        is_dream = (self.owner or self).body.lstrip().startswith(_DREAM_MARKER)
        return bool(self.body.strip()) and not (self.is_footer or is_dream) and self.ref.slug != FLUSH_SLUG

    @property
    def names(self) -> tuple[str, ...]:
        """Its slug, and the slugs of its heading's name, with and without a time zone, and of all of its heading."""
        names = (_name_part(_without_times(self.heading)), _name_part(self.heading), self.heading)
        return self.slug, *map(slugify, names)

    def is_called(self, slug: str) -> bool:
        """Whether `slug` names this section or its owner, by the heading's first word, its name or all of it."""
        if self.is_footer:
            return False
        if first_word(self.heading) == slug:
            return True
        if slugify(slug) in [slugify(name) for name in self.names if name]:
            return True
        return self.owner is not None and self.owner.is_called(slug)


class _Heading(NamedTuple):
    start: int
    """Its line, from 0."""
    level: int
    title: str


def log_day(file: str) -> date | None:
    """Return the day in a log's file name: `2026-01-05.md`, `2026-01-05-digest.md` and the like."""
    match = _FILE_NAME.fullmatch(file)
    return matched_day(match) if match else None


@lru_cache(maxsize=_CACHED_HEADINGS)
def slugify(text: str) -> str:
    """Return the words of `text` in lower case, joined by hyphens."""
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower()))


@lru_cache(maxsize=_CACHED_HEADINGS)
def heading_slug(heading: str) -> str:
    """Return `digest` for "digest (2nd run)", and `repo-pulse` for "Repo Pulse — 2026-04-20"."""
    word = first_word(heading)
    if word and _SKILL_NAME.fullmatch(word):
        return word
    return slugify(_name_part(_without_times(heading))) or slugify(heading)


@lru_cache(maxsize=_CACHED_HEADINGS)
def _without_times(heading: str) -> str:
    """Drop times with their zones. `_name_part` leaves a zone in, and refs such as `#et` were made from that."""
    return _ZONED_TIME.sub("", _ISO_STAMP.sub("", heading))


def first_word(heading: str) -> str | None:
    words = heading.split()
    return words[0] if words else None


def is_footer_heading(heading: str) -> bool:
    return heading.lower().endswith("under the hood")


def split_sections(log: Log, *, heeds_fences: bool = True) -> list[Section]:
    """Cut a log at each heading. Text above the first one is a section with no heading.

    Unless it `heeds_fences`, a heading inside a code block, or inside a host's untrusted text, counts too.
    """
    lines = log.text.split("\n")
    top = front_matter_length(lines)
    own_lines = _without_enclosed(log.text, lines) if heeds_fences else lines
    headings = [_Heading(top, 0, ""), *_find_headings(own_lines, top, heeds_fences=heeds_fences)]
    ends = [heading.start for heading in headings[1:]] + [len(lines)]
    sections: list[Section] = []
    owner = None
    owner_level = 0
    for heading, end in zip(headings, ends, strict=True):
        text = "\n".join(lines[heading.start : end]).rstrip()
        if not text:
            continue
        line = log.line + heading.start
        if _is_subsection(heading, owner_level):
            sections.append(Section(log, heading.title, line, text, owner))
        else:
            owner = Section(log, heading.title, line, text)
            sections.append(owner)
            # A heading that is only a day or a time owns nothing.
            owner_level = heading.level if _name_part(heading.title) else 0
    return sections


def find_sections(logs: Sequence[Log], ref: LogRef) -> list[Section]:
    """Return every section that `ref` names, each once however many copies of the log there are.

    Headings inside code blocks are tried only if no other heading has the name. Last, `#L7-L9` is read as lines.
    """
    named_logs = [log for log in logs if _is_log_called(log, ref.name)]
    for heeds_fences in (True, False):
        found = []
        for log in named_logs:
            sections = _sections_by_name(log, heeds_fences).get(slugify(ref.slug), ())
            found += [section for section in sections if section.is_called(ref.slug)]
        if found:
            return _without_copies(found)
    if lines := lines_of_slug(ref.slug):
        # A day's name covers all of its logs, but lines are those of one file.
        for log in named_logs:
            if ref.name != str(log.day) or not log.suffix:
                return sections_at(log, lines)
    return []


def sections_at(log: Log, lines: range) -> list[Section]:
    """Return the sections that have any of `lines`, which count from the log's own first line, in an archive too."""
    found = []
    for section in split_sections(log):
        first = section.line - log.line + 1
        last = first + section.text.count("\n")
        if lines and first < lines.stop and lines.start <= last:
            found.append(section)
    return found


@lru_cache(maxsize=_CACHED_LOGS)
def _sections_by_name(log: Log, heeds_fences: bool) -> Mapping[str, Sequence[Section]]:
    """Map each slugified name to the sections that may be called so. One flush can cite a log thousands of times."""
    by_name: dict[str, list[Section]] = {}
    for section in split_sections(log, heeds_fences=heeds_fences):
        names: set[str] = set()
        for titled in filter(None, (section, section.owner)):
            names.update(map(slugify, (first_word(titled.heading) or "", *titled.names)))
        for name in names:
            by_name.setdefault(name, []).append(section)
    return by_name


def _without_enclosed(text: str, lines: list[str]) -> list[str]:
    """Empty the untrusted lines, so that a web page cannot open a section. A slip must not hide later sections."""
    enclosed = enclosed_lines(text)
    if not enclosed:
        return lines
    return ["" if number in enclosed else line for number, line in enumerate(lines, 1)]


def _is_log_called(log: Log, name: str) -> bool:
    file_stem = log.file[: -len(".md")]
    return name in (str(log.day), log.name, file_stem)


def _without_copies(sections: Sequence[Section]) -> list[Section]:
    """Drop each section whose text an earlier log has. A repeat within one log stays."""
    first_log: dict[str, Log] = {}
    for section in sections:
        first_log.setdefault(section.text, section.log)
    return [section for section in sections if first_log[section.text] is section.log]


def _is_subsection(heading: _Heading, owner_level: int) -> bool:
    # A heading of level 1 is the log's title, and owns nothing.
    if not heading.level > owner_level > 1:
        return False
    # Aeon's skills log at mixed levels, so "### digest" is never a part of "## Repo Pulse".
    return not _SKILL_NAME.fullmatch(heading.title.partition(" ")[0])


@lru_cache(maxsize=_CACHED_HEADINGS)
def _name_part(heading: str) -> str:
    """Return "Repo Pulse" for "09:00 — Repo Pulse (2nd run)", and "" for a heading that is only a day or a time."""
    for part in _AFTER_NAME.split(_DAY_OR_TIME.sub("", heading)):
        if slugify(part):
            return part.strip()
    return ""


def _find_headings(lines: list[str], top: int, *, heeds_fences: bool) -> Iterator[_Heading]:
    index = top
    while index < len(lines):
        line = lines[index]
        if line.startswith("#") and (match := HEADING.match(line)):
            title = re.sub(r"\s#+$", "", match[2].strip()).strip()
            yield _Heading(index, len(match[1]), title)
        elif heeds_fences and line.startswith(("```", "~~~")) and (fence := _FENCE.fullmatch(line)):
            index = _fence_end(lines, index, fence[1])
        elif line.startswith(("===", "---")) and _underlines_heading(lines, index, top):
            level = 1 if line.startswith("=") else 2
            yield _Heading(index - 1, level, lines[index - 1].strip())
        index += 1


def _underlines_heading(lines: list[str], index: int, top: int) -> bool:
    """Whether `lines[index]` is all one character, under a single line of words."""
    rule = lines[index].rstrip()
    if index == top or rule.strip(rule[0]):
        return False
    title = lines[index - 1]
    stands_alone = index - 1 == top or not lines[index - 2].strip()
    # "tags: ci" above a rule is the end of an episode, not an underlined heading.
    return stands_alone and title[:1].isalnum() and not re.match(r"\w+: ", title)


def _fence_end(lines: list[str], start: int, opener: str) -> int:
    """Return the line that closes a fence, or `start` if none does: a slip must not hide later sections."""
    for index in range(start + 1, len(lines)):
        if lines[index].startswith(opener):
            opens_another = bool(lines[index].strip().strip(opener[0]))
            return start if opens_another else index
    return start
