"""The values that every layer shares.

A field with `repr=False` is private: it is left out of JSON and is no part of the public API.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

FORMAT = 1
"""The version of the files in `.memgit/`."""


class Kind(StrEnum):
    """What a block of a file is. The first five are entries; the rest are structure."""

    BULLET = "bullet"
    ROW = "row"
    PARAGRAPH = "paragraph"
    DELIMITED = "delimited"
    RECORD = "record"
    HEADING = "heading"
    TABLE_HEADER = "table-header"
    FRONT_MATTER = "front-matter"
    STAMP = "stamp"
    BLANK = "blank"
    OTHER = "other"


ENTRY_KINDS = frozenset({Kind.BULLET, Kind.ROW, Kind.PARAGRAPH, Kind.DELIMITED, Kind.RECORD})


class HeadedText(str):
    """An entry's text with the table's header or the heading above it, which may be all that shows a secret.

    Joining or cutting it gives plain text, so hide its secrets first.
    """

    header = ""

    @classmethod
    def under(cls, header: str, text: str) -> "HeadedText":
        row = cls(text)
        row.header = header
        return row

    def __str__(self) -> str:
        return self


@dataclass(frozen=True)
class Entry:
    """One unit of memory. `text` has no list marker or source tag; the tags are in `sources`."""

    id: str
    path: str
    line: int
    section: str
    text: str
    sources: tuple[str, ...]
    kind: Kind = field(repr=False)
    raw: str = field(repr=False)
    headings: tuple[str, ...] = field(default=(), repr=False, compare=False, kw_only=True)
    """The titles of all the headings above it, the outermost first. The last is `section`."""
    lead_in: str = field(default="", repr=False, compare=False, kw_only=True)
    """The paragraph that serves as a heading for its list, such as "Mail:" or "**Mail**"."""

    @property
    def where(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True)
class Finding:
    """Something a person should know. `level` is `error`, `warning` or `note`."""

    code: str
    level: str
    path: str | None
    line: int | None
    message: str
    fix: str | None = None
    entries: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """The ids of the entries that a waiver has to name to cover this."""
    key: tuple[str | int, ...] = field(default=(), repr=False, compare=False)
    """What this is about, in terms that stay the same when the lines around it move."""


@dataclass(frozen=True)
class Question:
    """A decision left to a judge. The `id` hashes the evidence, so a stale answer expires."""

    id: str
    kind: str
    prompt: str
    choices: Mapping[str, str]
    evidence: Mapping[str, Any]
    memory: Mapping[str, list[str]] = field(default_factory=dict, repr=False, compare=False, kw_only=True)
    """The lines of each file that is shown with it. A request has them once, however many of its questions do."""


class Item(NamedTuple):
    """Text that a judge wrote. The question's choice says what the other fields mean."""

    text: str
    section: str = ""
    source: str = ""
    replaces: str = ""


class Answer(NamedTuple):
    """One of a question's choices, with the texts that the choice calls for."""

    choice: str
    items: tuple[Item, ...] = ()


@dataclass(frozen=True)
class Change:
    """One commit of a run. `commit` is None in a dry run."""

    op: str
    commit: str | None
    entries: tuple[str, ...]
    sources: tuple[str, ...]
    reason: str
    paths: tuple[str, ...]


@dataclass(frozen=True)
class Result:
    """What a writer did. `captured` is the commit of outside edits that came first, if any."""

    run: str
    dry_run: bool
    changes: tuple[Change, ...]
    questions: tuple[Question, ...]
    findings: tuple[Finding, ...]
    captured: Change | None
