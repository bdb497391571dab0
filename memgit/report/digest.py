"""What became of each entry over a period, with its many changes folded into one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from memgit.history.exact_changes import FileVersions
from memgit.history.net_changes import Batch, FollowedEntry, follow_entries
from memgit.history.revisions import op_of
from memgit.history.timeline import Landing, Timeline
from memgit.progress import counting
from memgit.store.diff import Delta
from memgit.store.identity import place_of

_WEEK_DAYS = 7


@dataclass(frozen=True)
class NetChange:
    """An entry as it last stood, and the last commit to change it, which is None if that is not committed yet.

    `was` and `was_in` are its text and place when the period began, where they differ.
    `passing` marks a forgotten entry that was also added within the period, and `line` is where
    a forgotten entry stood just before it went.
    """

    action: str
    id: str
    path: str
    section: str
    text: str
    was: str | None
    was_in: str | None
    passing: bool
    date: date
    commit: str | None
    op: str | None
    subject: str | None
    line: int | None


@dataclass(frozen=True)
class Digest:
    """Covers `since` and every later day. Each list is newest first."""

    since: date
    added: tuple[NetChange, ...]
    changed: tuple[NetChange, ...]
    forgotten: tuple[NetChange, ...]


def default_since(timeline: Timeline, landings: Sequence[Landing], today: date) -> date:
    """Start the week that ends with the latest change to an entry, so that a quiet store still shows one."""
    for commit, changes in reversed(landings):
        if timeline.deltas(commit, changes):
            return start_of_week_ending(min(commit.landed, today))
    return start_of_week_ending(today)


def start_of_week_ending(day: date) -> date:
    return day - timedelta(_WEEK_DAYS - 1)


def batches_since(timeline: Timeline, landings: Sequence[Landing], since: date) -> Iterator[Batch]:
    """Yield what each commit did, from the one after the last that landed before `since`."""
    start = 0
    for position, landing in enumerate(landings):
        if landing.commit.landed < since:
            start = position + 1
    versions = FileVersions(timeline)
    timeline.changes.read_ahead(change for landing in landings[start:] for change in landing.changes)
    for commit, changes in counting("reading commit", landings[start:]):
        # The commit at which a shallow clone ends seems to add everything.
        if commit.id not in timeline.repo.shallow_commits:
            yield commit, versions.with_true_lines(timeline.deltas(commit, changes), changes)


def fold_changes(batches: Iterable[Batch], since: date, today: date) -> Digest:
    """Added and then reworded is added; removed and then put back is no change at all."""
    newest_first = sorted(follow_entries(batches), key=lambda followed: -followed.last_batch)
    changes = [_describe(followed, today) for followed in newest_first if _has_net_change(followed)]
    return Digest(
        since=since,
        added=tuple(change for change in changes if change.action == "added"),
        changed=tuple(change for change in changes if change.action not in ("added", "removed")),
        forgotten=tuple(change for change in changes if change.action == "removed"),
    )


def _has_net_change(followed: FollowedEntry) -> bool:
    first = followed.first
    last = followed.last
    if first is None or followed.is_gone:
        return True
    return place_of(first) != place_of(last) or first.text != last.text or first.sources != last.sources


def _describe(followed: FollowedEntry, today: date) -> NetChange:
    first = followed.first
    last = followed.last
    commit = followed.last_commit
    net = Delta(last, None) if followed.is_gone else Delta(first, last)
    return NetChange(
        action=net.action.value,
        id=last.id,
        path=last.path,
        section=last.section,
        text=last.text,
        was=first.text if first and first.text != last.text else None,
        was_in=str(place_of(first)) if first and place_of(first) != place_of(last) else None,
        passing=followed.is_gone and first is None,
        date=commit.landed if commit else today,
        commit=commit.id if commit else None,
        op=op_of(commit) if commit else None,
        subject=commit.subject if commit else None,
        line=last.line if followed.is_gone else None,
    )
