"""What became of each entry over a period, with its many changes folded into one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from memgit.git.commits import Commit
from memgit.history.timeline import Timeline, op_of
from memgit.model import Entry
from memgit.progress import counting
from memgit.report.mainline import Landing
from memgit.store.diff import Delta

DEFAULT_DAYS = 7

Batch = tuple[Commit | None, Sequence[Delta]]
"""What one commit did to entries. None stands for the edits that are not committed yet."""


@dataclass(frozen=True)
class NetChange:
    """An entry as it last stood, and the last commit to change it, which is None if that is not committed yet.

    `was` and `was_in` are its text and place when the period began, where they differ.
    `passing` marks a forgotten entry that was also added within the period.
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


@dataclass(frozen=True)
class Digest:
    """Covers `since` and every later day. Each list is newest first."""

    since: date
    added: tuple[NetChange, ...]
    changed: tuple[NetChange, ...]
    forgotten: tuple[NetChange, ...]


@dataclass(eq=False)
class _Thread:
    """One entry through the period. `first` is None if it was not there at the start."""

    first: Entry | None
    last: Entry
    is_gone: bool = False
    commit: Commit | None = None
    turn: int = 0


def default_since(timeline: Timeline, landings: Sequence[Landing], today: date) -> date:
    """Start the week that ends with the latest change to an entry, so that a quiet store still shows one."""
    days = (commit.landed for commit, changes in reversed(landings) if timeline.deltas(commit, changes))
    return week_until(min(next(days, today), today))


def week_until(day: date) -> date:
    return day - timedelta(DEFAULT_DAYS - 1)


def batches_since(timeline: Timeline, landings: Sequence[Landing], since: date) -> Iterator[Batch]:
    """The commit at which a shallow clone ends seems to add everything, so it is left out."""
    start = max((n + 1 for n, landing in enumerate(landings) if landing.commit.landed < since), default=0)
    for commit, changes in counting("reading commit", landings[start:]):
        if commit.id not in timeline.repo.shallow_commits:
            yield commit, timeline.deltas(commit, changes)


def fold_changes(batches: Iterable[Batch], since: date, today: date) -> Digest:
    """Added and then reworded is added; removed and then put back is no change at all."""
    threads: list[_Thread] = []
    living: dict[tuple[str, str], list[_Thread]] = defaultdict(list)
    gone: dict[str, list[_Thread]] = defaultdict(list)
    for turn, (commit, deltas) in enumerate(batches):
        touched = []
        for delta in deltas:
            known = living[delta.old.path, delta.old.id] if delta.old else gone[delta.entry.id]
            if not known:
                known.append(_Thread(delta.old, delta.entry))
                threads.append(known[-1])
            touched.append((known.pop(), delta))
        for thread, delta in touched:
            thread.last, thread.is_gone, thread.commit, thread.turn = delta.entry, delta.new is None, commit, turn
            (gone[delta.entry.id] if thread.is_gone else living[delta.entry.path, delta.entry.id]).append(thread)
    changes = [_describe(thread, today) for thread in sorted(threads, key=lambda t: -t.turn) if _is_news(thread)]
    return Digest(
        since,
        tuple(change for change in changes if change.action == "added"),
        tuple(change for change in changes if change.action not in ("added", "removed")),
        tuple(change for change in changes if change.action == "removed"),
    )


def _is_news(thread: _Thread) -> bool:
    first, last = thread.first, thread.last
    if first is None or thread.is_gone:
        return True
    return (_place(first), first.text, first.sources) != (_place(last), last.text, last.sources)


def _describe(thread: _Thread, today: date) -> NetChange:
    first, last, commit = thread.first, thread.last, thread.commit
    return NetChange(
        (Delta(last, None) if thread.is_gone else Delta(first, last)).action.value,
        last.id,
        last.path,
        last.section,
        last.text,
        first.text if first and first.text != last.text else None,
        _place(first) if first and _place(first) != _place(last) else None,
        thread.is_gone and first is None,
        commit.landed if commit else today,
        commit.id if commit else None,
        op_of(commit) if commit else None,
        commit.subject if commit else None,
    )


def _place(entry: Entry) -> str:
    return " › ".join(filter(None, [entry.path, entry.section]))
