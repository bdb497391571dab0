"""What became of each entry over a period, with its many changes folded into one, and how to take that back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import takewhile

from memgit.commands.diff.period import Period, PeriodChange, start_after
from memgit.commands.offer_maker import OfferMaker
from memgit.commands.offers import Offer
from memgit.commands.tracing import Tracer
from memgit.engine.workspace import Workspace
from memgit.git.commits import Commit
from memgit.history.exact_changes import FileVersions
from memgit.history.net_changes import Batch, FollowedEntry, follow_entries
from memgit.history.revisions import op_of
from memgit.history.timeline import Landing, Timeline
from memgit.model import Entry
from memgit.progress import counting
from memgit.report.anchors import Anchors
from memgit.store.diff import Delta
from memgit.store.identity import place_of, words_at_address, words_in_place
from memgit.store.layouts import LISTED_ROLES
from memgit.undo.offering import UndoOffers

_WEEK_DAYS = 7
_MAX_LATER_PERIODS = 30
"""Each is a comparison of the whole store, and a long digest can have hundreds."""

_IS_HELD = "its file has edits that cannot be committed; `memgit status` says why"
_CANNOT_BE_SHOWN = "the command would have to name a file whose name cannot be shown"
_SEE_ITS_LIFE = "it came and went within this period; `memgit log` shows the commits"


@dataclass(frozen=True)
class NetChange:
    """An entry as it last stood, and the last commit to change it, which is None if that is not committed yet.

    `was` and `was_in` are its text and place when the period began, where they differ.
    `passing` marks a forgotten entry that was also added within the period, and `line` is where
    a forgotten entry stood just before it went.
    `undo` takes the change back, or else `no_undo` says why no command does. `anchor` is that of the entry's row,
    and a forgotten entry has one of its own.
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
    undo: Offer | None
    no_undo: str | None
    anchor: str


@dataclass(frozen=True)
class Digest:
    """Covers `since` and every later day. Each list is newest first. What `init` adopted is no change."""

    since: date
    added: tuple[NetChange, ...]
    changed: tuple[NetChange, ...]
    forgotten: tuple[NetChange, ...]


def make_digest(
    workspace: Workspace,
    tracer: Tracer,
    landings: Sequence[Landing],
    since: date | None,
    maker: OfferMaker,
    anchors: Anchors,
) -> Digest:
    today = workspace.today
    if tracer.commit is None:
        # With no commit to compare with, nothing is known to be new.
        return Digest(since or _start_of_week_ending(today), (), (), ())

    edits = [delta for delta in tracer.uncommitted if tracer.snapshot.role(delta.entry.path) in LISTED_ROLES]
    if since is None:
        since = _start_of_week_ending(today) if edits else _default_since(tracer.timeline, landings, today)
    start = start_after(workspace, tracer.snapshot, since - timedelta(1))
    lives = follow_entries([*_batches_after(tracer.timeline, landings, start), (None, edits)])
    changes = _Describer(Period(workspace, tracer.snapshot, start), maker, anchors).describe(lives)
    return Digest(
        since=since,
        added=tuple(change for change in changes if change.action == "added"),
        changed=tuple(change for change in changes if change.action not in ("added", "removed")),
        forgotten=tuple(change for change in changes if change.action == "removed"),
    )


def _default_since(timeline: Timeline, landings: Sequence[Landing], today: date) -> date:
    """Start the week that ends with the latest change to an entry, so that a quiet store still shows one."""
    for commit, changes in reversed(landings):
        if timeline.deltas(commit, changes):
            return _start_of_week_ending(min(commit.landed, today))
    return _start_of_week_ending(today)


def _start_of_week_ending(day: date) -> date:
    return day - timedelta(_WEEK_DAYS - 1)


def _batches_after(timeline: Timeline, landings: Sequence[Landing], start: str | None) -> Iterator[Batch]:
    """Yield what each later commit of the main line did, so that a branch's changes have the day of its merge."""
    if start:
        start_rank = timeline.rank_of(start)
        landings = list(takewhile(lambda one: timeline.rank_of(one.commit.id) > start_rank, reversed(landings)))[::-1]
    versions = FileVersions(timeline)
    timeline.changes.read_ahead(change for landing in landings for change in landing.changes)
    for commit, changes in counting("reading commit", landings):
        yield commit, versions.with_true_lines(timeline.deltas(commit, changes), changes)


class _Describer:
    """The period says what changed, as it does to `undo`. An entry's life adds when, and what lay between."""

    def __init__(self, period: Period, maker: OfferMaker, anchors: Anchors) -> None:
        self._period = period
        self._maker = maker
        self._anchors = anchors
        self._offers = UndoOffers(period)
        self._later_periods: dict[str, tuple[Period, UndoOffers]] = {}

    def describe(self, lives: Sequence[FollowedEntry]) -> list[NetChange]:
        """Return the newest first."""
        by_start = {words_in_place(life.first): life for life in lives if life.first and life.is_gone}
        by_end = {words_in_place(life.last): life for life in lives if not life.is_gone}
        rows: list[tuple[FollowedEntry, PeriodChange | None]] = []
        for change in self._period.changes:
            known = by_end if change.delta.new else by_start
            rows.append((known.get(words_in_place(change.delta.entry)) or self._life_of(change.delta), change))
        rows += [(life, None) for life in lives if life.is_gone and life.first is None]
        rows.sort(key=lambda row: -row[0].last_batch)
        return [self._describe(life, change) for life, change in rows]

    def _life_of(self, delta: Delta) -> FollowedEntry:
        """The main line may pair entries otherwise than a merged branch did."""
        return FollowedEntry(delta.old, delta.entry, delta.new is None, self._period.last_commit(delta))

    def _describe(self, life: FollowedEntry, change: PeriodChange | None) -> NetChange:
        """An entry that came and went within the period is no `change` of it."""
        net = change.delta if change else Delta(life.last, None)
        first = net.old if change else None
        last = net.new or life.last
        commit = life.last_commit
        was = first.text if first and first.text != last.text else None
        was_in = str(place_of(first)) if first and place_of(first) != place_of(last) else None
        undo, no_undo = self._offer(self._offers, change) if change else self._offer_for_passing(last, commit)
        if undo and was and net.new is None:
            undo = replace(undo, effect=f"{undo.effect.removesuffix('.')}, as it read when the period began.")
        return NetChange(
            action=net.action.value,
            id=last.id,
            path=last.path,
            section=last.section,
            text=last.text,
            was=was,
            was_in=was_in,
            passing=change is None,
            date=commit.landed if commit else self._period.workspace.today,
            commit=commit.id if commit else None,
            op=op_of(commit) if commit else None,
            subject=commit.subject if commit else None,
            line=None if net.new else last.line,
            undo=undo,
            no_undo=no_undo,
            anchor=self._anchors.of(last) if net.new else self._anchors.claim(last),
        )

    def _offer(self, offers: UndoOffers, change: PeriodChange) -> tuple[Offer | None, str | None]:
        """Return the command, or else why there is none."""
        if any(entry and entry.path in self._maker.held for entry in (change.delta.old, change.delta.new)):
            return None, _IS_HELD
        offer = offers.for_change(change)
        if offer is None:
            return None, offers.obstacle(change)
        return (offer, None) if self._maker.can_show(offer.command) else (None, _CANNOT_BE_SHOWN)

    def _offer_for_passing(self, entry: Entry, removed_in: Commit | None) -> tuple[Offer | None, str | None]:
        """Its removal is a change of the shorter period that starts just before it went."""
        start = removed_in.parents[0] if removed_in else self._period.after.commit
        assert start
        if start not in self._later_periods:
            if len(self._later_periods) == _MAX_LATER_PERIODS:
                return None, _SEE_ITS_LIFE
            period = Period(self._period.workspace, self._maker.snapshot, start, self._period.after)
            self._later_periods[start] = period, UndoOffers(period)

        period, offers = self._later_periods[start]
        for change in period.changes:
            if change.delta.new is None and words_at_address(change.delta.entry) == words_at_address(entry):
                return self._offer(offers, change)
        return None, _SEE_ITS_LIFE
