"""What a log section marks as worth keeping: labelled bullets, and fields that make a table row."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from fnmatch import fnmatchcase
from typing import NamedTuple

from memgit.formats.document import parse_document
from memgit.formats.entries import FENCE, child_spans, entry_id, format_cell, read_entry
from memgit.formats.logs import Section, slugify
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.store.settings import FlushSettings, TableRule

_LABEL = lazy_pattern(
    r"(?:\[[ xX]\] )?(?P<opening>[^\w`\[\"'(>]{0,8})(?P<label>\w[\w ./-]{0,40}?)"
    r"(?: ?#?\d{1,2})?(?: ?\([^()\n]{0,40}\))?"
    r"(?P<closing>[*_]{0,2})(?: ?[:：](?!//)| [—–](?= ))(?P<late>[*_]{1,2}(?=\s|$))?\s*(?P<rest>.*)",
    re.DOTALL,
)
_ADJECTIVE = lazy_pattern(r"^(?:key|new|main|important|big|hard) ")
_NOTHING = lazy_pattern(r"(?:none|nothing|n/?a|no|tbd|unknown)(?: (?:new|today|yet|this run))?\W*|\W*", re.IGNORECASE)
# These labels only ask to be remembered. Others, such as "Workaround", are part of what is said.
_BARE_LABELS = ("lesson", "learn", "takeaway", "remember", "note")


class Fact(NamedTuple):
    """A candidate entry. `key` names the log bullet, so that it is promoted only once."""

    key: str
    evidence: Section
    section: str
    text: str
    cells: Mapping[str, str] | None = None
    replaces: str = ""
    file: str | None = None
    by: tuple[tuple[str, str], ...] = ()
    """The trailers that name the judge who found it."""

    @property
    def day(self) -> date:
        return self.evidence.log.day

    @property
    def ref(self) -> str:
        return str(self.evidence.ref)


def find_facts(section: Section, settings: FlushSettings) -> Iterator[Fact]:
    fields: dict[str, str] = {}
    taken = ""
    for label, rest in _labelled(section, settings.labels):
        fields.setdefault(" ".join(label.lower().split()), rest)
        name = _name(label, settings.labels)
        # A marked bullet takes its children along, marked or not.
        if name is None or (rest and rest in taken):
            continue
        taken, target = rest.partition("\n")[2] if not rest.startswith(("-", "*")) else rest, settings.labels[name]
        is_bare = name.startswith(_BARE_LABELS) or slugify(target).startswith(slugify(name))
        for text in _statements(rest):
            yield Fact(entry_id(f"{label}: {text}"), section, target, text if is_bare else f"{label}: {text}")
    for rule in settings.tables:
        if fnmatchcase(section.slug, rule.sections.lower()):
            cells = {column: _cell(spec, section, fields) for column, spec in rule.columns.items()}
            if title := cells[rule.key]:
                yield Fact(entry_id(f"{rule.into}: {title}"), section, rule.into, title, _without_repeats(cells, rule))


def _name(label: str, labels: Mapping[str, str]) -> str | None:
    """Return the setting's spelling of a label, or None if it marks nothing."""
    name = " ".join(label.lower().split())
    plain = _ADJECTIVE.sub("", name)
    return next((known for known in (name, plain, plain.removesuffix("s")) if known in labels), None)


def _labelled(section: Section, labels: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield the label and text of each bullet, nested ones too, and of each labelled line of prose.

    A subheading or a line that is only a label lends it to the list below.
    """
    title = section.heading.strip("*: ")
    lent = title if section.heading[:1].isupper() and _name(title, labels) else ""
    if not lent and not re.search("[:：—–]", section.body):
        return
    for entry in parse_document(section.log.path, b"\n" + section.body.encode("utf-8", "replace")).entries:
        found = [pair for raw in _raws(entry) if (pair := _split_label(read_entry(raw, entry.kind)[1]))]
        if entry.kind is Kind.BULLET and lent and not any(_name(label, labels) for label, _ in found[:1]):
            yield lent, entry.text
            continue
        if entry.kind is not Kind.BULLET:
            lent = found[-1][0] if found and not found[-1][1] and _name(found[-1][0], labels) else ""
        yield from found


def _raws(entry: Entry) -> list[str]:
    if entry.kind is Kind.BULLET:
        lines = entry.raw.split("\n")
        return ["\n".join(lines[span.start : span.stop]) for span in child_spans(entry.raw)]
    if entry.kind is Kind.PARAGRAPH and not FENCE.match(entry.raw) and not entry.raw[0].isspace():
        return re.split(r"\n(?=\**[A-Z][\w ]{1,30}\**:)", entry.raw)
    return []


def _split_label(text: str) -> tuple[str, str] | None:
    match = _LABEL.match(text)
    if not match:
        return None
    # "**Lesson: all of it in bold**" has its closing marks in the text.
    is_open = "**" in match["opening"] and not match["closing"] and not match["late"]
    return match["label"].strip(), match["rest"].replace("**", "", int(is_open)).strip()


def _statements(rest: str) -> list[str]:
    """A label with nothing after it but a list marks each item of the list."""
    lines = rest.split("\n")
    spans = child_spans(rest)
    if spans and spans[0].start == 0:
        outer = [span for span in spans if not any(span.start in other and other != span for other in spans)]
        texts = [read_entry("\n".join(lines[span.start : span.stop]), Kind.BULLET)[1] for span in outer]
    else:
        texts = [rest]
    return [text for text in texts if not _NOTHING.fullmatch(text)]


def _cell(spec: str, section: Section, fields: Mapping[str, str]) -> str:
    known = {**fields, "{date}": str(section.log.day), "{slug}": section.slug}
    values = (known.get(name.strip().lower(), "") for name in spec.split("|"))
    value = next((value for value in values if not _NOTHING.fullmatch(value)), "")
    return format_cell(value[1:-1] if re.fullmatch(r'["“][^"“”]*["”]', value) else value)


def _without_repeats(cells: Mapping[str, str], rule: TableRule) -> dict[str, str]:
    return {column: "" if column != rule.key and text == cells[rule.key] else text for column, text in cells.items()}
