"""What a log section marks as worth keeping: labelled bullets, and fields that make a table row."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from fnmatch import fnmatchcase
from typing import NamedTuple

from memgit.formats.document import parse_document
from memgit.formats.entries import FENCE, child_spans, entry_id, format_cell, read_entry
from memgit.formats.logs import Section, slugify
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.store.settings import FlushSettings, TableRule

# "Lesson: text", and also "[x] **Key lesson #2 (deploys):** text" or "Gotcha — text".
_LABEL = lazy_pattern(
    r"(?:\[[ xX]\] )?"  # A check box.
    r"(?P<opening>[^\w`\[\"'(>]{0,8})"  # Emphasis or an emoji, but no code, link or quotation.
    r"(?P<label>\w[\w ./-]{0,40}?)"
    r"(?: ?#?\d{1,2})?(?: ?\([^()\n]{0,40}\))?"  # A number, and a remark in brackets.
    r"(?P<closing>[*_]{0,2})"
    r"(?: ?[:：](?!//)| [—–](?= ))"  # A colon that is not a URL's, or a dash.
    r"(?P<late_closing>[*_]{1,2}(?=\s|$))?"
    r"\s*(?P<rest>.*)",
    re.DOTALL,
)
_SEPARATOR = lazy_pattern("[:：—–]")
# The line break before a line of prose such as "Title: ..." or "**Root cause**: ...".
_BEFORE_LABELLED_LINE = lazy_pattern(r"\n(?=\**[A-Z][\w ]{1,30}\**:)")
_ADJECTIVE = lazy_pattern(r"^(?:key|new|main|important|big|hard) ")
_NOTHING = lazy_pattern(r"(?:none|nothing|n/?a|no|tbd|unknown)(?: (?:new|today|yet|this run))?\W*|\W*", re.IGNORECASE)
_IN_QUOTES = lazy_pattern(r'["“][^"“”]*["”]')
# These labels only ask to be remembered. Others, such as "Workaround", are part of what is said.
_BARE_LABELS = ("lesson", "learn", "takeaway", "remember", "note")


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
    replaces: str = ""
    """The id of the entry that a judge says it takes the place of."""
    file: str | None = None
    """The file that a judge named for it, in place of the main one."""
    trailers: tuple[tuple[str, str], ...] = ()
    """The trailers that name the judge who found it."""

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


def find_facts(section: Section, settings: FlushSettings) -> Iterator[Fact]:
    """Yield a fact for each statement that is marked, and then one for each table rule that makes a row.

    Raise `RefusedError` if the section cannot be parsed.
    """
    values: dict[str, str] = {}
    # A marked bullet takes its children along, marked or not.
    children_taken = ""
    for field in _find_fields(section, settings.labels):
        values.setdefault(_normalise(field.label), field.text)
        name = _known_label(field.label, settings.labels)
        if name is None or (field.text and field.text in children_taken):
            continue
        children_taken = _children_of(field)
        yield from _marked_facts(section, field, name, settings.labels[name])
    for rule in settings.tables:
        if row := _row_fact(section, rule, values):
            yield row


def _marked_facts(section: Section, mark: _Field, name: str, heading: str) -> Iterator[Fact]:
    """Yield what `mark` says, for the section `heading`. `name` is its label as the settings spell it."""
    # "Decision:" adds nothing under the heading "Decisions".
    drops_label = name.startswith(_BARE_LABELS) or slugify(heading).startswith(slugify(name))
    for statement in _split_statements(mark.text):
        labelled = f"{mark.label}: {statement}"
        yield Fact(entry_id(labelled), section, heading, statement if drops_label else labelled)


def _children_of(field: _Field) -> str:
    if field.text.startswith(("-", "*")):
        return field.text
    return field.text.partition("\n")[2]


def _normalise(label: str) -> str:
    return " ".join(label.lower().split())


def _known_label(label: str, labels: Mapping[str, str]) -> str | None:
    """Return the settings' spelling of a label, as `lesson` for "Key Lessons", or None if it marks nothing."""
    name = _normalise(label)
    plain = _ADJECTIVE.sub("", name)
    for spelling in (name, plain, plain.removesuffix("s")):
        if spelling in labels:
            return spelling
    return None


def _find_fields(section: Section, labels: Mapping[str, str]) -> Iterator[_Field]:
    """Yield the label and text of each bullet, nested ones too, and of each labelled line of prose.

    A subheading or a line that is only a label lends it to the list below.
    """
    title = section.heading.strip("*: ")
    lent_label = title if section.heading[:1].isupper() and _known_label(title, labels) else ""
    # Without a separator there is no label, and the parse can be spared.
    if not lent_label and not _SEPARATOR.search(section.body):
        return
    document = parse_document(section.log.path, b"\n" + section.body.encode("utf-8", "replace"))
    for entry in document.entries:
        fields = _fields_of(entry)
        if entry.kind is not Kind.BULLET:
            lent_label = _label_to_lend(fields, labels)
        elif lent_label and not _opens_with_mark(fields, labels):
            fields = [_Field(lent_label, entry.text)]
        yield from fields


def _opens_with_mark(fields: Sequence[_Field], labels: Mapping[str, str]) -> bool:
    return bool(fields and _known_label(fields[0].label, labels))


def _label_to_lend(fields: Sequence[_Field], labels: Mapping[str, str]) -> str:
    """Return the label of a paragraph that ends in a mark with no text, such as "Lessons:", or else ""."""
    if not fields:
        return ""
    last = fields[-1]
    return last.label if not last.text and _known_label(last.label, labels) else ""


def _fields_of(entry: Entry) -> list[_Field]:
    fields = []
    for raw in _split_pieces(entry):
        _, text, _ = read_entry(raw, entry.kind)
        if field := _split_label(text):
            fields.append(field)
    return fields


def _split_pieces(entry: Entry) -> list[str]:
    """Return the pieces of an entry that may each open with a label. Code and tables have none."""
    if entry.kind is Kind.BULLET:
        lines = entry.raw.split("\n")
        return ["\n".join(lines[span.start : span.stop]) for span in child_spans(entry.raw)]
    if entry.kind is Kind.PARAGRAPH and not FENCE.match(entry.raw) and not entry.raw[0].isspace():
        return _BEFORE_LABELLED_LINE.split(entry.raw)
    return []


def _split_label(text: str) -> _Field | None:
    match = _LABEL.match(text)
    if not match:
        return None
    rest = match["rest"]
    # "**Lesson: all of it in bold**" has its closing marks in the text.
    if "**" in match["opening"] and not match["closing"] and not match["late_closing"]:
        rest = rest.replace("**", "", 1)
    return _Field(match["label"].strip(), rest.strip())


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
