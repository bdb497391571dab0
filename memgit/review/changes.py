"""The changes of a review, each with its evidence and the command that takes it back, riskiest first."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache

from memgit.commands.blame import blame_entries
from memgit.commands.diff.command import DiffedEntry, diffed_entry
from memgit.commands.tracing import Tracer
from memgit.conversations.turns import Speaker
from memgit.git.commits import Commit
from memgit.history.field_changes import FieldChange, compare_fields
from memgit.history.provenance import Origin, TurnOrigin
from memgit.history.revisions import describe_commit
from memgit.model import Entry
from memgit.review.grouping import Group
from memgit.store.diff import Action, Delta
from memgit.store.selection import Selection
from memgit.undo.offering import UndoOffer, UndoOffers

_NEEDS_WHOLE_FILE = "front matter goes back only with the whole file, which has other changes"
_FILE_HAD_SECRET = "the file had a secret, which memgit does not write back"


@dataclass(frozen=True)
class ReviewedEntry(DiffedEntry):
    """`origins` are as in `blame`, and empty for an entry that is gone. `speaker` is that of the first, if any."""

    origins: tuple[Origin, ...]
    speaker: str | None


@dataclass(frozen=True)
class ReviewedChange:
    """One thing to keep or undo: what became of an entry, or with `whole_file` all that happened to `path`.

    `commit` is the last to touch it, with its `date`, `subject`, `reason` and `sources`. It is None if the change
    is not `committed` yet, or if a merge made it. `undo` takes it back, or `no_undo` says why nothing does.
    """

    path: str
    whole_file: bool
    entries: tuple[ReviewedEntry, ...]
    front_matter: tuple[FieldChange, ...]
    committed: bool
    commit: str | None
    date: str | None
    subject: str | None
    reason: str | None
    sources: tuple[str, ...]
    undo: UndoOffer | None
    no_undo: str | None
    keys: frozenset[str] = field(repr=False)
    """What marks it as seen."""


class _Risk(IntEnum):
    """Highest first."""

    FILE_LOST = 0
    IN_DOUBT = 1
    FROM_A_TOOL = 2
    LOST = 3
    NO_EVIDENCE = 4
    HAS_EVIDENCE = 5
    FROM_THE_USER = 6
    SAME_WORDS = 7


def describe_changes(tracer: Tracer, groups: Sequence[Group], doubted: Collection[str]) -> list[ReviewedChange]:
    """`doubted` has the PATH:LINE of each entry that `verify` has a finding for."""
    living = [change.delta.new for group in groups for change in group.changes if change.delta.new]
    blamed = blame_entries(tracer, list(map(Selection, living)))
    origins = {entry: found.origins for entry, found in zip(living, blamed, strict=True)}
    offers_of = cache(UndoOffers)
    changes = [_describe(group, origins, offers_of(group.period)) for group in groups]
    return sorted(changes, key=lambda change: _risk_of(change, doubted))


def _describe(group: Group, origins: Mapping[Entry, tuple[Origin, ...]], offers: UndoOffers) -> ReviewedChange:
    entries = tuple(_with_origins(change.delta, origins) for change in group.changes)
    path = group.whole_file or (entries[0].path if entries else group.fields[0].path)
    undo, no_undo = _offer(group, offers)
    commit = _last_commit(group, path)
    revision = describe_commit(commit, ()) if commit else None
    return ReviewedChange(
        path=path,
        whole_file=group.whole_file is not None,
        entries=entries,
        front_matter=(*group.fields, *_new_description(group)),
        committed=commit is not None or path not in group.period.after.dirty_paths,
        commit=revision.commit if revision else None,
        date=revision.date if revision else None,
        subject=revision.subject if revision else None,
        reason=revision.reason if revision else None,
        sources=revision.sources if revision else (),
        undo=undo,
        no_undo=no_undo,
        keys=group.keys,
    )


def _new_description(group: Group) -> list[FieldChange]:
    """The host shows a note's description to the agent, so that of a new one needs a look too."""
    path = group.whole_file
    if path is None or group.period.before.snapshot.read(path) is not None:
        return []
    fields = compare_fields(path, b"", group.period.after.snapshot.read(path))
    return [one for one in fields if one.field == "description"]


def _with_origins(delta: Delta, origins: Mapping[Entry, tuple[Origin, ...]]) -> ReviewedEntry:
    found = origins[delta.new] if delta.new else ()
    speaker = found[0].speaker if found and isinstance(found[0], TurnOrigin) else None
    return ReviewedEntry(**vars(diffed_entry(delta)), origins=found, speaker=speaker)


def _offer(group: Group, offers: UndoOffers) -> tuple[UndoOffer | None, str | None]:
    if group.whole_file:
        offer = offers.for_file(group.whole_file)
        return offer, None if offer else _FILE_HAD_SECRET
    if not group.changes:
        return None, _NEEDS_WHOLE_FILE
    (change,) = group.changes
    return offers.for_change(change), offers.obstacle(change)


def _last_commit(group: Group, path: str) -> Commit | None:
    if group.whole_file or not group.changes:
        return group.period.last_commit_to(path)
    return group.period.last_commit(group.changes[0].delta)


def _risk_of(change: ReviewedChange, doubted: Collection[str]) -> _Risk:
    risk = min((_risk_of_entry(entry, doubted) for entry in change.entries), default=_Risk.NO_EVIDENCE)
    has_loss = any(entry.new is None for entry in change.entries)
    return _Risk.FILE_LOST if change.whole_file and has_loss and not change.front_matter else risk


def _risk_of_entry(entry: ReviewedEntry, doubted: Collection[str]) -> _Risk:
    if entry.new is None:
        return _Risk.LOST
    if entry.action in (Action.MOVED, Action.RETAGGED):
        return _Risk.SAME_WORDS
    if entry.new.where in doubted:
        return _Risk.IN_DOUBT
    if entry.speaker == Speaker.TOOL:
        return _Risk.FROM_A_TOOL
    if entry.speaker == Speaker.USER:
        return _Risk.FROM_THE_USER
    has_evidence = any(origin.lines and origin.supported is not False for origin in entry.origins)
    return _Risk.HAS_EVIDENCE if has_evidence else _Risk.NO_EVIDENCE
