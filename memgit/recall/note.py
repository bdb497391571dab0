"""A recall note: the summary of one conversation."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from memgit.formats.dates import find_date
from memgit.patterns import lazy_pattern
from memgit.recall.dates import format_time, read_time

_NONE = "None recorded."
_HEADINGS = ("Summary", "Key decisions", "Outcome", "Pitfalls and failures", "Skills")
_TEMPLATE = frozenset({_NONE, *(f"## {heading}" for heading in _HEADINGS)})
_FIELD = lazy_pattern(
    r"(?:[-*+] +|\| *)?[*_]{0,2}(?P<label>title|(?:conversation |session )?(?:start|end)(?:ed| time| date)?"
    r"|date|created|(?:conversation|session)(?:[ _]id)?)[*_]{0,2} *[:|][*_]{0,2} *+(?P<value>[^|]*)\|?",
    re.IGNORECASE,
)
_MAX_HEADER_LINES = 30
_BETWEEN_SENTENCES = lazy_pattern(r"(?<=[.!?])\s+|(?<=[。！？])|\n")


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
    """What can be read from a note, whoever wrote it. `body` has none of the words that all notes share."""

    title: str
    day: date | None
    end: datetime | None
    conversation: str | None
    body: str

    @property
    def statements(self) -> set[str]:
        """The sentences of the body, whatever their letter case, spacing and list markers."""
        found = (" ".join(text.casefold().split()).removeprefix("- ") for text in split_sentences(self.body))
        return {text.rstrip(".!。") for text in found}


def split_sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _BETWEEN_SENTENCES.split(text) if sentence.strip()]


def format_note(draft: Draft) -> str:
    fields = {"Start": format_time(draft.start), "End": format_time(draft.end), "Conversation": draft.conversation}
    header = _bullets(f"{label}: {value}" for label, value in fields.items() if value)
    texts = (draft.summary, _bullets(draft.decisions), draft.outcome, _bullets(draft.pitfalls), _bullets(draft.skills))
    sections = (f"## {heading}\n\n{text or _NONE}" for heading, text in zip(_HEADINGS, texts, strict=True))
    return "\n\n".join([f"# {draft.title}", header, *sections]) + "\n"


def parse_note(text: str) -> Note:
    """Fields count only above the summary, so a summary cannot pass itself off as another conversation."""
    fields: dict[str, str] = {}
    body = []
    is_header = True
    for number, line in enumerate(text.split("\n")):
        line = line.rstrip()
        is_header = is_header and number < _MAX_HEADER_LINES and line != "## Summary"
        if is_header and line.startswith("# ") and "title" not in fields:
            fields["title"] = line[2:].strip()
        elif is_header and (field := _FIELD.fullmatch(line.removesuffix("\\"))):
            label = field["label"].lower()
            key = next((word for word in ("title", "start", "end", "date", "created") if word in label), "id")
            fields.setdefault(key, field["value"].strip(" `\"'"))
        elif line and line not in _TEMPLATE:
            body.append(line)
    dates = (find_date(fields.get(key, "")) for key in ("created", "end", "date", "start"))
    day = next((written.day() for written in dates if written), None)
    end = read_time(fields.get("end", ""), is_whole=False)
    return Note(fields.get("title", ""), day, end, fields.get("id") or None, "\n".join(body))


def _bullets(texts: Iterable[str]) -> str:
    return "\n".join("- " + re.sub(r"\n(?=.)", "\n  ", text) for text in texts)
