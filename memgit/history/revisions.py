"""What a commit says of itself, and how `log` describes it."""

from collections.abc import Sequence
from dataclasses import dataclass

from memgit.formats import trailers
from memgit.git.commits import Commit
from memgit.history.field_changes import FieldChange
from memgit.store.diff import Delta


@dataclass(frozen=True)
class EntryChange:
    """`action` is `added`, `removed`, `edited`, `moved` or `retagged`. `was` is the text before an edit."""

    action: str
    id: str
    path: str
    text: str
    was: str | None


@dataclass(frozen=True)
class Revision:
    """One commit. `op` and `run` are None for a commit that memgit did not make, and `reason` if it gives none."""

    commit: str
    date: str
    author: str
    subject: str
    op: str | None
    run: str | None
    sources: tuple[str, ...]
    entries: tuple[EntryChange, ...]
    reason: str | None
    front_matter: tuple[FieldChange, ...] = ()


def op_of(commit: Commit) -> str | None:
    return trailers.read_op(commit.message)


def reason_of(commit: Commit) -> str | None:
    return "; ".join(trailers.read_values(commit.message, trailers.REASON)) or None


def name_of_change(commit: Commit | None) -> str:
    return commit.id[:7] if commit else "an edit that is not committed"


def cited_sources(commit: Commit) -> tuple[str, ...]:
    """Return the sources that a commit gives for what it wrote, which an overruled one is not."""
    if op_of(commit) == "undo":
        return ()
    found = trailers.read_trailers(commit.message)
    overruled = found.get(trailers.OVERRULED, ())
    return tuple(source for source in found.get(trailers.SOURCE, ()) if source not in overruled)


def describe_commit(commit: Commit, deltas: Sequence[Delta], front_matter: Sequence[FieldChange] = ()) -> Revision:
    found = trailers.read_trailers(commit.message)
    return Revision(
        commit=commit.id,
        date=str(commit.day),
        author=commit.author,
        subject=commit.subject,
        op=op_of(commit),
        run=found[trailers.RUN][0] if trailers.RUN in found else None,
        sources=found.get(trailers.SOURCE, ()),
        entries=tuple(map(describe_delta, deltas)),
        reason=reason_of(commit),
        front_matter=tuple(front_matter),
    )


def describe_delta(delta: Delta) -> EntryChange:
    entry = delta.entry
    was = delta.old.text if delta.old and delta.old.id != entry.id else None
    return EntryChange(delta.action.value, entry.id, entry.path, entry.text, was)
