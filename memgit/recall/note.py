"""The format of a recall note, which is the summary of one conversation."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from memgit.formats.dates import find_date
from memgit.patterns import lazy_pattern
from memgit.recall.dates import format_time, read_time
from memgit.text.sentences import find_sentences

_EMPTY_SECTION = "None recorded."
_HEADINGS = ("Summary", "Key decisions", "Outcome", "Pitfalls and failures", "Skills")
_TEMPLATE_LINES = frozenset({_EMPTY_SECTION, *(f"## {heading}" for heading in _HEADINGS)})
# A field of the header, however it is marked up: "- Start: ...", "**Session ID:** ..." or "| Date | ... |".
_FIELD = lazy_pattern(
    r"(?:[-*+] +|\| *)?[*_]{0,2}(?P<label>title|(?:conversation |session )?(?:start|end)(?:ed| time| date)?"
    r"|date|created|(?:conversation|session)(?:[ _]id)?)[*_]{0,2} *[:|][*_]{0,2} *+(?P<value>[^|]*)\|?",
    re.IGNORECASE,
)
_FIELD_KEYS = ("title", "start", "end", "date", "created")
"""A field is filed under the first of these that is in its label. Any other is the conversation's id."""
_DAY_KEYS = ("created", "end", "date", "start")
"""The fields that can date a note, the best first."""
_MAX_HEADER_LINES = 30


@dataclass(frozen=True)
class Draft:
    """What a new note will say. Each of `skills` is a Markdown link by the time it is written."""

    title: str
    start: datetime
    end: datetime
    summary: str
    decisions: tuple[str, ...] = ()
    outcome: str = ""
    pitfalls: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    conversation: str | None = None


class Note(NamedTuple):
    """What can be read from a note, whoever wrote it. `body` leaves out the fields and the template's lines."""

    title: str
    day: date | None
    end: datetime | None
    conversation: str | None
    body: str

    @property
    def statements(self) -> set[str]:
        """The sentences of the body, whatever their letter case, spacing and list markers."""
        return {_as_statement(sentence[0]) for sentence in find_sentences(self.body)}


def format_note(draft: Draft) -> str:
    fields = {"Start": format_time(draft.start), "End": format_time(draft.end), "Conversation": draft.conversation}
    header = _bullets(f"{label}: {value}" for label, value in fields.items() if value)
    texts = (
        draft.summary,
        _bullets(draft.decisions),
        draft.outcome,
        _bullets(draft.pitfalls),
        _bullets(draft.skills),
    )
    blocks = [f"# {draft.title}", header]
    for heading, text in zip(_HEADINGS, texts, strict=True):
        blocks += [f"## {heading}", text or _EMPTY_SECTION]
    return "\n\n".join(blocks) + "\n"


def parse_note(text: str) -> Note:
    """Fields count only above the summary, so a summary cannot pass itself off as another conversation."""
    fields: dict[str, str] = {}
    body = []
    is_header = True
    for position, raw in enumerate(text.split("\n")):
        line = raw.rstrip()
        if position >= _MAX_HEADER_LINES or line == "## Summary":
            is_header = False
        field = _FIELD.fullmatch(line.removesuffix("\\")) if is_header else None
        if is_header and line.startswith("# ") and "title" not in fields:
            fields["title"] = line.removeprefix("# ").strip()
        elif field:
            fields.setdefault(_field_key(field["label"]), field["value"].strip(" `\"'"))
        elif line and line not in _TEMPLATE_LINES:
            body.append(line)
    return Note(
        title=fields.get("title", ""),
        day=_read_day(fields),
        end=read_time(fields.get("end", ""), is_whole=False),
        conversation=fields.get("conversation") or None,
        body="\n".join(body),
    )


def _field_key(label: str) -> str:
    for key in _FIELD_KEYS:
        if key in label.lower():
            return key
    return "conversation"


def _read_day(fields: Mapping[str, str]) -> date | None:
    for key in _DAY_KEYS:
        if written := find_date(fields.get(key, "")):
            return written.day()
    return None


def _as_statement(sentence: str) -> str:
    words = " ".join(sentence.casefold().split())
    return words.removeprefix("- ").rstrip(".!。")


def _bullets(texts: Iterable[str]) -> str:
    """Write a Markdown list. The later lines of a text are indented, unless they are blank."""
    return "\n".join("- " + re.sub(r"\n(?=.)", "\n  ", text) for text in texts)
