"""Turning what a person, an agent or a judge gives for a note into a checked draft."""

import posixpath
import re
from collections.abc import Sequence
from datetime import datetime
from urllib.parse import quote

from memgit.errors import UsageError
from memgit.formats.front_matter import read_front_matter
from memgit.patterns import lazy_pattern
from memgit.recall.dates import format_time, require_time, zoned
from memgit.recall.names import conversation_id, file_name
from memgit.recall.note import Draft
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot
from memgit.text.cleaning import clean_text

_MARKDOWN_LINK = lazy_pattern(r"\[[^\[\]]+\]\([^()]+\)")
_URL = lazy_pattern(r"https?://[^\s<>]+")
# What surrounds "ops/deploy" in "~/.hermes/skills/ops/deploy/SKILL.md".
_AROUND_SKILL_FOLDER = lazy_pattern(r"^(?:.*/)?skills/|/skill\.md$", re.IGNORECASE)


def make_draft(
    *,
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
    """Clean each text and read the times. Raise `UsageError` for what could never be a note."""
    began = require_time(start, "start")
    ended = require_time(end, "end")
    _require_order(began, ended, now)
    return Draft(
        title=_one_line(clean_text(title, "title")),
        start=began,
        end=ended,
        summary=clean_text(summary, "summary"),
        decisions=_clean_list(decisions, "decision"),
        outcome=_clean(outcome, "outcome") if outcome and outcome.strip() else "",
        pitfalls=_clean_list(pitfalls, "pitfall"),
        skills=tuple(_one_line(skill) for skill in _clean_list(skills, "skill")),
        conversation=conversation_id(conversation) if conversation else None,
    )


def link_skills(snapshot: Snapshot, skills: Sequence[str]) -> tuple[str, ...]:
    """Link each skill from the notes' folder. One that was deleted is linked to where it would be."""
    if not skills:
        return ()
    manifests = [path for path in snapshot.paths(Role.SKILL) if path.lower().endswith("/skill.md")]
    # A live skill wins over an archived one of the same name.
    manifests.sort(key=lambda path: "/.archive/" in path)
    links = [_link_skill(snapshot, manifests, skill) for skill in skills]
    return tuple(dict.fromkeys(links))


def _link_skill(snapshot: Snapshot, manifests: Sequence[str], skill: str) -> str:
    """`skill` is a name, a path, a URL, or a link already."""
    if _MARKDOWN_LINK.fullmatch(skill):
        return skill
    if _URL.fullmatch(skill):
        return f"<{skill}>"
    parts = _AROUND_SKILL_FOLDER.sub("", skill).split("/")
    folder = "/".join(part for part in parts if part.strip(".")) or "unnamed"
    found = _find_manifest(snapshot, manifests, folder, skill)

    skills_folder = snapshot.layout.folder_of(Role.SKILL) or ""
    notes_folder = snapshot.layout.folder_of(Role.RECALL) or "."
    manifest = found or f"{skills_folder}{folder}/SKILL.md"
    target = quote(posixpath.relpath(f"/{manifest}", f"/{notes_folder}"))
    label = re.sub(r"[\[\]\\]", "", file_name(folder))
    link = f"[{label}]({target})"
    return link if found else f"{link} (not in this store)"


def _find_manifest(snapshot: Snapshot, manifests: Sequence[str], folder: str, name: str) -> str | None:
    """Find a skill's SKILL.md by its folder, else by the name in its front matter."""
    for path in manifests:
        if path.lower().endswith(f"/{folder.lower()}/skill.md"):
            return path
    for path in manifests:
        if read_front_matter(snapshot.text(path)).name == name:
            return path
    return None


def _require_order(start: datetime, end: datetime, now: datetime) -> None:
    """A time without a zone is taken to be in the zone of the other, or else in that of `now`."""
    zoned_start = zoned(start, like=zoned(end, like=now))
    zoned_end = zoned(end, like=zoned_start)
    if zoned_end < zoned_start:
        message = f"the end, {format_time(end)}, is before the start, {format_time(start)}; nothing changed"
        raise UsageError("bad-time", message, "check the two dates and their zones")


def _clean_list(texts: Sequence[str], what: str) -> tuple[str, ...]:
    """Clean each text, and leave out blank and repeated ones."""
    cleaned = [_clean(text, what) for text in texts if text.strip()]
    return tuple(dict.fromkeys(cleaned))


def _clean(text: str, what: str) -> str:
    return clean_text(text, what).removeprefix("- ")


def _one_line(text: str) -> str:
    return " ".join(text.split())
