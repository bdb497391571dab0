"""Turning what a person, an agent or a judge gives for a note into a checked draft."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from urllib.parse import quote

from memgit.errors import UsageError
from memgit.formats.front_matter import read_front_matter
from memgit.patterns import lazy_pattern
from memgit.recall.activity import conversation_id
from memgit.recall.dates import format_time, require_time, zoned
from memgit.recall.note import Draft
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot
from memgit.text.cleaning import clean_text

_LINK = lazy_pattern(r"\[[^\[\]]+\]\([^()]+\)")


def make_draft(
    title: str,
    start: datetime | str,
    end: datetime | str,
    summary: str,
    decisions: Sequence[str],
    outcome: str | None,
    pitfalls: Sequence[str],
    skills: Sequence[str],
    conversation: str | None,
    now: datetime,
) -> Draft:
    """Raise `UsageError` for what could never be a note."""
    began, ended = require_time(start, "start"), require_time(end, "end")
    if zoned(ended, began if began.tzinfo else now) < zoned(began, ended if ended.tzinfo else now):
        message = f"the end, {format_time(ended)}, is before the start, {format_time(began)}; nothing changed"
        raise UsageError("bad-time", message, "check the two dates and their zones")
    return Draft(
        " ".join(clean_text(title, "title").split()),
        began,
        ended,
        clean_text(summary, "summary"),
        _cleaned(decisions, "decision"),
        "".join(_cleaned([outcome or ""], "outcome")),
        _cleaned(pitfalls, "pitfall"),
        tuple(" ".join(skill.split()) for skill in _cleaned(skills, "skill")),
        conversation_id(conversation) if conversation else None,
    )


def link_skills(snapshot: Snapshot, skills: Iterable[str]) -> tuple[str, ...]:
    """Link each skill from the notes' folder. One that was deleted is linked to where it would be."""
    wanted = list(skills)
    files = [path for path in snapshot.paths(Role.SKILL) if path.lower().endswith("/skill.md")] if wanted else []
    files.sort(key=lambda path: "/.archive/" in path)
    home, notes = snapshot.layout.folder_of(Role.SKILL) or "", snapshot.layout.folder_of(Role.RECALL) or "."

    def link(skill: str) -> str:
        if _LINK.fullmatch(skill):
            return skill
        if re.fullmatch(r"https?://[^\s<>]+", skill):
            return f"<{skill}>"
        folder = re.sub(r"^(?:.*/)?skills/|/skill\.md$", "", skill, flags=re.IGNORECASE)
        folder = "/".join(part for part in folder.split("/") if part.strip(".")) or "unnamed"
        found = next((path for path in files if path.lower().endswith(f"/{folder.lower()}/skill.md")), None)
        found = found or next((path for path in files if read_front_matter(snapshot.text(path)).name == skill), None)
        target = quote(posixpath.relpath(f"/{found or f'{home}{folder}/SKILL.md'}", f"/{notes}"))
        label = re.sub(r"[\[\]\\]", "", folder.rpartition("/")[2])
        return f"[{label}]({target})" + ("" if found else " (not in this store)")

    return tuple(dict.fromkeys(map(link, wanted)))


def _cleaned(texts: Sequence[str], what: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(clean_text(text, what).removeprefix("- ") for text in texts if text.strip()))
