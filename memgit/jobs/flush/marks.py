"""What a log section marks as worth keeping: labelled bullets, and fields that make a table row."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from memgit.config import FlushSettings, TableRule
from memgit.formats.document import parse_document
from memgit.formats.entries import FENCE, child_spans, entry_id, format_cell, read_entry
from memgit.formats.logs import Section, slugify
from memgit.formats.refs import split_tags
from memgit.model import Kind

_LABEL = re.compile(
    r"[^\w`\[\"'(>]{0,8}(?P<label>\w[\w ./-]{0,40}?)(?: ?\([^()\n]{0,40}\))?[*_]{0,2} ?[:：](?!//)"
    r"(?:[*_]{1,2}(?=\s|$))?\s*(?P<rest>.*)",
    re.DOTALL,
)
_NOTHING = re.compile(r"(?:none|nothing|n/?a|no|tbd|unknown)(?: (?:new|today|yet|this run))?\W*|\W*", re.IGNORECASE)
# These labels only ask to be remembered. Others, such as "Workaround", are part of what is said.
_BARE_LABELS = ("lesson", "learn", "takeaway", "remember", "note")


class Fact(NamedTuple):
    """A candidate entry. `key` names the log bullet, so that it is promoted only once."""

    key: str
    evidence: Section
    section: str
    text: str
    cells: Mapping[str, str] | None = None


def find_facts(section: Section, settings: FlushSettings) -> Iterator[Fact]:
    fields: dict[str, str] = {}
    for label, rest in _labelled(section):
        name = " ".join(label.lower().split())
        fields.setdefault(name, rest)
        if name in settings.labels:
            target = settings.labels[name]
            is_bare = name.startswith(_BARE_LABELS) or slugify(target).startswith(slugify(name))
            for text in _statements(rest):
                yield Fact(entry_id(f"{label}: {text}"), section, target, text if is_bare else f"{label}: {text}")
    for rule in settings.tables:
        if fnmatchcase(section.slug, rule.sections.lower()):
            cells = {column: _cell(spec, section, fields) for column, spec in rule.columns.items()}
            if title := cells[rule.key]:
                yield Fact(
                    entry_id(f"{rule.into}: {title}"),
                    section,
                    rule.into,
                    title,
                    _without_repeats(cells, rule),
                )


def _labelled(section: Section) -> Iterator[tuple[str, str]]:
    """Yield the label and text of each bullet, nested ones too, and of each labelled line of prose."""
    if not re.search("[:：]", section.body):
        return
    body = section.body.encode("utf-8", "replace")
    for entry in parse_document(section.log.path, b"\n" + body).entries:
        lines = entry.raw.split("\n")
        if entry.kind is Kind.BULLET:
            raws = ["\n".join(lines[span.start : span.stop]) for span in child_spans(entry.raw)]
        elif entry.kind is Kind.PARAGRAPH and not FENCE.match(entry.raw) and not entry.raw[0].isspace():
            raws = re.split(r"\n(?=\**[A-Z][\w ]{1,30}\**:)", entry.raw)
        else:
            continue
        for raw in raws:
            if match := _LABEL.match(read_entry(raw, entry.kind)[1]):
                rest = split_tags(match["rest"])[0].strip()
                # "**Lesson: all of it in bold**" leaves its closing marks behind.
                yield match["label"].strip(), rest.replace("**", "", 1) if rest.count("**") % 2 else rest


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
