"""What is queued, stale or expired, and what to do about it. A layout without a feature loads none of its code."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memgit.engine.workspace import Workspace
from memgit.errors import MemgitError
from memgit.formats.text import plain_text
from memgit.messages import cause_of, counted, fix_for, place
from memgit.model import Finding
from memgit.remedies import Remedy
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot


class _Kind(NamedTuple):
    label: str
    noun: str
    tail: str
    fix: str


_MAX_NAMES_SHOWN = 3
_HAVE_NOTES_WRITTEN = "have a judge write the notes with `memgit recall due --judge claude`, or ask your agent to"
_KINDS = {
    "recall-requests": _Kind("queued", "conversation", " with a request to remember", _HAVE_NOTES_WRITTEN),
    "recall-notes": _Kind("queued", "conversation", " with a recall note due", _HAVE_NOTES_WRITTEN),
    "pending-entries": _Kind("queued", "entry", " for the next gc", "`memgit gc` stores what fits"),
    "idle-skills": _Kind("idle", "skill", " for the next sweep", "`memgit skills sweep` ages what is idle"),
    "stale-skills": _Kind("stale", "skill", "", "keep one with `memgit skills restore NAME`"),
    "expired-claims": _Kind(
        "expired", "claim", " that something fails", "`memgit skills claims` lists each, to confirm or retire"
    ),
}


@dataclass(frozen=True)
class Waiting:
    """`names` are conversations' ids, skills' names, or places as PATH:LINE. None is the text of anything."""

    kind: str
    count: int
    names: tuple[str, ...]
    fix: str

    def __str__(self) -> str:
        kind = _KINDS[self.kind]
        names = ", ".join(self.names[:_MAX_NAMES_SHOWN])
        more = ", …" if self.count > _MAX_NAMES_SHOWN else ""
        return f"{kind.label}: {counted(self.count, kind.noun)}{kind.tail} ({names}{more})"


_Found = Iterator[Waiting | Finding]


def find_waiting(workspace: Workspace, snapshot: Snapshot) -> tuple[list[Waiting], list[Finding]]:
    """Return what waits, and warnings. A feature whose files are damaged does not hide the others."""
    readers = {"recall's queue": _read_recall, "gc's queue": _read_pending, "skills and claims": _read_skills}
    found: list[Waiting | Finding] = []
    for what, read in readers.items():
        try:
            found.extend(read(workspace, snapshot))
        except MemgitError as error:
            message = f"{what} could not be read, since {cause_of(error)}"
            found.append(Finding(error.code, "warning", None, None, message, fix_for(error)))
    waiting = [one for one in found if isinstance(one, Waiting) and one.count]
    return waiting, [one for one in found if isinstance(one, Finding)]


def _waiting(kind: str, names: Sequence[str]) -> Waiting:
    return Waiting(kind, len(names), tuple(names), Remedy(_KINDS[kind].fix))


def _read_recall(workspace: Workspace, snapshot: Snapshot) -> _Found:
    if workspace.repo is None or snapshot.layout.first(Role.RECALL) is None:
        return
    from memgit.recall.queue import Queue
    from memgit.recall.settings import recall_settings

    settings = recall_settings(snapshot)
    activities, damaged = Queue(workspace.repo).read()
    due = [activity for activity in activities if activity.waits_for_note(workspace.now, settings)]
    yield _waiting("recall-requests", [activity.conversation for activity in due if activity.requests])
    yield _waiting("recall-notes", [activity.conversation for activity in due if not activity.requests])
    yield from damaged


def _read_pending(workspace: Workspace, snapshot: Snapshot) -> _Found:
    path = snapshot.path_of(Role.QUEUE)
    if path is None:
        return
    lines = enumerate(plain_text(snapshot.read(path)).split("\n"), 1)
    yield _waiting("pending-entries", [place(path, number) for number, line in lines if line.strip()])


def _read_skills(workspace: Workspace, snapshot: Snapshot) -> _Found:
    if snapshot.layout.skills is None:
        return
    from memgit.skills.expiries import find_expired
    from memgit.skills.library import STALE, open_library

    library = open_library(workspace, snapshot)
    if not library.settings.enabled:
        return
    yield _waiting("idle-skills", [skill.name for skill in library.skills if library.is_due_to_age(skill)])
    yield _waiting("stale-skills", [skill.name for skill in library.skills if skill.state == STALE])
    if library.settings.do_claims_expire:
        yield _waiting("expired-claims", list(find_expired(library, workspace.index(snapshot.layout))))
