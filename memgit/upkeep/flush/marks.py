"""What a log section marks as worth keeping: labelled bullets, and fields that make a table row."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from memgit.errors import RefusedError
from memgit.formats.document import parse_document
from memgit.formats.entries import FENCE, child_spans, entry_id, format_cell, read_entry
from memgit.formats.logs import Log, Section, slugify, split_sections
from memgit.formats.untrusted import untrusted_section_lines, without_untrusted
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.store.settings import FlushSettings, TableRule
from memgit.text.labels import FOREIGN_DECISIONS, FOREIGN_INCIDENTS, FOREIGN_LESSONS
from memgit.upkeep.flush.standalone import with_day
from memgit.upkeep.flush.subjects import find_subjects, heading_subject, with_job, with_qualifiers, with_subject

# "Lesson: text", and also "[x] **Key lesson #2 (deploys):** text" or "Gotcha — text".
_LABEL = lazy_pattern(
    r"(?:\[[ xX]\] )?"  # A check box.
    r"(?P<opening>[^\w`\[\"'(>]{0,8})"  # Emphasis or an emoji, but no code, link or quotation.
    r"(?P<label>\w[\w ./\u0300-\u036f\u0900-\u097f-]{0,40}?)"  # Accents and Hindi's vowels are no \w.
    r"(?: ?#?\d{1,2})?(?: ?[(（](?P<remark>[^()（）\n]{0,40})[)）])?"  # A number, and a remark in brackets.
    r"(?P<closing>[*_]{0,2})"
    r"(?:\s?[:：](?!//)| [—–](?= )|】[:：]?)"  # A colon that is not a URL's, a dash, or the end of 【教訓】.
    r"(?P<late_closing>[*_]{1,2}(?=\s|$))?"
    r"\s*(?P<rest>.*)",
    re.DOTALL,
)
_SEPARATOR = lazy_pattern("[:：—–】]")
# The line break before a line of prose such as "Title: ..." or "**Root cause**: ...".
_BEFORE_LABELLED_LINE = lazy_pattern(r"\n(?=\**[A-Z][\w ]{1,30}\**:)")
# A line in bold serves as a heading. With a colon, as in "**Tried:**", it is a field.
_LEAD_IN = lazy_pattern(r"\*\*[^*:：\n]+\*\*")
_ADJECTIVE = lazy_pattern(r"^(?:key|new|main|important|big|hard) ")
_NOTHING = lazy_pattern(
    r"(?:none|nothing|n/?a|no|tbd|unknown)(?: (?:new|today|yet|this run))?\W*|\W*"
    r"|(?:[暂暫]?[无無]|[没沒]有|(?:特に)?なし|없음|nada|ningun[ao]|nenhuma?|aucune?|rien|keine|nichts|nessun[ao]|нет)\W*",
    re.IGNORECASE,
)
_IN_QUOTES = lazy_pattern(r'["“][^"“”]*["”]')
# These labels only ask to be remembered. Others, such as "Workaround", are part of what is said.
_BARE_LABELS = ("lesson", "learn", "takeaway", "remember", "note", *FOREIGN_LESSONS)
_INCIDENT_LABELS = ("workaround", "root cause", *FOREIGN_INCIDENTS)


class Fact(NamedTuple):
    """Something from a log that may become an entry."""

    key: str
    """Names it in the ledger, so that it is promoted only once."""
    evidence: Section
    section: str
    """The heading that it belongs under."""
    text: str
    cells: Mapping[str, str] | None = None
    """For a table row, its values by column. `text` is then that of the key column."""
    file: str | None = None
    """The file that a judge named for it, in place of the main one."""
    trailers: tuple[tuple[str, str], ...] = ()
    """The trailers that name the judge who found it."""
    said: str = ""
    """Its words in the log, if `text` adds a subject or a day to them."""

    @property
    def day(self) -> date:
        return self.evidence.log.day

    @property
    def ref(self) -> str:
        return str(self.evidence.ref)

    @property
    def cell_texts(self) -> list[str]:
        return list(self.cells.values()) if self.cells else []


class _Field(NamedTuple):
    """A label as the log spells it, and the text after it. It is a *mark* if the settings know the label."""

    label: str
    text: str
    above: tuple[str, ...] = ()
    """What may name its subject, nearest first: a remark on the label, its parent bullets, and their lead-in."""


def find_facts(section: Section, settings: FlushSettings) -> Iterator[Fact]:
    """Yield a fact for each statement that is marked, and then one for each table rule that makes a row.

    Untrusted text is passed over. Raise `RefusedError` if the section cannot be parsed.
    """
    fields = list(_find_fields(without_untrusted(section), settings.labels))
    for mark, name, statement in _find_statements(fields, settings.labels):
        fact = _marked_fact(section, mark, name, statement, settings.labels[name])
        if fact.said and _was_said_of_another(fact, name, statement, settings.labels):
            fact = fact._replace(key=_key_of(mark, fact.text))
        yield fact
    if section.line in untrusted_section_lines(section) and not fields:
        return
    values: dict[str, str] = {}
    for field in fields:
        values.setdefault(_normalise(field.label), field.text)
    for rule in settings.tables:
        if row := _row_fact(section, rule, values):
            yield row


def facts_or_none(section: Section, settings: FlushSettings) -> list[Fact]:
    """Return no facts for a section that cannot be parsed. Promotion has reported it, and a judge can still read it."""
    try:
        return list(find_facts(section, settings))
    except RefusedError:
        return []


def _find_statements(fields: Iterable[_Field], labels: Collection[str]) -> Iterator[tuple[_Field, str, str]]:
    """Yield each marked statement, after its mark and the mark's label as the settings spell it."""
    # A marked bullet takes its children along, marked or not.
    children_taken = ""
    for field in fields:
        name = _known_label(field.label, labels)
        if name is None or (field.text and field.text in children_taken):
            continue
        children_taken = _children_of(field)
        for statement in _split_statements(field.text):
            yield field, name, statement


def _marked_fact(section: Section, mark: _Field, name: str, statement: str, heading: str) -> Fact:
    """Return the fact for the section `heading`."""
    headings = _headings_above(section)
    subjects = find_subjects(headings, mark.above)
    text = with_subject(statement, subjects, is_about_incident=name in _INCIDENT_LABELS)
    if text == statement and headings and not any(map(heading_subject, headings)):
        text = with_job(statement, headings[-1])
    text = with_qualifiers(text, mark.above)
    text = with_day(text, section.log.day)
    # "Decision:" adds nothing under the heading "Decisions".
    english_name = "decision" if name in FOREIGN_DECISIONS else name
    drops_label = name.startswith(_BARE_LABELS) or slugify(heading).startswith(slugify(english_name))
    label = "" if drops_label else f"{mark.label}: "
    said = "" if text == statement else label + statement
    return Fact(_key_of(mark, statement), section, heading, label + text, said=said)


def _key_of(mark: _Field, statement: str) -> str:
    return entry_id(f"{mark.label}: {statement}")


def _headings_above(section: Section) -> list[str]:
    """Return its own heading and those that it stands under, nearest first, unless they are untrusted."""
    chain_up = [section]
    if section.owner:
        for other in reversed(_subsections(section.log).get(section.owner.line, ())):
            if other.line < section.line and _level(other) < _level(chain_up[-1]):
                chain_up.append(other)
        chain_up.append(section.owner)
    return [titled.heading for titled in chain_up if not _has_untrusted_heading(titled)]


def _has_untrusted_heading(section: Section) -> bool:
    heading_alone = section._replace(text=section.text.partition("\n")[0])
    return bool(untrusted_section_lines(heading_alone))


def _level(section: Section) -> int:
    return len(section.text) - len(section.text.lstrip("#"))


@lru_cache(maxsize=1)
def _subsections(log: Log) -> dict[int, list[Section]]:
    """Return a log's subsections, by the line of their owner."""
    by_owner: dict[int, list[Section]] = {}
    for section in split_sections(log):
        if section.owner:
            by_owner.setdefault(section.owner.line, []).append(section)
    return by_owner


def _was_said_of_another(fact: Fact, name: str, statement: str, labels: Mapping[str, str]) -> bool:
    """A key leaves out the subject, as ledgers always have. So a day's second "Skip it" needs a key of its own."""
    first = _first_marks(fact.evidence.log, tuple(labels)).get(fact.key)
    return first is not None and _marked_fact(*first, name, statement, fact.section).text != fact.text


@lru_cache(maxsize=1)
def _first_marks(log: Log, labels: tuple[str, ...]) -> dict[str, tuple[Section, _Field]]:
    """Return, by key, where a log first marks each statement."""
    first: dict[str, tuple[Section, _Field]] = {}
    for section in split_sections(log):
        if not section.is_evidence:
            continue
        with suppress(RefusedError):
            for mark, _, statement in _find_statements(_find_fields(without_untrusted(section), labels), labels):
                first.setdefault(_key_of(mark, statement), (section, mark))
    return first


def _children_of(field: _Field) -> str:
    if field.text.startswith(("-", "*")):
        return field.text
    return field.text.partition("\n")[2]


def _normalise(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).lower().split())


def _known_label(label: str, labels: Collection[str]) -> str | None:
    """Return the settings' spelling of a label, as `lesson` for "Key Lessons", or None if it marks nothing."""
    name = _normalise(label)
    plain = _ADJECTIVE.sub("", name)
    for spelling in (name, plain, plain.removesuffix("s")):
        if spelling in labels:
            return spelling
    return None


def _find_fields(section: Section, labels: Collection[str]) -> Iterator[_Field]:
    """Yield the label and text of each bullet, nested ones too, and of each labelled line of prose.

    A subheading or a line that is only a label lends it to the list below.
    """
    title = section.heading.strip("*:： ")
    # A heading in lower case is a job's slug.
    is_title = section.heading[:1].isalpha() and not section.heading[:1].islower()
    lent_label = title if is_title and _known_label(title, labels) else ""
    # Without a separator there is no label, and the parse can be spared.
    if not lent_label and not _SEPARATOR.search(section.body):
        return
    document = parse_document(section.log.path, b"\n" + section.body.encode("utf-8", "replace"))
    lead_in = ""
    for entry in document.entries:
        fields = _fields_of(entry)
        if entry.kind is not Kind.BULLET:
            lent_label = _label_to_lend(fields, labels)
            if _LEAD_IN.fullmatch(entry.text):
                lead_in = entry.text
        elif lent_label and not _opens_with_mark(fields, labels):
            fields = [_Field(lent_label, entry.text)]
        for field in fields:
            yield field._replace(above=(*field.above, lead_in))


def _opens_with_mark(fields: Sequence[_Field], labels: Collection[str]) -> bool:
    return bool(fields and _known_label(fields[0].label, labels))


def _label_to_lend(fields: Sequence[_Field], labels: Collection[str]) -> str:
    """Return the label of a paragraph that ends in a mark with no text, such as "Lessons:", or else ""."""
    if not fields:
        return ""
    last = fields[-1]
    return last.label if not last.text and _known_label(last.label, labels) else ""


def _fields_of(entry: Entry) -> list[_Field]:
    fields = []
    for raw, parents in _split_pieces(entry):
        _, text, _ = read_entry(raw, entry.kind)
        if field := _split_label(text):
            fields.append(field._replace(above=(*field.above, *parents)))
    return fields


def _split_pieces(entry: Entry) -> Iterator[tuple[str, list[str]]]:
    """Yield the pieces of an entry that may each open with a label, with their parents' text, nearest first.

    Code and tables have none.
    """
    if entry.kind is Kind.BULLET:
        lines = entry.raw.split("\n")
        parents: list[tuple[range, str]] = []
        for span in child_spans(entry.raw):
            raw = "\n".join(lines[span.start : span.stop])
            parents = [(outer, text) for outer, text in parents if span.start in outer]
            yield raw, [text for _, text in parents]
            _, text, _ = read_entry(raw, Kind.BULLET)
            parents.insert(0, (span, text))
    elif entry.kind is Kind.PARAGRAPH and not FENCE.match(entry.raw) and not entry.raw[0].isspace():
        for raw in _BEFORE_LABELLED_LINE.split(entry.raw):
            yield raw, []


def _split_label(text: str) -> _Field | None:
    match = _LABEL.match(text)
    # What is struck out was taken back.
    if not match or "~~" in match["opening"]:
        return None
    rest = match["rest"]
    # "**Lesson: all of it in bold**" has its closing marks in the text.
    if "**" in match["opening"] and not match["closing"] and not match["late_closing"]:
        rest = rest.replace("**", "", 1)
    return _Field(match["label"].strip(), rest.strip(), (match["remark"] or "",))


def _split_statements(text: str) -> list[str]:
    """Return what a mark says: its text, or each bullet if the text is a list. "None" and the like say nothing."""
    spans = child_spans(text)
    is_list = bool(spans) and spans[0].start == 0
    statements = _outer_bullets(text, spans) if is_list else [text]
    return [statement for statement in statements if not _NOTHING.fullmatch(statement)]


def _outer_bullets(text: str, spans: Sequence[range]) -> list[str]:
    lines = text.split("\n")
    bullets = []
    for span in spans:
        is_nested = any(span.start in other and other != span for other in spans)
        if not is_nested:
            _, bullet, _ = read_entry("\n".join(lines[span.start : span.stop]), Kind.BULLET)
            bullets.append(bullet)
    return bullets


def _row_fact(section: Section, rule: TableRule, values: Mapping[str, str]) -> Fact | None:
    """Return the row that `rule` makes of a section's fields, if it applies and its key column has a value."""
    if not fnmatchcase(section.slug, rule.sections.lower()):
        return None
    values = {**values, "{date}": str(section.log.day), "{slug}": section.slug}
    cells = {column: _fill_cell(names, values) for column, names in rule.columns.items()}
    title = cells[rule.key]
    if not title:
        return None
    # Two columns may fall back on the same field.
    for column in cells:
        if column != rule.key and cells[column] == title:
            cells[column] = ""
    return Fact(entry_id(f"{rule.into}: {title}"), section, rule.into, title, cells)


def _fill_cell(names: str, values: Mapping[str, str]) -> str:
    """Return the first value that says something among `names`, which are written as `Title|Headline`."""
    for name in names.split("|"):
        value = values.get(name.strip().lower(), "")
        if not _NOTHING.fullmatch(value):
            return format_cell(value[1:-1] if _IN_QUOTES.fullmatch(value) else value)
    return ""
